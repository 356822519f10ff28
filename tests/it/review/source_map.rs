//! A finding lands on the line that set its field.

use crate::repo::{Repo, application, config_map, deployment, service};

fn overlay(addition: &str) -> Repo {
    Repo::argo_app()
        .base("base/kustomization.yaml", "resources: [service.yaml, web.yaml]\n")
        .base("base/service.yaml", service("web", "80"))
        .base("base/web.yaml", deployment("web", ""))
        .base("app/kustomization.yaml", "resources: [../base]\n")
        .head("app/kustomization.yaml", format!("resources: [../base]\n{addition}"))
}

#[test]
fn in_a_patch_a_component_or_a_transformer() {
    let patch =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: -1\n";
    assert_eq!(
        overlay("patches: [{path: patch.yaml}]\n").head("app/patch.yaml", patch).review().places(),
        ["apply/invalid app/patch.yaml:5"]
    );
    let inline = "patches:\n  - target: {kind: Service}\n    patch: |\n      - op: replace\n        path: /spec/ports/0/port\n        value: 0\n";
    assert_eq!(overlay(inline).review().places(), ["apply/invalid app/kustomization.yaml:7"]);
    let component =
        format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{inline}");
    assert_eq!(
        overlay("components: [../part]\n")
            .head("part/kustomization.yaml", component)
            .review()
            .places(),
        ["apply/invalid part/kustomization.yaml:8"]
    );
    assert_eq!(
        overlay("replicas:\n  - name: web\n    count: -1\n").review().places(),
        ["apply/invalid app/kustomization.yaml:4"]
    );
}

#[test]
fn in_a_generated_file() {
    let repo = overlay("configMapGenerator: [{name: rules, files: [rules.json]}]\n")
        .head("app/rules.json", "{\n  \"a\": 1\n  \"b\": 2\n}\n");
    assert_eq!(repo.review().places(), ["configmap/embedded-syntax app/rules.json:3"]);
}

#[test]
fn in_values_a_template_or_the_application() {
    let chart = || Repo::argo_app().base_chart("app");
    assert_eq!(
        chart().head("app/values.yaml", "other: 0\nport: 0\n").review().places(),
        ["apply/invalid app/values.yaml:2"]
    );
    assert_eq!(
        chart()
            .edit("app/templates/service.yaml", "  ports:", "  type: Nope\n  ports:")
            .review()
            .places(),
        ["apply/invalid app/templates/service.yaml:7"]
    );
    assert_eq!(
        chart().edit("app/templates/service.yaml", ".port }}", ".port }").review().places(),
        ["apply/render-failed app/templates/service.yaml:8"]
    );
    let inline = application("app").replace(
        "path: app",
        "path: app\n    helm:\n      values: |\n        other: 1\n        port: 0",
    );
    assert_eq!(
        chart().head("argocd/app.yaml", inline).review().places(),
        ["apply/invalid argocd/app.yaml:16", "values/unused-key argocd/app.yaml:15"]
    );
}

#[test]
fn in_a_template_that_only_lost_a_line() {
    let template = config_map(
        "settings",
        "a.json: |\n    {\n      \"host\": \"{{ .Values.host }}\",\n      \"b\": 1\n    }",
    );
    let repo = Repo::argo_app()
        .base_chart("app")
        .base("app/values.yaml", "{port: 80, host: cache.example.com}")
        .base("app/templates/settings.yaml", template);
    let review = repo.edit("app/templates/settings.yaml", "      \"b\": 1\n", "").review();
    assert_eq!(review.places(), ["configmap/embedded-syntax app/templates/settings.yaml:9"]);
}

#[test]
fn a_fault_in_a_renamed_file_is_not_new() {
    let repo = Repo::argo_app()
        .base("app/a.yaml", config_map("settings", "workers: 4"))
        .delete("app/a.yaml")
        .head("app/b.yaml", config_map("settings", "workers: 4"));
    repo.review().assert_quiet();
}
