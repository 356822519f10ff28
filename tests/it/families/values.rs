use crate::repo::{ORIGIN, Repo, application, chart_file, config_map, kustomization};

const UNUSED: &str = "values/unused-key";
const LOST: &str = "values/lost-in-upgrade";
const DATA: &str = "size: '{{ .Values.store.size }}'\n  zone: '{{ .Values.zone }}'";

fn with_chart(repo: Repo, folder: &str, data: &str) -> Repo {
    repo.base(&format!("{folder}/Chart.yaml"), chart_file(folder.rsplit('/').next().unwrap()))
        .base(&format!("{folder}/values.yaml"), "store: {size: 1}\nzone: a\n")
        .base(&format!("{folder}/templates/settings.yaml"), config_map("settings", data))
}

/// The options start on line 14.
fn installing(name: &str, options: &str) -> String {
    let options = options.replace('\n', "\n      ");
    application(name)
        .replace("  syncPolicy:", &format!("    helm:\n      {options}\n  syncPolicy:"))
}

fn with_options(options: &str) -> Repo {
    with_chart(Repo::new(), "app", DATA).base("argocd/app.yaml", installing("app", options))
}

fn with_file(values: &str) -> Repo {
    with_options("valueFiles: [prod.yaml]").base("app/prod.yaml", values)
}

#[track_caller]
fn assert_mended(repo: Repo, place: &str, meant: &str) {
    let review = repo.review();
    assert_eq!(review.places(), [format!("{UNUSED} {place}")], "{:#}", review.0);
    assert!(review.message(UNUSED).contains(&format!("`{meant}`")), "{}", review.message(UNUSED));
    let mended = repo.with_fixes_applied().review();
    assert!(mended.places().is_empty() && mended.is_complete(), "{:#}", mended.0);
}

#[test]
fn a_misspelt_or_misplaced_key_is_moved_to_where_it_is_read() {
    for (values, line, meant) in [
        ("store:\n  sise: 2\n", 2, "store.size"),
        ("store: {}\nsize: 2\n", 2, "store.size"),
        ("store:\n  size: 2\n  zone: b\n", 3, "zone"),
        ("\u{feff}stores:\r\n  size: 2\r\n", 1, "store"),
    ] {
        let repo = with_file("{}\n").head("app/prod.yaml", values);
        assert_mended(repo, &format!("app/prod.yaml:{line}"), meant);
    }
}

#[test]
fn a_linked_file_is_judged_where_it_is_written() {
    let repo = with_options("valueFiles: [prod.yaml]");
    std::os::unix::fs::symlink("real.yaml", repo.path().join("app/prod.yaml")).unwrap();
    let repo = repo.base("app/real.yaml", "zone: b\n").edit("app/real.yaml", "zone", "zones");
    assert_mended(repo, "app/real.yaml:1", "zone");
}

#[test]
fn a_key_of_one_item_stays_in_that_item() {
    let data =
        "zone: '{{ .Values.homeZone }}'\n  all: '{{ range .Values.sites }}{{ .zone }}{{ end }}'";
    let repo = with_chart(Repo::new(), "app", data)
        .base("argocd/app.yaml", installing("app", "valueFiles: [prod.yaml]"))
        .base("app/prod.yaml", "sites:\n  - zone: b\n")
        .edit("app/prod.yaml", "zone", "homeZone");
    assert_mended(repo, "app/prod.yaml:2", "sites[0].zone");
}

#[test]
fn an_application_writes_values_in_three_ways() {
    for options in [
        "valuesObject:\n  zone: b",
        "values: |\n  zone: b",
        "parameters:\n- {name: zone, value: b}",
    ] {
        let repo = with_options(options).edit("argocd/app.yaml", "zone", "zones");
        assert_mended(repo, "argocd/app.yaml:15", "zone");
    }
}

#[test]
fn a_helm_release_writes_them_itself_in_a_config_map_or_in_a_patch() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  interval: 10m
  chart:
    spec:
      chart: charts/web
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  valuesFrom: [{kind: ConfigMap, name: more}]
  values:
    zone: b
";
    let build = "resources: [release.yaml]
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator: [{name: more, files: [values.yaml=more.yaml]}]
patches:
  - target: {kind: HelmRelease}
    patch: |
      - op: add
        path: /spec/values/zone
        value: c
";
    let repo = || {
        with_chart(Repo::new(), "charts/web", DATA)
            .base("clusters/app.yaml", kustomization("app"))
            .base("app/release.yaml", release)
            .base("app/more.yaml", "store:\n  size: 2\n")
            .base("app/kustomization.yaml", build)
    };
    assert_mended(repo().edit("app/release.yaml", "zone", "zones"), "app/release.yaml:13", "zone");
    assert_mended(repo().edit("app/more.yaml", "size", "Size"), "app/more.yaml:2", "store.size");
    let patched = repo().edit("app/kustomization.yaml", "zone", "zones");
    assert_mended(patched, "app/kustomization.yaml:8", "zone");
}

#[test]
fn a_kustomization_writes_them_for_the_chart_that_it_inflates() {
    let build = "helmCharts:\n  - name: web\n    valuesInline:\n      zone: b\n";
    let settings = config_map("argocd-cm", "kustomize.buildOptions: --enable-helm");
    let repo = with_chart(Repo::argo_app(), "app/charts/web", DATA)
        .base("argocd/settings.yaml", settings)
        .base("app/kustomization.yaml", build)
        .edit("app/kustomization.yaml", "zone", "Zone");
    assert_mended(repo, "app/kustomization.yaml:4", "zone");
}

#[test]
fn a_chart_of_applications_passes_values_on_to_the_chart_that_judges_them() {
    let child = installing("app", "valuesObject: {{ toJson .Values.app }}");
    let repo = with_chart(Repo::new(), "app", DATA)
        .base("argocd/root.yaml", installing("root", "valueFiles: [prod.yaml]"))
        .base("root/Chart.yaml", chart_file("root"))
        .base("root/templates/app.yaml", child.replace(".Values.app", ".Values.helmValues"))
        .base("root/prod.yaml", "helmValues:\n  zone: b\n")
        .edit("root/prod.yaml", "zone", "zones");
    assert_mended(repo, "root/prod.yaml:2", "zone");
}

#[test]
fn a_line_that_one_of_two_charts_reads_is_used() {
    let shared = "valueFiles: [../shared.yaml]";
    let repo = || {
        with_chart(with_options(shared), "other", "tier: '{{ .Values.tier }}'")
            .base("argocd/other.yaml", installing("other", shared))
            .base("shared.yaml", "zone: b\n")
    };
    repo().head("shared.yaml", "zone: b\ntier: front\n").review().assert_quiet();
    assert_eq!(
        repo().head("shared.yaml", "zone: b\nshade: dark\n").review().places(),
        [format!("{UNUSED} shared.yaml:2")]
    );
}

#[test]
fn a_chart_that_is_out_of_sight_may_read_anything() {
    let remote = format!(
        "sources:
  - {{repoURL: https://charts.example.com, chart: other, targetRevision: 1.0.0, helm: {{valueFiles: [$here/app/prod.yaml]}}}}
  - {{repoURL: '{ORIGIN}', ref: here}}
  syncPolicy:"
    );
    let other = application("other").replace("syncPolicy:", &remote);
    let repo = with_file("zone: b\n").base("argocd/other.yaml", other);
    let review = repo.head("app/prod.yaml", "zone: b\nshade: dark\n").review();
    assert_eq!(review.applications(), ["app rendered", "other not-rendered"]);
    assert_eq!(review.places(), [""; 0]);
}

#[test]
fn clean_values_cost_no_render_and_many_dead_ones_cost_two() {
    let runs = |more: &str| {
        let repo = with_file("zone: b\n").head("app/prod.yaml", format!("zone: c\n{more}"));
        let said = repo.run(&["review", "--offline", "--statistics"]).stderr;
        let said = String::from_utf8(said).unwrap();
        (repo.review().places().len(), said.split(',').next().unwrap().to_owned())
    };
    let dead: String = (0..40).map(|number| format!("spare{number}: 1\n")).collect();
    assert_eq!(runs(""), (0, "renderer runs: 2".into()));
    assert_eq!(runs(&dead), (40, "renderer runs: 4".into()));
}

fn upgraded(values: &str, defaults: &str, data: &str) -> Repo {
    with_file(values)
        .head("app/values.yaml", defaults)
        .head("app/templates/settings.yaml", config_map("settings", data))
}

#[test]
fn a_lost_value_is_told_by_what_it_set_and_moved_to_its_new_key() {
    let data = DATA.replace(".zone", ".placement.zone");
    let repo = upgraded("zone: east\n", "store: {size: 1}\nplacement: {zone: a}\n", &data);
    let review = repo.review();
    assert_eq!(review.places(), [format!("{LOST} app/prod.yaml:1")]);
    let message = review.message(LOST);
    assert!(message.contains("`data.zone`") && message.contains("`placement.zone`"), "{message}");
    let repo = repo.with_fixes_applied();
    assert_eq!(repo.read("app/prod.yaml"), "placement:\n  zone: east\n");
}

#[test]
fn a_value_is_not_lost_if_the_new_chart_does_what_it_asked() {
    let with_fixed_zone = |zone: &str| {
        let data = DATA.replace("{{ .Values.zone }}", zone);
        upgraded("zone: east\n", "store: {size: 1}\n", &data).review()
    };
    with_fixed_zone("east").assert_quiet();
    assert_eq!(with_fixed_zone("west").places(), [format!("{LOST} app/prod.yaml:1")]);
}

#[test]
fn a_key_that_the_schema_refuses_fails_the_render_on_its_line() {
    let schema =
        r#"{"properties": {"store": {"properties": {"size": {}}, "additionalProperties": false}}}"#;
    let repo = with_file("{}\n").base("app/values.schema.json", schema);
    let review = repo.head("app/prod.yaml", "zone: b\nstore:\n  size: 2\n  sise: 2\n").review();
    assert_eq!(review.places(), ["apply/render-failed app/prod.yaml:4"]);
}

#[test]
fn a_schema_on_the_web_does_not_stop_the_render() {
    let schema = r#"{"$ref": "https://example.com/values.schema.json"}"#;
    let repo = with_file("{}\n").base("app/values.schema.json", schema);
    assert_mended(repo.head("app/prod.yaml", "zones: b\n"), "app/prod.yaml:1", "zone");
}
