//! The rendered diff, and the other things that a report shows beside findings.

use serde_json::{Value, json};

use crate::repo::{Repo, application, deployment, service, service_account};

fn printed(repo: &Repo, format: &str) -> String {
    String::from_utf8(repo.run(&["review", "--offline", "--format", format]).stdout).unwrap()
}

#[test]
fn one_change_in_many_applications_is_shown_once_with_its_images_and_folds() {
    let web = deployment("web", "")
        .replace("  name: web\nspec", "  name: web\n  labels: {helm.sh/chart: web-1}\nspec");
    let repo = ["a", "b"].iter().fold(Repo::new(), |repo, name| {
        repo.base(&format!("argocd/{name}.yaml"), application(name)).base(
            &format!("{name}/kustomization.yaml"),
            format!("resources: [../base]\nnamespace: {name}\n"),
        )
    });
    let repo = repo
        .base("base/kustomization.yaml", "resources: [web.yaml]\n")
        .base("base/web.yaml", web)
        .edit("base/web.yaml", "1.27.0", "1.28.0")
        .edit("base/web.yaml", "web-1", "web-2");
    let report = repo.review().0;
    assert_eq!(
        report["images"],
        json!([{"before": "nginx:1.27.0", "after": "nginx:1.28.0", "applications": ["a", "b"]}])
    );
    let [change] = report["changes"].as_array().unwrap().as_slice() else { panic!("{report:#}") };
    assert_eq!(
        (&change["applications"], &change["folded"]),
        (&json!(["a", "b"]), &json!(["metadata.labels[\"helm.sh/chart\"]: web-1 -> web-2"]))
    );
    assert!(!change["diff"].as_str().unwrap().contains("web-2"));
    assert!(printed(&repo, "markdown").contains("+      - image: nginx:1.28.0"));
}

#[test]
fn a_moved_wave_is_drawn() {
    let early = service_account("early") + "  annotations: {argocd.argoproj.io/sync-wave: '-1'}\n";
    let repo = Repo::argo_app()
        .base("app/service.yaml", service("web", "80"))
        .head("app/early.yaml", early);
    assert!(printed(&repo, "markdown").contains(
        "```mermaid\nflowchart LR\n  step0[\"<i>Sync, wave -1</i><br><b>ServiceAccount/early</b>\"]"
    ));
}

#[test]
fn earlier_pull_requests_are_listed_with_their_reverts() {
    let repo = Repo::argo_app();
    for (port, message) in [
        ("80", "Add web (#1)"),
        ("81", "Move the port (#2)"),
        ("80", "Revert \"Move the port\" (#3)"),
    ] {
        repo.write("app/service.yaml", service("web", port));
        repo.commit(message);
    }
    let history = repo.edit("app/service.yaml", "80", "81").review().0["history"].clone();
    let marks: Vec<_> = history
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| json!([entry["pull_request"], entry["is_revert"], entry["was_reverted"]]))
        .collect();
    assert_eq!(json!(marks), json!([[3, true, false], [2, false, true], [1, false, false]]));
}

#[test]
fn a_kind_without_a_schema_is_listed_as_not_checked() {
    let review = Repo::argo_app()
        .head("app/thing.yaml", "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}")
        .review();
    assert_eq!(review.0["not_checked"][0]["subject"], "example.com/Thing");
}

#[test]
fn names_stay_text_on_the_page_and_in_the_terminal() {
    let repo = Repo::argo_app().head("app/<img src=x>.yaml", service("\"<script>\\e[2J\"", "0"));
    let page = printed(&repo, "html");
    assert!(page.contains("apply/invalid") && !page.contains("<img") && !page.contains("<script"));
    assert!(!printed(&repo, "text").contains('\x1b'));
}

#[test]
fn sarif_fits_its_schema() {
    // The published schema has a stray bracket in its pattern for languages.
    let schema = std::fs::read_to_string(crate::service::fetched("sarif-2.1.0-rtm.5.json"))
        .unwrap()
        .replace("{2}]?$", "{2}$");
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let repo = Repo::argo_app()
        .head("app/a b.yaml", service("web", "80\n      targetport: 1"))
        .head("app/thing.yaml", "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}");
    let mut log: Value = serde_json::from_str(&printed(&repo, "sarif")).unwrap();
    validator.validate(&log).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["fixes"].as_array().unwrap().len(), 1);
    log["runs"][0]["results"][0]["level"] = "notice".into();
    assert!(!validator.is_valid(&log));
}
