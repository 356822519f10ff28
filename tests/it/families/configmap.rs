use crate::repo::{Repo, config_map, deployment, kustomization, service_account};

fn reading_one_key() -> Repo {
    let reader = deployment(
        "web",
        "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}]",
    );
    Repo::argo_app()
        .base("app/web.yaml", reader)
        .base("app/settings.yaml", config_map("settings", "a: one\n  b: two"))
}

#[test]
fn only_the_keys_that_pods_read_need_a_restart() {
    assert_eq!(
        reading_one_key().edit("app/settings.yaml", "one", "new").review().places(),
        ["configmap/no-rollout app/settings.yaml:6"]
    );
    reading_one_key().edit("app/settings.yaml", "two", "new").review().assert_quiet();
}

#[test]
fn a_removed_or_misspelt_config_map_is_missed_and_a_foreign_one_is_not() {
    assert_eq!(
        reading_one_key().delete("app/settings.yaml").review().places(),
        ["configmap/broken-reference app/web.yaml:14"]
    );
    assert!(
        reading_one_key()
            .edit("app/web.yaml", "settings", "setings")
            .review()
            .message("configmap/broken-reference")
            .contains("`settings`")
    );
    reading_one_key().edit("app/web.yaml", "settings", "from-an-operator").review().assert_quiet();
}

#[test]
fn an_external_secret_shows_its_keys_unless_it_fetches_them_all() {
    let with = |source: &str| {
        let secret = format!(
            "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {{name: login}}\nspec:\n  {source}\n"
        );
        Repo::argo_app()
            .base("app/secret.yaml", secret)
            .head(
                "app/web.yaml",
                deployment(
                    "web",
                    "env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: pass}}}]",
                ),
            )
            .review()
    };
    assert_eq!(
        with("data: [{secretKey: user}]").places(),
        ["configmap/broken-reference app/web.yaml:14"]
    );
    with("dataFrom: [{extract: {key: login}}]").assert_quiet();
}

#[test]
fn placeholders_are_no_syntax_errors() {
    let with = |file: &str| {
        Repo::argo_app().head("app/settings.yaml", config_map("settings", file)).review()
    };
    with("a.json: '{\"port\": ${PORT}}'").assert_quiet();
    assert_eq!(
        with("a.toml: |\n    a = 1\n    b = two").places(),
        ["configmap/embedded-syntax app/settings.yaml:8"]
    );
}

fn patched(patch: &str) -> Repo {
    let kustomization = format!(
        "resources: [settings.yaml]\npatches:\n  - target: {{kind: ConfigMap, name: settings}}\n    patch: '- {patch}'\n"
    );
    Repo::argo_app()
        .base("app/settings.yaml", config_map("settings", "a: one\n  b: two"))
        .base("app/kustomization.yaml", kustomization)
}

#[test]
fn renaming_a_target_leaves_its_patch_idle() {
    let repo = patched("{op: replace, path: /data/a, value: new}").edit(
        "app/settings.yaml",
        "name: settings",
        "name: options",
    );
    assert_eq!(repo.review().places(), ["configmap/patch-no-effect app/kustomization.yaml:3"]);
}

#[test]
fn replacing_the_data_drops_keys_and_removing_one_is_meant() {
    let with = |patch| {
        patched("{op: add, path: /data/c, value: new}")
            .edit("app/kustomization.yaml", "{op: add, path: /data/c, value: new}", patch)
            .review()
    };
    assert!(
        with("{op: replace, path: /data, value: {a: new}}")
            .message("configmap/patch-drops-data")
            .contains("`b`")
    );
    with("{op: remove, path: /data/b}").assert_quiet();
}

#[test]
fn an_expression_that_flux_cannot_parse_fails_the_sync() {
    let declared =
        kustomization("web") + "  postBuild: {substituteFrom: [{kind: Secret, name: unseen}]}\n";
    let with = |script| {
        Repo::new()
            .base("clusters/prod/web.yaml", &declared)
            .base("web/account.yaml", service_account("web"))
            .head("web/script.yaml", config_map("script", script))
    };
    assert_eq!(
        with("run.sh: echo ${items[0]}").review().finding("configmap/lost-to-substitution")["outcome"],
        "sync-fails"
    );
    with("run.sh: echo ${items[0]}").with_fixes_applied().review().assert_quiet();
    with("run.sh: echo ${MAYBE}").review().assert_quiet();
}

#[test]
fn a_patch_loses_its_target_to_a_new_api_version() {
    let patch = "{target: {kind: Queue, name: orders, version: v1beta1}, patch: '- {op: add, path: /spec, value: {}}'}";
    let review = Repo::argo_app()
        .base("app/kustomization.yaml", format!("resources: [queue.yaml]\npatches:\n  - {patch}\n"))
        .base(
            "app/queue.yaml",
            "apiVersion: example.com/v1beta1\nkind: Queue\nmetadata: {name: orders}\n",
        )
        .edit("app/queue.yaml", "v1beta1", "v1")
        .review();
    assert_eq!(review.places(), ["configmap/patch-no-effect app/kustomization.yaml:3"]);
    assert!(review.message("configmap/patch-no-effect").contains("`example.com/v1`"));
}

#[test]
fn template_actions_inside_strings_do_not_excuse_a_file_that_parsed() {
    let edited = |new: &str| {
        let file = config_map("bot", "bot.json: |\n    {\"title\": \"{{name}}\", \"on\": true}");
        Repo::argo_app().base("app/bot.yaml", file).edit("app/bot.yaml", "true", new).review()
    };
    assert_eq!(edited("true,").places(), ["configmap/embedded-syntax app/bot.yaml:7"]);
    edited("{{ .On }}").assert_quiet();
}
