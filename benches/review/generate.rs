//! A repository of many applications, with a branch for each kind of change.
//!
//! An ApplicationSet makes an application of each folder under `apps`. Four in five are kustomize
//! overlays of one base, and the rest are charts. All include one shared file, have a custom
//! resource and a README.

use std::path::Path;

use crate::subject::git;

const SET: &str = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all, namespace: argocd}
spec:
  generators:
    - git: {repoURL: 'https://example.com/gitops', revision: main, directories: [{path: apps/*}]}
  template:
    metadata: {name: '{{path.basename}}'}
    spec:
      project: default
      source: {repoURL: 'https://example.com/gitops', targetRevision: main, path: '{{path}}'}
      destination: {name: in-cluster, namespace: '{{path.basename}}'}
      syncPolicy: {automated: {prune: true}, syncOptions: [CreateNamespace=true]}
";

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: self.size < 100}]
              properties:
                size: {type: integer}
                evict: {type: string, default: lru}
";

const WORKLOAD: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27.0
          ports: [{name: http, containerPort: 8080}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: example.com/v1
kind: Cache
metadata:
  name: web
spec:
  size: 1
";

fn overlay(name: &str, tag: usize) -> String {
    format!(
        "namespace: {name}\nresources: [../../base]\nimages: [{{name: nginx, newTag: 1.27.{tag}}}]\nconfigMapGenerator: [{{name: env, literals: [NAME={name}]}}]\n"
    )
}

/// The branches are `one-0` and up, `shared` and `inert`.
pub fn repository(root: &Path, size: usize, pushes: usize) {
    let write = |file: &str, text: &str| {
        std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        std::fs::write(root.join(file), text).unwrap();
    };
    git(root, &["init", "-q", "-b", "main"]);
    git(root, &["remote", "add", "origin", "https://example.com/gitops"]);
    write("argocd/all.yaml", SET);
    write("apps/crds/crd.yaml", CRD);
    write("base/kustomization.yaml", "resources: [web.yaml]\n");
    write("base/web.yaml", WORKLOAD);
    write("docs/guide.md", "# Guide\n\nEach folder under `apps` is an application.\n");
    write("tools/main.go", "package main\n");
    for index in 1..size {
        let (name, folder) = (format!("app-{index}"), format!("apps/app-{index}"));
        write(&format!("{folder}/README.md"), &format!("# {name}\n\n`{name}` runs 2 replicas.\n"));
        if index % 5 == 0 {
            write(
                &format!("{folder}/Chart.yaml"),
                &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
            );
            write(
                &format!("{folder}/templates/account.yaml"),
                "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Chart.Name }}\n",
            );
            std::os::unix::fs::symlink(
                "../../../base/web.yaml",
                root.join(format!("{folder}/templates/web.yaml")),
            )
            .unwrap();
        } else {
            write(&format!("{folder}/kustomization.yaml"), &overlay(&name, 0));
        }
    }
    git(root, &["add", "-A"]);
    git(root, &["commit", "-q", "-m", "base"]);
    let branch = |name: &str, file: &str, text: &str| {
        git(root, &["checkout", "-q", "-b", name, "main"]);
        write(file, text);
        git(root, &["commit", "-q", "-a", "-m", name]);
    };
    (0..pushes).for_each(|push| {
        branch(&format!("one-{push}"), "apps/app-1/kustomization.yaml", &overlay("app-1", push + 1))
    });
    branch("shared", "base/web.yaml", &WORKLOAD.replace("128Mi", "256Mi"));
    branch("inert", "tools/main.go", "package tool\n");
    git(root, &["repack", "-adq"]);
}
