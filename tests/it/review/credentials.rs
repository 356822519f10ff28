//! Private charts, with the logins that helm itself has saved.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use super::registry::{Registry, helm};
use super::remote::{helm_repository, package, using_chart};
use crate::repo::{Repo, Review};

const PLANTED: [&str; 1] = ["apply/invalid argocd/app.yaml:13"];

fn private_registry() -> (Registry, Repo) {
    let registry = Registry::start(true);
    let (host, folder) = (&registry.host, registry.folder.path());
    std::fs::write(folder.join("web.tgz"), package().0).unwrap();
    helm(folder, &format!("registry login {host} --plain-http -u robot -p hunter2"));
    helm(folder, &format!("push web.tgz oci://{host}/charts --plain-http"));
    let repo = using_chart(&format!("{host}/charts"), "1.0.0");
    (registry, repo)
}

/// Helpers are looked for beside the file too.
fn review(repo: &Repo, allowed: &str, file: &Path) -> Review {
    let path = format!("{}:{}", file.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut presync = repo.command();
    presync.args(["review", "--base", "main", "--format", "json", "--allow-remote", allowed]);
    Review::from(presync.arg("--credentials").arg(file).env("PATH", path).output().unwrap())
}

#[test]
fn a_registry_login_opens_a_private_chart() {
    let (registry, repo) = private_registry();
    let allowed = format!("http://{}", registry.host);
    assert_eq!(
        repo.review_with(&["--allow-remote", &allowed]).applications(),
        ["app not-rendered"]
    );
    assert_eq!(
        review(&repo, &allowed, &registry.folder.path().join("config.json")).places(),
        PLANTED
    );
}

#[test]
fn a_helper_is_asked_once_and_only_for_the_host_in_need() {
    let (registry, repo) = private_registry();
    let (allowed, folder) = (format!("http://{}", registry.host), repo.scratch());
    let (file, asked) = (folder.join("config.json"), folder.join("asked"));
    let helpers = json!({"credHelpers": {&registry.host: "test", "other.example": "test"}});
    std::fs::write(&file, helpers.to_string()).unwrap();
    let answering = |script: &str| {
        let helper = folder.join("docker-credential-test");
        let text = format!("#!/bin/sh\necho \"$1 $(cat)\" >> '{}'\n{script}\n", asked.display());
        std::fs::write(&helper, text).unwrap();
        std::fs::set_permissions(&helper, PermissionsExt::from_mode(0o755)).unwrap();
        std::fs::write(&asked, "").unwrap();
        review(&repo, &allowed, &file)
    };
    let reason = |review: Review| review.0["applications"][0]["reason"].to_string();

    let failed = reason(answering("echo expired hunter2; exit 1"));
    assert!(failed.contains("docker-credential-test") && !failed.contains("hunter2"), "{failed}");
    let unknown = reason(answering("echo credentials not found in native keychain; exit 1"));
    assert!(unknown.contains("401"), "{unknown}");
    let opened = answering(r#"echo '{"Username": "robot", "Secret": "hunter2"}'"#);
    assert_eq!(opened.places(), PLANTED);
    assert_eq!(std::fs::read_to_string(&asked).unwrap(), format!("get {}\n", registry.host));
}

#[test]
fn a_repository_that_helm_has_added_gets_its_login() {
    let (archive, digest) = package();
    let site = helm_repository(archive, digest, "web.tgz");
    let repo = using_chart(&site.url, "1.0.0");
    helm(repo.scratch(), &format!("repo add team {} --username me --password hunter2", site.url));
    let earlier = site.heard().len();
    assert_eq!(
        review(&repo, &site.url, &repo.scratch().join("repositories.yaml")).places(),
        PLANTED
    );
    let logins =
        site.heard().into_iter().skip(earlier).map(|head| head.contains("basic bwu6ahvudgvymg=="));
    assert_eq!(Vec::from_iter(logins), [true, true]);
}
