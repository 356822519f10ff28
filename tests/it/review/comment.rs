//! What a reviewer reads first.

use crate::repo::{Repo, application, config_map, deployment, service};

fn markdown(repo: &Repo) -> String {
    String::from_utf8(repo.run(&["review", "--offline", "--format", "markdown"]).stdout).unwrap()
}

fn like_changes(repo: Repo) -> Vec<String> {
    let groups = repo.review().0["like_changes"].clone();
    groups.as_array().unwrap().iter().map(|own| own["text"].as_str().unwrap().into()).collect()
}

#[test]
fn it_gives_the_verdict_the_unseen_the_findings_and_a_line_for_like_changes() {
    let names = ["a", "b", "c", "d", "e"];
    let repo = names.iter().fold(Repo::new(), |repo, name| {
        repo.base(&format!("argocd/{name}.yaml"), application(name))
            .base(&format!("{name}/web.yaml"), deployment(name, ""))
    });
    let repo = names.iter().fold(repo, |repo, name| {
        repo.edit(&format!("{name}/web.yaml"), "replicas: 2", "replicas: 3")
    });
    let repo = repo
        .head("a/service.yaml", service("web", "80\n      targetport: 1"))
        .head("a/thing.yaml", "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}");
    let text = markdown(&repo);
    let places = [
        "### presync: 1 error",
        "#### Not checked",
        "`drift/pruned-field`",
        "  ```yaml\n        targetPort: 1\n  ```",
        "- Deployment `a` and 4 more: `spec.replicas` from `2` to `3` (in 5 applications)\n",
        "<summary>5 applications</summary>",
    ]
    .map(|part| text.find(part).unwrap_or_else(|| panic!("{part} is not in {text}")));
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn a_new_item_of_a_list_shifts_no_other() {
    let repo =
        Repo::argo_app().base("app/web.yaml", deployment("web", "env: [{name: A, value: a}]"));
    assert_eq!(
        like_changes(repo.edit("app/web.yaml", "[{", "[{name: B, value: b}, {")),
        ["Deployment `web`: `env.name` is set to `B`, `env.value` is set to `b`"]
    );
}

#[test]
fn a_value_that_the_diff_masks_is_not_told() {
    let repo = Repo::argo_app().base("app/map.yaml", config_map("web", "password: k7x"));
    assert_eq!(
        like_changes(repo.edit("app/map.yaml", "k7x", "q9z")),
        ["ConfigMap `web`: `data.password` changes"]
    );
}

#[test]
fn an_audit_speaks_of_no_change() {
    let repo = Repo::argo_app().base("app/service.yaml", service("web", "80"));
    for format in ["text", "markdown", "html"] {
        let text = repo.stdout(&["check", "--offline", "--format", format]);
        assert!(text.contains(" resource") && !text.contains("1 added"), "{text}");
    }
    let empty = Repo::new().base("README.md", "# Nothing yet\n");
    assert_eq!(empty.stdout(&["check", "--offline"]), "No application was found.\n");
}
