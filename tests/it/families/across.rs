//! Faults that lie between two objects or two applications.

use super::incidents::{WEB, deployed, places_of};
use crate::repo::{Repo, application, service_account};

#[test]
fn a_volume_key_and_a_pull_secret_are_references_too() {
    let secret = |name| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\n");
    let old = format!("{WEB}      imagePullSecrets: [{{name: registry}}]\n");
    let new = old
        .replace("{name: proxy,", "{name: proxy, volumeMounts: [{name: v, mountPath: /v}],")
        + "      volumes:\n        - name: v\n          configMap:\n            name: flags\n            items: [{key: mood, path: m}]\n";
    let repo = deployed().base("app/web.yaml", old).base("app/pull.yaml", secret("registry"));
    let files = [("app/web.yaml", &*new), ("app/pull.yaml", &*secret("pull"))];
    let found = places_of("configmap/broken-reference", repo, &files);
    assert_eq!(found.len(), 2, "{found:?}");
    assert!(found.contains(&"app/web.yaml:16".into()), "{found:?}");
}

#[test]
fn a_virtual_service_names_a_port_of_its_service() {
    let route = |host: &str, port: u16| {
        format!(
            "apiVersion: networking.istio.io/v1\nkind: VirtualService\nmetadata: {{name: p{port}}}\n\
             spec: {{http: [{{route: [{{destination: {{host: {host}, port: {{number: {port}}}}}}}]}}]}}\n"
        )
    };
    let service =
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 80}]}\n";
    let files = [
        ("app/a.yaml", &*route("web.app.svc.cluster.local", 81)),
        ("app/b.yaml", &*route("web", 80)),
        ("app/c.yaml", &*route("web.example.com", 443)),
    ];
    let repo = Repo::argo_app().base("app/service.yaml", service);
    assert_eq!(places_of("reference/missing-port", repo, &files), ["app/a.yaml:4"]);
}

#[test]
fn a_cleanup_policy_needs_the_right_to_delete() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: 'kyverno:cleanup-controller'}\n\
                aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: cleanup}}]}\n---\n\
                apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: jobs, labels: {to: cleanup}}\n\
                rules: [{apiGroups: [batch], resources: [jobs], verbs: [list, delete]}]\n";
    let policy = "apiVersion: kyverno.io/v2\nkind: ClusterCleanupPolicy\nmetadata: {name: old}\nspec:\n  match:\n    any:\n      \
                  - resources: {kinds: [Job]}\n      - resources: {kinds: [Pod]}\n";
    let repo = Repo::argo_app().base("app/roles.yaml", role);
    assert_eq!(places_of("policy/missing-rbac", repo, &[("app/a.yaml", policy)]), ["app/a.yaml:8"]);
}

#[test]
fn a_role_is_held_against_the_policies_of_its_own_cluster() {
    let role = |name: &str, rest: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}, \
             labels: {{background: 'yes'}}}}, {rest}}}\n"
        )
    };
    let kyverno = role(
        "'kyverno:background-controller'",
        "aggregationRule: {clusterRoleSelectors: [{matchLabels: {background: 'yes'}}]}",
    ) + "---\n{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: a}, spec: {rules: \
         [{name: a, generate: {apiVersion: policy/v1, kind: PodDisruptionBudget, name: a}}]}}\n";
    let rights = "rules: [{apiGroups: [policy], resources: ['*'], verbs: [create]}]";
    let far = |name: &str| application(name).replace("kubernetes.default.svc", "far");
    let repo = Repo::new()
        .base("argocd/near.yaml", application("near"))
        .base("argocd/roles.yaml", application("roles"))
        .base("argocd/far.yaml", far("far"))
        .base("near/all.yaml", &kyverno)
        .base("far/all.yaml", &kyverno)
        .base("roles/all.yaml", role("budgets", rights))
        .edit("roles/all.yaml", "create", "get")
        .head("argocd/web.yaml", far("web"))
        .head("web/all.yaml", service_account("web"));
    assert_eq!(repo.review().places(), ["policy/missing-rbac near/all.yaml:3"]);
}

#[test]
fn a_new_field_races_the_crd_of_another_application() {
    let crd = |properties: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: queues.example.com}}\n\
             spec:\n  group: example.com\n  scope: Namespaced\n  names: {{kind: Queue, plural: queues}}\n  \
             versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, \
             properties: {{spec: {{type: object, properties: {{size: {{type: integer}}, {properties}}}}}}}}}}}}}]\n"
        )
    };
    let queue = |spec| {
        format!("apiVersion: example.com/v1\nkind: Queue\nmetadata: {{name: q}}\nspec: {spec}\n")
    };
    let findings = |spec| {
        let repo = Repo::argo_app()
            .base("argocd/operator.yaml", application("operator"))
            .base("operator/crd.yaml", crd(""))
            .base("app/queue.yaml", queue("{size: 1}"));
        let files = [
            ("operator/crd.yaml", &*crd("ttl: {type: integer}")),
            ("app/queue.yaml", &*queue(spec)),
        ];
        places_of("wave/cross-application", repo, &files).len()
    };
    assert_eq!([findings("{size: 1, ttl: 5}"), findings("{size: 2}")], [1, 0]);
}

#[test]
fn renaming_an_application_risks_its_data_only_if_deletion_cascades() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";
    let findings = |finalizers: &str| {
        let old = application("app").replacen(
            "spec:",
            &format!("  finalizers: [{finalizers}]\nspec:"),
            1,
        );
        let new = old.replacen("name: app", "name: shop", 1);
        let repo = Repo::new()
            .base("root.yaml", application("root"))
            .base("root/app.yaml", old)
            .base("app/claim.yaml", claim);
        places_of("apply/destructive-prune", repo, &[("root/app.yaml", &new)])
    };
    assert_eq!(findings("resources-finalizer.argocd.argoproj.io"), ["root/app.yaml:4"]);
    assert_eq!(findings(""), [""; 0]);
}

#[test]
fn sync_options_on_a_pod_template_are_not_read() {
    let annotations = "annotations: {argocd.argoproj.io/sync-options: Replace=true}";
    let misplaced = WEB.replace("{labels:", &format!("{{{annotations}, labels:"));
    let doubled = misplaced.replacen("{name: web}", &format!("{{name: web, {annotations}}}"), 1);
    let places = |text| places_of("apply/unknown-option", deployed(), &[("app/web.yaml", text)]);
    assert_eq!(places(&misplaced), ["app/web.yaml:8"]);
    assert_eq!(places(&doubled), [""; 0]);
}
