//! A git repository with a base and a change, reviewed by the real binary.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const ORIGIN: &str = "https://github.com/example/gitops.git";

/// An Argo CD Application that syncs the folder `name` into the namespace `name`.
pub fn application(name: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
  namespace: argocd
spec:
  project: default
  destination: {{server: https://kubernetes.default.svc, namespace: {name}}}
  source:
    repoURL: {ORIGIN}
    targetRevision: main
    path: {name}
  syncPolicy:
    automated: {{prune: true, selfHeal: true}}
"
    )
}

/// The same, for another folder.
pub fn syncing(name: &str, folder: &str) -> String {
    application(name).replace(&format!("path: {name}"), &format!("path: {folder}"))
}

/// An ApplicationSet whose Applications are called `NAME-SUFFIX` and go to `{{server}}`.
pub fn application_set(name: &str, generator: &str, suffix: &str, folder: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {name}, namespace: argocd}}
spec:
  generators:
    - {generator}
  template:
    metadata: {{name: '{name}-{suffix}'}}
    spec:
      project: default
      source: {{repoURL: '{ORIGIN}', targetRevision: main, path: '{folder}'}}
      destination: {{server: '{{{{server}}}}', namespace: {name}}}
      syncPolicy: {{automated: {{prune: true}}}}
"
    )
}

pub fn chart_file(name: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
}

pub fn namespace(name: &str) -> String {
    format!("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n")
}

/// An ArtifactGenerator that fills the artifact `name` from the cluster's own source, called `repo`.
pub fn artifact_generator(name: &str, copies: &str) -> String {
    format!(
        "apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {{name: {name}, namespace: flux-system}}
spec:
  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}]
  artifacts: [{{name: {name}, copy: {copies}}}]
"
    )
}

/// A Flux Kustomization that applies the folder `name` into the namespace `name`.
pub fn kustomization(name: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  path: ./{name}
  prune: true
  targetNamespace: {name}
  sourceRef: {{kind: GitRepository, name: flux-system}}
"
    )
}

/// A HelmRelease of the chart in the folder `web`. `chart` and `spec` are one more line of each.
pub fn helm_release(chart: &str, spec: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: flux-system}}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./web
      sourceRef: {{kind: GitRepository, name: flux-system}}
      {chart}
  {spec}
"
    )
}

/// `container` is appended to its one container's fields.
pub fn deployment(name: &str, container: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: 2
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers:
        - name: {name}
          image: nginx:1.27.0
          {container}
"
    )
}

/// Its port is on line 8.
pub fn service(name: &str, port: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec:\n  selector: {{app: {name}}}\n  ports:\n    - port: {port}\n"
    )
}

/// Its data starts on line 6.
pub fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n")
}

pub fn service_account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n")
}

/// Files given to `base` are committed to `main`; the change is what `head` then does to the
/// working tree.
pub struct Repo {
    scratch: TempDir,
    branched: bool,
}

impl Repo {
    pub fn new() -> Self {
        let repo = Self { scratch: tempfile::tempdir().unwrap(), branched: false };
        std::fs::create_dir(repo.path()).unwrap();
        repo.git(&["init", "-q", "-b", "main"]);
        repo.git(&["remote", "add", "origin", ORIGIN]);
        repo
    }

    /// With `argocd/app.yaml`, which syncs the folder `app`.
    pub fn argo_app() -> Self {
        Self::new().base("argocd/app.yaml", application("app")).base("app/.keep", "")
    }

    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("repo")
    }

    /// A folder beside the repository; the cache and the database are in it.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ];
        let output = Command::new("git")
            .current_dir(self.path())
            .args(identity)
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let file = self.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path().join(file)).unwrap()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn base(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        assert!(!self.branched, "base files come first");
        self.write(file, content);
        self
    }

    /// Commits the base and starts the branch `change`.
    pub fn branch(mut self) -> Self {
        if !std::mem::replace(&mut self.branched, true) {
            self.commit("base");
            self.git(&["checkout", "-q", "-b", "change"]);
        }
        self
    }

    /// A chart in `folder` whose Service takes its port from the values.
    pub fn base_chart(self, folder: &str) -> Self {
        self.base(&format!("{folder}/Chart.yaml"), chart_file("web"))
            .base(&format!("{folder}/values.yaml"), "port: 80\n")
            .base(&format!("{folder}/templates/service.yaml"), service("web", "{{ .Values.port }}"))
    }

    /// The rows of `presync apps`, with their manifests.
    pub fn apps(&self, args: &[&str]) -> Vec<Value> {
        let output = self
            .command()
            .args(["apps", "--format", "json", "--manifests"])
            .args(args)
            .output()
            .unwrap();
        Review::from(output).list("applications").cloned().collect()
    }

    pub fn head(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        let repo = self.branch();
        repo.write(file, content);
        repo
    }

    /// Changes a file by replacing text that it must hold.
    pub fn edit(self, file: &str, old: &str, new: &str) -> Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.head(file, text.replace(old, new))
    }

    pub fn delete(self, file: &str) -> Self {
        let repo = self.branch();
        std::fs::remove_file(repo.path().join(file)).unwrap();
        repo
    }

    pub fn command(&self) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_presync").as_ref())
    }

    pub fn command_of(&self, binary: &Path) -> Command {
        let mut presync = Command::new(binary);
        presync.current_dir(self.path()).env("KUBECONFIG", "/dev/null");
        // No test asks the public catalogs.
        presync.env("PRESYNC_SCHEMA_LOCATIONS", "");
        presync
            .env("XDG_CACHE_HOME", self.scratch().join("cache"))
            .env("XDG_DATA_HOME", self.scratch().join("data"));
        presync
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command().args(args).output().unwrap()
    }

    pub fn review(&self) -> Review {
        self.review_with(&["--offline"])
    }

    pub fn review_with(&self, args: &[&str]) -> Review {
        Review::from(
            self.command()
                .args(["review", "--base", "main", "--format", "json"])
                .args(args)
                .output()
                .unwrap(),
        )
    }

    pub fn stdout(&self, args: &[&str]) -> String {
        String::from_utf8(self.run(args).stdout).unwrap()
    }

    /// Applies every proved fix, the unsafe ones too.
    pub fn with_fixes_applied(self) -> Self {
        let output = self.run(&["fix", "--base", "main", "--offline", "--unsafe"]);
        assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
        self
    }
}

#[derive(Debug, PartialEq)]
pub struct Review(pub Value);

impl From<Output> for Review {
    fn from(output: Output) -> Self {
        Self(
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
                panic!("no report: {}", String::from_utf8_lossy(&output.stderr))
            }),
        )
    }
}

impl Review {
    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.0[key].as_array().unwrap().iter()
    }

    fn places_of(&self, notices: bool) -> Vec<String> {
        let wanted =
            self.list("findings").filter(|finding| (finding["severity"] == "notice") == notices);
        wanted
            .map(|finding| {
                format!(
                    "{} {}:{}",
                    finding["rule"].as_str().unwrap(),
                    finding["path"].as_str().unwrap(),
                    finding["line"]
                )
            })
            .collect()
    }

    /// `rule path:line` of each error and warning.
    pub fn places(&self) -> Vec<String> {
        self.places_of(false)
    }

    pub fn notices(&self) -> Vec<String> {
        self.places_of(true)
    }

    /// The first finding of a rule.
    pub fn finding(&self, rule: &str) -> &Value {
        self.list("findings")
            .find(|finding| finding["rule"] == rule)
            .unwrap_or_else(|| panic!("no {rule} in {:#}", self.0))
    }

    pub fn message(&self, rule: &str) -> &str {
        self.finding(rule)["message"].as_str().unwrap()
    }

    /// `name status` of each affected application.
    pub fn applications(&self) -> Vec<String> {
        self.list("applications")
            .map(|application| {
                format!(
                    "{} {}",
                    application["name"].as_str().unwrap(),
                    application["status"].as_str().unwrap()
                )
            })
            .collect()
    }

    /// `label cluster` of each affected application.
    pub fn rows(&self) -> Vec<String> {
        self.pairs("applications", "label", "cluster")
    }

    /// `path status` of each changed file.
    pub fn files(&self) -> Vec<String> {
        self.pairs("files", "path", "status")
    }

    /// `subject cause` of each thing that was not checked, other than the affected applications.
    pub fn not_checked(&self) -> Vec<String> {
        self.pairs("not_checked", "subject", "cause")
    }

    fn pairs(&self, list: &str, first: &str, second: &str) -> Vec<String> {
        let pair = |item: &Value| {
            format!("{} {}", item[first].as_str().unwrap(), item[second].as_str().unwrap())
        };
        self.list(list).map(pair).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.0["complete"].as_bool().unwrap()
    }

    /// No error or warning, although something was affected and all of it was rendered.
    #[track_caller]
    pub fn assert_quiet(&self) {
        let rendered = self.list("applications").count() > 0
            && self.list("applications").all(|application| application["status"] == "rendered");
        assert!(self.places().is_empty() && rendered, "{:#}", self.0);
    }
}
