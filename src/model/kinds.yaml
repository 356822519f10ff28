# What each kind names, supplies and holds. kinds.rs describes the keys.

shapes:
  pod:
    - {field: serviceAccountName, to: [ServiceAccount], waits: surely}
    - {field: priorityClassName, to: [scheduling.k8s.io/PriorityClass], waits: surely}
    - {field: runtimeClassName, to: [node.k8s.io/RuntimeClass], waits: surely}
    - {field: "initContainers[]", shape: container}
    - {field: "containers[]", shape: container}
    - {field: "imagePullSecrets[].name", to: [Secret], role: image-pull}
    - {field: "volumes[]", shape: volume}
  container:
    - {field: "env[].valueFrom.configMapKeyRef.name", to: [ConfigMap], key: key, role: environment, waits: surely}
    - {field: "env[].valueFrom.secretKeyRef.name", to: [Secret], key: key, role: environment, waits: surely}
    - {field: "envFrom[].configMapRef.name", to: [ConfigMap], role: environment, waits: surely}
    - {field: "envFrom[].secretRef.name", to: [Secret], role: environment, waits: surely}
  volume:
    - {field: persistentVolumeClaim.claimName, to: [PersistentVolumeClaim], waits: surely}
    - {field: secret.secretName, to: [Secret], role: volume, waits: surely}
    - {field: "projected.sources[].secret.name", to: [Secret], role: volume, waits: surely}
    - {field: "projected.sources[].configMap.name", to: [ConfigMap], role: volume, waits: surely}
    - {field: configMap.name, to: [ConfigMap], role: volume, waits: surely}
  route:
    - {field: "rules[].backendRefs[].name", to: [Service], across: true, port: [port], waits: likely}
  scaled:
    - {field: name, to: [apps/Deployment, apps/StatefulSet, argoproj.io/Rollout], role: scaled, waits: likely}

injectors:
  cert-manager.io/inject-ca-from: cert-manager
  cert-manager.io/inject-ca-from-secret: cert-manager
  cert-manager.io/inject-apiserver-ca: cert-manager
  service.beta.openshift.io/inject-cabundle: OpenShift's service CA

kinds:
  apps:
    Deployment: {pods: spec.template}
    StatefulSet: {pods: spec.template, holds: its claims, holds_by: spec.persistentVolumeClaimRetentionPolicy.whenDeleted}
    DaemonSet: {pods: spec.template}
    ReplicaSet: {pods: spec.template}
  argoproj.io:
    Rollout: {pods: spec.template}
  apps.openshift.io:
    DeploymentConfig: {pods: spec.template}
  batch:
    Job: {pods: spec.template}
    CronJob: {pods: spec.jobTemplate.spec.template}
  "":
    Pod: {pods: ""}
    Namespace: {holds: everything in it}
    PersistentVolume: {holds: its data, holds_by: spec.persistentVolumeReclaimPolicy}
    PersistentVolumeClaim:
      holds: its data
      names:
        - {field: spec.storageClassName, to: [storage.k8s.io/StorageClass], waits: surely}
        - {field: spec.volumeName, to: [PersistentVolume], waits: surely}
    Service:
      selects: {plain: true, ports: "spec.ports[].targetPort", without: will have no endpoints, without_port: will send no traffic to this port}
  policy:
    PodDisruptionBudget: {selects: {without: will protect nothing}}
  autoscaling:
    HorizontalPodAutoscaler:
      names: [{field: spec.scaleTargetRef, shape: scaled}]
      scales: {bounds: {spec.minReplicas: 1, spec.maxReplicas: 1}}
  networking.k8s.io:
    Ingress:
      names:
        - {field: "spec.rules[].http.paths[].backend.service.name", to: [Service], port: [port.name, port.number]}
        - {field: spec.defaultBackend.service.name, to: [Service], port: [port.name, port.number]}
  admissionregistration.k8s.io:
    MutatingWebhookConfiguration: &webhooks
      bundle: "webhooks[].clientConfig.caBundle"
    ValidatingWebhookConfiguration: *webhooks
  apiextensions.k8s.io:
    CustomResourceDefinition: {holds: every object of its kind, bundle: spec.conversion.webhook.clientConfig.caBundle}
  apiregistration.k8s.io:
    APIService:
      bundle: spec.caBundle
      names: [{field: spec.service.name, to: [Service], across: true, waits: surely}]

  gateway.networking.k8s.io:
    HTTPRoute: &route
      names: [{field: spec, shape: route}]
    GRPCRoute: *route
    TCPRoute: *route
    TLSRoute: *route
    UDPRoute: *route
  networking.istio.io:
    VirtualService:
      names: [{field: "spec.http[].route[].destination.host", to: [Service], form: host, port: [port.number]}]
  route.openshift.io:
    Route:
      names: [{field: spec.to.name, to: [Service], port: [../port.targetPort], port_of_pods: true}]
  traefik.io:
    IngressRoute:
      names: [{field: "spec.routes[].services[].name", to: [Service], across: true, port: [port]}]

  cert-manager.io:
    ClusterIssuer: {cluster_wide: true}
    Certificate:
      names: [{field: spec.issuerRef.name, to: [cert-manager.io/Issuer, cert-manager.io/ClusterIssuer], waits: likely}]
      supplies: [{kind: Secret, field: spec.secretName}]
  external-secrets.io:
    ClusterSecretStore: {cluster_wide: true}
    ExternalSecret:
      names: [{field: spec.secretStoreRef.name, to: [external-secrets.io/SecretStore, external-secrets.io/ClusterSecretStore], waits: likely}]
      supplies: [{kind: Secret, field: spec.target.name}]
  bitnami.com:
    SealedSecret: {supplies: [{kind: Secret}]}
  secrets.hashicorp.com:
    VaultStaticSecret: &vault
      supplies: [{kind: Secret, field: spec.destination.name}]
    VaultDynamicSecret: *vault
  onepassword.com:
    OnePasswordItem: {supplies: [{kind: Secret}]}

  monitoring.coreos.com:
    ServiceMonitor:
      selects: {services: true, across: true, ports: "spec.endpoints[].port", without: will scrape nothing}
    PodMonitor:
      selects: {across: true, ports: "spec.podMetricsEndpoints[].port", without: will scrape nothing}
  keda.sh:
    ScaledObject:
      names: [{field: spec.scaleTargetRef, shape: scaled}]
      scales:
        bounds: {spec.minReplicaCount: 0, spec.maxReplicaCount: 100}
        paused_by: [autoscaling.keda.sh/paused, autoscaling.keda.sh/paused-replicas]
        wakes_from_zero: true
  autoscaling.k8s.io:
    VerticalPodAutoscaler:
      names: [{field: spec.targetRef, shape: scaled}]

  kustomize.toolkit.fluxcd.io:
    Kustomization:
      outside_charts: true
      names: [{field: "spec.dependsOn[].name", to: [kustomize.toolkit.fluxcd.io/Kustomization], across: true, role: dependency}]
  helm.toolkit.fluxcd.io:
    HelmRelease:
      outside_charts: true
      names: [{field: "spec.dependsOn[].name", to: [helm.toolkit.fluxcd.io/HelmRelease], across: true, role: dependency}]

  # Operators delete the volumes of these with them.
  postgresql.cnpg.io: {Cluster: &data {holds: its data}}
  acid.zalan.do: {postgresql: *data}
  postgres-operator.crunchydata.com: {PostgresCluster: *data}
  pgv2.percona.com: {PerconaPGCluster: *data}
  pxc.percona.com: {PerconaXtraDBCluster: *data}
  psmdb.percona.com: {PerconaServerMongoDB: *data}
  k8s.mariadb.com: {MariaDB: *data, Database: *data}
  elasticsearch.k8s.elastic.co: {Elasticsearch: *data}
  clickhouse.altinity.com: {ClickHouseInstallation: *data}
  rabbitmq.com: {RabbitmqCluster: *data}
  kafka.strimzi.io: {KafkaTopic: *data}
  objectbucket.io: {ObjectBucketClaim: *data}
  ceph.rook.io: {CephBlockPool: *data}
