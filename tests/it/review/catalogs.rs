//! Schemas from catalogs, served on loopback or kept in a folder.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::site::{Site, found};
use crate::repo::{Repo, Review, application, kustomization};

const FILE: &str = "example.com/queue_v1.json";

fn schema() -> String {
    let shard = json!({"type": "object", "additionalProperties": false, "properties": {
        "name": {"type": "string"},
        "weight": {"type": "integer", "default": 1},
    }});
    let spec = json!({"type": "object", "additionalProperties": false, "properties": {
        "retention": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
        "mode": {"type": "string", "enum": ["fifo", "lifo"]},
        "shards": {"type": "array", "items": shard},
    }});
    json!({"type": "object", "properties": {"spec": spec}}).to_string()
}

fn catalog() -> Site {
    Site::new(|path, _| path.ends_with(FILE).then(|| found(schema())))
}

fn applied_server_side() -> Repo {
    let declared = application("app") + "    syncOptions: [ServerSideApply=true]\n";
    Repo::argo_app().base("argocd/app.yaml", declared)
}

fn with_queue(repo: Repo, spec: &str) -> Repo {
    let queue = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: orders}\nspec:\n  ";
    repo.head("app/queue.yaml", format!("{queue}{spec}\n"))
}

fn review(repo: &Repo, locations: &[&str]) -> Review {
    let flags = locations.iter().flat_map(|own| ["--schema-location", own]);
    repo.review_with(&flags.chain(["--allow-remote", "http://"]).collect::<Vec<_>>())
}

fn by_settings(repo: &Repo) -> Review {
    let mut presync = repo.command();
    presync.env_remove("PRESYNC_SCHEMA_LOCATIONS");
    let args = ["review", "--base", "main", "--format", "json", "--allow-remote", "http://"];
    presync.args(args).output().unwrap().into()
}

#[test]
fn a_catalog_predicts_drift_as_a_warning_that_names_it() {
    let (site, repo) = (catalog(), with_queue(applied_server_side(), "shards: [{name: a}]"));
    assert!(!review(&repo, &[]).is_complete());
    let review = review(&repo, &[&site.url]);
    let finding = review.finding("drift/defaulted-field");
    assert!(review.is_complete() && finding["severity"] == "warning", "{finding}");
    assert!(review.message("drift/defaulted-field").contains(&format!("{}/{FILE}", site.url)));
    assert_eq!(finding["fix"]["safe"], false);
}

#[test]
fn an_unknown_field_is_a_comment_only_if_it_is_a_slip() {
    let site = catalog();
    let severity = |spec| {
        let review = review(&with_queue(applied_server_side(), spec), &[&site.url]);
        review.finding("drift/pruned-field")["severity"].clone()
    };
    assert_eq!(
        [
            "retenton: 3",
            "weight: 2\n  shards: [{name: a}]",
            "compression: zstd",
            "mode: fifo\n  node: a"
        ]
        .map(severity),
        ["warning", "warning", "notice", "notice"]
    );
}

#[test]
fn a_schema_of_go_types_is_not_trusted_on_what_is_missing_or_null() {
    let metadata = json!({"type": "object", "properties": {"labels": {"type": "object"}}});
    let spec = json!({"type": "object", "required": ["shards"], "properties": {"shards": {"type": "array"}}});
    let schema = json!({"properties": {"metadata": metadata, "spec": spec}}).to_string();
    let site = Site::new(move |_, _| Some(found(schema.clone())));
    for (spec, comments) in [("{}", 0), ("shards: null", 0), ("shards: all", 1)] {
        let review = review(&with_queue(applied_server_side(), spec), &[&site.url]);
        assert_eq!(
            (review.places().len(), review.notices().len()),
            (comments, 1 - comments),
            "{spec}"
        );
    }
}

#[test]
fn a_crd_in_sight_comes_first_and_no_catalog_is_asked() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: queues.example.com}\n\
               spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Queue, plural: queues}\n  versions:\n  \
               - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n";
    let (site, repo) =
        (catalog(), with_queue(Repo::argo_app().base("app/crd.yaml", crd), "mode: any"));
    review(&repo, &[&site.url]).assert_quiet();
    assert_eq!(site.heard(), [""; 0]);
}

#[test]
fn answers_are_kept_and_serve_offline() {
    let (empty, site) = (Site::new(|_, _| None), catalog());
    let repo = with_queue(Repo::argo_app(), "mode: any");
    let template = |site: &Site| {
        site.url.clone() + "/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
    };
    let (first, second) = (template(&empty), template(&site));
    let offline = || repo.review_with(&["--offline", "--schema-location", &second]).places();
    assert_eq!(offline(), [""; 0]);
    for _ in 0..2 {
        assert_eq!(review(&repo, &[&first, &second]).places(), ["apply/invalid app/queue.yaml:5"]);
    }
    assert_eq!(offline(), ["apply/invalid app/queue.yaml:5"]);
    assert_eq!([empty.heard().len(), site.heard().len()], [1, 1]);
}

#[test]
fn the_address_policy_holds() {
    let (site, other, repo) = (catalog(), catalog(), with_queue(Repo::argo_app(), "mode: any"));
    let review = repo.review_with(&["--schema-location", &site.url, "--allow-remote", &other.url]);
    assert_eq!(review.not_checked(), ["example.com/Queue no-schema"]);
    assert_eq!(site.heard(), [""; 0]);
}

#[test]
fn a_catalog_that_fails_is_named_without_its_token_unless_another_has_the_kind() {
    let down = Site::new(|_, _| Some(("503 Service Unavailable".into(), Vec::new())));
    let garbled = Site::new(|_, _| Some(found("<html>")));
    let repo = with_queue(Repo::argo_app(), "mode: fifo");
    for (site, cause) in [(&down, "503"), (&garbled, "is no JSON object (line 1)")] {
        let report = review(&repo, &[&format!("{}?sig=tiger-lily", site.url)]);
        let reason = report.0["not_checked"][0]["reason"].as_str().unwrap();
        assert!(reason.contains(&site.url) && reason.contains(cause), "{reason}");
        assert!(!report.is_complete() && !report.0.to_string().contains("tiger-lily"));
        assert!(review(&repo, &[&site.url, &catalog().url]).is_complete());
    }
}

#[test]
fn settings_name_folders_of_the_repository_and_the_flag_those_of_the_machine() {
    let with_locations = |locations: &str| {
        let repo = Repo::argo_app()
            .base(&format!("schemas/{FILE}"), format!("\u{feff}{}\r\n", schema()))
            .base(".github/presync.yml", format!("schemaLocations: {locations}\n"));
        with_queue(repo, "mode: any")
    };
    let told = ["apply/invalid app/queue.yaml:5"];
    let (inside, off) = (with_locations("[./schemas]"), with_locations("[]"));
    assert_eq!(by_settings(&inside).places(), told);
    assert_eq!(by_settings(&off).not_checked(), ["example.com/Queue no-schema"]);
    let on_the_machine = inside.path().join("schemas").display().to_string();
    assert_eq!(review(&off, &[&on_the_machine]).places(), told);
    assert_eq!(by_settings(&with_locations(&format!("['{on_the_machine}']"))).places(), [""; 0]);
}

#[test]
fn a_catalog_adds_constraints_to_a_bundled_kind_and_takes_no_error_away() {
    let prefix = json!({"type": "string", "maxLength": 5});
    let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"namePrefix": prefix}});
    let site =
        Site::new(move |_, _| Some(found(json!({"properties": {"spec": spec}}).to_string())));
    let finding = |field: &str| -> Value {
        let repo =
            Repo::new().base("clusters/a/app.yaml", kustomization("app")).base("app/.keep", "");
        let repo = repo
            .head("app/more.yaml", kustomization("app").replace("name: app", "name: more") + field);
        let findings = review(&repo, &[&site.url]).0["findings"].take();
        let own = findings.as_array().unwrap().iter().find(|own| own["line"] == 10);
        json!([own.unwrap()["rule"], own.unwrap()["severity"]])
    };
    assert_eq!(finding("  namePrefix: too-long-\n"), json!(["apply/invalid", "warning"]));
    assert_eq!(finding("  namePrefx: a-\n"), json!(["drift/pruned-field", "error"]));
}

#[test]
#[ignore = "needs copies of the public catalogs, as a list of folders in PRESYNC_TEST_CATALOGS"]
fn the_public_catalogs_tell_drift_slips_and_refusals() {
    let route = |rule: &str| {
        let start =
            "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: web}\n";
        format!("{start}spec:\n  rules:\n    - {rule}\n")
    };
    let sound = "matches: [{path: {type: PathPrefix, value: /}}]";
    let folders: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PRESYNC_TEST_CATALOGS").unwrap()).collect();
    for folder in folders {
        let site =
            Site::new(move |path, _| Some(found(std::fs::read(folder.join(&path[1..])).ok()?)));
        let told = |rule: &str| {
            let review =
                review(&applied_server_side().head("app/route.yaml", route(rule)), &[&site.url]);
            assert!(review.is_complete());
            review.places().join(" ")
        };
        assert_eq!(told(sound), "");
        assert_eq!(told("matches: [{path: {value: /}}]"), "drift/defaulted-field app/route.yaml:6");
        assert_eq!(
            told(&sound.replace("matches", "matchs")),
            "drift/pruned-field app/route.yaml:6"
        );
        assert_eq!(
            told(&sound.replace("value: /", "value: web")),
            "apply/invalid app/route.yaml:6"
        );
    }
}
