image:
  # A release's chart names its own image. Otherwise build one from deploy/Dockerfile.
  repository: presync
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where GitHub reaches this server. It follows from ingress.host if empty.
publicUrl: ""

github:
  # For GitHub Enterprise Server: https://HOST/api/v3
  apiUrl: https://api.github.com
  # A Secret with the keys app-id, private-key and webhook-secret.
  # Leave it empty to create the App on the set-up page.
  existingSecret: ""
  # A Secret whose key `encryption-key` encrypts the App that the set-up page stores.
  encryptionSecret: ""

database:
  # A Secret whose key `url` is a postgres:// address. If empty, SQLite on a volume is used.
  existingSecret: ""
  storage: 5Gi
  storageClassName: ""

# More than one needs PostgreSQL.
replicas: 1
workers: 2
# The memory of one review. The container's limit must exceed (workers + 1) times this.
reviewMiB: 2048
cacheGiB: 10

credentials:
  # A Secret with logins for private sources, under the keys OWNER.yml or OWNER.REPOSITORY.yml.
  existingSecret: ""

ca:
  # A ConfigMap with certificates in PEM form, to trust besides the public ones.
  existingConfigMap: ""
  key: ca.crt

# URL prefixes to fetch from. A private address must be listed; `https://` is any public one.
allowRemote: []
# For the start of an address, what to fetch from instead.
mirrors: {}

# Further settings, such as HTTPS_PROXY, as a container's `env`.
env: []
# For the server's container, as for a credential helper.
extraVolumes: []
extraVolumeMounts: []

# For a cloud's workload identity.
serviceAccount:
  annotations: {}
podLabels: {}

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 7Gi}

ingress:
  # No Ingress is made without a host.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Egress is open to DNS, to public addresses on port 443 and, with PostgreSQL, to port 5432.
  # Add rules here for a proxy, for SSH, or for an Enterprise Server or charts on a private network.
  extraEgress: []

# Reads this cluster's CRDs, with read-only rights, and keeps them in the store.
schemaSync:
  enabled: false
  # The name that your Applications or settings give this cluster.
  cluster: in-cluster
  # The installation that may use them; 0 shares them with all.
  installation: 0
  # Set it to Argo CD's namespace to read its Applications and diff settings too.
  argoNamespace: ""

nodeSelector: {}
tolerations: []
affinity: {}
