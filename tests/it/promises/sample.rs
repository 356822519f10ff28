//! A change whose report has something in every list. Releases are recorded on it, so it only grows.

use std::path::Path;

use crate::repo::{Repo, application, config_map, deployment, service, service_account};
use crate::service::fixtures::{WIDGET, faulty, widget_crd};

pub const SETTINGS_FILE: &str = "presync.yml";
pub const SETTINGS: &str = r#"roots: [platform/*]
exclude: [sandbox]
diffMode: server-side-apply
clusters:
  prod:
    server: https://prod.example.com
    kubernetesVersion: "1.33"
    labels: {tier: prod}
    paths: [platform/prod]
plugins:
  kustomized-helm: kustomize
rules:
  wave/misplaced: {severity: warning, paths: [app, platform], exclude: [app/drafts.yaml]}
  load/hot-policy: {severity: "off"}
failOn: warning
strict: true
"#;

pub fn change(release: &Path) -> Repo {
    let labelled = |version: &str| {
        service_account("labelled") + &format!("  labels: {{helm.sh/chart: web-{version}}}\n")
    };
    let waved = service_account("late") + "  annotations: {argocd.argoproj.io/sync-wave: '2'}\n";
    let silenced =
        faulty("silenced").replace("\"1\"", "\"1\" # presync: ignore wave/misplaced known");
    let elsewhere = application("elsewhere").replace("example/gitops", "example/other");
    let repo = Repo::argo_app()
        .base(".github/presync.yml", super::read(release, SETTINGS_FILE))
        .base("app/crd.yaml", widget_crd("example.com", "size"))
        .base("app/labelled.yaml", labelled("1"))
        .base("app/web.yaml", deployment("web", "").replace("1.27.0", "1.26.0"))
        .base("platform/prod/kustomization.yaml", "resources: [account.yaml]\n")
        .base("platform/prod/account.yaml", faulty("platform"))
        .base("sandbox/account.yaml", faulty("sandbox"));
    repo.commit("Add web (#1)");
    repo.head("app/web.yaml", deployment("web", ""))
        .head("app/labelled.yaml", labelled("2"))
        .head("app/account.yaml", faulty("account"))
        .head("app/drafts.yaml", faulty("drafts"))
        .head("app/silenced.yaml", silenced)
        .head("app/late.yaml", waved)
        .head("app/service.yaml", service("web", "70000"))
        .head("app/settings.yaml", config_map("settings", "port: 8080"))
        .head("app/widget.yaml", WIDGET)
        .head("app/gadget.yaml", WIDGET.replace("example.com", "example.org"))
        .head("argocd/elsewhere.yaml", elsewhere)
}
