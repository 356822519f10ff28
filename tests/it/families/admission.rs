//! What the admission rules make of a change. Their verdicts are held to a real server in `engine`.

use crate::repo::{Repo, application, config_map, deployment, namespace};

const GROUP: &str = "apiVersion: admissionregistration.k8s.io/v1";
const PRIVILEGED: &str = "securityContext: {privileged: true}";

/// Its label is on line 6.
fn enforcing(level: &str) -> String {
    namespace("app") + &format!("  labels:\n    pod-security.kubernetes.io/enforce: {level}\n")
}

fn core(kind: &str, spec: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: bounds}}\nspec: {spec}\n")
}

/// `more` is added to its spec. Its expression is on line 9.
fn policy(resources: &str, expression: &str, more: &str) -> String {
    format!(
        "{GROUP}
kind: ValidatingAdmissionPolicy
metadata: {{name: house}}
spec:
  matchConstraints:
    resourceRules:
      - {{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [{resources}]}}
  validations:
    - expression: \"{expression}\"
  {more}
"
    )
}

fn binding(more: &str) -> String {
    format!(
        "{GROUP}\nkind: ValidatingAdmissionPolicyBinding\nmetadata: {{name: house}}\nspec: {{policyName: house, validationActions: [Deny], {more}}}\n"
    )
}

fn bound(resources: &str, expression: &str) -> Repo {
    Repo::argo_app()
        .base("app/policy.yaml", policy(resources, expression, ""))
        .base("app/binding.yaml", binding(""))
}

fn kyverno(action: &str) -> String {
    format!(
        "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: harden}}\nspec:\n  rules:\n    - {{name: all, match: {{any: [{{resources: {{kinds: [Pod]}}}}]}}, {action}}}\n"
    )
}

#[test]
fn a_stricter_level_is_one_warning_on_its_label_for_all_that_it_shuts_out() {
    let review = Repo::argo_app()
        .base(
            "argocd/other.yaml",
            application("other").replace("namespace: other", "namespace: app"),
        )
        .base("app/namespace.yaml", enforcing("privileged"))
        .base("other/a.yaml", deployment("first", PRIVILEGED))
        .base("other/b.yaml", deployment("second", PRIVILEGED))
        .base("other/c.yaml", deployment("third", ""))
        .head("app/namespace.yaml", enforcing("baseline"))
        .review();
    assert_eq!(review.places(), ["admission/pod-security app/namespace.yaml:6"]);
    let finding = review.finding("admission/pod-security");
    assert_eq!(
        (&finding["severity"], &finding["applications"]),
        (&"warning".into(), &["app", "other"].into())
    );
    assert!(
        review
            .message("admission/pod-security")
            .contains("Deployment `first` and Deployment `second` will")
    );
}

#[test]
fn only_a_breach_that_the_base_lacks_is_told() {
    let repo = Repo::argo_app()
        .base("app/namespace.yaml", enforcing("baseline"))
        .base("app/web.yaml", deployment("web", PRIVILEGED))
        .edit("app/web.yaml", "1.27.0", "1.28.0");
    repo.review().assert_quiet();
    let review =
        repo.edit("app/web.yaml", "true}", "true, capabilities: {add: [NET_RAW]}}").review();
    assert_eq!(
        review.message("admission/pod-security"),
        "Deployment `web` will be accepted, but its pods will be refused. Namespace `app` enforces the Pod Security level `baseline`. To pass, remove the capability `NET_RAW` from container `web`."
    );
}

#[test]
fn a_label_that_is_no_level_has_the_namespace_refused() {
    let review = Repo::argo_app().head("app/namespace.yaml", enforcing("Restricted")).review();
    assert_eq!(review.places(), ["admission/pod-security app/namespace.yaml:6"]);
}

#[test]
fn a_user_namespace_counts_only_where_the_release_is_known_to_ignore_it() {
    let hardened = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}\n      hostUsers: false";
    for (settings, findings) in
        [("", 0), ("kubernetesVersion: '1.35'", 0), ("kubernetesVersion: '1.34'", 1)]
    {
        let repo = Repo::argo_app()
            .base(".github/presync.yml", format!("clusters: {{in-cluster: {{{settings}}}}}"))
            .base("app/namespace.yaml", enforcing("restricted"))
            .head("app/web.yaml", deployment("web", hardened));
        assert_eq!(repo.review().places().len(), findings, "{settings}");
    }
}

#[test]
fn what_may_change_the_pods_first_lowers_the_certainty() {
    let webhook = |resource: &str| {
        format!(
            "{GROUP}\nkind: MutatingWebhookConfiguration\nmetadata: {{name: inject}}\nwebhooks:\n  - rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [{resource}]}}]\n"
        )
    };
    for (mutator, severity) in [
        (webhook("services"), "error"),
        (webhook("pods"), "warning"),
        (kyverno("validate: {deny: {}}"), "error"),
        (kyverno("mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}"), "warning"),
        (
            kyverno("mutate: {patchStrategicMerge: {spec: {containers: [{+(resources): {}}]}}}"),
            "notice",
        ),
        (kyverno("generate: {kind: LimitRange}"), "notice"),
    ] {
        let repo = Repo::argo_app()
            .base("app/mutator.yaml", &mutator)
            .base("app/quota.yaml", core("ResourceQuota", "{hard: {cpu: 1}}"))
            .head("app/web.yaml", deployment("web", ""));
        assert_eq!(repo.review().finding("admission/quota")["severity"], severity, "{mutator}");
    }
}

#[test]
fn a_quota_is_shared_and_what_grows_past_it_is_blamed() {
    let asking = |name| deployment(name, "resources: {requests: {cpu: 250m}}");
    let repo = || {
        Repo::argo_app()
            .base("app/quota.yaml", core("ResourceQuota", "{hard: {requests.cpu: 1}}"))
            .base("app/api.yaml", asking("api"))
            .base("app/web.yaml", asking("web"))
    };
    let review = repo().edit("app/web.yaml", "250m", "300m").review();
    assert_eq!(review.places(), ["admission/quota app/web.yaml:14"]);
    assert!(
        review.message("admission/quota").contains("`1100m` of `requests.cpu` where it allows `1`")
    );
    assert_eq!(
        repo().edit("app/web.yaml", "replicas: 2", "replicas: 3").review().places(),
        ["admission/quota app/web.yaml:6"]
    );

    let full = repo().edit("app/web.yaml", "1.27.0", "1.28.0").review();
    full.assert_quiet();
    assert!(full.message("admission/quota").contains("may stall"));
}

#[test]
fn removing_the_range_that_gave_the_defaults_shuts_out_what_relied_on_it() {
    let repo = Repo::argo_app()
        .base("app/quota.yaml", core("ResourceQuota", "{hard: {cpu: 4}}"))
        .base(
            "app/range.yaml",
            core("LimitRange", "{limits: [{type: Container, default: {cpu: 1}}]}"),
        )
        .base("app/web.yaml", deployment("web", ""))
        .delete("app/range.yaml");
    assert_eq!(repo.review().places(), ["admission/quota app/web.yaml:12"]);
}

#[test]
fn a_stricter_policy_or_parameter_is_held_against_what_is_left_alone() {
    let repo = bound("deployments", "object.spec.replicas < 5")
        .base("app/web.yaml", deployment("web", ""));
    assert_eq!(
        repo.edit("app/policy.yaml", "< 5", "< 2").review().places(),
        ["admission/policy app/policy.yaml:9"]
    );

    let repo = || {
        let kind = "paramKind: {apiVersion: v1, kind: ConfigMap}";
        Repo::argo_app()
            .base(
                "app/policy.yaml",
                policy("deployments", "object.spec.replicas < int(params.data.most)", kind),
            )
            .base(
                "app/binding.yaml",
                binding("paramRef: {name: limits, parameterNotFoundAction: Deny}"),
            )
            .base("app/limits.yaml", config_map("limits", "most: '5'"))
            .base("app/web.yaml", deployment("web", ""))
    };
    assert_eq!(
        repo().edit("app/limits.yaml", "5", "2").review().places(),
        ["admission/policy app/limits.yaml:6"]
    );
    assert!(
        repo()
            .delete("app/limits.yaml")
            .review()
            .message("admission/policy")
            .contains("parameters are missing")
    );
    assert_eq!(
        repo().edit("app/web.yaml", "replicas: 2", "replicas: 7").review().places(),
        ["admission/policy app/web.yaml:6"]
    );
}

#[test]
fn a_policy_on_deletion_is_held_against_what_is_pruned() {
    let guard = policy("configmaps", "oldObject.metadata.name != 'kept'", "")
        .replace("CREATE, UPDATE", "DELETE");
    let repo = bound("", "")
        .base("app/policy.yaml", guard)
        .base("app/kept.yaml", config_map("kept", "a: b"))
        .base("app/other.yaml", config_map("other", "a: b"))
        .delete("app/other.yaml");
    repo.review().assert_quiet();
    assert!(
        repo.delete("app/kept.yaml")
            .review()
            .message("admission/policy")
            .contains("refuses to delete ConfigMap `kept`")
    );
}

#[test]
fn what_git_does_not_show_is_never_a_denial() {
    for (expression, findings) in [
        ("request.userInfo.username == 'ann'", 0),
        ("authorizer.group('').resource('pods').check('get').allowed()", 0),
        ("object.metadata.name.size() < 5", 0),
        ("namespaceObject.metadata.labels['team'] == 'shop'", 0),
        ("object.spec.missing || request.userInfo.username == 'ann'", 0),
        ("noSuchFunction(object)", 0),
        ("object.spec.volumes.all(v, !has(v.hostPath))", 0),
        ("request.userInfo.username == 'ann' && object.spec.containers.size() > 1", 1),
    ] {
        let review = bound("pods", expression).head("app/web.yaml", deployment("web", "")).review();
        assert_eq!((review.places().len(), review.is_complete()), (findings, true), "{expression}");
    }
}

#[test]
fn an_expression_past_its_budget_is_listed_as_not_checked() {
    let nested =
        "lists.range(300).all(a, lists.range(300).all(b, lists.range(300).all(c, true))) && false";
    let review = bound("deployments", nested).head("app/web.yaml", deployment("web", "")).review();
    assert!(review.places().is_empty() && !review.is_complete(), "{review:?}");
}

#[test]
fn a_message_is_not_built_from_a_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: heron-4711}\n";
    let telling = policy(
        "secrets",
        "false",
        "    messageExpression: string(base64.decode(object.data.password)).upperAscii()",
    );
    let review =
        bound("", "").base("app/policy.yaml", telling).head("app/secret.yaml", secret).review();
    assert!(review.message("admission/policy").contains("asks for `false`"), "{review:?}");
}

#[test]
fn kyverno_policies_that_match_are_named_once_and_leave_the_review_complete() {
    let repo = || Repo::argo_app().base("app/kyverno.yaml", kyverno("validate: {deny: {}}"));
    let none = repo().head("app/map.yaml", config_map("web", "a: b")).review();
    assert_eq!(none.0["not_evaluated"], serde_json::json!([]));

    let repo = repo()
        .head("app/a.yaml", deployment("first", ""))
        .head("app/b.yaml", deployment("second", ""));
    let review = repo.review();
    assert_eq!(
        review.0["not_evaluated"],
        serde_json::json!([{"engine": "Kyverno", "policies": ["harden"]}])
    );
    assert!(review.is_complete());
    for format in ["text", "markdown", "html"] {
        let shown = repo.stdout(&["review", "--base", "main", "--offline", "--format", format]);
        assert_eq!(
            (shown.matches("harden").count(), shown.matches("Policies not evaluated").count()),
            (1, 1),
            "{shown}"
        );
    }
}

fn with_own_policy() -> Repo {
    Repo::argo_app()
        .base(".github/presync.yml", "failOn: error\npolicies: [policies/house.yaml]\n")
        .base("policies/house.yaml", policy("deployments", "object.spec.replicas > 2", ""))
}

#[test]
fn a_policy_that_the_settings_name_needs_no_binding_and_comes_from_the_base() {
    let repo = with_own_policy().head("app/web.yaml", deployment("web", "")).edit(
        "policies/house.yaml",
        "> 2",
        "> 0",
    );
    let review = repo.review();
    assert_eq!(review.places(), ["admission/policy app/web.yaml:6"]);
    assert_eq!(review.finding("admission/policy")["outcome"], "against-policy");
    assert_eq!(review.not_checked(), ["policies/house.yaml settings"]);
    assert_eq!(
        (review.applications(), review.is_complete()),
        (vec!["app rendered".to_owned()], true)
    );
}

#[test]
fn a_policy_file_that_is_missing_or_broken_is_a_fault_of_the_settings() {
    for (repo, cause) in [
        (with_own_policy().delete("policies/house.yaml"), "`policies/house.yaml` does not exist"),
        (
            with_own_policy().edit("policies/house.yaml", "> 2", "> > 2"),
            "an expression that does not parse at line 9",
        ),
        (
            with_own_policy().edit("policies/house.yaml", "kind: V", " kind: V"),
            "does not parse at line 2",
        ),
        (
            with_own_policy().edit("policies/house.yaml", "validations", "validation"),
            "lacks `spec.validations`",
        ),
        (
            with_own_policy().head("policies/house.yaml", config_map("a", "a: b")),
            "holds no ValidatingAdmissionPolicy",
        ),
    ] {
        let review = repo.review();
        assert_eq!(review.places(), ["settings/invalid .github/presync.yml:2"]);
        assert!(review.message("settings/invalid").contains(cause), "{review:?}");
    }
}
