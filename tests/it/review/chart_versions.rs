//! Which published chart each controller takes, from an index or from a real registry.

use std::process::Command;

use serde_json::json;

use super::registry::{MANIFEST, Registry};
use super::site::{Site, found};
use crate::repo::{ORIGIN, Repo, Review, application, chart_file};

const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const FAILED: &str = "apply/render-failed";

fn helm(repo: &Repo, args: &[&str]) {
    let mut helm = Command::new("helm");
    let output = helm.args(args).current_dir(repo.path()).env("HOME", repo.scratch()).output();
    let output = output.expect("helm is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A chart that fails by telling its version, so that a review shows which one it took.
fn packaged(version: &str) -> (Repo, String) {
    let source = Repo::new()
        .base("web/Chart.yaml", chart_file("web"))
        .base("web/templates/tell.yaml", r#"{{ fail (printf "took(%s)" .Chart.Version) }}"#);
    helm(&source, &["package", "web", "--version", version]);
    (source, format!("web-{version}.tgz"))
}

fn archive(version: &str) -> Vec<u8> {
    let (source, file) = packaged(version);
    std::fs::read(source.path().join(file)).unwrap()
}

fn registry_with(versions: &[&str]) -> Registry {
    let registry = Registry::start(false);
    for version in versions {
        let (source, file) = packaged(version);
        helm(&source, &["push", &file, &format!("oci://{}/charts", registry.host), "--plain-http"]);
    }
    registry
}

/// The version is on line 11.
fn by_argo(repository: &str, version: &str) -> String {
    application("app")
        .replace("main", &format!("'{version}'"))
        .replace(ORIGIN, repository)
        .replace("path: app", "chart: web")
}

fn by_flux(repository: &str, version: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: charts, namespace: flux-system}}
spec: {{interval: 1h, url: '{repository}'}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: flux-system}}
spec:
  interval: 10m
  chart: {{spec: {{chart: web, version: '{version}', sourceRef: {{kind: HelmRepository, name: charts}}}}}}
"
    )
}

/// The reference is on line 7.
fn by_oci_repository(host: &str, reference: &str, more: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {{name: web, namespace: flux-system}}
spec:
  interval: 1h
  url: oci://{host}/charts/web
  ref: {{{reference}}}
  {more}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: flux-system}}
spec: {{interval: 10m, chartRef: {{kind: OCIRepository, name: web}}}}
"
    )
}

fn adding(declared: String) -> Repo {
    Repo::new().head("clusters/prod/web.yaml", declared)
}

fn review(host: &str, declared: String) -> Review {
    adding(declared).review_with(&["--allow-remote", &format!("http://{host}")])
}

#[track_caller]
fn taken(host: &str, declared: String) -> String {
    let review = review(host, declared);
    let message = review.message(FAILED);
    message.split_once("took(").expect(message).1.split(')').next().unwrap().into()
}

#[test]
fn each_controller_reads_a_registrys_tags_in_its_own_way() {
    let registry = registry_with(&["1.0.0", "1.1.0+b5", "2.0.0-rc.1", "2.0.0-test.1"]);
    let host = &registry.host;
    let (bare, url) = (format!("{host}/charts"), format!("oci://{host}/charts"));
    let selecting = format!("layerSelector: {{mediaType: {CHART}, operation: copy}}");
    let whole = by_argo(&format!("{url}/web"), "1.0.0").replace("chart: web", "path: .");
    for (declared, version) in [
        (by_argo(&bare, "1.X"), "1.1.0+b5"),
        (by_argo(&bare, "1.1.0+b5"), "1.1.0+b5"),
        (whole, "1.0.0"),
        (by_flux(&url, "1.1"), "1.1.0+b5"),
        (by_oci_repository(host, "semver: '1'", ""), "1.0.0"),
        (by_oci_repository(host, "semver: 1.x", &selecting), "1.1.0+b5"),
        (by_oci_repository(host, "semver: '>=1-0'", ""), "2.0.0-test.1"),
        (by_oci_repository(host, "semver: '>=1-0', semverFilter: -rc", ""), "2.0.0-rc.1"),
    ] {
        assert_eq!(taken(host, declared.clone()), version, "{declared}");
    }
}

#[test]
fn a_tag_or_range_that_the_registry_lacks_is_a_finding_on_its_line() {
    let registry = registry_with(&["1.0.0"]);
    let host = &registry.host;
    let whole = by_argo(&format!("oci://{host}/charts/web"), "1.0.1");
    for (declared, line) in [
        (by_argo(&format!("{host}/charts"), "1.0.1"), 11),
        (whole.replace("chart: web", "path: ."), 11),
        (by_flux(&format!("oci://{host}/charts"), "2.x"), 11),
        (by_oci_repository(host, "tag: v1.0.0", ""), 7),
    ] {
        let review = review(host, declared);
        assert_eq!(review.places(), [format!("{FAILED} clusters/prod/web.yaml:{line}")]);
        assert!(review.message(FAILED).contains("has no chart `web`"));
    }
}

#[test]
fn a_refusal_or_a_chart_that_the_merge_publishes_is_a_gap() {
    let (private, empty) = (Registry::start(true), Registry::start(false));
    let wanting = |registry: &Registry| by_argo(&format!("{}/charts", registry.host), "1.0.0");
    let refused = review(&private.host, wanting(&private));
    let published_later = Repo::argo_app()
        .base_chart("source/web")
        .head("argocd/app.yaml", wanting(&empty))
        .review_with(&["--allow-remote", &format!("http://{}", empty.host)]);
    for review in [refused, published_later] {
        assert_eq!(
            (review.places(), review.applications()),
            (vec![], vec!["app not-rendered".into()])
        );
    }
}

#[test]
fn the_layer_is_that_of_a_chart_or_for_an_oci_repository_the_first() {
    let registry = Registry::start(false);
    let host = &registry.host;
    let put = |kind, content: &[u8]| registry.put_blob("charts/web", kind, content);
    let layers =
        [put("application/vnd.example.tar+gzip", &archive("0.0.1")), put(CHART, &archive("1.0.0"))];
    let config = put("application/vnd.cncf.helm.config.v1+json", b"{}");
    let manifest =
        json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers});
    let pushed = registry.put_manifest("charts/web", "1.0.0", &manifest);
    let pinned = format!("9.9.9@{}", pushed["digest"].as_str().unwrap());
    let selecting = format!("layerSelector: {{mediaType: {CHART}}}");
    for (declared, version) in [
        (by_argo(&format!("{host}/charts"), "1.0.0"), "1.0.0"),
        (by_argo(&format!("{host}/charts"), &pinned), "1.0.0"),
        (by_oci_repository(host, "tag: 1.0.0", &selecting), "1.0.0"),
        (by_oci_repository(host, "tag: 1.0.0", ""), "0.0.1"),
    ] {
        assert_eq!(taken(host, declared.clone()), version, "{declared}");
    }
}

/// This registry lists all tags at once, so a site pages them, and sends the rest on to it.
fn paging(registry: &Registry, next: &'static str) -> Site {
    let behind = registry.host.clone();
    Site::new(move |path, _| {
        let page = |tag| json!({"tags": [tag]}).to_string().into_bytes();
        Some(match path.split_once("tags/list") {
            Some((_, "?last=1.0.0")) => found(page("1.2.0")),
            Some(_) => (format!("200 OK\r\nLink: <{next}>; rel=\"next\""), page("1.0.0")),
            None => (format!("307 Moved\r\nLocation: http://{behind}{path}"), Vec::new()),
        })
    })
}

#[test]
fn a_range_is_chosen_from_all_pages_of_tags_or_not_at_all() {
    let registry = registry_with(&["1.0.0", "1.2.0"]);
    let through = |next| {
        let site = paging(&registry, next);
        let declared =
            by_argo(&format!("{}/charts", site.url.trim_start_matches("http://")), "1.x");
        let behind = format!("http://{}", registry.host);
        adding(declared).review_with(&["--allow-remote", &site.url, &behind])
    };
    assert!(through("/v2/charts/web/tags/list?last=1.0.0").message(FAILED).contains("took(1.2.0)"));
    let endless = through("/v2/charts/web/tags/list?again");
    assert_eq!(
        (endless.places(), endless.applications()),
        (vec![], vec!["app not-rendered".into()])
    );
}

#[test]
fn an_index_may_hold_short_versions_and_broken_entries() {
    let archives = ["1.2.5", "1.3"].map(|version| (format!("/{version}.tgz"), archive(version)));
    let index = "entries:
  gone: null
  other: [null, {name: other}, {version: 1.0.0, urls: null}]
  web:
    - {version: 1.2.5, urls: [1.2.5.tgz]}
    - null
    - {version: '1.3', urls: [1.3.tgz]}
";
    let site = Site::new(move |path, _| match archives.iter().find(|(own, _)| own == path) {
        Some((_, archive)) => Some(found(archive.clone())),
        None => Some(found(index)),
    });
    let host = site.url.trim_start_matches("http://");
    assert_eq!(taken(host, by_argo(&site.url, "^1.0.0")), "1.3");
    assert_eq!(taken(host, by_flux(&site.url, "^1.0.0")), "1.2.5");
    let unsatisfied = review(host, by_argo(&site.url, "2.x"));
    assert_eq!(unsatisfied.finding(FAILED)["line"], 11);
}
