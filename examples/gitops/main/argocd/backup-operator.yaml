apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: backup-operator
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/example/gitops.git
    targetRevision: main
    path: apps/backup-operator
  destination:
    server: https://kubernetes.default.svc
    namespace: backup-operator
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
