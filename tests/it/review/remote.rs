//! Charts and bases from elsewhere, and the policy on fetching them.

use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::site::{Site, found};
use crate::repo::{ORIGIN, Repo, application, service, service_account};

/// The chart `web`, packaged by helm, and its digest.
pub fn package() -> (Vec<u8>, String) {
    let source = Repo::new().base_chart("web");
    assert!(
        Command::new("helm")
            .args(["package", "web"])
            .current_dir(source.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    let archive = std::fs::read(source.path().join("web-1.0.0.tgz")).unwrap();
    let digest = hex::encode(Sha256::digest(&archive));
    (archive, digest)
}

pub fn helm_repository(archive: Vec<u8>, digest: String, link: &str) -> Site {
    let index =
        json!({"apiVersion": "v1", "entries": {"web": [{"version": "1.0.0", "urls": [link], "digest": digest}]}})
            .to_string();
    Site::new(move |path, _| match path {
        "/index.yaml" => Some(found(index.clone())),
        "/web.tgz" => Some(found(archive.clone())),
        _ => None,
    })
}

/// A change that gives the published chart a bad port, on line 13.
pub fn using_chart(repository: &str, version: &str) -> Repo {
    let declared = application("app")
        .replace(ORIGIN, repository)
        .replace("main", &format!("'{version}'"))
        .replace("path: app", "chart: web\n    helm: {valuesObject: {port: 80}}");
    Repo::new().base("argocd/app.yaml", declared).edit("argocd/app.yaml", "port: 80", "port: 0")
}

#[test]
fn a_chart_is_fetched_once_and_only_where_allowed() {
    let (archive, digest) = package();
    let site = helm_repository(archive, digest, "web.tgz");
    let repo = using_chart(&site.url, "1.0.0");
    assert_eq!(repo.review().applications(), ["app not-rendered"]);
    assert_eq!(
        repo.review_with(&["--allow-remote", &format!("{}/other", site.url)]).applications(),
        ["app not-rendered"]
    );
    assert!(site.heard().is_empty());
    assert_eq!(
        repo.review_with(&["--allow-remote", &site.url]).places(),
        ["apply/invalid argocd/app.yaml:13"]
    );
    assert_eq!(repo.review().places(), ["apply/invalid argocd/app.yaml:13"]);
    assert_eq!(site.heard().len(), 2);
    assert_eq!(
        repo.edit("argocd/app.yaml", "1.0.0", "1.0.1")
            .review_with(&["--allow-remote", &site.url])
            .places(),
        ["apply/render-failed argocd/app.yaml:11"]
    );
}

#[test]
fn an_archive_that_is_not_the_published_one_is_refused() {
    let site = helm_repository(package().0, "0".repeat(64), "web.tgz");
    let review = using_chart(&site.url, "1.x").review_with(&["--allow-remote", &site.url]);
    assert!(review.0["applications"][0]["reason"].as_str().unwrap().contains("digest"));
}

#[test]
fn a_redirect_obeys_the_list_and_takes_no_credentials_along() {
    let (archive, digest) = package();
    let mirror = helm_repository(archive, digest, "web.tgz");
    let target = mirror.url.clone();
    let site = Site::new(move |path, _| {
        Some((format!("302 Found\r\nLocation: {target}{path}"), Vec::new()))
    });
    let repo = using_chart(&site.url, "1.0.0");
    let credentials = repo.scratch().join("credentials.yaml");
    std::fs::write(
        &credentials,
        format!("- {{url: '{}', username: me, password: hunter2}}", site.url),
    )
    .unwrap();
    let review = |allowed: &[&str]| {
        repo.review_with(
            &[&["--credentials", credentials.to_str().unwrap(), "--allow-remote"], allowed]
                .concat(),
        )
    };
    assert_eq!(review(&[&site.url]).applications(), ["app not-rendered"]);
    assert!(mirror.heard().is_empty());
    assert_eq!(review(&[&site.url, &mirror.url]).places().len(), 1);
    assert!(
        site.heard().iter().all(|head| head.contains("authorization: basic"))
            && mirror.heard().iter().all(|head| !head.contains("authorization"))
    );
    // What credentials fetched is not there for a review without them.
    assert_eq!(repo.review().applications(), ["app not-rendered"]);
}

#[test]
fn a_chart_is_pulled_from_a_registry_with_a_token() {
    let (archive, digest) = package();
    let site = Site::new(move |path, head| {
        let host = head.lines().find_map(|line| line.strip_prefix("host: "))?;
        let layers = json!({"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": format!("sha256:{digest}")}]});
        Some(match path {
            "/token?scope=pull" => found(r#"{"token": "granted"}"#),
            _ if !head.contains("bearer granted") => (
                format!(
                    "401 Unauthorized\r\nWWW-Authenticate: Bearer realm=\"http://{host}/token\",scope=\"pull\""
                ),
                Vec::new(),
            ),
            "/v2/charts/web/tags/list?n=1000" => found(r#"{"tags": ["0.9.0", "1.0.0"]}"#),
            "/v2/charts/web/manifests/1.0.0" => found(layers.to_string()),
            _ => found(path.ends_with(&digest).then(|| archive.clone())?),
        })
    });
    let repo = using_chart(&format!("{}/charts", site.url.trim_start_matches("http://")), "1.x");
    assert_eq!(
        repo.review_with(&["--allow-remote", &site.url]).places(),
        ["apply/invalid argocd/app.yaml:13"]
    );
}

#[test]
fn without_a_remote_piece_the_rest_is_reviewed_and_kustomize_fetches_nothing() {
    let site = Site::new(|_, _| Some(found(service_account("far"))));
    let patch = "patches: [{patch: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: far, labels: {a: b}}}'}]";
    let kustomization = format!("resources: ['{}/far.yaml', service.yaml]\n{patch}\n", site.url);
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", kustomization)
        .base("app/service.yaml", service("web", "80"))
        .edit("app/service.yaml", "80", "0");
    let review = repo.review();
    assert_eq!(
        (review.applications(), review.places()),
        (vec!["app partly-rendered".into()], vec!["apply/invalid app/service.yaml:8".into()])
    );
    assert!(
        review.0["applications"][0]["reason"].as_str().unwrap().contains("far.yaml")
            && site.heard().is_empty()
    );
    assert_eq!(repo.review_with(&["--allow-remote", &site.url]).applications(), ["app rendered"]);
}

#[test]
fn a_base_is_fetched_from_another_repository() {
    let other = Repo::new()
        .base("base/kustomization.yaml", "resources: [service.yaml]\n")
        .base("base/service.yaml", service("web", "0"))
        .branch();
    let (folder, request) = (other.path(), other.scratch().join("request"));
    let site = Site::with_bodies(move |path, _, sent| {
        std::fs::write(&request, sent).unwrap();
        let serve = |flags: &[&str]| {
            Command::new("git")
                .args(["upload-pack", "--stateless-rpc"])
                .args(flags)
                .arg(&folder)
                .stdin(std::fs::File::open(&request).unwrap())
                .output()
                .unwrap()
                .stdout
        };
        let (kind, body) = match path.contains("info/refs") {
            true => (
                "advertisement",
                [b"001e# service=git-upload-pack\n0000".to_vec(), serve(&["--advertise-refs"])]
                    .concat(),
            ),
            false => ("result", serve(&[])),
        };
        Some((format!("200 OK\r\nContent-Type: application/x-git-upload-pack-{kind}"), body))
    });
    let repo = Repo::argo_app().head(
        "app/kustomization.yaml",
        format!("resources: ['{}/team/other.git//base?ref=main']\n", site.url),
    );
    assert_eq!(
        repo.review_with(&["--allow-remote", &site.url]).places(),
        ["apply/invalid app/kustomization.yaml:1"]
    );
}

#[test]
fn a_remote_base_in_this_repository_is_read_from_git() {
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", "resources: ['github.com/example/gitops/base?ref=main']\n")
        .base("base/kustomization.yaml", "resources: [service.yaml]\n")
        .base("base/service.yaml", service("web", "80"));
    assert_eq!(
        repo.edit("base/service.yaml", "80", "0").review().places(),
        ["apply/invalid base/service.yaml:8"]
    );
}
