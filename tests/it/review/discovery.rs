use crate::repo::{
    ORIGIN, Repo, application, config_map, kustomization, service, service_account, syncing,
};

fn tree(repo: &Repo) -> String {
    repo.stdout(&["apps", "--offline"])
}

#[test]
fn applications_are_followed_to_any_depth_and_a_cycle_is_cut() {
    let repo = Repo::new()
        .base("root/self.yaml", application("root"))
        .base("root/team.yaml", application("team"))
        .base("team/kustomization.yaml", "resources: [web.yaml]\n")
        .base("team/web.yaml", application("web"))
        .base("web/service.yaml", service("web", "80"))
        .edit("web/service.yaml", "80", "81");
    let expected = "root (argo-cd, in-cluster, 2 resources)\n└── team (argo-cd, in-cluster, 1 resource)\n    └── web (argo-cd, in-cluster, 1 resource)\n3 of 3 applications rendered in full.\n4 of 4 manifests read by some application.\n";
    assert_eq!(tree(&repo), expected);
    assert_eq!(repo.review().applications(), ["web rendered"]);
}

#[test]
fn a_shared_base_affects_its_users_and_renders_no_other() {
    let mut repo = Repo::new()
        .base("base/kustomization.yaml", "resources: [service.yaml]\n")
        .base("base/service.yaml", service("web", "80"));
    for (name, resource) in [("a", "../base"), ("b", "../base"), ("c", "account.yaml")] {
        repo = repo
            .base(&format!("argocd/{name}.yaml"), application(name))
            .base(&format!("{name}/kustomization.yaml"), format!("resources: [{resource}]\n"));
    }
    let repo = repo.base("c/account.yaml", service_account("c")).branch();
    tree(&repo);
    let repo = repo.edit("base/service.yaml", "80", "81");
    let output = repo.run(&["review", "--offline", "--statistics"]);
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("renderer runs: 2,"));
    assert_eq!(repo.review().applications(), ["a rendered", "b rendered"]);
}

#[test]
fn a_change_to_no_manifest_runs_no_renderer() {
    let repo = Repo::argo_app()
        .base_chart("app")
        .base("tool/main.go", "package main")
        .head("tool/main.go", "package tool");
    assert!(
        String::from_utf8_lossy(&repo.run(&["review", "--offline", "--statistics"]).stderr)
            .starts_with("renderer runs: 0,")
    );
}

#[test]
fn a_directory_source_keeps_to_its_patterns() {
    let declared = application("app").replace(
        "path: app",
        "path: app\n    directory: {recurse: true, include: '{*.yaml,*.yml}', exclude: 'old/*'}",
    );
    let repo = Repo::new()
        .base("argocd/app.yaml", declared)
        .base("app/.keep", "")
        .head("app/a/b.yml", service("web", "0"))
        .head("app/old/b.yaml", service("old", "0"));
    assert_eq!(repo.review().places(), ["apply/invalid app/a/b.yml:8"]);
}

#[test]
fn a_moved_pin_is_rendered_at_its_revision() {
    let repo = Repo::new()
        .base("argocd/app.yaml", application("app").replace("main", "v1"))
        .base("app/service.yaml", service("web", "0"));
    repo.commit("broken");
    repo.git(&["tag", "v2"]);
    repo.write("app/service.yaml", service("web", "80"));
    let repo = repo.branch();
    repo.git(&["tag", "v1"]);
    let repo = repo.edit("app/service.yaml", "80", "81");
    let review = repo.review();
    assert!(review.applications().is_empty());
    assert!(review.0["not_checked"][0]["reason"].as_str().unwrap().contains("pinned to `v1`"));
    assert_eq!(
        repo.edit("argocd/app.yaml", "v1", "v2").review().places(),
        ["apply/invalid argocd/app.yaml:11"]
    );
}

#[test]
fn a_renamed_repository_is_known_by_its_paths() {
    let repo = Repo::new()
        .base(
            "argocd/app.yaml",
            application("app").replace(ORIGIN, "git@github.com:example/old-name.git"),
        )
        .base("app/.keep", "");
    assert_eq!(
        repo.head("app/service.yaml", service("web", "80")).review().applications(),
        ["app rendered"]
    );
}

#[test]
fn a_plugin_is_not_rendered_unless_the_settings_say_what_it_wraps() {
    let declared = application("app").replace("path: app", "path: app\n    plugin: {name: wrap}");
    let with = |settings: &str| {
        let repo = Repo::new()
            .base("argocd/app.yaml", &declared)
            .base(".github/presync.yml", settings)
            .base("app/kustomization.yaml", "resources: [../base]\n");
        repo.base("base/kustomization.yaml", "resources: [service.yaml]\n")
            .base("base/service.yaml", service("web", "80"))
            .edit("base/service.yaml", "80", "0")
    };
    let review = with("").review();
    assert_eq!((review.applications(), review.places()), (vec!["app not-rendered".into()], vec![]));
    assert!(review.0["applications"][0]["remedy"].as_str().unwrap().contains("plugins"));
    assert_eq!(with("strict: true").run(&["review", "--offline"]).status.code(), Some(1));
    assert_eq!(
        with("plugins: {wrap: kustomize}").review().places(),
        ["apply/invalid base/service.yaml:8"]
    );
}

#[test]
fn settings_add_roots_and_give_their_diff_mode() {
    let repo = Repo::argo_app().base(
        ".github/presync.yml",
        "roots: ['extra/*']\ndiffMode: server-side-apply\nclusters: {edge: {paths: [extra/a]}}\n",
    );
    let review =
        repo.head("extra/a/service.yaml", service("web", "80\n      targetport: 1")).review();
    assert_eq!(review.finding("drift/pruned-field")["outcome"], "sync-fails");
    assert_eq!(review.0["applications"][0]["cluster"], "edge");
}

#[test]
fn a_manifest_that_nothing_reads_is_listed_as_not_checked() {
    let review = Repo::argo_app()
        .base("other/service.yaml", service("web", "80"))
        .edit("other/service.yaml", "80", "0")
        .review();
    assert_eq!(review.0["not_checked"][0]["subject"], "other/service.yaml");
}

#[test]
fn argo_cds_chart_values_set_the_diff_mode_and_the_exclusions() {
    let values = "configs:\n  params: {controller.diff.server.side: true}\n  cm:\n    resource.exclusions: '[{kinds: [ServiceAccount]}]'\n";
    let repo = Repo::argo_app()
        .base("argocd-install/values.yaml", values)
        .head("app/service.yaml", service("web", "80") + "  clusterIP: ''\n")
        .head("app/account.yaml", service_account("Bad"));
    repo.review().assert_quiet();
    assert_eq!(repo.delete("argocd-install/values.yaml").review().places().len(), 2);
}

#[test]
fn two_argo_cds_do_not_share_a_cluster() {
    let repo = Repo::new()
        .base("clusters/a/app.yaml", application("app"))
        .base("app/account.yaml", service_account("web"))
        .head("clusters/b/app.yaml", application("app"));
    repo.review().assert_quiet();
    assert_eq!(
        repo.head(
            "clusters/a/twin.yaml",
            syncing("twin", "app").replace("namespace: twin", "namespace: app")
        )
        .review()
        .finding("drift/shared-resource")["rule"],
        "drift/shared-resource"
    );
}

#[test]
fn flux_takes_variables_from_a_config_map_that_another_kustomization_brings() {
    let reader =
        kustomization("web") + "  postBuild: {substituteFrom: [{kind: ConfigMap, name: ports}]}\n";
    let repo = Repo::new()
        .base("clusters/prod/web.yaml", reader)
        .base(
            "clusters/prod/vars.yaml",
            kustomization("vars").replace("targetNamespace: vars", "targetNamespace: flux-system"),
        )
        .base("vars/ports.yaml", config_map("ports", "PORT: '80'"))
        .base("web/service.yaml", service("web", "${PORT}"));
    let review = repo.edit("vars/ports.yaml", "80", "0").review();
    assert_eq!(
        (review.applications(), review.places()),
        (
            vec!["vars rendered".into(), "web rendered".into()],
            vec!["apply/invalid web/service.yaml:8".into()]
        )
    );
}

#[test]
fn what_lies_beside_a_loose_flux_kustomization_is_applied_with_it() {
    let reader =
        kustomization("web") + "  postBuild: {substituteFrom: [{kind: ConfigMap, name: ports}]}\n";
    let repo = Repo::new()
        .base("clusters/prod/web.yaml", reader)
        .base("clusters/prod/ports.yaml", config_map("ports", "PORT: '80'"))
        .base("web/service.yaml", service("web", "${PORT}"));
    assert_eq!(
        repo.edit("clusters/prod/ports.yaml", "80", "0").review().places(),
        ["apply/invalid web/service.yaml:8"]
    );
}

#[test]
fn a_flux_artifact_is_found_in_the_folder_that_it_is_built_from() {
    let declared = kustomization("web").replace("GitRepository", "OCIRepository");
    let repo = Repo::new()
        .base("k8s/clusters/prod/web.yaml", declared)
        .base("k8s/web/service.yaml", service("web", "80"));
    assert_eq!(
        repo.edit("k8s/web/service.yaml", "80", "0").review().places(),
        ["apply/invalid k8s/web/service.yaml:8"]
    );
}

#[test]
fn encrypted_values_are_not_judged() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\ndata:\n  password: ENC[AES256_GCM,data:x=,type:str]\nsops: {version: 3.9.0}\n";
    Repo::new()
        .base("clusters/prod/web.yaml", kustomization("web"))
        .base("web/account.yaml", service_account("web"))
        .head("web/secret.yaml", secret)
        .review()
        .assert_quiet();
}

#[test]
fn a_release_takes_values_from_elsewhere_and_is_post_rendered() {
    let release = |more: &str| {
        let chart =
            "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}";
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: shop}}\nspec:\n  interval: 5m\n  {chart}\n  {more}\n"
        )
    };
    let port_with = |more: &str| {
        let repo = Repo::new()
            .base("clusters/prod/web.yaml", kustomization("web"))
            .base_chart("chart")
            .base("web/values.yaml", config_map("values", "values.yaml: 'port: 81'"));
        let rows = repo.base("web/release.yaml", release(more)).apps(&["--offline"]);
        rows.iter().find(|row| row["name"] == "shop").unwrap()["manifests"][0]["spec"]["ports"][0]["port"].clone()
    };
    assert_eq!(port_with("valuesFrom: [{kind: ConfigMap, name: values}]"), 81);
    assert_eq!(
        port_with("valuesFrom: [{kind: ConfigMap, name: values}]\n  values: {port: 82}"),
        82
    );
    assert_eq!(
        port_with("valuesFrom: [{kind: Secret, name: unseen, valuesKey: port, targetPath: port}]"),
        "presync-unknown-value"
    );
    let patch =
        "{target: {kind: Service}, patch: '- {op: replace, path: /spec/ports/0/port, value: 83}'}";
    assert_eq!(port_with(&format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]")), 83);
}
