# Valid objects of common built-in kinds, for generate.rs. The first document is the spec of a pod.
containers:
  - name: web
    image: nginx:1.27
    "imagePullPolicy?": Always
    "args?": [--port, "80"]
    "ports?": [{name: http, containerPort: 8080, "protocol?": TCP}, {name: metrics, containerPort: 9090}]
    "env?":
      - {name: MODE, value: fast}
      - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: KEY, "valueFrom?": {secretKeyRef: {name: keys, key: main, "optional?": true}}}
      - {name: CPUS, "valueFrom?": {resourceFieldRef: {resource: limits.cpu, "divisor?": "1"}}}
    "envFrom?": [{configMapRef: {name: settings}}]
    "resources?": {requests: {cpu: 0.5, memory: 1024Mi}, "limits?": {cpu: 2000m, memory: 2Gi}}
    "readinessProbe?": {httpGet: {path: /ready, port: http}, "periodSeconds?": 5}
    "livenessProbe?": {tcpSocket: {port: 8080}, "initialDelaySeconds?": 10}
    "securityContext?": {runAsUser: 1000, "allowPrivilegeEscalation?": false, "capabilities?": {drop: [ALL]}}
    "volumeMounts?": [{name: data, mountPath: /data, "readOnly?": true, "subPath?": web}]
"initContainers?": [{name: init, image: busybox, command: ["true"]}]
volumes:
  - {name: data, "emptyDir?": {"sizeLimit?": 1Gi}}
  - {name: settings, "configMap?": {name: settings, "defaultMode?": 420, "items?": [{key: a, path: a.conf}]}}
  - {name: keys, "secret?": {secretName: keys}}
"serviceAccountName?": web
"nodeSelector?": {disk: ssd}
"securityContext?": {fsGroup: 1000, "seccompProfile?": {type: RuntimeDefault}}
"tolerations?": [{key: arch, operator: Equal, value: arm64, effect: NoSchedule}]
"affinity?":
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
"topologySpreadConstraints?": [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
---
plural: deployments
apiVersion: apps/v1
kind: Deployment
spec:
  "replicas?": 2
  "strategy?": {type: RollingUpdate, "rollingUpdate?": {maxSurge: 1, maxUnavailable: 25%}}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {POD: ""}}
---
plural: deployments
apiVersion: apps/v1
kind: Deployment
spec:
  "strategy?": {type: Recreate}
  "revisionHistoryLimit?": 3
  selector: {matchExpressions: [{key: app, operator: In, values: [web]}]}
  template: {metadata: {labels: {app: web}, "annotations?": {note: text}}, spec: {POD: ""}}
---
plural: statefulsets
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: web
  "podManagementPolicy?": Parallel
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {POD: ""}}
  "volumeClaimTemplates?":
    - "apiVersion?": v1
      "kind?": PersistentVolumeClaim
      metadata: {name: store}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
plural: daemonsets
apiVersion: apps/v1
kind: DaemonSet
spec:
  "updateStrategy?": {type: OnDelete}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {POD: ""}}
---
plural: jobs
apiVersion: batch/v1
kind: Job
spec:
  "backoffLimit?": 2
  "completions?": 3
  template: {spec: {POD: "", restartPolicy: Never}}
---
plural: cronjobs
apiVersion: batch/v1
kind: CronJob
spec:
  schedule: "*/5 1-3 * * mon"
  "timeZone?": Etc/UTC
  "concurrencyPolicy?": Forbid
  jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: job, image: "busybox:1.36"}]}}}}
---
plural: services
apiVersion: v1
kind: Service
spec:
  "clusterIP?": None
  selector: {app: web}
  ports: [{name: http, port: 80, "targetPort?": http}, {name: dns, port: 53, protocol: UDP}]
---
plural: services
apiVersion: v1
kind: Service
spec:
  type: LoadBalancer
  "externalTrafficPolicy?": Local
  "sessionAffinity?": ClientIP
  "loadBalancerSourceRanges?": [10.0.0.0/8]
  ports: [{port: 443, "targetPort?": 8443}]
---
plural: configmaps
apiVersion: v1
kind: ConfigMap
data: {mode: fast, app.conf: "a = 1"}
"binaryData?": {logo: YWJj}
"immutable?": true
---
plural: secrets
apiVersion: v1
kind: Secret
"type?": kubernetes.io/basic-auth
stringData: {username: web}
"data?": {password: YWJj}
---
plural: persistentvolumeclaims
apiVersion: v1
kind: PersistentVolumeClaim
spec: {accessModes: [ReadWriteOnce], "storageClassName?": fast, "volumeMode?": Block, resources: {requests: {storage: 10Gi}}}
---
plural: serviceaccounts
apiVersion: v1
kind: ServiceAccount
automountServiceAccountToken: false
"imagePullSecrets?": [{name: registry}]
---
plural: ingresses
apiVersion: networking.k8s.io/v1
kind: Ingress
spec:
  "ingressClassName?": nginx
  "tls?": [{hosts: [web.example.com], secretName: web-tls}]
  rules:
    - host: web.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
plural: networkpolicies
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
spec:
  podSelector: {"matchLabels?": {app: web}}
  "policyTypes?": [Ingress, Egress]
  ingress: [{from: [{namespaceSelector: {matchLabels: {team: shop}}}], "ports?": [{port: 80}]}]
  "egress?": [{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 53, protocol: UDP}]}]
---
plural: horizontalpodautoscalers
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  "minReplicas?": 2
  maxReplicas: 5
  "metrics?": [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
plural: poddisruptionbudgets
apiVersion: policy/v1
kind: PodDisruptionBudget
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
plural: roles
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list], "resourceNames?": [web]}]
---
plural: rolebindings
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
roleRef: {"apiGroup?": rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, "namespace?": default}, {kind: Group, name: developers}]
---
plural: storageclasses
cluster: true
apiVersion: storage.k8s.io/v1
kind: StorageClass
provisioner: example.com/disk
"parameters?": {tier: fast}
"reclaimPolicy?": Retain
"allowVolumeExpansion?": true
---
plural: customresourcedefinitions
cluster: true
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  scope: Namespaced
  "preserveUnknownFields?": false
  names: {kind: Thing, plural: things}
  versions:
    - name: v1
      served: true
      storage: true
      "additionalPrinterColumns?": [{name: Size, type: integer, jsonPath: .size, "priority?": 0}]
      schema: {openAPIV3Schema: {type: object, "properties?": {size: {type: integer, "description?": Bytes}}}}
