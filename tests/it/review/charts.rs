//! Helm as each controller runs it: dependencies, `lookup`, values files, variables and CRDs.

use std::process::Command;

use crate::repo::{
    Repo, application, chart_file, config_map, helm_release, kustomization, service,
};

const FAILED: &str = "apply/render-failed";
const RELEASE: &str = "clusters/prod/web.yaml";
const BY_REVISION: &str = "reconcileStrategy: Revision";

fn by_flux(spec: &str) -> Repo {
    Repo::new().base(RELEASE, helm_release(BY_REVISION, spec)).base_chart("web")
}

/// `options` are on line 13.
fn by_argo(options: &str) -> Repo {
    let declared = application("web").replace("path: web", &format!("path: web\n    {options}"));
    Repo::new().base("argocd/web.yaml", declared)
}

fn locked(repo: Repo) -> Repo {
    let mut helm = Command::new("helm");
    helm.args(["dependency", "update", "web"]).current_dir(repo.path()).env("HOME", repo.scratch());
    assert!(helm.output().expect("helm is on PATH").status.success());
    std::fs::remove_dir_all(repo.path().join("web/charts")).unwrap();
    repo
}

/// The range is on line 6 of `web/Chart.yaml`.
fn with_dependency(repo: Repo) -> Repo {
    let dependency = "dependencies:
  - name: web
    version: '>=1.0.0 <2'
    repository: file://../lib
    alias: front
    tags: [a&b]
    import-values: [{parent: a, child: b}]
";
    repo.base("web/Chart.yaml", chart_file("outer") + dependency).base_chart("lib")
}

#[test]
fn argo_refuses_a_lock_that_helm_wrote_for_other_dependencies() {
    let repo = locked(with_dependency(by_argo(""))).edit("web/Chart.yaml", "<2", "<3");
    let review = repo.review();
    assert_eq!(review.places(), [format!("{FAILED} web/Chart.yaml:6")]);
    assert!(review.message(FAILED).contains("Chart.lock"));
    locked(repo).review().assert_quiet();
}

#[test]
fn a_local_dependency_must_have_the_version_of_the_lock_or_the_range() {
    let raised = |repo: Repo, to| repo.edit("lib/Chart.yaml", "1.0.0", to).review();
    raised(with_dependency(by_argo("")), "1.1.0").assert_quiet();
    for review in [
        raised(with_dependency(by_argo("")), "2.0.0"),
        raised(locked(with_dependency(by_argo(""))), "1.1.0"),
    ] {
        assert_eq!(review.places(), [format!("{FAILED} web/Chart.yaml:6")]);
    }
}

#[test]
fn flux_follows_a_lock_that_is_out_of_date() {
    let root = kustomization("app");
    let repo = Repo::new()
        .base("clusters/prod/app.yaml", root)
        .base("app/web.yaml", helm_release(BY_REVISION, ""));
    let repo = locked(with_dependency(repo));
    let repo = repo.edit("web/Chart.yaml", "<2", "<3");
    repo.review().assert_quiet();
    let review = repo.edit("web/Chart.yaml", ">=1.0.0", ">=2.0.0").review();
    assert_eq!(review.places(), ["apply/never-deployed web/Chart.yaml:6"]);
}

#[test]
fn under_flux_only_a_lookup_on_the_way_to_a_failure_excuses_it() {
    let found = r#"(lookup "v1" "Secret" "a" "b")"#;
    let failing = |value: &str| {
        let helper = format!(r#"{{{{ define "old" }}}}{{{{ {found}.data }}}}{{{{ end }}}}"#);
        by_flux("values: {mail: false}")
            .base("web/templates/_old.tpl", helper)
            .base("web/templates/zz.yaml", config_map("zz", r#"a: '{{ include "old" . }}'"#))
            .base(
                "web/templates/mail.yaml",
                config_map("mail", &format!("a: '{{{{ if .Values.mail }}}}{value}{{{{ end }}}}'")),
            )
            .edit(RELEASE, "mail: false", "mail: true")
            .review()
    };
    let unrelated = failing(r#"{{ required "no host" .Values.host }}"#);
    assert!(unrelated.message(FAILED).contains("no host"));
    for value in [
        format!(r#"{{{{ required "no secret" {found}.data }}}}"#),
        r#"{{ if eq (include "old" .) "<no value>" }}{{ fail "no secret" }}{{ end }}"#.into(),
    ] {
        let review = failing(&value);
        assert_eq!((review.places(), review.is_complete()), (vec![], false), "{value}");
    }
}

#[test]
fn fluxs_values_files_stand_in_place_of_the_defaults() {
    let listing = |files: &str| {
        by_flux("")
            .base(
                "web/templates/service.yaml",
                service("web", "{{ required \"no port\" .Values.port }}"),
            )
            .base("web/prod.yaml", "{}\n")
            .edit(RELEASE, BY_REVISION, &format!("valuesFiles: [{files}]"))
            .review()
    };
    assert!(listing("web/prod.yaml").message(FAILED).contains("no port"));
    listing("./web/values.yaml, web/prod.yaml").assert_quiet();
}

#[test]
fn a_pattern_of_values_files_is_read_in_order_and_must_match() {
    let with = |options: &str| {
        by_argo(&format!("helm: {{{options}}}"))
            .base_chart("web")
            .base("web/env/a.yaml", "port: 81\n")
    };
    let added = |options| with(options).head("web/env/b.yaml", "port: 0\n").review();
    assert_eq!(added("valueFiles: ['env/?.yaml']").places(), ["apply/invalid web/env/b.yaml:1"]);
    added("valueFiles: [env/b*.yaml, env/*.yaml], ignoreMissingValueFiles: true").assert_quiet();
    let emptied = with("valueFiles: [env/*.yaml]").delete("web/env/a.yaml").review();
    assert!(emptied.message(FAILED).contains("no values file matches `web/env/*.yaml`"));
}

#[test]
fn argo_fills_in_its_variables_and_blanks_the_others() {
    let naming = |variable: &str| {
        by_argo("helm: {parameters: [{name: owner, value: me}]}")
            .base("web/Chart.yaml", chart_file("web"))
            .base(
                "web/templates/a.yaml",
                config_map("a", "a: {{ required \"no owner\" .Values.owner }}"),
            )
            .edit("argocd/web.yaml", "value: me", &format!("value: {variable}"))
            .review()
    };
    naming("$ARGOCD_APP_NAME").assert_quiet();
    assert!(naming("$ARGOCD_APP_OWNER").message(FAILED).contains("no owner"));
}

#[test]
fn argo_fills_in_labels_and_may_leave_out_a_missing_component() {
    let building = |options: &str| {
        by_argo("kustomize: {}")
            .base("web/kustomization.yaml", "resources: [a.yaml]\n")
            .base("web/a.yaml", config_map("a", "a: b"))
            .edit("argocd/web.yaml", "kustomize: {}", &format!("kustomize: {{{options}}}"))
            .review()
    };
    building("commonLabels: {app: $ARGOCD_APP_NAME}").assert_quiet();
    building("components: [../gone], ignoreMissingComponents: true").assert_quiet();
    assert!(building("components: [../gone]").message(FAILED).contains("gone"));
}

#[test]
fn helms_own_error_comes_through_kustomize() {
    let review = by_argo("")
        .base("web/kustomization.yaml", "helmCharts: [{name: web, valuesInline: {port: 80}}]\n")
        .base_chart("web/charts/web")
        .base(
            "web/charts/web/values.schema.json",
            r#"{"properties": {"port": {"type": "integer"}}}"#,
        )
        .edit("web/kustomization.yaml", "80", "http")
        .review();
    let message = review.message(FAILED);
    assert!(message.contains("port") && !message.contains("installed"), "{message}");
}

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {min: {type: integer}}}
";

#[test]
fn helm_deletes_a_crd_of_the_templates_and_none_of_crds() {
    let (templated, apart) = ("web/templates/pools.yaml", "web/crds/pools.yaml");
    by_flux("").base(apart, CRD).delete(apart).review().assert_quiet();
    let dropped = by_flux("").base(templated, CRD).delete(templated);
    assert!(dropped.review().message("apply/destructive-prune").contains("pools.example.com"));
    let moved = dropped.head(apart, CRD).review();
    assert!(moved.message("apply/destructive-prune").contains("`crds/`"));
}

#[test]
fn a_new_field_of_a_charts_crd_arrives_by_the_upgrade_policy() {
    let under = |policy: &str| {
        let pool = "{apiVersion: example.com/v1, kind: Pool, metadata: {name: a}, spec: {min: 1}}";
        by_flux(&format!("upgrade: {{crds: {policy}}}"))
            .base("web/crds/pools.yaml", CRD)
            .base("web/templates/pool.yaml", pool)
            .edit("web/crds/pools.yaml", "{min:", "{max: {type: integer}, min:")
            .edit("web/templates/pool.yaml", "min: 1", "min: 1, max: 2")
            .review()
    };
    let pruned = "drift/pruned-field web/templates/pool.yaml:1".to_owned();
    let [replaced, open, skipped] = ["CreateReplace", "Create", "Skip"].map(under);
    assert_eq!((replaced.places(), replaced.notices()), (vec![], vec![]));
    assert_eq!((open.places(), open.notices()), (vec![], vec![pruned.clone()]));
    assert!(skipped.places().contains(&pruned), "{:#}", skipped.0);
    assert!(skipped.message("apply/never-deployed").contains("upgrade.crds: Skip"));
}

#[test]
fn server_side_apply_sees_a_repeated_rule_of_a_crd_except_beneath_items() {
    let ruled = "{type: integer, x-kubernetes-validations: [{rule: self > 0}, {rule: self > 0}]}";
    let with = |schema: &str| {
        let declared = application("app") + "    syncOptions: [ServerSideApply=true]\n";
        let crd = CRD.replace("{type: integer}", schema);
        Repo::argo_app().base("argocd/app.yaml", declared).head("app/crd.yaml", crd).review()
    };
    assert_eq!(with(ruled).places(), ["apply/invalid app/crd.yaml:16"]);
    with(&format!("{{type: array, maxItems: 8, items: {ruled}}}")).assert_quiet();
}
