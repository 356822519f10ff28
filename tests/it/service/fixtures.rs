//! What the service's tests share: a small repository, a fault to put into it, and a server.

use std::path::Path;
use std::process::Output;

use serde_json::Value;

use super::database::Database;
use super::process::Server;
pub use super::standin::fetched;
use super::standin::{Files, GitHub, Pull, Repo};
use crate::repo::{ORIGIN, application, service_account};

pub const RULE: &str = "wave/misplaced";

pub fn binary() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_presync"))
}

/// The stand-in's App, not yet started, with waits that suit a test.
pub fn server(github: &GitHub) -> Server {
    let server = Server::new(binary(), github).with_app(github);
    server.with("PRESYNC_RETRY_MILLIS", 20).with("PRESYNC_WRITE_MILLIS", 0)
}

pub fn server_on(github: &GitHub, database: &Database) -> Server {
    server(github).with("PRESYNC_DATABASE_URL", &database.url)
}

pub fn gitops(github: &GitHub) -> Repo<'_> {
    repository(github, 1, "acme/gitops", &[])
}

/// A repository in which one Application syncs the folder `app`.
pub fn repository<'a>(github: &'a GitHub, installation: u64, name: &str, more: Files) -> Repo<'a> {
    let app = application("app").replace(ORIGIN, &format!("{}/{name}.git", github.url));
    let account = service_account("app");
    let files =
        [("argocd/app.yaml", Some(app.as_str())), ("app/account.yaml", Some(account.as_str()))];
    github.repository(installation, name, &[&files, more].concat())
}

/// A manifest with one error, on line 6.
pub fn faulty(name: &str) -> String {
    service_account(name) + "  annotations:\n    argocd.argoproj.io/syncwave: \"1\"\n"
}

pub fn mended(name: &str) -> String {
    faulty(name).replace("syncwave", "sync-wave")
}

/// Opens a pull request that adds `app/NAME.yaml`, with its error, for each name.
pub fn open_faulty(repo: Repo, names: &[&str]) -> Pull {
    let files: Vec<_> =
        names.iter().map(|name| (format!("app/{name}.yaml"), faulty(name))).collect();
    repo.open(
        &files.iter().map(|(path, text)| (path.as_str(), Some(text.as_str()))).collect::<Vec<_>>(),
    )
}

pub fn widget_crd(group: &str, field: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.{group}}}
spec:
  group: {group}
  scope: Namespaced
  names: {{kind: Widget, plural: widgets}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {{type: object, properties: {{{field}: {{type: integer}}}}}}
"
    )
}

/// Misspells `size`, which only the CRD can show.
pub const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: one\nspec:\n  szie: 1\n";

pub fn places(pull: &Pull) -> Vec<String> {
    pull.inline.iter().map(|comment| comment.place()).collect()
}

#[track_caller]
pub fn summary(pull: &Pull) -> &str {
    let summaries: Vec<_> =
        pull.said().into_iter().filter(|body| body.starts_with("<!-- presync summary")).collect();
    assert_eq!(summaries.len(), 1, "{summaries:?}");
    summaries[0]
}

/// The conclusion of each check run of a commit, or its status until it has one.
pub fn conclusions(github: &GitHub, head: &str) -> Vec<String> {
    let word = |check: &Value| {
        check["conclusion"].as_str().or(check["status"].as_str()).unwrap().to_owned()
    };
    github.state().checks_of(head).iter().map(word).collect()
}

#[track_caller]
pub fn succeeds(output: std::io::Result<Output>) -> String {
    let output = output.unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    printed
}

#[track_caller]
pub fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_reviewed_once(github: &GitHub, repo: Repo, number: u64) {
    let pull = repo.pull(number);
    assert_eq!(conclusions(github, &pull.head), ["failure"]);
    assert_eq!((pull.reviews.len(), pull.inline.len(), pull.said().len()), (1, 1, 1));
}
