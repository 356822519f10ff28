//! Every rule reads names and sync policies in the same way.

use crate::repo::{Repo, application, deployment, namespace, service};

pub fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n")
}

fn with_platform() -> Repo {
    Repo::argo_app()
        .base("argocd/platform.yaml", application("platform"))
        .base("platform/.keep", "")
}

#[test]
fn automation_that_is_switched_off_leaves_the_order_to_a_person() {
    let review = |automated: &str| {
        let app = application("app").replace("prune: true, selfHeal: true", automated);
        let repo = with_platform().base("argocd/app.yaml", app);
        let repo = repo.head("platform/namespace.yaml", namespace("app"));
        repo.head("app/web.yaml", service("web", "80")).review()
    };
    assert_eq!(review("enabled: true").finding("wave/cross-application")["severity"], "warning");
    assert_eq!(review("enabled: false").finding("wave/cross-application")["severity"], "notice");
}

#[test]
fn an_issuer_is_not_the_cluster_issuer_of_its_name() {
    let notices = |kind: &str| {
        let spec = format!("spec: {{secretName: tls, issuerRef: {{name: ca, kind: {kind}}}}}");
        with_platform()
            .head("platform/ca.yaml", object("cert-manager.io/v1", "ClusterIssuer", "name: ca", ""))
            .head("app/tls.yaml", object("cert-manager.io/v1", "Certificate", "name: tls", &spec))
            .review()
            .notices()
    };
    assert_eq!(notices("ClusterIssuer"), ["wave/cross-application app/tls.yaml:4"]);
    assert_eq!(notices("Issuer"), [""; 0]);
}

#[test]
fn a_route_waits_for_its_backend_and_for_no_namesake() {
    let places = |backend: &str| {
        let late = "name: web, annotations: {argocd.argoproj.io/sync-wave: '1'}";
        let spec = format!("spec: {{rules: [{{backendRefs: [{{{backend}, port: 80}}]}}]}}");
        let route = object("gateway.networking.k8s.io/v1", "GRPCRoute", "name: web", &spec);
        Repo::argo_app()
            .head("app/web.yaml", object("v1", "Service", late, "spec: {ports: [{port: 80}]}"))
            .head("app/route.yaml", route)
            .review()
            .places()
    };
    assert_eq!(places("name: web"), ["wave/dependency-order app/route.yaml:4"]);
    assert!(!places("name: web, namespace: other").concat().contains("wave/"));
}

#[test]
fn what_has_no_health_check_waits_for_nothing() {
    let spec = "spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, updatePolicy: {updateMode: 'Off'}}";
    let late = deployment("web", "").replacen(
        "\nspec",
        "\n  annotations: {argocd.argoproj.io/sync-wave: '1'}\nspec",
        1,
    );
    Repo::argo_app()
        .head("app/web.yaml", late)
        .head(
            "app/vpa.yaml",
            object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "name: web", spec),
        )
        .review()
        .assert_quiet();
}

#[test]
fn a_pull_secret_is_read_at_each_pull() {
    let secret = |data| object("v1", "Secret", "name: pull", &format!("stringData: {{a: {data}}}"));
    let web = deployment("web", "") + "      imagePullSecrets: [{name: pull}]\n";
    let repo = Repo::argo_app().base("app/web.yaml", web).base("app/pull.yaml", secret("old"));
    repo.head("app/pull.yaml", secret("new")).review().assert_quiet();
}

#[test]
fn a_selector_that_does_not_parse_is_not_judged() {
    let lost = |operator: &str| {
        let spec =
            "spec: {minAvailable: 1, selector: {matchExpressions: [{key: app, operator: Exists}]}}";
        let repo = Repo::argo_app()
            .base("app/web.yaml", deployment("web", ""))
            .base("app/budget.yaml", object("policy/v1", "PodDisruptionBudget", "name: web", spec));
        let review = repo.edit("app/budget.yaml", "Exists", operator).review();
        review.places().concat().contains("reference/selects-nothing")
    };
    assert!(lost("DoesNotExist") && !lost("Present"));
}
