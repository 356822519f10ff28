//! What a Flux source holds of the repository.

use crate::repo::{
    ORIGIN, Repo, artifact_generator, chart_file, kustomization, namespace, service,
    service_account,
};

fn git_repository(name: &str, more: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, namespace: flux-system}}\nspec:\n  interval: 1m\n  url: {ORIGIN}\n  ref: {{branch: main}}\n  {more}\n---\n"
    )
}

fn from(kind: &str, name: &str) -> String {
    kustomization("web")
        .replace("GitRepository, name: flux-system", &format!("{kind}, name: {name}"))
}

fn objects_of(repo: &Repo, name: &str) -> Vec<serde_json::Value> {
    let rows = repo.apps(&["--offline"]);
    rows.iter().find(|row| row["name"] == name).unwrap()["manifests"].as_array().unwrap().clone()
}

#[test]
fn a_file_that_the_source_ignores_is_missing_from_the_build() {
    let review = Repo::new()
        .base(
            "clusters/prod/web.yaml",
            git_repository("flux-system", "ignore: 'extra/'") + &kustomization("web"),
        )
        .base("web/kustomization.yaml", "resources: [a.yaml]\n")
        .base("web/a.yaml", service_account("a"))
        .base("web/extra/b.yaml", service_account("b"))
        .edit("web/kustomization.yaml", "a.yaml", "a.yaml, extra/b.yaml")
        .review();
    assert!(
        review.message("apply/render-failed").contains("Its source ignores `web/extra/b.yaml`")
    );
}

#[test]
fn a_new_ignore_pattern_takes_objects_away_with_a_warm_cache_too() {
    let repo = Repo::new()
        .base("clusters/prod/web.yaml", kustomization("web"))
        .base("web/a.yaml", service_account("a"))
        .base("web/b.yaml", service_account("b"))
        .branch();
    assert_eq!(objects_of(&repo, "web").len(), 2);
    let review = repo.head("web/.sourceignore", "b.yaml\n").review();
    assert_eq!(
        (&review.0["applications"][0]["removed"], review.files()),
        (&1.into(), vec!["web/.sourceignore read".into()])
    );
}

#[test]
fn an_include_copies_a_folder_to_where_the_kustomization_looks() {
    let include =
        "include: [{repository: {name: library}, fromPath: library/net, toPath: web/net}]";
    let sources = git_repository("library", "") + &git_repository("combined", include);
    let review = Repo::new()
        .base("clusters/prod/web.yaml", sources + &from("GitRepository", "combined"))
        .base("web/kustomization.yaml", "resources: [net/service.yaml]\n")
        .base("library/net/service.yaml", service("web", "80"))
        .edit("library/net/service.yaml", "80", "0")
        .review();
    assert_eq!(
        (review.rows(), review.places()),
        (vec!["web prod".into()], vec!["apply/invalid library/net/service.yaml:8".into()])
    );
}

#[test]
fn a_generator_copies_as_cp_does() {
    let names = |copy: &str| -> Vec<_> {
        let repo = Repo::new()
            .base(
                "clusters/prod/web.yaml",
                artifact_generator("cut", copy) + "---\n" + &from("ExternalArtifact", "cut"),
            )
            .base("teams/web/a.yaml", service_account("a"))
            .base("teams/web/deep/b.yaml", service_account("b"));
        objects_of(&repo, "web").iter().map(|object| object["metadata"]["name"].clone()).collect()
    };
    assert_eq!(names("[{from: '@repo/teams/web/', to: '@artifact/'}]"), ["a", "b"]);
    assert_eq!(
        names("[{from: '@repo/teams/web/**', to: '@artifact/web/', exclude: ['deep/**']}]"),
        ["a"]
    );
    assert_eq!(
        names("[{from: '@repo/teams/web/deep/b.yaml', to: '@artifact/web/other.yaml'}]"),
        ["b"]
    );
}

#[test]
fn a_release_takes_its_chart_from_an_artifact_with_merged_values() {
    let copies = "[{from: '@repo/chart/', to: '@artifact/'}, {from: '@repo/prod.yaml', to: '@artifact/chart/values.yaml', strategy: Merge}]";
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop, namespace: flux-system}\nspec: {interval: 5m, chartRef: {kind: ExternalArtifact, name: shop}}\n";
    let repo = Repo::new()
        .base(
            "clusters/prod/web.yaml",
            kustomization("web").replace("  targetNamespace: web\n", ""),
        )
        .base("web/shop.yaml", artifact_generator("shop", copies) + "---\n" + release)
        .base("chart/Chart.yaml", chart_file("shop"))
        .base("chart/values.yaml", "name: shop\nport: 80\n")
        .base("chart/templates/service.yaml", service("{{ .Values.name }}", "{{ .Values.port }}"))
        .base("prod.yaml", "port: 443\n")
        .edit("prod.yaml", "443", "444");
    let object = &objects_of(&repo, "shop")[0];
    assert_eq!(
        (&object["metadata"]["name"], &object["spec"]["ports"][0]["port"]),
        (&"shop".into(), &444.into())
    );
    assert_eq!(repo.review().files(), ["prod.yaml read"]);
}

#[test]
fn nothing_is_called_deleted_on_the_strength_of_a_guessed_source() {
    let deleting = |kind: &str| {
        let repo = Repo::new()
            .base("clusters/prod/web.yaml", from(kind, "flux-system"))
            .base("web/a.yaml", service_account("a"))
            .base("web/namespace.yaml", namespace("web"));
        let review = repo.delete("web/namespace.yaml").review();
        review.places().len() + review.notices().len()
    };
    assert_eq!((deleting("GitRepository"), deleting("OCIRepository")), (1, 0));
}

#[test]
fn a_resource_set_takes_static_inputs_and_names_those_that_a_service_gives() {
    let with = |provider: &str| {
        let objects =
            service("<< inputs.name | lower >>", "<< inputs.port >>").replace('\n', "\n    ");
        let set = format!(
            "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {{name: set}}\nspec:\n  inputs: [{{name: A, port: 80}}]\n  inputsFrom: [{{name: more}}]\n  resourcesTemplate: |\n    {objects}\n---\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\nmetadata: {{name: more}}\nspec: {{type: {provider}, defaultValues: {{name: B, port: 81}}}}\n"
        );
        let rows = Repo::new()
            .base("clusters/prod/web.yaml", kustomization("web"))
            .base("web/set.yaml", set)
            .apps(&["--offline"]);
        let row = rows.into_iter().find(|row| row["name"] == "set").unwrap();
        let ports = row["manifests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|object| object["spec"]["ports"][0]["port"].to_string());
        format!("{} {}", row["status"].as_str().unwrap(), ports.collect::<Vec<_>>().join(" "))
    };
    assert_eq!([with("Static"), with("GitHubBranch")], ["rendered 80 81", "partly-rendered 80"]);
}

#[test]
fn a_resource_set_permutes_its_inputs_through_its_steps() {
    let set = "apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: all-teams}
spec:
  inputStrategy: {name: Permute}
  commonMetadata: {labels: {made: here}}
  inputs: [{team: a}, {team: b}]
  inputsFrom: [{name: region}]
  steps:
    - name: first
      resources:
        - apiVersion: v1
          kind: Namespace
          metadata: {name: << inputs.all_teams.team >>-<< inputs.region.code >>-<< inputs.region.provider.name >>}
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: region}
spec: {type: Static, defaultValues: {code: eu}}
";
    let repo = Repo::new().base("clusters/prod/web.yaml", kustomization("web"));
    let rows = repo.base("web/set.yaml", set).apps(&["--offline"]);
    let made = &rows.iter().find(|row| row["name"] == "all-teams").unwrap()["manifests"];
    let metadata = |name| serde_json::json!({"name": name, "labels": {"made": "here"}});
    assert_eq!(
        [&made[0]["metadata"], &made[1]["metadata"]],
        ["a-eu-region", "b-eu-region"].map(metadata).each_ref()
    );
}

#[test]
fn a_kustomization_that_nothing_prunes_fails_without_its_folder() {
    let notices = |prune: &str| {
        let root = kustomization("root").replace("./root", "./clusters/prod");
        Repo::new()
            .base("clusters/prod/root.yaml", root.replace("prune: true", prune))
            .base("clusters/prod/web.yaml", kustomization("web"))
            .base("web/service.yaml", service("web", "80"))
            .delete("clusters/prod/web.yaml")
            .delete("web/service.yaml")
            .review()
            .notices()
    };
    assert_eq!(notices("prune: false"), ["apply/render-failed clusters/prod/web.yaml:1"]);
    assert_eq!(notices("prune: true"), [""; 0]);
}
