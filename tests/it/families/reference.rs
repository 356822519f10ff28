use crate::repo::{Repo, deployment, service};

fn web() -> Repo {
    let monitor = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {watch: web}}\n  endpoints: [{port: public}]\n";
    let route = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: web}\nspec:\n  rules: [{backendRefs: [{name: web, port: 80}]}]\n";
    let service = service("web", "80\n      name: public\n      targetPort: http").replacen(
        "\nspec",
        "\n  labels: {watch: web}\nspec",
        1,
    );
    let repo = Repo::argo_app()
        .base("app/web.yaml", deployment("web", "ports: [{name: http, containerPort: 8080}]"));
    repo.base("app/service.yaml", service)
        .base("app/monitor.yaml", monitor)
        .base("app/route.yaml", route)
}

#[test]
fn changing_a_port_breaks_what_names_it() {
    assert_eq!(
        web().edit("app/service.yaml", "port: 80", "port: 81").review().places(),
        ["reference/missing-port app/route.yaml:5"]
    );
    assert_eq!(
        web().edit("app/service.yaml", "public", "open").review().places(),
        ["reference/missing-port app/monitor.yaml:6"]
    );
    assert_eq!(
        web().edit("app/web.yaml", "name: http", "name: main").review().places(),
        ["reference/missing-port app/service.yaml:11"]
    );
    web().edit("app/service.yaml", "targetPort: http", "targetPort: 9090").review().assert_quiet();
}

#[test]
fn a_selector_is_missed_only_if_it_used_to_match() {
    assert_eq!(
        web().edit("app/service.yaml", "watch: web", "watch: shop").review().places(),
        ["reference/selects-nothing app/monitor.yaml:5"]
    );
    assert_eq!(
        web().delete("app/web.yaml").review().places(),
        ["reference/selects-nothing app/service.yaml:7"]
    );
    web().head("app/other.yaml", service("from-an-operator", "80")).review().assert_quiet();
}
