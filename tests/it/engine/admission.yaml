# What the admission test draws from. A key that ends in `?N` is kept one time in N, `ONE` picks one of
# its list, `SOME` a few, and `LIKE` stands for another entry of this file.
level:
  pod-security.kubernetes.io/enforce: {ONE: [baseline, baseline, restricted, restricted, restricted, privileged]}
  pod-security.kubernetes.io/enforce-version?2: {ONE: [latest, v1.7, v1.18, v1.21, v1.22, v1.24, v1.26, v1.28, v1.30, v1.33, v1.36]}
  pod-security.kubernetes.io/warn?4: restricted

guarded:
  metadata:
    annotations?12:
      ONE:
        - {container.apparmor.security.beta.kubernetes.io/main: {ONE: [unconfined, runtime/default, localhost/a]}}
        - {seccomp.security.alpha.kubernetes.io/pod: {ONE: [unconfined, docker/default]}}
        - {container.seccomp.security.alpha.kubernetes.io/main: unconfined}
  spec:
    ONE: [{LIKE: linux}, {LIKE: linux}, {LIKE: linux}, {LIKE: linux}, {LIKE: linux}, {LIKE: linux}, {LIKE: windows}]
linux:
  hostNetwork?40: true
  hostPID?40: true
  hostIPC?40: {ONE: [true, false]}
  hostUsers?6: false
  securityContext:
    runAsNonRoot: {ONE: [true, true, true, true, true, true, null, false]}
    runAsUser?8: {ONE: [0, 1000]}
    seccompProfile: {ONE: [{type: RuntimeDefault}, {type: RuntimeDefault}, {type: RuntimeDefault}, {LIKE: profile}, null]}
    seLinuxOptions?14: {LIKE: selinux}
    appArmorProfile?16: {LIKE: profile}
    sysctls?8:
      - name: {ONE: [kernel.shm_rmid_forced, net.ipv4.ip_local_reserved_ports, net.ipv4.tcp_keepalive_time, net.ipv4.tcp_rmem, net.ipv4.tcp_notsent_lowat, kernel.msgmax]}
        value: "1"
  volumes?5:
    - ONE:
        - {name: data}
        - {name: data, hostPath: {path: /data}}
        - {name: data, nfs: {server: files, path: /data}}
        - {name: data, csi: {driver: example.com}}
        - {name: data, configMap: {name: data}}
  initContainers?4: [{name: init, image: "app:1", securityContext: {LIKE: context}}]
  containers:
    - name: main
      image: app:1
      ports?6: [{containerPort: 80, hostPort?2: {ONE: [0, 80]}}]
      livenessProbe?10: {tcpSocket: {port: 80, host?2: example.com}}
      lifecycle?20: {preStop: {httpGet: {port: 80, host?2: example.com}}}
      securityContext: {LIKE: context}
context:
  allowPrivilegeEscalation: {ONE: [false, false, false, false, false, false, false, false, false, true, null]}
  capabilities:
    drop: {ONE: [[ALL], [ALL], [ALL], [ALL], [ALL], [ALL], [ALL], [CHOWN, ALL], [all], []]}
    add?6: [{ONE: [NET_BIND_SERVICE, CHOWN, NET_RAW, CAP_CHOWN]}]
  privileged?8: {ONE: [true, false]}
  procMount?8: {ONE: [Default, Unmasked]}
  runAsNonRoot?5: {ONE: [true, true, false]}
  runAsUser?12: {ONE: [0, 1000]}
  seccompProfile?6: {LIKE: profile}
  seLinuxOptions?20: {LIKE: selinux}
profile: {ONE: [{type: RuntimeDefault}, {type: Localhost, localhostProfile: own}, {type: Unconfined}]}
selinux: {type?2: {ONE: [container_t, container_engine_t, spc_t]}, user?5: system_u, role?5: system_r, level?2: s0}
windows:
  os: {name: windows}
  securityContext: {runAsNonRoot: {ONE: [true, true, null]}, windowsOptions?4: {hostProcess: false}}
  containers: [{name: main, image: "app:1"}]

sized:
  metadata: {}
  spec:
    activeDeadlineSeconds?8: 60
    priorityClassName?4: {ONE: [high, low]}
    affinity?10:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: zone, namespaces?2: [other], namespaceSelector?3: {}}
    resources?8: {requests?2: {cpu?2: {LIKE: cpu}, memory?2: {LIKE: memory}}, limits?2: {cpu?2: {LIKE: cpu}, memory: {LIKE: memory}}}
    initContainers?3:
      SOME:
        - {name: sidecar, image: "app:1", restartPolicy: Always, resources: {LIKE: resources}}
        - {name: init, image: "app:1", resources: {LIKE: resources}}
        - {name: late, image: "app:1", restartPolicy?2: Always, resources: {LIKE: resources}}
    containers:
      ONE:
        - [{name: main, image: "app:1", resources: {LIKE: resources}}]
        - [{name: main, image: "app:1", resources: {LIKE: resources}}, {name: second, image: "app:1", resources: {LIKE: resources}}]
cpu: {ONE: [0, 50m, 100m, 0.1, 250m, 300m, 500m, 1, 2]}
memory: {ONE: [64Mi, 128Mi, 256Mi, 500M, 512Mi, 1Gi, 2Gi]}
amounts: {ONE: [{cpu: {LIKE: cpu}, memory: {LIKE: memory}}, {cpu?2: {LIKE: cpu}, memory?2: {LIKE: memory}}]}
resources:
  ONE:
    - {requests: {LIKE: amounts}, limits: {LIKE: amounts}}
    - {requests?2: {LIKE: amounts}, limits?2: {LIKE: amounts}}
    - {limits: {cpu: {LIKE: cpu}, memory: {LIKE: memory}, example.com/gpu?3: 1, ephemeral-storage?3: 1Gi}}
claim:
  accessModes: [ReadWriteOnce]
  storageClassName?2: {ONE: [fast, slow]}
  resources: {requests: {storage: {ONE: [1Gi, 2Gi, 5Gi, 10G]}}}
service:
  type: {ONE: [ClusterIP, NodePort, LoadBalancer]}
  allocateLoadBalancerNodePorts?5: false
  ports: {ONE: [[{name: a, port: 80}], [{name: a, port: 80}, {name: b, port: 81}]]}
range:
  limits:
    SOME:
      - type: Container
        default?2: {LIKE: amounts}
        defaultRequest?3: {LIKE: amounts}
        min?3: {cpu?2: 100m, memory?2: 128Mi}
        max?2: {cpu?2: {ONE: [1, 2]}, memory?2: {ONE: [1Gi, 2Gi]}}
        maxLimitRequestRatio?4: {ONE: [{cpu: {ONE: [2, 3, 10]}}, {memory: {ONE: [1, 2, 1500m]}}]}
      - {type: Pod, min?3: {cpu: 200m}, max?2: {cpu?2: 2, memory?2: 2Gi}, maxLimitRequestRatio?4: {memory: 2}}
      - {type: PersistentVolumeClaim, min?2: {storage: 2Gi}, max?2: {storage: 5Gi}}
quota:
  ONE:
    - hard: {LIKE: computed}
    - hard: {LIKE: computed}
      scopes: [{ONE: [Terminating, NotTerminating, NotBestEffort, CrossNamespacePodAffinity]}]
    - hard: {LIKE: computed}
      scopeSelector:
        matchExpressions:
          - ONE:
              - {scopeName: PriorityClass, operator: {ONE: [In, NotIn]}, values: [high]}
              - {scopeName: PriorityClass, operator: {ONE: [Exists, DoesNotExist]}}
    - hard: {pods: {ONE: [0, 1, 2]}}
      scopes?2: [BestEffort]
    - hard:
        count/pods?4: 2
        count/deployments.apps?6: 0
        requests.example.com/gpu?2: 1
        limits.ephemeral-storage?2: 1Gi
        requests.storage?2: 6Gi
        persistentvolumeclaims?3: 1
        fast.storageclass.storage.k8s.io/requests.storage?2: 2Gi
        services?3: {ONE: [1, 2]}
        services.nodeports?2: 2
        services.loadbalancers?2: 1
computed:
  cpu?6: 2
  requests.cpu?3: {ONE: [500m, 1, 2, 4]}
  requests.memory?3: {ONE: [1Gi, 2Gi, 4Gi]}
  limits.cpu?4: {ONE: [1, 3, 6]}
  limits.memory?3: {ONE: [1Gi, 3Gi, 8Gi]}

plain:
  metadata: {labels: {team?2: {ONE: [shop, web]}, tier?3: db}, annotations?3: {example.com/owner: {ONE: [ann, zoë]}}}
  spec:
    serviceAccountName?3: quiet
    automountServiceAccountToken?5: {ONE: [true, false]}
    securityContext?2: {fsGroup?2: 2000, runAsUser?2: {ONE: [0, 1000]}}
    nodeSelector?4: {zone: a}
    volumes?2: [{ONE: [{name: data}, {name: data, hostPath: {path: /data}}]}]
    initContainers?3: [{name: init, image: {LIKE: image}}]
    containers:
      - name: main
        image: {LIKE: image}
        args?3: [--port=80, --debug]
        env?3: [{name: MODE, value: {ONE: [dev, prod]}}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        ports?2: [{containerPort: {ONE: [80, 8080]}}]
        resources: {LIKE: resources}
        securityContext?2: {readOnlyRootFilesystem?2: {ONE: [true, false]}}
image: {ONE: ["registry.example.com/app:1.2.3", "registry.example.com/app:latest", "nginx", "nginx:1.27.0"]}
selector:
  ONE:
    - {matchLabels: {team: shop}}
    - {matchExpressions: [{key: team, operator: {ONE: [In, NotIn]}, values: [web]}]}
    - {matchExpressions: [{key: tier, operator: {ONE: [Exists, DoesNotExist]}}]}
policy:
  failurePolicy?4: {ONE: [Fail, Ignore]}
  paramKind?3: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    objectSelector?12: {LIKE: selector}
    namespaceSelector?12: {LIKE: selector}
    excludeResourceRules?12:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [{ONE: [CREATE, UPDATE]}], resources: ["*"], resourceNames?2: [web]}
    resourceRules:
      - apiGroups: [{ONE: [GROUP, GROUP, "*"]}]
        apiVersions: [{ONE: [v1, "*"]}]
        operations: {ONE: [[CREATE, UPDATE], [CREATE, UPDATE], [CREATE, UPDATE], ["*"], ["*"], [CREATE], [UPDATE]]}
        resources: [{ONE: [PLURAL, PLURAL, PLURAL, PLURAL/*]}]
        scope?12: {ONE: [Namespaced, Cluster, "*"]}
  matchConditions?6: [{name: first, expression: {LIKE: test}}]
  variables:
    - {name: all, expression: "POD.containers + (has(POD.initContainers) ? POD.initContainers : [])"}
    - {name: images, expression: "variables.all.map(c, c.image)"}
    - {name: group, expression: "POD.securityContext.fsGroup"}
  validations:
    ONE:
      - [{expression: {LIKE: test}}]
      - [{expression: {LIKE: test}, message: refused}]
      - [{expression: {LIKE: with-variables}, messageExpression: "'refused: ' + variables.images.join(', ')"}]
      - [{expression: {JOIN: ["(", {LIKE: test}, {ONE: [") || (", ") && (", ") || !("]}, {LIKE: test}, ")"]}}]
binding:
  validationActions: {ONE: [[Deny], [Deny], [Deny], [Deny], [Deny], [Deny], [Deny], [Deny], [Deny, Audit], [Warn]]}
  paramRef:
    ONE:
      - {name: limits, parameterNotFoundAction: {ONE: [Allow, Deny]}}
      - {selector: {matchLabels: {limits: "true"}}, parameterNotFoundAction: {ONE: [Allow, Deny]}}
  matchResources: {objectSelector?12: {LIKE: selector}}
with-variables:
  ONE:
    - variables.images.all(i, i.startsWith('registry.example.com/'))
    - variables.group > 1000
    - "!has(POD.securityContext.fsGroup) || variables.group == 2000"
    - size(variables.all) < 2
    - has(variables.images) && variables.images.size() == 1
    - params == null || variables.all.size() <= int(params.data.most)
    - namespaceObject.metadata.labels['team'] == 'shop'
    - "'team' in namespaceObject.metadata.labels && namespaceObject.metadata.name == object.metadata.namespace"
test:
  ONE:
    - has(POD.securityContext.fsGroup)
    - POD.securityContext.runAsUser != 0
    - POD.?securityContext.?runAsUser.orValue(1) > 0
    - POD.?securityContext.fsGroup.hasValue()
    - POD.?nodeSelector.optMap(s, s.size()).orValue(0) == 0
    - POD.volumes.all(v, !has(v.hostPath))
    - "!has(POD.volumes) || POD.volumes.all(v, has(v.emptyDir))"
    - POD.?volumes.orValue([]).exists(v, has(v.projected))
    - POD.containers.all(c, c.image.contains(':') && !c.image.endsWith(':latest'))
    - POD.containers.all(c, c.image.matches('^[a-z.]+/[a-z]+:[0-9.]+$'))
    - POD.containers.all(c, c.image.findAll(r':[\w][\w.-]{0,127}').exists(tag, tag != ':latest'))
    - object.metadata.annotations['example.com/owner'].matches(r'^\w+$')
    - POD.containers.all(c, c.image.split(':')[1] != 'latest')
    - POD.containers.all(c, c.imagePullPolicy == 'IfNotPresent')
    - POD.containers.all(i, c, i > 0 || c.name == 'main')
    - POD.containers.all(c, has(c.resources.requests) && has(c.resources.requests.memory))
    - POD.containers.all(c, quantity(c.resources.limits.memory).isLessThan(quantity('1Gi')))
    - POD.containers.all(c, quantity(c.resources.?limits.?cpu.orValue('0')).compareTo(quantity('500m')) <= 0)
    - POD.containers.all(c, c.resources.limits.cpu == '1')
    - POD.containers.all(c, c.resources.limits.cpu <= 1)
    - POD.containers.all(c, c.securityContext.readOnlyRootFilesystem == true)
    - POD.containers.exists(c, has(c.ports) && c.ports.exists_one(p, p.containerPort > 1024 && p.protocol == 'TCP'))
    - POD.containers[0].env.exists(e, e.value == 'prod')
    - POD.containers[0].env.filter(e, has(e.value)).map(e, e.value.upperAscii()) == ['DEV']
    - "!('--debug' in POD.containers[0].?args.orValue([]))"
    - POD.initContainers[0].name == 'init'
    - POD.containers[1].name != ''
    - POD.containers.all(c, has(c.volumeMounts))
    - POD.dnsPolicy == 'ClusterFirst' && POD.terminationGracePeriodSeconds * 2 == 60
    - POD.serviceAccountName != 'default'
    - has(POD.tolerations)
    - "!has(POD.hostNetwork)"
    - sets.contains(['main', 'init'], POD.containers.map(c, c.name))
    - object.metadata.labels['team'] in ['shop', 'cart']
    - object.metadata.?labels[?'tier'].orValue('') != 'db'
    - "['app', 'team'].all(k, k in object.metadata.labels)"
    - object.metadata.labels.all(k, k.size() < 30)
    - object.metadata.annotations['example.com/owner'].size() == 3
    - object.metadata.namespace.startsWith('case-')
    - object.spec.replicas <= 2
    - "object.kind == 'Pod' ? has(object.metadata.ownerReferences) : request.resource.group == 'apps'"
    - request.operation == 'CREATE'
    - request.name == 'web' || request.kind.kind == 'Pod'
    - oldObject == null || object.spec.replicas >= oldObject.spec.replicas
    - oldObject.?metadata.?labels.?team == object.metadata.?labels.?team
    - oldObject.metadata.name == object.metadata.name
    - "!has(oldObject.spec)"
    - POD.containers.all(c, c.image.startsWith(params.data.registry))
    - params == null || int(params.data.most) >= 2
