//! Objects that name what nothing supplies, or what refuses them.

use serde_json::Value;

use super::model::object;
use crate::repo::{Repo, Review, config_map, deployment, namespace, service, service_account};

const MISSING: &str = "reference/missing-object";
const GATEWAY: &str = "gateway.networking.k8s.io/v1";

fn of_rule(review: &Review, rule: &str) -> Vec<String> {
    let places = review.places().into_iter();
    places.filter_map(|place| Some(place.strip_prefix(rule)?.trim().to_owned())).collect()
}

fn running_as(account: &str) -> String {
    deployment("web", "") + &format!("      serviceAccountName: {account}\n")
}

fn route(spec: &str) -> String {
    object(GATEWAY, "HTTPRoute", "name: web", &format!("spec: {{{spec}}}"))
}

fn backed_by(service: &str) -> String {
    route(&format!("rules: [{{backendRefs: [{{name: {service}, port: 80}}]}}]"))
}

#[test]
fn each_kind_misses_what_is_renamed_under_it() {
    let rows: Vec<Value> = serde_yaml::from_str(include_str!("names.yaml")).unwrap();
    let text = |row: usize, side: &str, name: &str| {
        let mut object = rows[row][side].clone();
        object["metadata"]["namespace"] = format!("row{row}").into();
        let own = object["metadata"]["name"].as_str().unwrap_or("user").to_owned();
        object["metadata"]["name"] = own.into();
        object.to_string().replace("wanted", &format!("{name}{row}"))
    };
    let mut repo = Repo::argo_app();
    for (row, side) in (0..rows.len()).flat_map(|row| [(row, "user"), (row, "target")]) {
        repo = repo.base(&format!("app/{row:02}-{side}.json"), text(row, side, "wanted"));
    }
    for row in 0..rows.len() {
        repo = repo.head(&format!("app/{row:02}-target.json"), text(row, "target", "other"));
    }
    let users: Vec<_> = (0..rows.len()).map(|row| format!("app/{row:02}-user.json:1")).collect();
    assert_eq!(of_rule(&repo.review(), MISSING), users);
}

#[test]
fn a_near_name_counts_and_a_sibling_or_a_stranger_does_not() {
    let repo = |account| {
        Repo::argo_app()
            .base("app/account.yaml", service_account("builder-1"))
            .head("app/web.yaml", running_as(account))
    };
    assert_eq!(of_rule(&repo("biulder-1").review(), MISSING), ["app/web.yaml:15"]);
    assert!(repo("biulder-1").with_fixes_applied().read("app/web.yaml").contains(": builder-1"));
    for account in ["builder-2", "made-elsewhere", "default"] {
        repo(account).review().assert_quiet();
    }
}

#[test]
fn a_name_that_already_works_without_git_is_no_slip() {
    Repo::argo_app()
        .base("app/account.yaml", service_account("builders"))
        .base("app/old.yaml", running_as("builder").replace("web", "old"))
        .head("app/web.yaml", running_as("builder"))
        .review()
        .assert_quiet();
}

#[test]
fn an_issuer_is_looked_for_as_the_kind_that_is_named() {
    let tls =
        object("cert-manager.io/v1", "Certificate", "name: tls", "spec: {issuerRef: {name: ca}}");
    let review = Repo::argo_app()
        .base("app/ca.yaml", object("cert-manager.io/v1", "ClusterIssuer", "name: ca", ""))
        .head("app/tls.yaml", tls)
        .review();
    assert!(review.message(MISSING).contains("what git supplies is ClusterIssuer `ca`"));
}

#[test]
fn an_autoscaler_misses_a_deployment_that_becomes_a_rollout() {
    let spec = "spec: {maxReplicas: 2, minReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}";
    let review = Repo::argo_app()
        .base("app/web.yaml", deployment("web", ""))
        .base(
            "app/scale.yaml",
            object("autoscaling/v2", "HorizontalPodAutoscaler", "name: web", spec),
        )
        .edit("app/web.yaml", "apps/v1\nkind: Deployment", "argoproj.io/v1alpha1\nkind: Rollout")
        .review();
    assert!(review.message(MISSING).contains("what git supplies is Rollout `web`"));
}

#[test]
fn a_misspelt_source_is_mended_although_its_chart_stays_out_of_reach() {
    let source = "spec: {interval: 1h, url: 'https://charts.example.com'}";
    let release = "spec: {interval: 1h, chart: {spec: {chart: queue, sourceRef: {kind: HelmRepository, name: vendr}}}}";
    let repo = Repo::argo_app()
        .base(
            "app/source.yaml",
            object("source.toolkit.fluxcd.io/v1", "HelmRepository", "name: vendor", source),
        )
        .head(
            "app/queue.yaml",
            object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: queue", release),
        );
    assert!(repo.with_fixes_applied().read("app/queue.yaml").contains("name: vendor"));
}

#[test]
fn a_subject_may_live_in_a_namespace_that_git_does_not_manage() {
    let found = |namespace: &str| {
        let subjects =
            format!("subjects: [{{kind: ServiceAccount, name: runner, namespace: {namespace}}}]");
        let repo = Repo::argo_app().base("app/account.yaml", service_account("runner")).head(
            "app/binding.yaml",
            object("rbac.authorization.k8s.io/v1", "RoleBinding", "name: a", &subjects),
        );
        of_rule(&repo.review(), MISSING).len()
    };
    assert_eq!((found("default"), found("tenant")), (1, 0));
}

#[test]
fn a_secret_in_another_namespace_is_missed_unless_it_is_copied() {
    let found = |annotations: &str| {
        let metadata = format!("name: login, namespace: other, annotations: {{{annotations}}}");
        let repo = Repo::argo_app()
            .base("app/login.yaml", object("v1", "Secret", &metadata, ""))
            .head("app/web.yaml", deployment("web", "envFrom: [{secretRef: {name: login}}]"));
        of_rule(&repo.review(), MISSING).len()
    };
    assert_eq!(found(""), 1);
    assert_eq!(found("reflector.v1.k8s.emberstack.com/reflection-auto-enabled: 'true'"), 0);
}

#[test]
fn what_is_not_pruned_is_only_a_notice() {
    let review = Repo::argo_app()
        .base("argocd/app.yaml", crate::repo::application("app").replace("prune: true, ", ""))
        .base("app/account.yaml", service_account("builder"))
        .base("app/web.yaml", running_as("builder"))
        .delete("app/account.yaml")
        .review();
    assert_eq!(
        (review.places().len(), review.finding(MISSING)["severity"].as_str()),
        (0, Some("notice"))
    );
}

#[test]
fn a_chart_that_is_out_of_reach_may_take_a_service_over() {
    let repo = || {
        Repo::argo_app()
            .base("app/service.yaml", service("web", "80"))
            .base("app/route.yaml", backed_by("web"))
            .delete("app/service.yaml")
    };
    assert_eq!(of_rule(&repo().review(), MISSING), ["app/route.yaml:4"]);
    let chart = "resources: [route.yaml]\nhelmCharts: [{name: site, repo: 'https://charts.example.com', version: 1.0.0}]\n";
    assert_eq!(of_rule(&repo().head("app/kustomization.yaml", chart).review(), MISSING), [""; 0]);
}

#[test]
fn an_address_is_missed_when_its_service_goes() {
    let found = |data: &str| {
        let repo = Repo::argo_app()
            .base("app/queue.yaml", service("queue", "80"))
            .base("app/settings.yaml", config_map("settings", data));
        of_rule(&repo.edit("app/queue.yaml", "name: queue", "name: broker").review(), MISSING)
    };
    assert_eq!(found("url: amqp://queue.app.svc.cluster.local:80"), ["app/settings.yaml:6"]);
    assert_eq!(found("url: amqp://slow-queue.app.svc queue.apps.svc"), [""; 0]);
}

#[test]
fn a_prefix_is_not_followed_into_a_custom_resource() {
    let review = Repo::argo_app()
        .head("app/kustomization.yaml", "namePrefix: eu-\nresources: [a.yaml, b.yaml]\n")
        .head("app/a.yaml", config_map("rules", "a: b"))
        .head(
            "app/b.yaml",
            object("example.com/v1", "Gate", "name: gate", "spec: {configMapName: rules}"),
        )
        .review();
    assert!(review.message(MISSING).contains("kustomize renames that to `eu-rules`"));
}

#[test]
fn a_workload_that_loses_its_config_map_gets_one_comment() {
    let review = Repo::argo_app()
        .base("app/settings.yaml", config_map("settings", "a: b"))
        .base("app/web.yaml", deployment("web", "envFrom: [{configMapRef: {name: settings}}]"))
        .delete("app/settings.yaml")
        .review();
    assert_eq!(review.places(), ["configmap/broken-reference app/web.yaml:14"]);
}

#[test]
fn a_listener_takes_routes_by_port_kind_namespace_and_host() {
    let cause = |listener: &str, parent: &str, hosts: &str| {
        let spec = format!("spec: {{listeners: [{{name: web, port: 80, {listener}}}]}}");
        let spec_of_route = format!(
            "parentRefs: [{{name: public, namespace: edge{parent}}}], hostnames: [{hosts}]"
        );
        let review = Repo::argo_app()
            .base("app/home.yaml", namespace("app") + "  labels: {public: 'no'}\n")
            .base(
                "app/gateway.yaml",
                object(GATEWAY, "Gateway", "name: public, namespace: edge", &spec),
            )
            .head("app/route.yaml", route(&spec_of_route))
            .review();
        let is_refused = !of_rule(&review, "reference/not-permitted").is_empty();
        if is_refused {
            review.message("reference/not-permitted").to_owned()
        } else {
            String::new()
        }
    };
    let open = "protocol: HTTP, hostname: '*.a.io', allowedRoutes: {namespaces: {from: All}}";
    let choosy = |value| {
        format!(
            "protocol: HTTP, allowedRoutes: {{namespaces: {{from: Selector, selector: {{matchLabels: {{public: '{value}'}}}}}}}}"
        )
    };
    assert_eq!(cause(open, ", port: 80", "b.c.a.io") + &cause(&choosy("no"), "", ""), "");
    assert!(cause(open, ", port: 443", "").contains("has the port 443"));
    assert!(cause(&open.replace("HTTP", "TCP"), "", "").contains("takes no HTTPRoute"));
    assert!(cause(&choosy("yes"), "", "").contains("does not take routes from `app`"));
    assert!(cause(open, "", "www.a.io, a.io").contains("no traffic for `a.io`"));
}

#[test]
fn a_store_that_narrows_its_namespaces_refuses_an_untouched_user() {
    let store = "spec: {conditions: [{namespaces: [shop, app]}]}";
    let user = "spec: {secretStoreRef: {name: vault, kind: ClusterSecretStore}}";
    let review = Repo::argo_app()
        .base(
            "app/store.yaml",
            object("external-secrets.io/v1", "ClusterSecretStore", "name: vault", store),
        )
        .base(
            "app/login.yaml",
            object("external-secrets.io/v1", "ExternalSecret", "name: login", user),
        )
        .edit("app/store.yaml", "shop, app", "shop")
        .review();
    assert_eq!(review.places(), ["reference/not-permitted app/login.yaml:4"]);
}
