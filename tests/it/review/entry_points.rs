//! Entry points that are inferred, and those that the settings declare.

use crate::repo::{Repo, application, chart_file, config_map, kustomization, service, syncing};

/// `apps` is a chart of one Application, which syncs the folder that `template` gives.
fn chart_of_applications(template: &str, values: &[(&str, &str)]) -> Repo {
    let repo = Repo::new()
        .base("apps/Chart.yaml", chart_file("apps"))
        .base("apps/templates/web.yaml", syncing("web", template))
        .base("web/east/service.yaml", service("web", "80"))
        .base("web/west/service.yaml", service("web", "80"));
    values.iter().fold(repo, |repo, (file, text)| repo.base(&format!("apps/{file}"), text))
}

fn per_environment() -> Repo {
    chart_of_applications(
        "web/{{ .Values.region }}",
        &[("values-prod.yaml", "region: east\n"), ("env/test.yaml", "region: west\n")],
    )
}

#[test]
fn what_rests_on_an_inference_is_a_warning_that_names_it() {
    let review = per_environment().edit("web/west/service.yaml", "80", "0").review();
    assert_eq!(review.rows(), ["web test"]);
    assert_eq!(review.finding("apply/invalid")["severity"], "warning");
    assert!(
        review
            .message("apply/invalid")
            .ends_with("This assumes that `apps` is installed with `env/test.yaml`.")
    );
}

#[test]
fn what_init_prints_turns_the_same_findings_into_errors() {
    let repo = per_environment();
    let settings = repo.stdout(&["init", "--offline"]);
    assert!(
        settings.contains("  - {path: apps, cluster: prod, valueFiles: [values-prod.yaml]}\n"),
        "{settings}"
    );
    let review = repo
        .base(".github/presync.yml", settings)
        .edit("web/west/service.yaml", "80", "0")
        .review();
    assert_eq!(review.rows(), ["web test"]);
    assert_eq!(review.finding("apply/invalid")["severity"], "error");
    assert_eq!(review.0["assumed"], serde_json::json!([]));
}

#[test]
fn a_blank_in_a_path_takes_each_value_that_the_folders_imply() {
    for template in ["web/{{ .Values.region }}", "web/{{ required \"set it\" .Values.region }}"] {
        let repo = chart_of_applications(template, &[("values.yaml", "region: ''\n")]);
        let review = repo.edit("web/east/service.yaml", "80", "0").review();
        assert_eq!(review.rows(), ["web east"]);
        assert!(review.message("apply/invalid").contains("`region: east`"));
    }
}

#[test]
fn a_chart_that_declares_nothing_by_default_is_taken_to_be_switched_on() {
    let behind = |switch: &str| {
        format!("{{{{ if .Values.{switch} }}}}\n{}{{{{ end }}}}\n", syncing("web", "web/east"))
    };
    let repo = chart_of_applications("", &[("values.yaml", "web: {enabled: false}\n")])
        .base("apps/templates/web.yaml", behind("web.enabled"));
    let review = repo.edit("web/east/service.yaml", "80", "0").review();
    assert!(
        review.message("apply/invalid").ends_with("`apps` is installed with all its switches on.")
    );
}

#[test]
fn values_outside_a_chart_are_known_by_their_keys() {
    let repo =
        chart_of_applications("web/{{ .Values.region }}", &[("values.yaml", "region: none\n")])
            .base("envs/prod/values.yaml", "region: east\n")
            .base("envs/test/values.yaml", "region: west\n");
    assert_eq!(repo.edit("web/east/service.yaml", "80", "81").review().rows(), ["web prod"]);
    let repo =
        Repo::argo_app().base_chart("charts/cart").base("sites/east/cart.yaml", "port: 81\n");
    assert_eq!(
        repo.edit("sites/east/cart.yaml", "81", "0").review().places(),
        ["apply/invalid sites/east/cart.yaml:1"]
    );
}

#[test]
fn a_root_reads_the_config_map_that_it_deploys_itself() {
    let root = kustomization("flux-system").replace("./flux-system", "./clusters/prod")
        + "  postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}\n";
    let review = Repo::new()
        .base("clusters/prod/root.yaml", root)
        .base("clusters/prod/site.yaml", config_map("site", "STAGE: prod"))
        .base("clusters/prod/web.yaml", kustomization("web").replace("./web", "./web/${STAGE}"))
        .base("web/prod/service.yaml", service("web", "80"))
        .edit("web/prod/service.yaml", "80", "81")
        .review();
    assert_eq!(review.rows(), ["web prod"]);
}

#[test]
fn a_file_in_a_deployed_folder_is_no_example_whatever_that_is_called() {
    let review = Repo::new()
        .base("argocd/docs.yaml", application("docs"))
        .base("docs/kustomization.yaml", "resources: [a.yaml]\n")
        .base("docs/a.yaml", service("a", "80"))
        .head("docs/b.yaml", service("b", "80"))
        .review();
    assert_eq!(review.not_checked(), ["docs/b.yaml unlisted"]);
}

#[test]
fn shared_and_wider_values_go_beneath_an_environments_own() {
    let values = [
        ("values-common.yaml", "root: web\n"),
        ("values-prod.yaml", "region: east\n"),
        ("values-prod-eu.yaml", "zone: 1\n"),
    ];
    let repo = chart_of_applications("{{ .Values.root }}/{{ .Values.region }}", &values);
    assert_eq!(
        repo.edit("web/east/service.yaml", "80", "81").review().rows(),
        ["web prod", "web prod-eu"]
    );
}

#[test]
fn a_broken_chart_hides_its_applications_and_brings_no_others() {
    let repo =
        chart_of_applications("web/{{ .Values.region }}", &[("values.yaml", "region: ''\n")]);
    let review =
        repo.edit("apps/templates/web.yaml", "project: default", "project: {{ if }").review();
    assert_eq!(review.applications(), ["apps not-rendered"; 2]);
    assert_eq!(
        (review.places().len(), review.not_checked()),
        (1, vec!["web parent-not-rendered".into(); 2])
    );
}

#[test]
fn a_changed_overlay_that_nothing_deploys_is_rendered_alone() {
    let repo = Repo::argo_app()
        .base("cart/base/kustomization.yaml", "resources: [service.yaml]\n")
        .base("cart/base/service.yaml", service("cart", "80"))
        .base("cart/overlays/prod/kustomization.yaml", "resources: [../../base]\n")
        .base("mail/kustomization.yaml", "resources: [gone.yaml]\n");
    let review = repo.edit("cart/base/service.yaml", "80", "0").review();
    assert_eq!(review.applications(), ["cart/overlays/prod rendered"]);
    assert_eq!(review.finding("apply/invalid")["severity"], "warning");
    assert!(
        review
            .message("apply/invalid")
            .contains("something outside this repository deploys `cart/overlays/prod`")
    );
}

#[test]
fn values_that_no_application_is_given_do_not_count_as_read_with_their_chart() {
    let repo = Repo::argo_app().base_chart("app").base("app/values-edge.yaml", "port: 81\n");
    let review = repo.edit("app/values-edge.yaml", "81", "0").review();
    assert_eq!(
        (review.rows(), review.places()),
        (vec!["app edge@unknown".into()], vec!["apply/invalid app/values-edge.yaml:1".into()])
    );
}

#[test]
fn a_variable_that_git_does_not_define_picks_each_folder_that_fits() {
    let review = Repo::new()
        .base("fleet/web.yaml", kustomization("web").replace("./web", "./web/${STAGE}"))
        .base("web/prod/service.yaml", service("web", "80"))
        .base("web/test/service.yaml", service("web", "80"))
        .edit("web/test/service.yaml", "80", "0")
        .review();
    assert_eq!(review.rows(), ["web in-cluster@test"]);
    assert!(review.message("apply/invalid").contains("a variable picks `web/test`"));
}

#[test]
fn a_root_that_manages_itself_fills_in_its_own_path() {
    let root = kustomization("flux-system")
        .replace("./flux-system", "./clusters/${STAGE}")
        .replace("  targetNamespace: flux-system\n", "")
        + "  postBuild: {substitute: {STAGE: prod}}\n";
    let review = Repo::new()
        .base("clusters/prod/kustomization.yaml", "resources: [root.yaml, web.yaml]\n")
        .base("clusters/prod/root.yaml", root)
        .base("clusters/prod/web.yaml", kustomization("web").replace("./web", "./web/${STAGE}"))
        .base("web/prod/service.yaml", service("web", "80"))
        .edit("web/prod/service.yaml", "80", "0")
        .review();
    assert_eq!(
        (review.rows(), &review.finding("apply/invalid")["severity"]),
        (vec!["web prod".into()], &"error".into())
    );
}

#[test]
fn a_root_that_manages_itself_fills_in_its_own_variables() {
    let root = kustomization("flux-system").replace("./flux-system", "./clusters/prod")
        + "  postBuild: {substitute: {STAGE: prod, SITE: 'eu-${STAGE}'}}\n";
    let rows = Repo::new()
        .base("clusters/prod/root.yaml", root)
        .base("clusters/prod/site.yaml", config_map("site", "name: ${SITE}"))
        .apps(&["--offline"]);
    let root = rows.iter().find(|row| row["name"] == "flux-system").unwrap();
    let mut objects = root["manifests"].as_array().unwrap().iter();
    let site = objects.find(|own| own["kind"] == "ConfigMap").unwrap();
    assert_eq!(site["data"]["name"], "eu-prod");
}

#[test]
fn an_entry_point_that_is_gone_or_outside_is_named() {
    let declaring = |path: &str| {
        Repo::new()
            .base(".github/presync.yml", format!("entryPoints:\n  - {{path: {path}}}\n"))
            .base("apps/web.yaml", application("web"))
    };
    let review = declaring("apps")
        .base("web/service.yaml", service("web", "80"))
        .delete("apps/web.yaml")
        .review();
    assert!(!review.is_complete() && review.0["unseen"].to_string().contains("entry point `apps`"));
    let refused = declaring("../apps").branch().run(&["apps", "--offline"]);
    let message = String::from_utf8(refused.stderr).unwrap();
    assert!(
        message.contains("presync.yml:2") && message.contains("outside the repository"),
        "{message}"
    );
}
