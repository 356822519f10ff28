//! Repositories to measure on, with a branch for each change.

use tempfile::TempDir;

use crate::subject::git;

/// By path. A text that starts with `->` is a symbolic link.
pub type Files = Vec<(String, String)>;

/// It makes an application of each folder under `apps`.
pub const SET: &str = "apiVersion: argoproj.io/v1alpha1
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

const DEPLOYMENT: &str = "apiVersion: apps/v1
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
";

const SERVICE: &str = "apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
";

const CUSTOM: &str = "apiVersion: example.com/v1
kind: Cache
metadata:
  name: web
spec:
  size: 1
";

const SOURCE: &str = "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: 'https://example.com/gitops', ref: {branch: main}}
";

fn overlay(name: &str, tag: usize) -> String {
    format!(
        "namespace: {name}\nresources: [../../base]\nimages: [{{name: nginx, newTag: 1.27.{tag}}}]\nconfigMapGenerator: [{{name: env, literals: [NAME={name}]}}]\n"
    )
}

fn pushes(count: usize) -> impl Iterator<Item = (String, Files)> {
    (0..count).map(|push| {
        let file = ("apps/app-1/kustomization.yaml".into(), overlay("app-1", push + 1));
        (format!("one-{push}"), vec![file])
    })
}

fn files<const N: usize>(folder: &str, all: [(&str, &str); N]) -> Files {
    all.map(|(name, text)| (format!("{folder}/{name}"), text.into())).into()
}

fn base(objects: &str) -> Files {
    files("base", [("kustomization.yaml", "resources: [web.yaml]\n"), ("web.yaml", objects)])
}

/// Four in five are overlays of one base, and the rest are charts that link to its file. Each has a
/// custom resource and a README. The branches `one-0` and up change one, and `shared` all.
pub fn applications(size: usize, count: usize) -> TempDir {
    let objects = [DEPLOYMENT, SERVICE, CUSTOM].join("---\n");
    let mut all = [
        base(&objects),
        files("argocd", [("all.yaml", SET)]),
        files("apps/crds", [("crd.yaml", CRD)]),
    ]
    .concat();
    for index in 1..size {
        let (name, folder) = (format!("app-{index}"), format!("apps/app-{index}"));
        all.extend(files(
            &folder,
            [("README.md", &format!("# {name}\n\n`{name}` runs 2 replicas.\n"))],
        ));
        all.extend(match index % 5 {
            0 => files(&folder, [
                ("Chart.yaml", &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")),
                ("templates/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Chart.Name }}\n"),
                ("templates/web.yaml", "->../../../base/web.yaml"),
            ]),
            _ => files(&folder, [("kustomization.yaml", &overlay(&name, 0))]),
        });
    }
    let shared = ("shared".to_owned(), base(&objects.replace("128Mi", "256Mi")));
    repository(all, pushes(count).chain([shared]))
}

/// A Kustomization for each overlay, with the same branches that change one.
pub fn flux(size: usize, count: usize) -> TempDir {
    let kustomization = |name: &str, path: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {{interval: 10m, prune: true, path: ./{path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
        )
    };
    let mut all = base(&[DEPLOYMENT, SERVICE].join("---\n"));
    all.extend(files(
        "clusters",
        [("source.yaml", SOURCE), ("root.yaml", &kustomization("flux-system", "clusters"))],
    ));
    for name in (1..=size).map(|index| format!("app-{index}")) {
        let folder = format!("apps/{name}");
        all.push((format!("clusters/{name}.yaml"), kustomization(&name, &folder)));
        all.extend(files(&folder, [("kustomization.yaml", &overlay(&name, 0))]));
    }
    repository(all, pushes(count))
}

/// Deployments and their Services, one in each file.
pub fn plain(applications: usize, manifests: usize) -> TempDir {
    let file = |index: usize| {
        let text = [DEPLOYMENT, SERVICE][index % 2].replace("web", &format!("web-{}", index / 2));
        (format!("apps/app-{}/{index}.yaml", index / manifests), text)
    };
    let all = (0..applications * manifests).map(file);
    repository(all.chain(files("argocd", [("all.yaml", SET)])).collect(), [])
}

pub fn repository(main: Files, branches: impl IntoIterator<Item = (String, Files)>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let commit = |files: Files| {
        for (name, text) in files {
            let file = root.join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            match text.strip_prefix("->") {
                Some(target) => std::os::unix::fs::symlink(target, file).unwrap(),
                None => std::fs::write(file, text).unwrap(),
            }
        }
        git(root, &["add", "-A"]);
        git(root, &["commit", "-q", "-m", "change"]);
    };
    git(root, &["init", "-q", "-b", "main"]);
    git(root, &["remote", "add", "origin", "https://example.com/gitops"]);
    commit(main);
    for (name, files) in branches {
        git(root, &["checkout", "-q", "-b", &name, "main"]);
        commit(files);
    }
    git(root, &["repack", "-adq"]);
    folder
}
