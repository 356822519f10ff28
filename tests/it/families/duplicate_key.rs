use crate::repo::{Repo, Review, chart_file, config_map, kustomization, service, service_account};

const RULE: &str = "apply/duplicate-key";

fn built(kustomization: &str) -> Repo {
    Repo::argo_app()
        .base("app/kustomization.yaml", format!("resources: [map.yaml]\n{kustomization}"))
        .base("app/map.yaml", config_map("map", "mode: slow"))
}

#[track_caller]
fn assert_tells(review: &Review, place: &str, words: &str) {
    assert_eq!(review.places(), [format!("{RULE} {place}")], "{:#}", review.0);
    assert!(review.message(RULE).contains(words), "{}", review.message(RULE));
}

#[test]
fn argo_cd_keeps_the_last_in_yaml_and_json_with_any_line_ends() {
    let yaml = config_map("map", "mode: fast\n  mode: slow").replace('\n', "\r\n");
    let review = Repo::argo_app().head("app/map.yaml", yaml).review();
    assert_tells(&review, "app/map.yaml:7", "`mode` on line 6 will be ignored");
    let json = "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"map\"},\n\
                \"data\": {\"a\": \"b\"},\n\"data\": {\"c\": \"d\"}}";
    let review = Repo::argo_app().head("app/map.json", json).review();
    assert_tells(&review, "app/map.json:3", "Argo CD keeps only the last");
}

#[test]
fn only_a_new_repeat_is_told_and_on_the_line_that_the_change_wrote() {
    let repo = Repo::argo_app()
        .base("app/map.yaml", config_map("map", "old: a\n  old: b\n  mode: slow"))
        .edit("app/map.yaml", "\ndata:\n", "\ndata:\n  mode: fast\n");
    assert_tells(&repo.review(), "app/map.yaml:6", "also written on line 9");
}

#[test]
fn near_misses_stay_quiet() {
    let merged =
        service_account("web") + "  labels: &own {a: b}\n  annotations: {<<: *own, a: c}\n";
    Repo::argo_app()
        .head("app/equal.yaml", config_map("equal", "mode: fast\n  mode: fast"))
        .head("app/merged.yaml", merged)
        .head("app/text.yaml", config_map("text", "patch: |\n    a: 1\n    a: 2"))
        .head("app/two.yaml", service_account("one") + "---\n" + &service_account("two"))
        .head(".github/workflows/ci.yaml", "name: a\nname: b\n")
        .review()
        .assert_quiet();
    built("configMapGenerator: [{name: data, files: [data.yaml]}]\n")
        .base("app/data.yaml", "a: 1\n")
        .head("app/data.yaml", "a: 1\na: 2\n")
        .edit(
            "app/map.yaml",
            "name: map",
            "name: map\n  annotations: {a: b}\n  annotations: {c: d}",
        )
        .review()
        .assert_quiet();
}

#[test]
fn a_manifest_that_kustomize_refuses_is_told_once_even_with_equal_values() {
    let review = built("").edit("app/map.yaml", "mode: slow", "mode: slow\n  mode: slow").review();
    assert_tells(&review, "app/map.yaml:7", "on line 6 and again on line 7 in ConfigMap `map`");
    assert_eq!(review.finding(RULE)["outcome"], "sync-fails");
}

#[test]
fn a_kustomization_keeps_the_last_and_a_merge_patch_the_first() {
    let review =
        built("namespace: a\n").edit("app/kustomization.yaml", "a\n", "a\nnamespace: b\n").review();
    assert_tells(&review, "app/kustomization.yaml:3", "kustomize keeps only the last");

    let patch = config_map("map", "mode: fast\n  mode: faster");
    let repo = built("patches: [{path: patch.yaml}]\n")
        .base("app/patch.yaml", config_map("map", "mode: fast"));
    let repo = repo.head("app/patch.yaml", &patch);
    assert_tells(&repo.review(), "app/patch.yaml:7", "`mode` on line 7 will be ignored");
    let rendered = repo.apps(&[]);
    assert!(
        rendered.iter().any(|app| app.to_string().contains("\"mode\":\"fast\"")),
        "{rendered:?}"
    );

    let inline = format!(
        "resources: [map.yaml]\npatches:\n- patch: |\n    {}",
        patch.replace('\n', "\n    ")
    );
    let review = built("").head("app/kustomization.yaml", inline).review();
    assert_tells(&review, "app/kustomization.yaml:10", "keeps only the first");
}

#[test]
fn helm_keeps_the_last_of_its_values() {
    let chart = || Repo::argo_app().base_chart("app");
    let review = chart().head("app/values.yaml", "port: 80\nport: 81\n").review();
    assert_tells(&review, "app/values.yaml:2", "Helm keeps only the last");
    let inline = "path: app\n    helm:\n      values: |\n        port: 81\n        port: 82";
    let review = chart().edit("argocd/app.yaml", "path: app", inline).review();
    assert_tells(&review, "argocd/app.yaml:16", "`port` on line 15 will be ignored");
}

#[test]
fn what_a_chart_prints_twice_is_lost_under_argo_cd_and_refused_under_flux() {
    let labelled = |second: &str| {
        let labels = format!("  labels:\n    tier: front\n    tier: {second}\nspec:");
        service("web", "{{ .Values.port }}").replace("spec:", &labels)
    };
    let template = "app/templates/service.yaml";
    let argo = |second| Repo::argo_app().base_chart("app").head(template, labelled(second));
    argo("front").review().assert_quiet();
    let repo = argo("back");
    // The second review reads the render from the cache.
    for review in [repo.review(), repo.review()] {
        assert_tells(&review, &format!("{template}:7"), "only the last counts");
    }

    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  interval: 1h\n  \
        chart: {spec: {chart: ./app, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n";
    let review = Repo::new()
        .base("clusters/prod/releases.yaml", kustomization("releases"))
        .base("releases/web.yaml", release)
        .base_chart("app")
        .head("app/Chart.yaml", chart_file("web").replace("1.0.0", "1.0.1"))
        .head(template, labelled("front"))
        .review();
    assert_tells(&review, &format!("{template}:6"), "Flux refuses that");
}

#[test]
fn neither_value_of_a_secret_is_shown() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  dsn: first-s3cr3t\n  dsn: second-s3cr3t\n";
    for repo in [Repo::argo_app(), built("")] {
        let review = repo.head("app/map.yaml", secret).review();
        assert_tells(&review, "app/map.yaml:6", "`dsn`");
        assert!(!review.0.to_string().contains("s3cr3t"), "{:#}", review.0);
    }
}
