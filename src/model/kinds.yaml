# What each kind names, supplies and holds. kinds.rs describes the keys.

shapes:
  pod:
    - {field: serviceAccountName, to: [ServiceAccount], waits: surely, without: will get no new pods}
    - {field: serviceAccount, unless: serviceAccountName, to: [ServiceAccount], waits: surely, without: will get no new pods}
    - {field: priorityClassName, to: [scheduling.k8s.io/PriorityClass], waits: surely, without: will get no new pods}
    - {field: runtimeClassName, to: [node.k8s.io/RuntimeClass], waits: surely, without: will get no new pods}
    - {field: "initContainers[]", shape: container}
    - {field: "containers[]", shape: container}
    - {field: "imagePullSecrets[].name", to: [Secret], role: image-pull, without: will pull no private image}
    - {field: "volumes[]", shape: volume}
  container:
    - {field: "env[].valueFrom.configMapKeyRef.name", to: [ConfigMap, Secret], key: key, role: environment, waits: surely}
    - {field: "env[].valueFrom.secretKeyRef.name", to: [Secret, ConfigMap], key: key, role: environment, waits: surely}
    - {field: "envFrom[].configMapRef.name", to: [ConfigMap, Secret], role: environment, waits: surely}
    - {field: "envFrom[].secretRef.name", to: [Secret, ConfigMap], role: environment, waits: surely}
  volume:
    - {field: persistentVolumeClaim.claimName, to: [PersistentVolumeClaim], waits: surely}
    - {field: secret.secretName, to: [Secret, ConfigMap], role: volume, waits: surely}
    - {field: "projected.sources[].secret.name", to: [Secret], role: volume, waits: surely}
    - {field: "projected.sources[].configMap.name", to: [ConfigMap], role: volume, waits: surely}
    - {field: configMap.name, to: [ConfigMap, Secret], role: volume, waits: surely}
    - {field: ephemeral.volumeClaimTemplate.spec.storageClassName, to: [storage.k8s.io/StorageClass]}
  secret: [{field: name, to: [Secret]}]
  service: [{field: name, to: [Service], across: true}]
  scaled:
    - {field: name, to: [apps/Deployment, apps/StatefulSet, argoproj.io/Rollout], role: scaled, waits: likely, lenient: true}
  route:
    - &parent {field: "parentRefs[].name", to: [gateway.networking.k8s.io/Gateway], across: true, role: parent, without: will get no traffic}
    - {field: "rules[].backendRefs[].name", to: [Service], across: true, role: granted, port: [port], waits: likely}
  # Argo CD has no health check for these.
  stream-route:
    - *parent
    - {field: "rules[].backendRefs[].name", to: [Service], across: true, role: granted, port: [port]}
  istio-route:
    - {field: "route[].destination.host", to: [Service], form: host, port: [port.number]}
  issuer:
    - {field: "[cert-manager.io/issuer]", unless: cert-manager.io/issuer-kind, to: [cert-manager.io/Issuer, cert-manager.io/ClusterIssuer], without: will get no new certificate}
    - {field: "[cert-manager.io/cluster-issuer]", to: [cert-manager.io/ClusterIssuer, cert-manager.io/Issuer], without: will get no new certificate}
  injected:
    - {field: "[cert-manager.io/inject-ca-from]", to: [cert-manager.io/Certificate], form: namespaced, without: will get no CA bundle}
  store:
    - {field: name, to: [external-secrets.io/SecretStore, external-secrets.io/ClusterSecretStore], role: store, waits: likely}
  scraping:
    - {field: basicAuth.username, shape: secret}
    - {field: basicAuth.password, shape: secret}
    - {field: authorization.credentials, shape: secret}
    - {field: bearerTokenSecret, shape: secret}
    - {field: tlsConfig.keySecret, shape: secret}
    - {field: tlsConfig.ca.secret, shape: secret}
    - {field: tlsConfig.ca.configMap.name, to: [ConfigMap]}
  prometheus:
    - {field: serviceAccountName, to: [ServiceAccount]}
    - {field: priorityClassName, to: [scheduling.k8s.io/PriorityClass]}
    - {field: "secrets[]", to: [Secret]}
    - {field: "configMaps[]", to: [ConfigMap]}
    - {field: storage.volumeClaimTemplate.spec.storageClassName, to: [storage.k8s.io/StorageClass]}
  triggers:
    - {field: "triggers[].authenticationRef.name", to: [keda.sh/TriggerAuthentication, keda.sh/ClusterTriggerAuthentication]}
  postgres: [{field: cluster.name, to: [postgresql.cnpg.io/Cluster]}]
  flux-source:
    - field: name
      across: true
      to:
        - source.toolkit.fluxcd.io/GitRepository
        - source.toolkit.fluxcd.io/HelmRepository
        - source.toolkit.fluxcd.io/OCIRepository
        - source.toolkit.fluxcd.io/Bucket
        - source.toolkit.fluxcd.io/HelmChart
        - source.toolkit.fluxcd.io/ExternalArtifact
  flux-access:
    - {field: serviceAccountName, to: [ServiceAccount]}
    - {field: kubeConfig.secretRef, shape: secret}

# In any custom resource, a field whose last keys end like this most likely names such an object.
conventions:
  ConfigMap: [configmap, configmapname, configmap.name, configmapref, configmapref.name, configmapkeyref.name, configmaps.name]
  Secret: [secret, secretname, secret.name, secretref, secretref.name, secretkeyref.name, secrets, secrets.name]
  ServiceAccount: [serviceaccountname, serviceaccount, serviceaccountref.name]
  PersistentVolumeClaim: [claimname, existingclaim, pvcname, sourcepvc]
  Service: [servicename, service.name, serviceref.name]

written_in_pods:
  - field: "containers[].image"
    by: {name: Kyverno, managers: [kyverno]}
    when: verified
    does: appends the digest
    source: https://github.com/kyverno/kyverno/pull/3531
  - field: "initContainers[].image"
    by: {name: Kyverno, managers: [kyverno]}
    when: verified
    does: appends the digest
    source: https://github.com/kyverno/kyverno/pull/3531
  - field: "containers[].image"
    by: {name: OpenShift's image trigger, managers: [openshift-controller-manager]}
    when: [image.openshift.io/triggers]
    source: https://github.com/openshift/openshift-docs/blob/main/modules/images-triggering-updates-imagestream-changes-kubernetes-cli.adoc

kinds:
  apps:
    Deployment: &workload {pods: spec.template, without: will start no new pods}
    StatefulSet:
      pods: spec.template
      without: will start no new pods
      names: [{field: "spec.volumeClaimTemplates[].spec.storageClassName", to: [storage.k8s.io/StorageClass]}]
      supplies: [{kind: PersistentVolumeClaim, field: "spec.volumeClaimTemplates[].metadata.name", named: ["{}-{own}-*"]}]
      holds: its claims
      holds_by: spec.persistentVolumeClaimRetentionPolicy.whenDeleted
    DaemonSet: *workload
    ReplicaSet: *workload
  argoproj.io:
    Rollout:
      pods: spec.template
      without: will not roll out
      names:
        - {field: spec.workloadRef.name, to: [apps/Deployment]}
        - {field: spec.strategy.canary.canaryService, to: [Service]}
        - {field: spec.strategy.canary.stableService, to: [Service]}
        - {field: spec.strategy.canary.trafficRouting.istio.virtualService.name, to: [networking.istio.io/VirtualService]}
        - {field: spec.strategy.canary.trafficRouting.nginx.stableIngress, to: [networking.k8s.io/Ingress]}
        - {field: "spec.strategy.canary.analysis.templates[].templateName", unless: clusterScope, to: [argoproj.io/AnalysisTemplate]}
        - {field: "spec.strategy.canary.steps[].analysis.templates[].templateName", unless: clusterScope, to: [argoproj.io/AnalysisTemplate]}
        - {field: spec.strategy.blueGreen.activeService, to: [Service]}
        - {field: spec.strategy.blueGreen.previewService, to: [Service]}
    # `apply/outside-project` judges their projects.
    Application: {templates: true}
    AppProject: {}
    Workflow:
      templates: true
      makes_more: true
      expires: [spec.ttlStrategy.secondsAfterCompletion, spec.ttlStrategy.secondsAfterSuccess]
    ApplicationSet:
      templates: true
      without: will generate no Applications
      names:
        - {field: "spec.generators[].plugin.configMapRef.name", to: [ConfigMap]}
        - {field: "spec.generators[].pullRequest.github.tokenRef.secretName", to: [Secret]}
        - {field: "spec.generators[].pullRequest.gitlab.tokenRef.secretName", to: [Secret]}
        - {field: "spec.generators[].scmProvider.github.tokenRef.secretName", to: [Secret]}
        - {field: "spec.generators[].scmProvider.gitlab.tokenRef.secretName", to: [Secret]}
  apps.openshift.io:
    DeploymentConfig: *workload
  batch:
    Job: {pods: spec.template, without: will start no new pods, expires: [spec.ttlSecondsAfterFinished]}
    CronJob: {pods: spec.jobTemplate.spec.template, without: will start no new pods}
  "":
    Pod: {pods: "", without: will not start}
    Namespace: {holds: everything in it, built_in: [default, kube-*, openshift*, argocd, flux-system]}
    ServiceAccount:
      built_in: [default]
      written:
        - field: imagePullSecrets
          by: {name: OpenShift, managers: [openshift]}
          when: openshift
          does: appends a pull secret of its own
          source: https://github.com/redhat-appstudio/infra-deployments/pull/3402
      supplies: [{kind: Secret, named: ["{}-token-*", "{}-dockercfg-*"]}]
      names: [{field: "imagePullSecrets[].name", to: [Secret], without: will let its pods pull no private image}]
    ConfigMap:
      built_in: [kube-root-ca.crt, openshift-service-ca.crt, istio-ca-root-cert]
      written:
        - field: data
          by: &service-ca {name: OpenShift's service CA, managers: [service-ca]}
          when: &by-service-ca [service.beta.openshift.io/inject-cabundle]
          source: &service-ca-source https://github.com/openshift/service-ca-operator/blob/main/README.md
        - field: "data[ca-bundle.crt]"
          by: {name: OpenShift's network operator, managers: [cluster-network-operator]}
          when: [config.openshift.io/inject-trusted-cabundle]
          source: https://github.com/openshift/openshift-docs/blob/main/modules/certificate-injection-using-operators.adoc
    PersistentVolume: {holds: its data, holds_by: spec.persistentVolumeReclaimPolicy}
    PersistentVolumeClaim:
      holds: its data
      without: will stay Pending
      names:
        # With a volume of its own, the class is only a label that both must have.
        - {field: spec.storageClassName, unless: volumeName, to: [storage.k8s.io/StorageClass], waits: surely, once: true}
        - {field: spec.volumeName, to: [PersistentVolume], waits: surely}
    Service:
      built_in: [kubernetes]
      selects: {plain: true, ports: "spec.ports[].targetPort", without: will have no endpoints, without_port: will send no traffic to this port}
      supplies:
        - {kind: Secret, field: "metadata.annotations[service.beta.openshift.io/serving-cert-secret-name]"}
        - {kind: Secret, field: "metadata.annotations[service.alpha.openshift.io/serving-cert-secret-name]"}
  policy:
    PodDisruptionBudget: {selects: {without: will protect nothing}}
  autoscaling:
    HorizontalPodAutoscaler:
      without: will scale nothing
      names: [{field: spec.scaleTargetRef, shape: scaled}]
      scales: {bounds: {spec.minReplicas: 1, spec.maxReplicas: 1}}
  scheduling.k8s.io:
    PriorityClass: {built_in: [system-*, openshift-*]}
  rbac.authorization.k8s.io:
    Role: {built_in: ["system:*", extension-apiserver-authentication-reader]}
    ClusterRole: {built_in: [view, edit, admin, cluster-admin, cluster-reader, "system:*"]}
    RoleBinding: &binding
      without: will grant nothing
      names:
        - {field: roleRef.name, to: [rbac.authorization.k8s.io/Role, rbac.authorization.k8s.io/ClusterRole]}
        - {field: "subjects[].name", to: [ServiceAccount], across: true, lenient: true, without: will grant this subject nothing}
    ClusterRoleBinding: *binding
  networking.k8s.io:
    NetworkPolicy: {selects: {by: spec.podSelector}}
    Ingress:
      without: will not reach its backend
      names:
        - {field: "spec.rules[].http.paths[].backend.service.name", to: [Service], port: [port.name, port.number]}
        - {field: spec.defaultBackend.service.name, to: [Service], port: [port.name, port.number]}
        - {field: "spec.tls[].secretName", to: [Secret], without: will not serve its certificate}
        - {field: spec.ingressClassName, to: [networking.k8s.io/IngressClass], without: will get no traffic}
        - {field: metadata.annotations, shape: issuer}
      supplies:
        - kind: Secret
          field: "spec.tls[].secretName"
          if_annotated: &issued [cert-manager.io/, kubernetes.io/tls-acme]
          overwrites: &certified
            by: {name: cert-manager, managers: [cert-manager]}
            keys: [tls.crt, tls.key]
            source: https://cert-manager.io/docs/usage/certificate/
        - {kind: cert-manager.io/Certificate, field: "spec.tls[].secretName", if_annotated: *issued}
  admissionregistration.k8s.io:
    MutatingWebhookConfiguration:
      without: &no-webhook will fail every call of its webhook
      names: &of-webhooks
        - {field: "webhooks[].clientConfig.service", shape: service}
        - {field: metadata.annotations, shape: injected}
      written:
        - &from-cainjector
          field: &bundle "webhooks[].clientConfig.caBundle"
          by: &cainjector {name: cert-manager, managers: [cainjector]}
          when: &by-cainjector [cert-manager.io/inject-ca-from, cert-manager.io/inject-ca-from-secret, cert-manager.io/inject-apiserver-ca]
          source: &cainjector-source https://cert-manager.io/docs/concepts/ca-injector/
        - &from-service-ca {field: *bundle, by: *service-ca, when: *by-service-ca, source: *service-ca-source}
    ValidatingWebhookConfiguration:
      without: *no-webhook
      names: *of-webhooks
      written:
        - *from-cainjector
        - *from-service-ca
        - field: "webhooks[].failurePolicy"
          by: {name: istiod, managers: [pilot-discovery, istio]}
          when: [istio.io/rev]
          to: Fail
          source: https://github.com/istio/istio/issues/57643
    ValidatingAdmissionPolicyBinding:
      without: will enforce nothing
      names: [{field: spec.policyName, to: [admissionregistration.k8s.io/ValidatingAdmissionPolicy]}]
  apiextensions.k8s.io:
    CustomResourceDefinition:
      templates: true
      holds: every object of its kind
      written:
        - {field: spec.conversion.webhook.clientConfig.caBundle, by: *cainjector, when: *by-cainjector, source: *cainjector-source}
        - {field: spec.conversion.webhook.clientConfig.caBundle, by: *service-ca, when: *by-service-ca, source: *service-ca-source}
  apiregistration.k8s.io:
    APIService:
      without: will be unavailable
      written:
        - {field: spec.caBundle, by: *cainjector, when: *by-cainjector, source: *cainjector-source}
        - {field: spec.caBundle, by: *service-ca, when: *by-service-ca, source: *service-ca-source}
      names: [{field: spec.service.name, to: [Service], across: true, waits: surely}]

  gateway.networking.k8s.io:
    HTTPRoute:
      without: will not reach its backend
      names:
        - {field: spec, shape: route}
        - {field: "spec.rules[].filters[].requestMirror.backendRef.name", to: [Service], across: true, role: granted, without: will mirror nothing}
    GRPCRoute:
      without: will not reach its backend
      names: [{field: spec, shape: route}]
    TCPRoute: &stream
      without: will not reach its backend
      names: [{field: spec, shape: stream-route}]
    TLSRoute: *stream
    UDPRoute: *stream
    GatewayClass: {cluster_wide: true}
    ReferenceGrant: {}
    Gateway:
      without: will not be programmed
      names:
        - {field: spec.gatewayClassName, to: [gateway.networking.k8s.io/GatewayClass]}
        - {field: "spec.listeners[].tls.certificateRefs[].name", to: [Secret], across: true, role: granted, without: will not serve this listener}
        - {field: metadata.annotations, shape: issuer}
      supplies:
        - {kind: Secret, field: "spec.listeners[].tls.certificateRefs[].name", if_annotated: *issued, overwrites: *certified}
        - {kind: Service, named: ["{}", "{}-*", "*-{}"]}
  networking.istio.io:
    Gateway: {built_in: [mesh]}
    DestinationRule: {}
    ServiceEntry: {supplies: [{kind: Service, field: "spec.hosts[]"}]}
    VirtualService:
      without: will not reach its backend
      names:
        - {field: "spec.http[]", shape: istio-route}
        - {field: "spec.tcp[]", shape: istio-route}
        - {field: "spec.tls[]", shape: istio-route}
        - {field: "spec.gateways[]", to: [networking.istio.io/Gateway], form: namespaced, without: will get no traffic}
  route.openshift.io:
    Route:
      without: will not reach its backend
      names: [{field: spec.to.name, to: [Service], port: [../port.targetPort], port_of_pods: true}]
      written:
        - field: spec.host
          by: {name: OpenShift, managers: [openshift]}
          when: openshift
          if_blank: true
          does: fills in a host
          source: https://github.com/openshift/api/blob/master/route/v1/types.go
  project.openshift.io:
    Project: &project {cluster_wide: true, supplies: [{kind: Namespace}]}
    ProjectRequest: *project
  traefik.io:
    Middleware: {}
    IngressRoute:
      without: will not reach its backend
      names:
        - {field: "spec.routes[].services[].name", to: [Service], across: true, port: [port]}
        - {field: "spec.routes[].middlewares[].name", to: [traefik.io/Middleware], across: true, without: will drop this route}
        - {field: spec.tls.secretName, to: [Secret], without: will not serve its certificate}
  cilium.io:
    CiliumNetworkPolicy: {templates: true}

  cert-manager.io:
    ClusterIssuer: {cluster_wide: true}
    Issuer:
      without: will issue nothing
      names: [{field: spec.ca.secretName, to: [Secret]}]
      supplies: [{kind: Secret, field: spec.acme.privateKeySecretRef.name}]
    Certificate:
      templates: true
      without: will not be issued or renewed
      names: [{field: spec.issuerRef.name, to: [cert-manager.io/Issuer, cert-manager.io/ClusterIssuer], waits: likely}]
      supplies: [{kind: Secret, field: spec.secretName, overwrites: *certified}]
  trust.cert-manager.io:
    Bundle:
      cluster_wide: true
      supplies: [{kind: ConfigMap, anywhere: true}, {kind: Secret, anywhere: true}]
  external-secrets.io:
    SecretStore: {without: will fetch nothing}
    ClusterSecretStore: {cluster_wide: true, without: will fetch nothing}
    ExternalSecret:
      templates: true
      without: will not write or refresh its Secret
      names:
        - {field: spec.secretStoreRef, shape: store}
        - {field: "spec.data[].sourceRef.storeRef", shape: store}
        - {field: "spec.dataFrom[].sourceRef.storeRef", shape: store}
        - {field: "spec.dataFrom[].sourceRef.generatorRef.name", to: [generators.external-secrets.io/Password]}
        - {field: "spec.target.template.templateFrom[].configMap.name", to: [ConfigMap]}
        - {field: "spec.target.template.templateFrom[].secret", shape: secret}
      supplies:
        - kind: Secret
          field: spec.target.name
          or_own: true
          overwrites:
            by: {name: External Secrets, managers: [external-secrets, externalsecrets]}
            policy: spec.target.creationPolicy
            idle: [None]
            merging: [Merge, CreateOrMerge]
            merged: [spec.target.template.data, "spec.data[].secretKey"]
            source: https://external-secrets.io/latest/guides/ownership-deletion-policy/
    ClusterExternalSecret:
      cluster_wide: true
      without: will not write or refresh its Secrets
      names: [{field: spec.externalSecretSpec.secretStoreRef, shape: store}]
      supplies:
        - {kind: Secret, field: spec.externalSecretSpec.target.name, anywhere: true}
        - {kind: Secret, field: spec.externalSecretName, or_own: true, anywhere: true}
    PushSecret:
      without: will push nothing
      names:
        - {field: "spec.secretStoreRefs[]", shape: store}
        - {field: spec.selector.secret, shape: secret}
  generators.external-secrets.io:
    ClusterGenerator: {cluster_wide: true}
    Password: {}
  bitnami.com:
    SealedSecret: {templates: true, supplies: [{kind: Secret}]}
  secrets.hashicorp.com:
    VaultStaticSecret: &vault
      supplies: [{kind: Secret, field: spec.destination.name, or_own: true}]
    VaultDynamicSecret: *vault
    VaultPKISecret: *vault
  onepassword.com:
    OnePasswordItem: {supplies: [{kind: Secret}]}
  secrets-store.csi.x-k8s.io:
    SecretProviderClass: {supplies: [{kind: Secret, field: "spec.secretObjects[].secretName"}]}
  isindir.github.com:
    SopsSecret: {supplies: [{kind: Secret, field: "spec.secretTemplates[].name"}]}
  kyverno.io:
    Policy: {templates: true}
    ClusterPolicy:
      templates: true
      supplies:
        - {kind: Secret, field: "spec.rules[].generate.name", anywhere: true}
        - {kind: ConfigMap, field: "spec.rules[].generate.name", anywhere: true}
        - {kind: ServiceAccount, field: "spec.rules[].generate.name", anywhere: true}

  monitoring.coreos.com:
    ServiceMonitor:
      without: will scrape nothing
      names: [{field: "spec.endpoints[]", shape: scraping}]
      selects: {services: true, across: true, ports: "spec.endpoints[].port", without: will scrape nothing}
    PodMonitor:
      without: will scrape nothing
      names: [{field: "spec.podMetricsEndpoints[]", shape: scraping}]
      selects: {across: true, ports: "spec.podMetricsEndpoints[].port", without: will scrape nothing}
    PrometheusRule: {templates: true}
    Prometheus:
      image: spec.image
      without: will not start
      names:
        - {field: spec, shape: prometheus}
        - {field: spec.additionalScrapeConfigs, shape: secret}
        - {field: "spec.alerting.alertmanagers[].name", to: [Service], across: true, without: will send no alerts}
      supplies:
        - {kind: Service, named: [prometheus-operated]}
        - {kind: Secret, named: ["prometheus-{}*"]}
        - {kind: apps/StatefulSet, named: ["prometheus-{}"]}
    Alertmanager:
      image: spec.image
      without: will not start
      names:
        - {field: spec, shape: prometheus}
        - {field: spec.configSecret, to: [Secret], without: will run without its configuration}
        - {field: spec.alertmanagerConfiguration.name, to: [monitoring.coreos.com/AlertmanagerConfig]}
      supplies:
        - {kind: Service, named: [alertmanager-operated]}
        - {kind: apps/StatefulSet, named: ["alertmanager-{}"]}
  keda.sh:
    ScaledObject:
      without: will scale nothing
      names: [{field: spec.scaleTargetRef, shape: scaled}, {field: spec, shape: triggers}]
      scales:
        bounds: {spec.minReplicaCount: 0, spec.maxReplicaCount: 100}
        paused_by: [autoscaling.keda.sh/paused, autoscaling.keda.sh/paused-replicas]
        wakes_from_zero: true
    ScaledJob:
      without: will start no jobs
      names: [{field: spec, shape: triggers}, {field: spec.jobTargetRef.template.spec, shape: pod}]
    ClusterTriggerAuthentication: {cluster_wide: true}
    TriggerAuthentication:
      without: will authenticate no trigger
      names:
        - {field: "spec.secretTargetRef[]", shape: secret}
        - {field: "spec.configMapTargetRef[].name", to: [ConfigMap]}
  autoscaling.k8s.io:
    VerticalPodAutoscaler:
      without: will scale nothing
      names: [{field: spec.targetRef.name, to: [apps/Deployment, apps/StatefulSet, apps/DaemonSet], role: scaled, lenient: true}]

  postgresql.cnpg.io:
    Cluster:
      holds: its data
      image: spec.imageName
      without: will not be reconciled
      names:
        - {field: spec.storage.storageClass, to: [storage.k8s.io/StorageClass]}
        - {field: spec.walStorage.storageClass, to: [storage.k8s.io/StorageClass]}
        - {field: spec.superuserSecret, shape: secret}
        - {field: spec.bootstrap.initdb.secret, shape: secret}
        - {field: "spec.managed.roles[].passwordSecret", shape: secret}
        - {field: spec.imageCatalogRef.name, to: [postgresql.cnpg.io/ImageCatalog, postgresql.cnpg.io/ClusterImageCatalog]}
        - {field: spec.backup.barmanObjectStore.s3Credentials.accessKeyId.name, to: [Secret], without: will not be backed up}
        - {field: spec.backup.barmanObjectStore.s3Credentials.secretAccessKey.name, to: [Secret], without: will not be backed up}
        - {field: "spec.plugins[].parameters.barmanObjectName", to: [barmancloud.cnpg.io/ObjectStore], without: will not be backed up}
      supplies:
        - {kind: Secret, named: ["{}-app", "{}-superuser", "{}-ca", "{}-server", "{}-replication"]}
        - {kind: Service, named: ["{}-rw", "{}-ro", "{}-r", "{}-any"]}
        - {kind: Service, field: "spec.managed.services.additional[].serviceTemplate.metadata.name"}
        - {kind: PersistentVolumeClaim, named: ["{}-*"]}
        - {kind: ServiceAccount}
    ClusterImageCatalog: {cluster_wide: true}
    ScheduledBackup: &of-postgres
      without: will do nothing
      names: [{field: spec, shape: postgres}]
    Backup: *of-postgres
    Database: *of-postgres
    Pooler:
      without: will not start
      names: [{field: spec, shape: postgres}]
      supplies: [{kind: Service}, {kind: apps/Deployment}, {kind: ServiceAccount}]

  kustomize.toolkit.fluxcd.io:
    Kustomization:
      outside_charts: true
      templates: true
      stops_sync: true
      names:
        - {field: "spec.dependsOn[].name", to: [kustomize.toolkit.fluxcd.io/Kustomization], across: true, role: dependency}
        - {field: spec.sourceRef, shape: flux-source}
        - {field: spec, shape: flux-access}
        - {field: spec.decryption.secretRef, shape: secret}
        - {field: "spec.postBuild.substituteFrom[].name", to: [ConfigMap, Secret]}
        - field: "spec.healthChecks[].name"
          unless: ../wait
          across: true
          to: [apps/Deployment, apps/StatefulSet, apps/DaemonSet, helm.toolkit.fluxcd.io/HelmRelease, kustomize.toolkit.fluxcd.io/Kustomization]
          without: will never become ready
  helm.toolkit.fluxcd.io:
    HelmRelease:
      outside_charts: true
      stops_sync: true
      names:
        - {field: "spec.dependsOn[].name", to: [helm.toolkit.fluxcd.io/HelmRelease], across: true, role: dependency}
        - {field: spec.chart.spec.sourceRef, shape: flux-source}
        - {field: spec.chartRef, shape: flux-source}
        - {field: spec, shape: flux-access}
        - {field: "spec.valuesFrom[].name", to: [ConfigMap, Secret]}
  source.toolkit.fluxcd.io:
    GitRepository: &source
      outside_charts: true
      stops_sync: true
      built_in: [flux-system]
      names: [{field: spec.secretRef, shape: secret}]
    OCIRepository: *source
    HelmRepository: *source
    Bucket: *source
    HelmChart: {outside_charts: true, stops_sync: true, names: [{field: spec.sourceRef, shape: flux-source}]}
  source.extensions.fluxcd.io:
    ArtifactGenerator:
      stops_sync: true
      names: [{field: "spec.sources[]", shape: flux-source}]
      supplies: [{kind: source.toolkit.fluxcd.io/ExternalArtifact, field: "spec.artifacts[].name"}]
  fluxcd.controlplane.io:
    ResourceSet: {templates: true}
    FluxInstance:
      supplies:
        - {kind: source.toolkit.fluxcd.io/GitRepository, field: spec.sync.name}
        - {kind: source.toolkit.fluxcd.io/OCIRepository, field: spec.sync.name}
  image.toolkit.fluxcd.io:
    ImageRepository: {outside_charts: true, without: will scan nothing, names: [{field: spec.secretRef, shape: secret}]}
    ImagePolicy:
      without: will choose no image
      names: [{field: spec.imageRepositoryRef.name, to: [image.toolkit.fluxcd.io/ImageRepository], across: true}]
    ImageUpdateAutomation: {without: will update no image, names: [{field: spec.sourceRef, shape: flux-source}]}
  notification.toolkit.fluxcd.io:
    Provider: {without: will send nothing, names: [{field: spec.secretRef, shape: secret}]}
    Receiver: {without: will receive nothing, names: [{field: spec.secretRef, shape: secret}]}
    Alert:
      without: will send nothing
      names: [{field: spec.providerRef.name, to: [notification.toolkit.fluxcd.io/Provider]}]

  # Operators delete the volumes of these with them.
  acid.zalan.do: {postgresql: &data {holds: its data, makes_more: true}}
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
