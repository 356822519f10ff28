//! Applications in one repository, and their manifests in another.

use crate::repo::*;

const SETTINGS: &str = ".github/presync.yml";
const APPS: &str = "https://github.com/example/apps.git";

/// With server-side apply, the default in a list's item keeps it OutOfSync.
const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                volumes:
                  type: array
                  items: {type: object, properties: {name: {type: string}, keep: {type: integer, default: 7}}}
";
const BACKUP: &str = "apiVersion: example.com/v1\nkind: Backup\nmetadata: {name: a}\nspec:\n  volumes:\n    - name: a\n";
const SERVER_SIDE: &str = "    syncOptions: [ServerSideApply=true]\n";

fn apps() -> Repo {
    let repo = Repo::new();
    repo.git(&["remote", "set-url", "origin", APPS]);
    repo
}

/// An Application of a folder in the repository of Applications, which spells its address otherwise.
fn of_apps(name: &str) -> String {
    application(name).replace(ORIGIN, "git@github.com:example/apps")
}

fn run(command: &str, repo: &Repo, companion: &Repo) -> Review {
    let folder = companion.path().display().to_string();
    Review::from(repo.run(&[command, "--offline", "--format", "json", "--companion", &folder]))
}

/// A root deploys the Applications, one of which brings the CRD and has a fault of its own.
fn platform(options: &str) -> Repo {
    apps()
        .base("root.yaml", of_apps("argocd"))
        .base("argocd/app.yaml", application("app") + options)
        .base("argocd/operator.yaml", of_apps("operator"))
        .base("operator/crd.yaml", CRD)
        .base("operator/service.yaml", service("operator", "0"))
        .branch()
}

#[test]
fn manifests_are_judged_with_the_options_and_crds_of_the_companion() {
    let repo = Repo::new().base("app/a.yaml", service_account("a")).head("app/backup.yaml", BACKUP);
    assert!(repo.review().places().is_empty());
    let companion = platform(SERVER_SIDE);
    for command in ["review", "check"] {
        let review = run(command, &repo, &companion);
        assert_eq!(review.places(), ["drift/defaulted-field app/backup.yaml:6"]);
        assert_eq!(
            (review.applications(), review.is_complete()),
            (vec!["app rendered".into()], true)
        );
        assert_eq!(review.finding("drift/defaulted-field")["severity"], "error");
        assert!(review.finding("drift/defaulted-field")["fix"].is_object());
    }
    // Nothing of the companion may stay behind in the cache.
    let companion = companion.edit("argocd/app.yaml", SERVER_SIDE, "");
    run("review", &repo, &companion).assert_quiet();
}

#[test]
fn argo_cds_settings_come_from_the_companion() {
    let repo = Repo::new().base("app/a.yaml", service_account("a")).head("app/backup.yaml", BACKUP);
    let values = "configs: {params: {controller.diff.server.side: true}}";
    run("review", &repo, &platform(SERVER_SIDE).head("install/argo-cd.yaml", values))
        .assert_quiet();
}

#[test]
fn an_application_is_judged_with_the_manifests_of_the_companion() {
    let manifests = Repo::new().base("app/backup.yaml", BACKUP).branch();
    let repo = platform("").head("argocd/app.yaml", application("app") + SERVER_SIDE);
    assert_eq!(repo.review().applications(), ["app not-rendered", "argocd rendered"]);
    let review = run("review", &repo, &manifests);
    assert_eq!(review.places(), ["drift/defaulted-field argocd/app.yaml:15"]);
    assert!(review.message("drift/defaulted-field").ends_with("from `app` in `example/gitops`."));
    assert!(review.is_complete());
}

#[test]
fn a_set_generates_for_the_companions_clusters_and_the_folders_here() {
    let generators = format!(
        "matrix: {{generators: [{{clusters: {{selector: {{matchLabels: {{tier: prod}}}}}}}}, \
         {{git: {{repoURL: '{ORIGIN}', revision: main, directories: [{{path: 'apps/*'}}]}}}}]}}"
    );
    let set = application_set("shop", &generators, "{{name}}-{{path.basename}}", "{{path}}");
    let clusters = "clusters: {eu: {server: 'https://eu.example.test', labels: {tier: prod}}}";
    let companion = apps().base("set.yaml", set).base(SETTINGS, clusters).branch();
    let repo = Repo::new().base("apps/a/a.yaml", service("a", "80"));
    let review = run("review", &repo.head("apps/b/b.yaml", service("b", "0")), &companion);
    assert_eq!(review.places(), ["apply/invalid apps/b/b.yaml:8"]);
    assert_eq!(review.rows(), ["shop-eu-b eu"]);
}

#[test]
fn a_chart_of_applications_gives_its_values_to_a_chart_here() {
    let declared = application("web")
        .replace("path: web", "path: web\n    helm: {valuesObject: {name: {{ .Values.name }} }}");
    let companion = apps()
        .base("apps/Chart.yaml", chart_file("apps"))
        .base("apps/values.yaml", "name: a\n")
        .base("apps/values-prod.yaml", "name: shop\n")
        .base("apps/templates/web.yaml", declared)
        .base(SETTINGS, "entryPoints: [{path: apps, valueFiles: [values-prod.yaml]}]")
        .branch();
    let repo = Repo::new().base_chart("web");
    repo.write(
        "web/templates/service.yaml",
        service("{{ .Values.name }}", "{{ .Values.port }}").replace("{app: {{", "{app: a{{"),
    );
    let review = run("review", &repo.edit("web/values.yaml", "80", "0"), &companion);
    assert_eq!(review.places(), ["apply/invalid web/values.yaml:1"]);
    assert_eq!(review.finding("apply/invalid")["resource"], "Service/shop");
}

fn tenant_source() -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
         metadata: {{name: tenant, namespace: flux-system}}\n\
         spec: {{interval: 1m, url: '{ORIGIN}', ref: {{branch: main}}}}\n"
    )
}

fn of_tenant(name: &str) -> String {
    kustomization(name).replace("name: flux-system}", "name: tenant}")
}

#[test]
fn a_flux_tenant_is_deployed_once_and_with_the_platforms_variables() {
    let in_place = |text: String, name| text.replace(&format!("  targetNamespace: {name}\n"), "");
    let variables = "  postBuild: {substitute: {PORT: '0'}}\n";
    let companion = apps()
        .base("clusters/prod/tenants.yaml", in_place(kustomization("tenants"), "tenants"))
        .base("tenants/source.yaml", tenant_source())
        .base("tenants/sync.yaml", in_place(of_tenant("deploy"), "deploy") + variables)
        .branch();
    let repo = Repo::new()
        .base("deploy/web.yaml", of_tenant("web"))
        .base("web/a.yaml", service_account("a"))
        .head("web/b.yaml", service_account("b"))
        .head(
            "deploy/service.yaml",
            service("front", "${PORT}")
                .replace("metadata:\n  name: front", "metadata:\n  {name: front, namespace: web}"),
        );
    let review = run("review", &repo, &companion);
    assert_eq!(review.places(), ["apply/invalid deploy/service.yaml:8"]);
    assert_eq!(review.rows(), ["deploy prod", "web prod"]);
}

#[test]
fn declarations_that_this_repository_deploys_from_the_companion_count_once() {
    let companion = apps().base("argocd/app.yaml", application("app")).branch();
    let repo = Repo::new()
        .base("clusters/prod/root.yaml", of_apps("argocd"))
        .base("app/a.yaml", service("a", "80"))
        .edit("app/a.yaml", "80", "81");
    assert_eq!(run("review", &repo, &companion).rows(), ["app prod"]);
}

#[test]
fn a_fault_of_the_companions_application_stands_on_a_line_here() {
    let repo = Repo::new()
        .base(SETTINGS, "companions: [example/apps]\n")
        .base("app/a.yaml", service_account("a"))
        .branch();
    std::fs::rename(repo.path().join("app"), repo.path().join("shop")).unwrap();
    let review = run("review", &repo, &platform(""));
    assert_eq!(review.places(), ["apply/render-failed shop/a.yaml:1"]);
    assert!(review.message("apply/render-failed").contains("`argocd` in `example/apps`"));
}

#[test]
fn a_companion_out_of_reach_leaves_the_review_incomplete() {
    let repo = Repo::new()
        .base(SETTINGS, "companions: [../apps]\n")
        .base("app/a.yaml", service_account("a"))
        .head("app/b.yaml", service_account("b"));
    let review = repo.review();
    assert_eq!(
        (review.is_complete(), review.not_checked()),
        (false, vec!["example/apps remote".into()])
    );
    std::fs::rename(platform("").path(), repo.scratch().join("apps")).unwrap();
    let review = repo.review();
    assert!(review.is_complete() && review.0["applications"][0]["controller"] == "argo-cd");
}

#[test]
fn where_each_repository_deploys_the_others_declarations_an_application_counts_once() {
    let applications = || {
        apps()
            .base("clusters/hub/roots.yaml", application("roots"))
            .base("clusters/prod/app.yaml", application("app"))
    };
    let manifests = || {
        let root = |name: &str| syncing(name, &format!("clusters/{name}")).replace(ORIGIN, APPS);
        Repo::new()
            .base("roots/hub.yaml", root("hub"))
            .base("roots/prod.yaml", root("prod"))
            .base("app/a.yaml", service("a", "80"))
    };
    let rows = |repo: Repo, companion: Repo| {
        let review = run("review", &repo, &companion.branch());
        review.rows().into_iter().filter(|row| row.starts_with("app")).count()
    };
    assert_eq!(rows(manifests().edit("app/a.yaml", "80", "81"), applications()), 1);
    let edited = applications().edit("clusters/prod/app.yaml", "prune: true", "prune: false");
    assert_eq!(rows(edited, manifests()), 1);
}

#[test]
fn a_flux_root_that_manages_itself_is_an_entry_of_its_companion() {
    let instance = format!(
        "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\n\
         metadata: {{name: flux, namespace: flux-system}}\n\
         spec: {{sync: {{kind: GitRepository, url: '{APPS}', path: clusters/prod}}}}\n"
    );
    let companion = apps()
        .base("clusters/prod/flux-system/instance.yaml", instance)
        .base("clusters/prod/source.yaml", tenant_source())
        .base("clusters/prod/web.yaml", of_tenant("web"))
        .branch();
    let repo = Repo::new().base("web/a.yaml", service("a", "80")).edit("web/a.yaml", "80", "81");
    assert_eq!(run("review", &repo, &companion).rows(), ["web prod"]);
}
