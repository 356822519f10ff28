# In each row `user` names the object `wanted`, which `target` supplies. Both get a name and a namespace of the row's own.
- user: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {priorityClassName: wanted}}}}
  target: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: wanted}}
- user: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {tls: [{secretName: wanted}]}}
  target: {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: tls}, spec: {secretName: wanted}}
- user: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {ingressClassName: wanted}}
  target: {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: wanted}}
- user: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, subjects: [{kind: ServiceAccount, name: wanted}]}
  target: {apiVersion: v1, kind: ServiceAccount, metadata: {name: wanted}}
- user: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wanted}}}
  target: {apiVersion: apps/v1, kind: Deployment, metadata: {name: wanted}}
- user: {apiVersion: gateway.networking.k8s.io/v1, kind: GRPCRoute, spec: {parentRefs: [{name: wanted}]}}
  target: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: wanted}}
- user: {apiVersion: cert-manager.io/v1, kind: Certificate, spec: {issuerRef: {name: wanted, kind: ClusterIssuer}}}
  target: {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: wanted}}
- user: {apiVersion: external-secrets.io/v1, kind: ExternalSecret, spec: {secretStoreRef: {name: wanted}}}
  target: {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {name: wanted}}
- user: {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, spec: {endpoints: [{basicAuth: {password: {name: wanted, key: a}}}]}}
  target: {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: wanted}}
- user: {apiVersion: networking.istio.io/v1, kind: VirtualService, spec: {gateways: [mesh, ./wanted]}}
  target: {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: wanted}}
- user: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, spec: {triggers: [{authenticationRef: {name: wanted}}]}}
  target: {apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: wanted}}
- user: {apiVersion: postgresql.cnpg.io/v1, kind: ScheduledBackup, spec: {cluster: {name: wanted}}}
  target: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: wanted}}
- user: {apiVersion: traefik.io/v1alpha1, kind: IngressRoute, spec: {routes: [{services: [{name: wanted-rw}]}]}}
  target: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: wanted}}
- user: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {strategy: {blueGreen: {activeService: wanted}}}}
  target: {apiVersion: v1, kind: Service, metadata: {name: wanted}}
- user: {apiVersion: image.toolkit.fluxcd.io/v1, kind: ImagePolicy, spec: {imageRepositoryRef: {name: wanted}}}
  target: {apiVersion: image.toolkit.fluxcd.io/v1, kind: ImageRepository, metadata: {name: wanted}}
- user: {apiVersion: example.com/v1, kind: Unlisted, spec: {login: {passwordSecretRef: {name: wanted}}}}
  target: {apiVersion: v1, kind: Secret, metadata: {name: wanted}}
