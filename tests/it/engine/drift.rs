//! The `drift/` rules, with their near misses. The examples on each rule's page are run elsewhere.

use super::fixtures::*;
use crate::repo::{Repo, application};

const PIPELINE: &str = "apiVersion: example.com/v1
kind: Pipeline
metadata:
  name: build
spec:
  engine: local
  steps:
    - name: compile
    - name: test
";

fn with_crds(repo: Repo) -> Repo {
    repo.base("app/crds.yaml", include_str!("crds.yaml"))
}

#[test]
fn a_default_in_an_atomic_list_drifts_in_one_mode_and_is_told_once() {
    let repo = with_crds(argo(SERVER_SIDE_APPLY)).head("app/build.yaml", PIPELINE);
    let review = repo.review();
    assert_eq!(review.places(), ["drift/defaulted-field app/build.yaml:8"]);
    for part in ["`weight: 1`", "ServerSideApply=true", "CRD that `app` deploys"] {
        assert!(review.message("drift/defaulted-field").contains(part), "{part}");
    }
    repo.with_fixes_applied().review().assert_quiet();
    with_crds(argo("")).head("app/build.yaml", PIPELINE).review().assert_quiet();
    with_crds(flux("")).head("app/build.yaml", PIPELINE).review().assert_quiet();
}

#[test]
fn a_default_is_a_notice_when_no_application_is_in_sight() {
    let root = Repo::new().base("app/kustomization.yaml", "resources: [crds.yaml]\n");
    let review = with_crds(root)
        .head("app/build.yaml", PIPELINE)
        .edit("app/kustomization.yaml", "]", ", build.yaml]")
        .review();
    review.assert_quiet();
    assert_eq!(review.notices(), ["drift/defaulted-field app/build.yaml:8"]);
}

#[test]
fn ignore_rules_must_cover_every_difference() {
    let findings = |rule: &str| {
        let ignore = format!(
            "{SERVER_SIDE_APPLY}  ignoreDifferences:\n    - {{group: example.com, kind: '*', {rule}}}\n"
        );
        with_crds(argo(&ignore)).head("app/build.yaml", PIPELINE).review().places()
    };
    assert!(findings("jqPathExpressions: ['.spec.steps[].weight']").is_empty());
    assert!(findings("jsonPointers: [/spec/steps]").is_empty());
    assert_eq!(
        findings("jsonPointers: [/spec/steps/0/weight]"),
        ["drift/defaulted-field app/build.yaml:9"]
    );
    assert_eq!(
        findings("managedFieldsManagers: [other]"),
        ["drift/defaulted-field app/build.yaml:8"]
    );
}

#[test]
fn a_customization_in_argocd_cm_covers_a_default() {
    let settings = "apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  resource.customizations.ignoreDifferences.example.com_Pipeline: |
    jqPathExpressions: ['.spec.steps[]?.weight']
";
    with_crds(argo(SERVER_SIDE_APPLY))
        .base("app/settings.yaml", settings)
        .head("app/build.yaml", PIPELINE)
        .review()
        .assert_quiet();
}

#[test]
fn an_unknown_field_has_the_outcome_of_its_mode() {
    let outcome = |repo: Repo, line: &str| {
        let review = repo.head("app/web.yaml", format!("{DEPLOYMENT}          {line}\n")).review();
        assert_eq!(review.places(), ["drift/pruned-field app/web.yaml:15"]);
        review.finding("drift/pruned-field")["outcome"].clone()
    };
    assert_eq!(outcome(argo(""), "workDir: /srv"), "out-of-sync");
    assert_eq!(outcome(argo(""), "workingdir: /srv"), "no-effect");
    assert_eq!(outcome(argo(SERVER_SIDE_APPLY), "workingdir: /srv"), "sync-fails");
    assert_eq!(outcome(flux(""), "workingdir: /srv"), "no-effect");
}

#[test]
fn an_unknown_field_is_told_where_it_belongs() {
    let repo = argo("").head("app/web.yaml", format!("{DEPLOYMENT}          securityContext:\n            fsGroup: 1\n            runAsUser: 1\n"));
    assert!(
        repo.review()
            .message("drift/pruned-field")
            .contains("`spec.template.spec.securityContext.fsGroup`")
    );
    let outdented = argo("").edit(
        "argocd/app.yaml",
        "selfHeal: true}\n",
        "selfHeal: true}\n  syncOptions: [CreateNamespace=true]\n",
    );
    assert!(
        outdented.review().message("drift/pruned-field").contains("`spec.syncPolicy.syncOptions`")
    );
}

#[test]
fn a_misspelt_required_field_is_one_fault() {
    let repo = argo("").head("app/web.yaml", format!("{DEPLOYMENT}      volumes:\n        - name: keys\n          secret:\n            name: keys\n"));
    let review = repo.review();
    assert_eq!(review.places(), ["drift/pruned-field app/web.yaml:18"]);
    assert_eq!(review.finding("drift/pruned-field")["outcome"], "sync-fails");
    repo.with_fixes_applied().review().assert_quiet();
}

#[test]
fn without_a_schema_only_metadata_is_judged() {
    let widget = "apiVersion: example.org/v1\nkind: Widget\nmetadata:\n  name: One\n  namesapce: app\nspec: {any: thing}\n";
    assert_eq!(
        argo("").head("app/widget.yaml", widget).review().places(),
        ["drift/pruned-field app/widget.yaml:5"]
    );
}

#[test]
fn quantities_and_empty_values_of_built_in_kinds_do_not_drift() {
    let container = "          resources: {limits: {cpu: 1000m, memory: 1024Mi}}\n          env: []\n          stdin: false\n          args: null\n";
    for options in ["", SERVER_SIDE_APPLY] {
        argo(options)
            .head("app/web.yaml", format!("{DEPLOYMENT}{container}"))
            .review()
            .assert_quiet();
    }
}

#[test]
fn empty_labels_drift_on_a_custom_resource_only() {
    let with_labels =
        |manifest: &str| manifest.replacen("metadata:\n", "metadata:\n  labels: {}\n", 1);
    let repo = with_crds(argo(""))
        .head("app/build.yaml", with_labels(PIPELINE))
        .head("app/web.yaml", with_labels(DEPLOYMENT));
    assert_eq!(repo.review().places(), ["drift/normalized-value app/build.yaml:4"]);
    repo.with_fixes_applied().review().assert_quiet();
}

#[test]
fn a_child_application_drifts_only_if_its_whole_directory_section_is_empty() {
    let child = |directory: &str| {
        let manifest = application("child").replace(
            "    path: child\n",
            &format!("    path: child\n    directory: {directory}\n"),
        );
        argo("").base("child/.keep", "").head("app/child.yaml", manifest).review()
    };
    assert_eq!(child("{recurse: false}").places(), ["drift/normalized-value app/child.yaml:13"]);
    child("{recurse: false, include: '*.yaml'}").assert_quiet();
}

#[test]
fn replicas_are_contested_unless_pinned_or_left_to_the_autoscaler() {
    let review = |repo: Repo, bounds: &str| {
        let scaler = format!(
            "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: web}}\nspec: {{scaleTargetRef: {{name: web}}, {bounds}}}\n"
        );
        repo.base("app/web.yaml", DEPLOYMENT.replacen("spec:\n", "spec:\n  replicas: 2\n", 1))
            .head("app/scaler.yaml", scaler)
            .review()
    };
    assert_eq!(
        review(argo(""), "maxReplicaCount: 5").places(),
        ["drift/controller-owned-field app/web.yaml:6"]
    );
    assert_eq!(
        review(flux(""), "maxReplicaCount: 5").places(),
        ["drift/controller-owned-field app/web.yaml:6"]
    );
    review(argo(""), "minReplicaCount: 2, maxReplicaCount: 2").assert_quiet();
    let by_manager = "  ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]\n";
    review(argo(by_manager), "maxReplicaCount: 5").assert_quiet();
}

#[test]
fn an_aggregated_role_must_leave_its_rules_out() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: all}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: all}}]}
rules: []
";
    let repo = argo("").head("app/role.yaml", role);
    assert_eq!(repo.review().places(), ["drift/controller-owned-field app/role.yaml:5"]);
    repo.with_fixes_applied().review().assert_quiet();
}

#[test]
fn a_random_secret_is_quiet_once_its_data_is_ignored() {
    let review = |options: &str| {
        let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData:\n  key: {{ randAlphaNum 16 | quote }}\n";
        argo(options)
            .base("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n")
            .head("app/templates/key.yaml", secret)
            .review()
    };
    assert_eq!(review("").places(), ["drift/unstable-render app/templates/key.yaml:5"]);
    review("  ignoreDifferences: [{kind: Secret, jsonPointers: [/data/key]}]\n").assert_quiet();
}

#[test]
fn one_name_is_shared_only_within_a_namespace_and_a_cluster() {
    let review = |other: String| {
        argo("")
            .base("argocd/other.yaml", other)
            .base("other/web.yaml", DEPLOYMENT)
            .head("app/web.yaml", DEPLOYMENT)
            .review()
    };
    let beside = application("other").replace("namespace: other}", "namespace: app}");
    assert_eq!(review(beside.clone()).places(), ["drift/shared-resource app/web.yaml:4"]);
    review(beside.replace("kubernetes.default.svc", "far.example.com")).assert_quiet();
    review(application("other")).assert_quiet();
}

#[test]
fn a_copied_application_that_keeps_its_name_is_reported() {
    let repo = argo("")
        .base("app/one.yaml", application("one"))
        .base("one/.keep", "")
        .base("two/.keep", "");
    let review = repo
        .head("app/two.yaml", application("two").replace("  name: two", "  name: one"))
        .review();
    assert_eq!(review.places(), ["drift/shared-resource app/two.yaml:4"]);
    let copy = application("two").replace("  name: two", "  name: app");
    let by_hand = |file| argo("").base("two/.keep", "").head(file, &copy).review().places();
    assert_eq!(by_hand("argocd/two.yaml"), ["drift/shared-resource argocd/two.yaml:4"]);
    assert!(by_hand("other-cluster/two.yaml").is_empty());
}

#[test]
fn dead_ignore_entries_are_told_from_live_ones() {
    let review = |entry: &str| {
        let declared = format!("{}  ignoreDifferences:\n    - {{{entry}}}\n", application("app"));
        argo("").base("app/web.yaml", DEPLOYMENT).head("argocd/app.yaml", declared).review()
    };
    for (entry, says) in [
        ("kind: Deployment, jsonPointers: [/spec/replicas]", "`apps`"),
        ("group: apps, kind: deployment, jsonPointers: [/spec/replicas]", "`Deployment`"),
        ("group: apps, kind: Deployment, name: wbe, jsonPointers: [/spec/replicas]", "`web`"),
        ("group: apps, kind: Deployment, jsonPointers: [spec.replicas]", "`/spec/replicas`"),
        (
            "group: apps, kind: Deployment, jsonPointers: ['/spec/template/spec/containers/*/image']",
            "wildcards",
        ),
        (
            "group: apps, kind: Deployment, jsonPointers: [/metadata/annotations/example.com/at]",
            "example.com~1at",
        ),
        (
            "group: apps, kind: Deployment, jqPathExpressions: ['.spec.template.spec.containers[].resource']",
            "resources`",
        ),
    ] {
        assert!(review(entry).message("drift/dead-ignore").contains(says), "{entry}");
    }
    for entry in [
        "group: apps, kind: Deployment, jsonPointers: [/spec/paused, /metadata/annotations/added, /status]",
        "group: apps, kind: StatefulSet, jsonPointers: [/spec/replicas]",
        "group: '*', kind: '*', jqPathExpressions: [.spec.anything]",
    ] {
        review(entry).assert_quiet();
    }
}
