//! Variants and near misses of the rules that grew out of incidents. Each rule's page has its plain case.

use crate::repo::{Repo, application, service_account};

const FLAGS: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: flags\ndata:\n  mode: blue\n";
pub const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web:1}, {name: proxy, image: proxy:1}]
";

pub fn deployed() -> Repo {
    Repo::argo_app().base("app/flags.yaml", FLAGS).base("app/web.yaml", WEB)
}

/// Reviews one change that adds all the files, and returns the places of one rule's findings.
pub fn places_of(rule: &str, repo: Repo, files: &[(&str, &str)]) -> Vec<String> {
    let review = files.iter().fold(repo, |repo, (file, text)| repo.head(file, text)).review();
    let mut places: Vec<String> = review
        .places()
        .iter()
        .filter_map(|place| Some(place.strip_prefix(rule)?.trim().to_owned()))
        .collect();
    places.sort();
    places
}

#[test]
fn live_writes_are_found_in_every_form() {
    let files = [
        ("a.md", "Run:\r\n\r\n```console\r\n$ oc edit configmaps flags -n app\r\n```\r\n"),
        (
            "b.md",
            "```sh\ncat <<EOF | kubectl apply -f -\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: flags}\nEOF\n```\n",
        ),
        (
            "c.sh",
            "NS=app\n# Do not run twice.\nkubectl -n \"$NS\" set image deploy/web web=web:2\n",
        ),
        ("d.md", "Then manually edit the\n`flags` ConfigMap.\n"),
        ("e.md", "1. Scale up: `kubectl scale deployment web --replicas 5`\n"),
        (
            "f.md",
            "```\nkubectl get cm flags -o yaml | sed s/blue/green/ | kubectl replace -f -\n```\n",
        ),
        (
            "Makefile",
            "green:\n\t@kubectl patch cm flags --type=json -p='[{\"op\":\"replace\",\"path\":\"/data/mode\",\"value\":\"x\"}]'\n",
        ),
    ];
    let found = places_of("configmap/manual-patch", deployed(), &files);
    assert_eq!(found, ["Makefile:2", "a.md:4", "b.md:2", "c.sh:3", "d.md:1", "e.md:1", "f.md:2"]);
}

#[test]
fn writes_that_do_no_harm_or_are_not_asked_for_stay_quiet() {
    let files = [
        ("a.md", "Do not do this:\n\n```sh\nkubectl edit cm flags\n```\n"),
        ("b.md", "We ran `kubectl edit cm flags` during the outage.\n"),
        (
            "c.md",
            "```sh\nargocd app set app --sync-policy none\nkubectl scale deploy/web --replicas=0\n```\n",
        ),
        (
            "d.md",
            "```sh\nkubectl annotate deploy web note=hello\nkubectl delete cm flags\nkubectl patch cm flags --dry-run=server -p '{}'\n```\n",
        ),
        ("e.sh", "echo kubectl edit cm flags\nkubectl exec deploy/web -- kubectl edit cm flags\n"),
        ("docs/postmortems/outage.md", "```sh\nkubectl edit cm flags\n```\n"),
        ("found.md", "`kubectl edit cm flags`\n"),
    ];
    assert_eq!(places_of("configmap/manual-patch", deployed(), &files), ["found.md:1"]);
}

#[test]
fn an_old_runbook_is_reported_when_git_takes_over_its_config_map() {
    let repo = Repo::argo_app()
        .base("app/web.yaml", WEB)
        .base("docs/flags.md", "Run `kubectl edit cm flags`.\n");
    assert_eq!(
        places_of("configmap/manual-patch", repo, &[("app/flags.yaml", FLAGS)]),
        ["docs/flags.md:1"]
    );
}

#[test]
fn a_doc_is_held_against_what_the_change_switches() {
    let off = application("app").replace("selfHeal: true", "selfHeal: false");
    let repo = deployed()
        .base("app/README.md", "Self-heal is enabled, so edits are undone.\n")
        .base("README.md", "Pruning is enabled for `app`.\n\nSelf-heal is enabled for `other`.\n\nIf self-heal is enabled for `app`, wait.\n")
        .base("CHANGELOG.md", "Self-heal is enabled for `app`.\n");
    assert_eq!(
        places_of("docs/contradiction", repo, &[("argocd/app.yaml", &off)]),
        ["app/README.md:1"]
    );
}

#[test]
fn a_container_policy_replaces_the_wildcard_and_its_cap() {
    let autoscaler = |name: &str, own: &str| {
        format!(
            "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\nmetadata: {{name: {name}}}\nspec:\n  \
             targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}\n  resourcePolicy:\n    containerPolicies:\n      \
             - {{containerName: '*', maxAllowed: {{cpu: 1}}}}\n      - {own}\n"
        )
    };
    let files = [
        ("app/a.yaml", &*autoscaler("a", "{containerName: proxy, maxAllowed: {memory: 1Gi}}")),
        ("app/b.yaml", &*autoscaler("b", "{containerName: proxy, mode: 'Off'}")),
        ("app/c.yaml", &*autoscaler("c", "{containerName: gone}")),
    ];
    assert_eq!(places_of("load/uncapped-vpa", deployed(), &files), ["app/a.yaml:9"]);
}

#[test]
fn filters_hide_a_kind_in_every_group_and_a_namespace_only_from_rules_confined_to_it() {
    let config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kyverno}\ndata:\n  resourceFilters: '[Node,*,*][*/*,kube-system,*][Pod/binding,*,*]'\n";
    let policy = |name: &str, resources: &str| {
        format!(
            "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: {name}}}\nspec:\n  rules:\n    - name: r\n      \
             match: {{any: [{{resources: {resources}}}]}}\n      mutate: {{patchStrategicMerge: {{}}}}\n"
        )
    };
    let files = [
        ("app/a.yaml", &*policy("a", "{kinds: [longhorn.io/v1beta2/Node]}")),
        ("app/b.yaml", &*policy("b", "{kinds: [Pod], namespaces: [kube-system]}")),
        ("app/c.yaml", &*policy("c", "{kinds: [Pod], namespaces: [kube-system, web]}")),
        ("app/d.yaml", &*policy("d", "{kinds: [Pod, '*', Node/status]}")),
    ];
    let repo = Repo::argo_app().base("app/config.yaml", config);
    assert_eq!(places_of("policy/filtered-kind", repo, &files), ["app/a.yaml:7", "app/b.yaml:7"]);
}

#[test]
fn a_parent_orders_its_children_only_if_it_checks_their_health() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: queues.example.com}\nspec:\n  group: example.com\n  \
               scope: Namespaced\n  names: {kind: Queue, plural: queues}\n  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]\n";
    let health = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd}\ndata:\n  resource.customizations.health.argoproj.io_Application: return {}\n";
    let severity = |operator_wave: i32, checks_health: bool| {
        let in_wave =
            format!("  annotations: {{argocd.argoproj.io/sync-wave: '{operator_wave}'}}\nspec:");
        let review = Repo::new()
            .base("root.yaml", application("root"))
            .base(
                "root/settings.yaml",
                if checks_health { health.into() } else { service_account("root") },
            )
            .head("root/app.yaml", application("app"))
            .head("root/operator.yaml", application("operator").replacen("spec:", &in_wave, 1))
            .head("operator/crd.yaml", crd)
            .head(
                "app/queue.yaml",
                "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: orders}\n",
            )
            .review();
        let findings = review.0["findings"].as_array().unwrap().iter();
        findings
            .filter(|finding| finding["rule"] == "wave/cross-application")
            .map(|finding| finding["severity"].to_string())
            .collect::<String>()
    };
    assert_eq!(
        [severity(-1, true), severity(-1, false), severity(1, true)],
        ["", "\"warning\"", "\"error\""]
    );
}
