//! What a review says that it saw.

use crate::repo::{
    Repo, application, application_set, kustomization, service, service_account, syncing,
};

const QUEUE: &str = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: orders}\n";

#[test]
fn every_changed_or_deleted_file_is_accounted_for() {
    let review = Repo::argo_app()
        .base("argocd/half.yaml", application("half"))
        .base("half/kustomization.yaml", "resources: [a.yaml, 'https://example.com/b.yaml']\n")
        .base("half/a.yaml", service("a", "80"))
        .base("app/old.yaml", service_account("old"))
        .base("loose/old.yaml", service("other", "80"))
        .edit("half/a.yaml", "80", "81")
        .delete("app/old.yaml")
        .delete("loose/old.yaml")
        .head("app/new.yaml", QUEUE.replace("example.com/v1", "v1").replace("Queue", "ConfigMap"))
        .head("envs/prod.yaml", "replicas: 3\n")
        .head("scripts/check.sh", "true\n")
        .head("README.md", "# Hello\n")
        .review();
    let expected = [
        "README.md not-deployed",
        "app/new.yaml read",
        "app/old.yaml read",
        "envs/prod.yaml unseen",
        "half/a.yaml partly-read",
        "loose/old.yaml unseen",
        "scripts/check.sh not-deployed",
    ];
    assert_eq!(review.files(), expected);
    assert!(!review.is_complete());
}

#[test]
fn the_headline_and_the_exit_status_under_strict_follow_from_complete() {
    let ending = |file: &str, text: &str| {
        let repo = Repo::argo_app().base(".github/presync.yml", "strict: true\n").head(file, text);
        let output = repo.run(&["review", "--offline"]);
        let headline = String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned();
        assert_eq!(output.status.success(), repo.review().is_complete(), "{headline}");
        (output.status.code().unwrap(), headline)
    };
    let account = service_account("web");
    assert_eq!(ending("app/a.yaml", &account), (0, "No problems found in 1 application.".into()));
    assert_eq!(ending("notes.md", "Hello.\n"), (0, "No application is affected.".into()));
    assert_eq!(
        ending("app/a.yaml", QUEUE),
        (1, "Not fully checked: 1 kind without a schema.".into())
    );
    assert_eq!(ending("other/a.yaml", &account), (1, "Not fully checked: 1 file not read.".into()));
    assert_eq!(ending("app/a.yaml", "a: [\n"), (1, "Not fully checked: 1 file not read.".into()));
    assert_eq!(ending(".github/presync.yml", "strict: false\n").0, 0);
}

#[test]
fn a_near_manifest_that_argo_cd_passes_over_is_a_gap() {
    let review = Repo::argo_app()
        .head("app/a.yaml", service_account("web").replace("kind", "Kind"))
        .review();
    assert_eq!(review.not_checked(), ["app/a.yaml not-a-manifest"]);
}

#[test]
fn an_object_without_an_api_version_fails_under_kustomize_too() {
    let review = Repo::argo_app()
        .base("app/kustomization.yaml", "resources: [a.yaml]\n")
        .base("app/a.yaml", service_account("web"))
        .edit("app/a.yaml", "apiVersion", "apiversion")
        .review();
    assert_eq!(review.places(), ["apply/render-failed app/a.yaml:1"]);
}

#[test]
fn a_submodule_bump_is_not_complete() {
    let bump = |kustomization: &str| {
        let repo = Repo::argo_app()
            .base("app/kustomization.yaml", kustomization)
            .base("app/a.yaml", service_account("a"));
        let point_at = |digit: &str| {
            repo.git(&[
                "update-index",
                "--add",
                "--cacheinfo",
                &format!("160000,{},app/lib", digit.repeat(40)),
            ]);
            repo.git(&["commit", "-qm", "submodule"]);
        };
        repo.commit("files");
        point_at("1");
        repo.git(&["checkout", "-qb", "change"]);
        point_at("2");
        repo.review_with(&["--offline", "--head", "change"])
    };
    let read = bump("resources: [a.yaml, lib/base]\n");
    assert_eq!(
        (read.applications(), read.is_complete()),
        (vec!["app partly-rendered".into()], false)
    );
    assert_eq!(bump("resources: [a.yaml]\n").not_checked(), ["app/lib unreadable"]);
}

#[test]
fn a_file_past_the_size_limit_is_not_complete() {
    let review =
        Repo::argo_app().head("app/large.yaml", format!("# {}\n", "x".repeat(33 << 20))).review();
    assert_eq!(review.files(), ["app/large.yaml unseen"]);
}

#[test]
fn what_a_pattern_leaves_out_is_not_deployed() {
    let declared =
        application("app").replace("path: app", "path: app\n    directory: {exclude: 'draft*'}");
    let repo =
        Repo::new().base("argocd/app.yaml", declared).base("app/a.yaml", service_account("a"));
    let review = repo.head("app/draft.yaml", service("web", "0")).review();
    assert_eq!(
        (review.files(), review.is_complete()),
        (vec!["app/draft.yaml not-deployed".into()], true)
    );
}

#[test]
fn code_that_a_plugin_may_read_is_not_passed_over() {
    let declared = application("app").replace("path: app", "path: app\n    plugin: {name: cdk8s}");
    let repo = Repo::new().base("argocd/app.yaml", declared).base("app/main.ts", "one();\n");
    assert!(!repo.edit("app/main.ts", "one", "two").review().is_complete());
}

#[test]
fn the_children_of_a_set_that_cannot_generate_are_unseen_and_not_removed() {
    let files = "git: {repoURL: 'https://github.com/example/gitops.git', revision: main, files: [{path: 'teams/*.json'}]}";
    let review = Repo::new()
        .base("sets/web.yaml", application_set("web", files, "{{team}}", "web"))
        .base("teams/a.json", r#"{"team": "a", "server": "https://a.example.com"}"#)
        .base("web/namespace.yaml", crate::repo::namespace("web"))
        .edit("teams/a.json", "}", "")
        .review();
    assert_eq!(review.applications(), ["web not-rendered"]);
    assert_eq!(
        (review.not_checked(), review.notices()),
        (vec!["web-a parent-not-rendered".into()], vec![])
    );
}

#[test]
fn mending_a_parent_does_not_make_old_faults_of_its_children_new() {
    let review = Repo::new()
        .base("root.yaml", syncing("root", "apps"))
        .base("apps/kustomization.yaml", "resources: [web.yaml, gone.yaml]\n")
        .base("apps/web.yaml", application("web"))
        .base("web/service.yaml", service("web", "0"))
        .edit("apps/kustomization.yaml", ", gone.yaml", "")
        .review();
    assert_eq!(
        (review.places(), review.applications()),
        (vec![], vec!["root rendered".into(), "web rendered".into()])
    );
}

#[test]
fn gaps_are_grouped_by_cause_and_the_remedy_can_be_pasted() {
    let with = |settings: &str| {
        let repo = Repo::argo_app().base(".github/presync.yml", settings).branch();
        (0..30).for_each(|number| {
            repo.write(&format!("loose/{number}.yaml"), service_account(&format!("a{number}")))
        });
        repo.review()
    };
    let review = with("");
    let groups = review.0["unseen"].as_array().unwrap();
    assert_eq!((groups.len(), groups[0]["subjects"].as_array().unwrap().len()), (1, 30));
    let lines = groups[0]["remedy"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(lines, "entryPoints: [{path: loose}]");
    assert!(with(lines).is_complete());
}

#[test]
fn rows_with_one_name_get_labels_of_their_own() {
    let twin = |namespace: &str| {
        kustomization("web")
            .replace("flux-system}\nspec", &format!("{namespace}}}\nspec"))
            .replace("Namespace: web", &format!("Namespace: {namespace}"))
    };
    let review = Repo::new()
        .base("clusters/prod/web.yaml", twin("red") + "---\n" + &twin("blue"))
        .base("web/service.yaml", service("web", "80"))
        .edit("web/service.yaml", "80", "81")
        .review();
    assert_eq!(review.rows(), ["web [blue] prod", "web [red] prod"]);
}

#[test]
fn apps_says_how_many_manifests_are_read_and_where_the_others_are() {
    let repo = Repo::argo_app()
        .base("app/a.yaml", service_account("a"))
        .base("old/one/a.yaml", service_account("a"))
        .base("old/two/a.yaml", service_account("a"))
        .base("spare/a.yaml", service_account("a"))
        .base("examples/a.yaml", service_account("a"));
    let text = repo.stdout(&["apps", "--offline"]);
    assert!(
        text.contains("2 of 5 manifests read") && text.ends_with("     2  old\n     1  spare\n"),
        "{text}"
    );
}

#[test]
fn an_audit_reports_a_forgotten_manifest_and_only_lists_an_old_patch() {
    let repo = Repo::argo_app()
        .base("app/kustomization.yaml", "resources: [web.yaml]\n")
        .base("app/web.yaml", service("web", "80"))
        .base("app/old.yaml", service("web", "81"))
        .base("app/forgotten.yaml", service("api", "80"))
        .branch();
    let audit = crate::repo::Review::from(repo.run(&["check", "--offline", "--format", "json"]));
    assert_eq!(audit.places(), ["apply/unreferenced-file app/forgotten.yaml:1"]);
    assert_eq!(audit.not_checked(), ["app/forgotten.yaml unlisted", "app/old.yaml unlisted"]);
}

#[test]
fn one_environments_values_do_not_affect_the_others_of_a_chart_that_lacks_a_piece() {
    let given = |name: &str| {
        syncing(name, "chart").replace(
            "path: chart",
            &format!("path: chart\n    helm: {{valueFiles: [values-{name}.yaml]}}"),
        )
    };
    let dependency =
        "dependencies: [{name: db, version: 1.0.0, repository: 'https://charts.example.com'}]\n";
    let review = Repo::new()
        .base("argocd/apps.yaml", given("east") + "---\n" + &given("west"))
        .base_chart("chart")
        .base("chart/Chart.yaml", crate::repo::chart_file("web") + dependency)
        .base("chart/values-east.yaml", "port: 81\n")
        .base("chart/values-west.yaml", "port: 82\n")
        .edit("chart/values-west.yaml", "82", "83")
        .review();
    assert_eq!(review.applications(), ["west partly-rendered"]);
}
