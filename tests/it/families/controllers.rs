//! What controllers write back, hooks that wait, and overrides that match nothing.

use crate::repo::{
    Repo, application, application_set, config_map, deployment, kustomization, service_account,
};

const OWNED: &str = "drift/controller-owned-field";

fn told(repo: Repo, rule: &str) -> Vec<String> {
    let places = repo.review().places();
    places.iter().filter_map(|own| Some(own.strip_prefix(rule)?.trim().to_owned())).collect()
}

fn verifying(rule: &str, check: &str) -> String {
    format!(
        "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: signed}}\nspec:\n  validationFailureAction: Enforce\n  rules:\n    \
         - name: signed\n      match: {{any: [{{resources: {{kinds: [Pod]}}}}]}}\n      {rule}\n      \
         verifyImages: [{{imageReferences: ['docker.io/nginx*'], {check}}}]\n"
    )
}

#[test]
fn kyverno_appends_a_digest_only_where_its_rule_surely_applies() {
    let drifts = |declared: &str, policy: &str| {
        let repo =
            Repo::argo_app().base("argocd/app.yaml", declared).base("app/policy.yaml", policy);
        told(repo.head("app/web.yaml", deployment("web", "")), OWNED) == ["app/web.yaml:13"]
    };
    let (app, plain) = (application("app"), verifying("", ""));
    let excluding = |name| {
        verifying(&format!("exclude: {{any: [{{resources: {{namespaces: [{name}]}}}}]}}"), "")
    };
    assert!(drifts(&app, &plain) && drifts(&app, &excluding("other")));
    let without_autogen =
        "{name: signed, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}";
    for policy in [
        excluding("app"),
        verifying("", "mutateDigest: false"),
        verifying("", "skipImageReferences: ['*:1.27.0']"),
        verifying("preconditions: {all: []}", ""),
        plain.replace("Enforce", "Audit"),
        plain.replace("{name: signed}", without_autogen),
    ] {
        assert!(!drifts(&app, &policy), "{policy}");
    }
    let options = "  annotations: {argocd.argoproj.io/compare-options: 'ServerSideDiff=true,IncludeMutationWebhook=true'}\nspec:";
    assert!(!drifts(&app.replace("spec:", options), &plain));
}

#[test]
fn a_secret_is_contested_only_in_the_keys_that_its_other_writer_takes() {
    let contests = |key: &str, writer: &str| {
        let secret = format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\nstringData:\n  {key}: tiger-lily-99\n"
        );
        let repo = Repo::argo_app()
            .base("argocd/other.yaml", application("other"))
            .base("app/secret.yaml", secret);
        let repo = repo.base("other/.keep", "").head("other/writer.yaml", writer);
        assert!(!repo.review().0.to_string().contains("tiger-lily"));
        told(repo, OWNED) == ["app/secret.yaml:5"]
    };
    let external = |policy: &str| {
        format!(
            "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {{name: login, namespace: app}}\n\
             spec: {{target: {{creationPolicy: {policy}}}, data: [{{secretKey: token}}]}}\n"
        )
    };
    let certificate = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a, namespace: app}\nspec: {secretName: login}\n";
    assert!(contests("user", &external("Orphan")) && contests("token", &external("Merge")));
    assert!(!contests("user", &external("Merge")) && !contests("token", &external("None")));
    assert!(contests("tls.key", certificate) && !contests("user", certificate));
}

#[test]
fn a_rule_that_picks_out_what_openshift_appends_is_enough() {
    let with_rule = |rule: &str| {
        let declared =
            application("app").replace("namespace: argocd", "namespace: openshift-gitops") + rule;
        let account = service_account("builder") + "imagePullSecrets: [{name: registry}]\n";
        told(
            Repo::argo_app().base("argocd/app.yaml", declared).head("app/account.yaml", account),
            OWNED,
        )
    };
    assert_eq!(with_rule(""), ["app/account.yaml:5"]);
    let rule = "  ignoreDifferences:\n    - kind: ServiceAccount\n      jqPathExpressions: ['.imagePullSecrets[] | select(.name | contains(\"dockercfg\"))']\n";
    assert_eq!(with_rule(rule), [""; 0]);
}

#[test]
fn kyverno_s_time_to_live_deletes_any_kind() {
    let expiring = config_map("once", "a: b")
        .replace("data:\n  a", "  labels: {cleanup.kyverno.io/ttl: 1h}\ndata:\n  a");
    assert_eq!(
        told(Repo::argo_app().head("app/once.yaml", expiring), "drift/self-deleting"),
        ["app/once.yaml:5"]
    );
}

#[test]
fn an_edited_hook_waits_only_if_a_sync_would_run_it() {
    let editing = |annotation: &str, old: &str, new: &str| {
        let hook = config_map("seed", "rows: few")
            .replace("data:\n  rows", &format!("  annotations: {{{annotation}}}\ndata:\n  rows"));
        told(
            Repo::argo_app().base("app/seed.yaml", hook).edit("app/seed.yaml", old, new),
            "wave/hook-never-runs",
        )
    };
    assert_eq!(editing("helm.sh/hook: pre-upgrade", "few", "many"), ["app/seed.yaml:7"]);
    assert_eq!(editing("argocd.argoproj.io/hook: SyncFail", "few", "many"), [""; 0]);
    assert_eq!(editing("argocd.argoproj.io/hook: PreSync", "PreSync", "PostSync"), [""; 0]);
}

#[test]
fn an_override_is_held_to_all_that_share_it() {
    const RULE: &str = "apply/override-no-effect";
    let by_flux = |entry: &str| {
        let repo = Repo::new()
            .base("clusters/a/app.yaml", kustomization("app"))
            .base("app/web.yaml", deployment("web", ""));
        told(
            repo.head(
                "clusters/a/app.yaml",
                kustomization("app") + &format!("  images:\n    - {entry}\n"),
            ),
            RULE,
        )
    };
    assert_eq!(by_flux("{name: docker.io/nginx, newTag: 1.28.0}"), ["clusters/a/app.yaml:11"]);
    assert_eq!(by_flux("{name: nginx, newName: example/nginx}"), [""; 0]);

    let in_a_set = |image: &str| {
        let generator = "list: {elements: [{name: a, server: a}, {name: b, server: b}]}";
        let set = application_set("shop", generator, "{{name}}", "{{name}}");
        let repo =
            ["a", "b"].iter().fold(Repo::new().base("argocd/set.yaml", set), |repo, name| {
                repo.base(&format!("{name}/kustomization.yaml"), "resources: [web.yaml]\n").base(
                    &format!("{name}/web.yaml"),
                    deployment("web", "").replace("nginx", &format!("shop/{name}")),
                )
            });
        told(
            repo.edit(
                "argocd/set.yaml",
                "main,",
                &format!("main, kustomize: {{images: ['{image}']}},"),
            ),
            RULE,
        )
    };
    assert_eq!(in_a_set("shop/a:2.0.0"), [""; 0]);
    assert_eq!(in_a_set("shop/c:2.0.0"), ["argocd/set.yaml:11"]);
}
