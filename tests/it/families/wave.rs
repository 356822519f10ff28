use crate::repo::{Repo, config_map, deployment, kustomization, service, service_account};

fn in_wave(manifest: &str, wave: &str) -> String {
    manifest.replacen(
        "\nmetadata:\n",
        &format!("\nmetadata:\n  annotations: {{argocd.argoproj.io/sync-wave: {wave}}}\n"),
        1,
    )
}

fn reader(options: &str) -> String {
    deployment(
        "web",
        &format!(
            "env: [{{name: A, valueFrom: {{configMapKeyRef: {{name: settings, key: a{options}}}}}}}]"
        ),
    )
}

#[test]
fn a_later_dependency_hangs_only_if_it_is_required_and_new() {
    let late = |data| in_wave(&config_map("settings", data), "'1'");
    let fresh = |options| {
        Repo::argo_app()
            .head("app/settings.yaml", late("a: b"))
            .head("app/web.yaml", reader(options))
    };
    assert_eq!(fresh("").review().places(), ["wave/dependency-order app/web.yaml:14"]);
    fresh("").with_fixes_applied().review().assert_quiet();
    fresh(", optional: true").review().assert_quiet();

    let review = Repo::argo_app()
        .base("app/settings.yaml", late("a: b"))
        .head("app/web.yaml", reader(""))
        .review();
    assert_eq!((review.places().len(), review.notices().len()), (0, 1));
    let new_key = Repo::argo_app()
        .base("app/settings.yaml", late("c: d"))
        .head("app/settings.yaml", late("a: b"))
        .head("app/web.yaml", reader(""));
    assert!(new_key.review().message("wave/dependency-order").contains("the new key `a`"));
}

#[test]
fn a_webhook_that_fails_closed_must_follow_its_pods() {
    let rules = "rules: [{apiGroups: [''], apiVersions: [v1], resources: [serviceaccounts], operations: [CREATE]}]";
    let webhook = format!(
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata:\n  name: guard\nwebhooks:\n  - name: a.example.com\n    sideEffects: None\n    \
         admissionReviewVersions: [v1]\n    clientConfig: {{service: {{name: web, namespace: app}}}}\n    {rules}\n"
    );
    let with_pods_in = |wave| {
        let repo = Repo::argo_app()
            .head("app/webhook.yaml", in_wave(&webhook, "'-1'"))
            .head("app/account.yaml", service_account("web"));
        repo.head("app/service.yaml", service("web", "443"))
            .head("app/web.yaml", in_wave(&deployment("web", ""), wave))
            .review()
    };
    assert_eq!(with_pods_in("'1'").places(), ["wave/dependency-order app/webhook.yaml:4"]);
    assert_eq!(with_pods_in("'0'").notices(), ["wave/dependency-order app/webhook.yaml:4"]);
    with_pods_in("'-2'").assert_quiet();
}

#[test]
fn a_kustomization_cannot_hold_both_a_release_and_a_resource_of_its_crd() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: operator}\nspec:\n  interval: 5m\n  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}\n";
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Thing, plural: things}\n  \
               versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]\n";
    let repo = Repo::new()
        .base("clusters/prod/web.yaml", kustomization("web"))
        .base_chart("chart")
        .base("chart/crds/crd.yaml", crd)
        .base("web/account.yaml", service_account("web"));
    let review = repo
        .head("web/release.yaml", release)
        .head("web/thing.yaml", "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n")
        .review();
    assert_eq!(review.places(), ["wave/dependency-order web/thing.yaml:2"]);
}

#[test]
fn removing_a_kustomization_strands_its_dependants() {
    let repo = Repo::new()
        .base("clusters/prod/infra.yaml", kustomization("infra"))
        .base("clusters/prod/web.yaml", kustomization("web") + "  dependsOn: [{name: infra}]\n");
    let repo = repo
        .base("infra/account.yaml", service_account("infra"))
        .base("web/account.yaml", service_account("web"))
        .delete("clusters/prod/infra.yaml");
    assert_eq!(repo.review().places(), ["wave/broken-depends-on clusters/prod/web.yaml:10"]);
}

#[test]
fn a_wave_that_is_a_number_is_told_once_and_quoted() {
    let repo = Repo::argo_app().head("app/account.yaml", in_wave(&service_account("web"), "2"));
    assert_eq!(repo.review().places(), ["wave/invalid-value app/account.yaml:4"]);
    assert!(repo.with_fixes_applied().read("app/account.yaml").contains("sync-wave: \"2\"}"));
}
