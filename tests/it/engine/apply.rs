//! The `apply/` rules that rest on predictions, with their near misses.

use super::fixtures::*;
use crate::repo::{Repo, application, service_account};

const CLAIM: &str = "apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
";

const POOL: &str = "apiVersion: example.com/v1
kind: Pool
metadata:
  name: main
spec:
  min: 1
  max: 3
  members:
    - name: one
      disk: 10
";

fn with_pool(repo: Repo) -> Repo {
    repo.base("app/crds.yaml", include_str!("crds.yaml")).base("app/pool.yaml", POOL)
}

#[test]
fn a_wrong_unit_is_refused_and_fixed() {
    let repo = argo("").head("app/claim.yaml", CLAIM.replace("10Gi", "10GiB"));
    assert_eq!(repo.review().places(), ["apply/invalid app/claim.yaml:9"]);
    let fixed = repo.with_fixes_applied();
    assert_eq!(fixed.read("app/claim.yaml"), CLAIM);
}

#[test]
fn a_mount_needs_a_volume_or_a_claim_template() {
    let mounting =
        format!("{DEPLOYMENT}          volumeMounts: [{{name: data, mountPath: /data}}]\n");
    assert_eq!(
        argo("").head("app/web.yaml", &mounting).review().places(),
        ["apply/invalid app/web.yaml:15"]
    );
    let claims = "  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]\n";
    argo("")
        .head("app/web.yaml", mounting.replace("Deployment", "StatefulSet") + claims)
        .review()
        .assert_quiet();
}

#[test]
fn a_repeated_variable_is_refused_by_server_side_apply_only() {
    let manifest = format!(
        "{DEPLOYMENT}          env:\n            - {{name: A, value: a}}\n            - {{name: A, value: b}}\n"
    );
    assert_eq!(
        argo(SERVER_SIDE_APPLY).head("app/web.yaml", &manifest).review().places(),
        ["apply/invalid app/web.yaml:17"]
    );
    argo("").head("app/web.yaml", &manifest).review().assert_quiet();
}

#[test]
fn a_null_annotation_stops_argo_cd_but_not_flux() {
    let manifest = service_account("web") + "  annotations:\n    note:\n";
    assert_eq!(
        argo("").head("app/web.yaml", &manifest).review().places(),
        ["apply/invalid app/web.yaml:6"]
    );
    flux("").head("app/web.yaml", &manifest).review().assert_quiet();
}

#[test]
fn an_unknown_value_is_not_judged() {
    let unseen = "  postBuild:\n    substituteFrom: [{kind: Secret, name: unseen}]\n";
    let manifest = CLAIM.replace("10Gi", "${SIZE}").replace("[ReadWriteOnce]", "${MODES}");
    flux(unseen).head("app/claim.yaml", manifest).review().assert_quiet();
}

#[test]
fn the_value_of_a_secret_is_in_no_finding() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: pin}\nstringData:\n  pin: 90817263\n";
    let review = argo("").head("app/pin.yaml", secret).review();
    assert_eq!(review.places(), ["apply/invalid app/pin.yaml:5"]);
    assert!(!review.0.to_string().contains("90817263"));
}

#[test]
fn cel_rules_refuse_values_and_transitions() {
    let edited = |old, new| with_pool(argo("")).edit("app/pool.yaml", old, new).review();
    assert!(edited("min: 1", "min: 4").message("apply/invalid").contains("min is above max"));
    assert_eq!(edited("disk: 10", "disk: 5").places(), ["apply/immutable-field app/pool.yaml:10"]);
    edited("disk: 10", "disk: 20").assert_quiet();
}

#[test]
fn a_cel_rule_that_cannot_be_evaluated_never_refuses() {
    let endless = format!("!{}true{}", "[1,2,3,4,5,6,7,8,9].all(x, ".repeat(11), ")".repeat(11));
    for rule in ["self.members.sortBy(m, m.name).size() == 0", "self.(", &endless] {
        let crds = include_str!("crds.yaml")
            .replace("!has(self.min) || !has(self.max) || self.min <= self.max", rule);
        let review = argo("").base("app/crds.yaml", crds).head("app/pool.yaml", POOL).review();
        review.assert_quiet();
        assert!(review.message("apply/invalid").contains("not checked"));
    }
}

#[test]
fn a_stricter_crd_is_a_notice_until_the_value_changes() {
    let stricter = || {
        with_pool(argo("")).edit(
            "app/crds.yaml",
            "min: {type: integer}",
            "min: {type: integer, minimum: 3}",
        )
    };
    let review = stricter().review();
    review.assert_quiet();
    assert_eq!(
        review.notices().iter().filter(|place| place.starts_with("apply/invalid")).count(),
        1
    );
    assert_eq!(
        stricter().edit("app/pool.yaml", "min: 1", "min: 2").review().places(),
        ["apply/invalid app/pool.yaml:6"]
    );
}

#[test]
fn a_crd_that_nothing_deploys_gives_only_a_warning() {
    let review = argo("")
        .base("vendor/crds.yaml", include_str!("crds.yaml"))
        .head("app/pool.yaml", POOL.replace("max: 3", "max: many"))
        .review();
    assert_eq!(review.finding("apply/invalid")["severity"], "warning");
    assert!(review.message("apply/invalid").contains("vendor/crds.yaml"));
}

#[test]
fn size_counts_the_escapes_that_kubectl_writes() {
    let config = |text: String| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: page}}\ndata:\n  page: '{text}'\n"
        )
    };
    let rules =
        |repo: Repo, text| repo.head("app/page.yaml", config(text)).review().places().join(" ");
    assert!(rules(argo(""), "<".repeat(50_000)).starts_with("apply/too-large"));
    assert_eq!(rules(argo(""), "a".repeat(250_000)), "");
    assert_eq!(rules(flux(""), "a".repeat(1_000_000)), "");
    assert!(rules(flux(""), "a".repeat(1_050_000)).starts_with("apply/too-large"));
}

#[test]
fn a_claim_may_grow_and_name_its_class_but_not_shrink() {
    let edited =
        |old, new| argo("").base("app/claim.yaml", CLAIM).edit("app/claim.yaml", old, new).review();
    assert_eq!(edited("10Gi", "5Gi").places(), ["apply/immutable-field app/claim.yaml:9"]);
    assert_eq!(
        edited("ReadWriteOnce", "ReadWriteMany").places(),
        ["apply/immutable-field app/claim.yaml:6"]
    );
    edited("10Gi", "20Gi").assert_quiet();
    edited("spec:\n", "spec:\n  volumeMode: Filesystem\n  storageClassName: standard\n")
        .assert_quiet();
}

#[test]
fn flux_recreates_only_with_force() {
    let review = |more| {
        flux(more)
            .base("app/web.yaml", DEPLOYMENT)
            .edit("app/web.yaml", "{app: web}", "{app: shop}")
            .review()
    };
    assert_eq!(review("").places(), ["apply/immutable-field app/web.yaml:7"]);
    review("  force: true\n").assert_quiet();
}

#[test]
fn repairing_an_object_that_was_refused_is_no_update() {
    let broken = DEPLOYMENT.replace("matchLabels: {app: web}", "matchLabels: {app: wbe}");
    argo("").base("app/web.yaml", broken).head("app/web.yaml", DEPLOYMENT).review().assert_quiet();
}

#[test]
fn without_a_version_a_removed_api_is_a_warning_once_no_supported_kubernetes_has_it() {
    let budget = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: 1}\n";
    let flow = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata: {name: web}\n";
    let review = argo("").head("app/budget.yaml", budget).head("app/flow.yaml", flow).review();
    assert_eq!(review.places(), ["apply/unserved-version app/budget.yaml:1"]);
    assert_eq!(review.notices(), ["apply/unserved-version app/flow.yaml:1"]);
}

#[test]
fn a_kind_of_another_group_may_share_a_built_in_name() {
    argo("").head("app/web.yaml", "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: web}\nspec: {template: {}}\n").review().assert_quiet();
}

#[test]
fn options_are_judged_by_where_they_stand() {
    let in_policy = |option: &str| {
        argo("")
            .head(
                "argocd/app.yaml",
                format!("{}    syncOptions: ['{option}']\n", application("app")),
            )
            .review()
    };
    let on_resource = |options: &str| {
        argo("")
            .head(
                "app/account.yaml",
                format!(
                    "{}  annotations:\n    argocd.argoproj.io/sync-options: {options}\n",
                    service_account("web")
                ),
            )
            .review()
    };
    assert!(in_policy("Force=true").message("apply/unknown-option").contains("sync-options"));
    assert!(in_policy("PruneLast").message("apply/unknown-option").contains("`PruneLast=true`"));
    assert!(
        on_resource("Prune=false,CreateNamespace=true")
            .message("apply/unknown-option")
            .contains("syncOptions")
    );
    assert_eq!(
        on_resource("Force=true,ServerSideApply=true").finding("apply/unknown-option")["outcome"],
        "sync-fails"
    );
    in_policy("Validate=true").assert_quiet();
    on_resource("Force=true, Replace=true").assert_quiet();
}

#[test]
fn a_dropped_claim_is_lost_only_where_it_is_pruned() {
    let dropped = |repo: Repo| {
        let repo = repo
            .base("app/web.yaml", DEPLOYMENT)
            .base("app/claim.yaml", CLAIM)
            .base("app/kustomization.yaml", "resources:\n  - claim.yaml\n  - web.yaml\n");
        repo.edit("app/kustomization.yaml", "  - claim.yaml\n", "").review()
    };
    assert_eq!(dropped(argo("")).places(), ["apply/destructive-prune app/kustomization.yaml:2"]);
    assert_eq!(dropped(flux("")).places(), ["apply/destructive-prune app/kustomization.yaml:2"]);
    dropped(
        argo("").base("argocd/app.yaml", application("app").replace("prune: true", "prune: false")),
    )
    .assert_quiet();
}

#[test]
fn a_claim_that_moves_to_another_application_is_kept() {
    let other = application("other").replace("namespace: other}", "namespace: app}");
    let repo = argo("")
        .base("argocd/other.yaml", other)
        .base("other/.keep", "")
        .base("app/web.yaml", DEPLOYMENT)
        .base("app/claim.yaml", CLAIM);
    repo.delete("app/claim.yaml").head("other/claim.yaml", CLAIM).review().assert_quiet();
}

#[test]
fn a_project_is_held_to_its_sources_and_destinations() {
    let review = |sources: &str, namespace: &str| {
        let project = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: team, namespace: argocd}}\n\
             spec: {{sourceRepos: [{sources}], destinations: [{{name: in-cluster, namespace: '{namespace}'}}]}}\n"
        );
        argo("")
            .base("argocd/team.yaml", project)
            .edit("argocd/app.yaml", "project: default", "project: team")
            .review()
    };
    review("'https://github.com/example/*'", "a*").assert_quiet();
    assert_eq!(
        review("'https://github.com/*'", "*").places(),
        ["apply/outside-project argocd/app.yaml:10"]
    );
    assert_eq!(review("'*'", "!app").places(), ["apply/outside-project argocd/app.yaml:8"]);
}
