//! Repositories and manifests that the rule tests start from.

use crate::repo::{ORIGIN, Repo, application};

pub const SERVER_SIDE_APPLY: &str = "    syncOptions: [ServerSideApply=true]\n";

/// Fourteen lines, ending in the container.
pub const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
";

/// Argo CD syncs the folder `app`. `more` continues the Application after its `syncPolicy.automated`.
pub fn argo(more: &str) -> Repo {
    Repo::argo_app().base("argocd/app.yaml", application("app") + more)
}

/// Flux applies the folder `app`. `more` continues the Kustomization's spec.
pub fn flux(more: &str) -> Repo {
    let sync = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}
spec: {{interval: 1m, url: '{ORIGIN}', ref: {{branch: main}}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: app, namespace: flux-system}}
spec:
  interval: 10m
  path: ./app
  prune: true
  targetNamespace: app
  sourceRef: {{kind: GitRepository, name: flux-system}}
{more}"
    );
    Repo::new()
        .base("flux/sync.yaml", sync)
        .base("app/account.yaml", crate::repo::service_account("app"))
}
