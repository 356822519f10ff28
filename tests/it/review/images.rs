//! Images, against a real registry on loopback.

use serde_json::json;

use super::registry::{MANIFEST, Registry};
use super::site::{Site, found};
use crate::repo::{Repo, Review, deployment};

const RULE: &str = "reference/missing-image";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";

/// Pushes `web:1.0`, and `web:multi` as an index of it. Gives the digest of the first.
fn push(registry: &Registry) -> String {
    let config = registry.put_blob("web", "application/vnd.oci.image.config.v1+json", b"{}");
    let manifest =
        json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []});
    let listed = registry.put_manifest("web", "1.0", &manifest);
    let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": [listed]});
    registry.put_manifest("web", "multi", &index);
    listed["digest"].as_str().unwrap().into()
}

fn running(image: &str) -> Repo {
    Repo::argo_app().base("app/web.yaml", deployment("web", "")).edit(
        "app/web.yaml",
        "nginx:1.27.0",
        image,
    )
}

fn asking(host: &str, version: &str, more: &[&str]) -> Review {
    let allowed = format!("http://{host}");
    running(&format!("{host}/web{version}"))
        .review_with(&[&["--allow-remote", &allowed], more].concat())
}

#[test]
fn only_a_tag_or_digest_that_the_registry_lacks_is_missing() {
    let registry = Registry::start(false);
    let digest = push(&registry);
    for version in [":1.0", ":multi", &format!(":gone@{digest}")] {
        let review = asking(&registry.host, version, &[]);
        review.assert_quiet();
        assert_eq!((review.is_complete(), review.not_checked().len()), (true, 0));
    }
    for version in [":1.1", "", &format!(":1.0@sha256:{}", "0".repeat(64))] {
        let review = asking(&registry.host, version, &[]);
        assert_eq!(review.places(), [format!("{RULE} app/web.yaml:13")], "{version}");
        assert_eq!(review.finding(RULE)["severity"], "warning");
    }
}

#[test]
fn a_registry_that_wants_a_login_is_a_gap_until_it_gets_one() {
    let registry = Registry::start(true);
    push(&registry);
    let refused = asking(&registry.host, ":1.1", &[]);
    assert_eq!((refused.places().len(), refused.is_complete()), (0, false));
    let file = registry.folder.path().join("credentials.yml");
    let login = json!([{"url": format!("http://{}", registry.host), "username": "robot", "password": "hunter2"}]);
    std::fs::write(&file, login.to_string()).unwrap();
    let review = asking(&registry.host, ":1.1", &["--credentials", file.to_str().unwrap()]);
    assert_eq!((review.places().len(), review.is_complete()), (1, true));
}

#[test]
fn a_rate_limit_or_an_unknown_repository_is_no_finding() {
    let answers = [("429 Too Many Requests", "TOOMANYREQUESTS"), ("404 Not Found", "NAME_UNKNOWN")];
    for (status, code) in answers {
        let body = json!({"errors": [{"code": code}]}).to_string();
        let site = Site::new(move |_, _| Some((status.into(), body.clone().into())));
        let review = asking(site.url.trim_start_matches("http://"), ":1.1", &[]);
        assert_eq!((review.places().len(), review.is_complete()), (0, false), "{status}");
        assert!(review.0["not_checked"][0]["reason"].as_str().unwrap().contains(&status[..3]));
    }
}

#[test]
fn no_registry_is_asked_offline_outside_the_policy_or_for_an_old_image() {
    let site = Site::new(|_, _| Some(found("")));
    let image = format!("{}/web:1.0", site.url.trim_start_matches("http://"));
    let old = || {
        Repo::argo_app().base("app/web.yaml", deployment("web", "").replace("nginx:1.27.0", &image))
    };
    let off =
        old().base(".github/presync.yml", format!("rules: {{{RULE}: {{severity: 'off'}}}}\n"));
    let reviews = [
        running(&image).review(),
        running(&image).review_with(&["--allow-remote", "https://charts.example.com"]),
        old()
            .edit("app/web.yaml", "replicas: 2", "replicas: 3")
            .review_with(&["--allow-remote", &site.url]),
        off.edit("app/web.yaml", "web:1.0", "web:2.0").review_with(&["--allow-remote", &site.url]),
    ];
    assert!(reviews.iter().all(|review| review.is_complete() && review.not_checked().is_empty()));
    assert_eq!(site.heard().len(), 0);
    running(&image).review_with(&["--allow-remote", &site.url]).assert_quiet();
    assert_eq!(site.heard().len(), 1);
}
