//! Clusters that git does not hold, and those that only share a name.

use crate::repo::{
    ORIGIN, Repo, application, application_set, config_map, service, service_account, syncing,
};

fn merged_with(elements: &str) -> String {
    let clusters =
        "{clusters: {selector: {matchLabels: {role: member}}, values: {folder: default}}}";
    format!(
        "merge: {{mergeKeys: [name], generators: [{clusters}, {{list: {{elements: [{elements}]}}}}]}}"
    )
}

fn with_listed(name: &str, elements: &str) -> String {
    application_set(
        name,
        &merged_with(elements),
        "{{name}}",
        &format!("{name}/{{{{values.folder}}}}"),
    )
}

fn names(repo: &Repo) -> Vec<String> {
    let rows = repo.apps(&["--offline"]).into_iter().filter(|row| row["controller"] == "argo-cd");
    rows.map(|row| {
        format!("{} {}", row["name"].as_str().unwrap(), row["cluster"].as_str().unwrap())
    })
    .collect()
}

const EAST: &str = "{name: east, values.folder: east}";

#[test]
fn a_list_names_clusters_and_one_more_stands_for_the_rest() {
    let repo = Repo::new()
        .base(
            "sets/web.yaml",
            with_listed("web", &format!("{EAST}, {{name: elsewhere, values.folder: elsewhere}}")),
        )
        .base("web/default/a.yaml", service_account("a"))
        .base("web/east/a.yaml", service_account("a"));
    assert_eq!(names(&repo), ["web-east east", "web-any any[role=member]"]);
    let declared =
        repo.base(".github/presync.yml", "clusters: {north: {labels: {role: member}}}\n");
    assert_eq!(names(&declared), ["web-north north"]);
}

#[test]
fn a_listed_cluster_that_has_folders_elsewhere_must_have_one_here() {
    let review = Repo::new()
        .base("sets/web.yaml", with_listed("web", EAST))
        .base("sets/api.yaml", with_listed("api", ""))
        .base("web/east/a.yaml", service_account("a"))
        .base("api/default/a.yaml", service_account("a"))
        .head("sets/api.yaml", with_listed("api", EAST))
        .review();
    assert_eq!(review.finding("apply/render-failed")["severity"], "warning");
    assert!(review.message("apply/render-failed").contains("`api/east` does not exist"));
}

#[test]
fn a_selector_that_contradicts_itself_finds_no_cluster() {
    let none = "clusters: {selector: {matchExpressions: [{key: a, operator: Exists}, {key: a, operator: DoesNotExist}]}}";
    let repo = Repo::new()
        .base("sets/web.yaml", application_set("web", none, "{{name}}", "web"))
        .base("web/a.yaml", service_account("a"));
    assert_eq!(names(&repo), [""; 0]);
}

#[test]
fn folders_imply_the_clusters_of_a_matrix() {
    let folders = format!(
        "git: {{repoURL: '{ORIGIN}', revision: main, directories: [{{path: 'sites/{{{{name}}}}/*'}}]}}"
    );
    let matrix = format!("matrix: {{generators: [{{clusters: {{}}}}, {{{folders}}}]}}");
    let repo = Repo::new()
        .base(
            "sets/all.yaml",
            application_set("all", &matrix, "{{name}}-{{path.basename}}", "{{path}}"),
        )
        .base("sites/east/web/a.yaml", service_account("a"))
        .base("sites/west/api/a.yaml", service_account("a"))
        .base("sites/base/web/a.yaml", service_account("a"));
    assert_eq!(names(&repo), ["all-east-web east", "all-west-api west"]);
}

#[test]
fn a_go_template_may_take_even_the_repository_from_a_cluster() {
    let set = application_set(
        "web",
        "clusters: {}",
        "{{.name}}",
        "web/{{index .metadata.labels \"example.com/stage\"}}",
    )
    .replace("{{server}}", "{{.server}}")
    .replace(ORIGIN, "{{.metadata.annotations.repo}}")
    .replace(
        "spec:\n  generators",
        "spec:\n  goTemplate: true\n  goTemplateOptions: [missingkey=error]\n  generators",
    );
    let repo = Repo::new().base("sets/web.yaml", set).base("web/prod/a.yaml", service_account("a"));
    assert_eq!(names(&repo), ["web-any any[stage=prod]"]);
    assert!(
        repo.stdout(&["init", "--offline"])
            .contains("some-prod: {labels: {example.com/stage: prod}}")
    );
}

fn tree(repo: Repo, name: &str) -> Repo {
    repo.base(
        &format!("bootstrap/{name}.yaml"),
        syncing(&format!("root-{name}"), &format!("{name}/apps")),
    )
    .base(&format!("{name}/apps/web.yaml"), application("web"))
}

#[test]
fn a_second_tree_gets_a_cluster_of_its_own_and_leaves_the_first_alone() {
    let repo = tree(Repo::new(), "prod").base("web/service.yaml", service("web", "80"));
    let review = repo
        .head("bootstrap/test.yaml", syncing("root-test", "test/apps"))
        .head("test/apps/web.yaml", application("web"))
        .review();
    review.assert_quiet();
    assert_eq!(review.rows(), ["root-test in-cluster@test", "web in-cluster@test"]);
}

#[test]
fn one_root_that_deploys_two_trees_makes_them_one_cluster() {
    let repo =
        tree(tree(Repo::new(), "prod"), "test").base("web/service.yaml", service("web", "80"));
    assert!(names(&repo).contains(&"web in-cluster@prod".into()));
    let joined = repo.base("all.yaml", syncing("all", "bootstrap"));
    assert!(names(&joined).iter().all(|name| name.ends_with(" in-cluster")));
}

#[test]
fn a_root_in_a_folder_that_its_own_tree_deploys_is_no_second_tree() {
    let repo = Repo::new()
        .base("argocd/kustomization.yaml", "resources: [account.yaml]\n")
        .base("argocd/account.yaml", service_account("argocd"))
        .base("argocd/root.yaml", syncing("root", "argocd/apps"))
        .base("argocd/apps/kustomization.yaml", "resources: [argocd.yaml, web.yaml]\n")
        .base("argocd/apps/argocd.yaml", application("argocd"))
        .base("argocd/apps/web.yaml", application("web"))
        .base("web/service.yaml", service("web", "80"));
    assert_eq!(repo.edit("web/service.yaml", "80", "81").review().rows(), ["web in-cluster"]);
}

#[test]
fn an_exclusion_holds_only_in_its_own_installation() {
    let exclusions = config_map("argocd-cm", "resource.exclusions: '[{kinds: [Service]}]'");
    let review = tree(tree(Repo::new(), "prod"), "test")
        .base("test/apps/settings.yaml", exclusions)
        .base("web/service.yaml", service("web", "80"))
        .edit("web/service.yaml", "80", "0")
        .review();
    assert_eq!(review.places(), ["apply/invalid web/service.yaml:8"]);
    let changed: Vec<_> =
        review.0["applications"].as_array().unwrap().iter().map(|row| &row["changed"]).collect();
    assert_eq!(changed, [1, 0]);
}

#[test]
fn a_new_cluster_takes_over_the_old_faults_of_a_shared_folder_as_notices() {
    let elsewhere = |name: &str| {
        syncing(name, "web").replace("kubernetes.default.svc", &format!("{name}.example.com"))
    };
    let adding = |port: &str| {
        Repo::new()
            .base("argocd/east.yaml", elsewhere("east"))
            .base("web/service.yaml", service("web", "0"))
            .head("argocd/west.yaml", elsewhere("west"))
            .head("web/service.yaml", service("web", port))
            .review()
    };
    assert_eq!((adding("0").places(), adding("0").notices().len()), (vec![], 1));
    assert_eq!(adding("-1").places(), ["apply/invalid web/service.yaml:8"]);
}
