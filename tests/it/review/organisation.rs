//! Settings that a repository's own extend.

use std::process::Output;

use crate::repo::{Repo, Review, deployment, service};

const FILE: &str = ".github/presync.yml";

fn run(repo: &Repo, organisation: &Repo) -> Output {
    let folder = organisation.path().display().to_string();
    repo.run(&["review", "--offline", "--format", "json", "--org-settings", &folder])
}

#[test]
fn a_repositorys_own_entries_hold_and_lists_are_joined() {
    let shared = "failOn: never\nexclude: [app/a.yaml]\nrules: {apply/invalid: {severity: warning}}\n\
        entryPoints: [{path: elsewhere}]\n";
    let organisation = Repo::new().base(FILE, shared).branch();
    let outcome = |own: &str| {
        let repo = ["a", "b"].iter().fold(Repo::argo_app().base(FILE, own), |repo, name| {
            repo.head(&format!("app/{name}.yaml"), service(name, "0"))
        });
        let output = run(&repo, &organisation);
        let (status, review) = (output.status.code().unwrap(), Review::from(output));
        assert!(review.is_complete());
        let severities = review.0["findings"].as_array().unwrap().iter();
        (status, Vec::from_iter(severities.map(|own| own["severity"].as_str().unwrap().to_owned())))
    };
    assert_eq!(outcome(""), (0, vec!["warning".into()]));
    assert_eq!(outcome("failOn: warning"), (1, vec!["warning".into()]));
    assert_eq!(outcome("rules: {apply/invalid: {}}"), (0, vec!["error".into()]));
    assert_eq!(outcome("exclude: [app/b.yaml]"), (0, vec![]));
}

#[test]
fn its_policies_are_its_own_files_and_its_faults_are_named() {
    let page = include_str!("../../../docs/settings.md");
    let policy = page.split("```").find(|block| block.contains("two-replicas")).unwrap();
    let organisation = Repo::new()
        .base(FILE, "policies: [policies]\nstrikt: true\n")
        .base("policies/replicas.yaml", policy.trim_start_matches("yaml"))
        .branch();
    let alone = deployment("web", "").replace("replicas: 2", "replicas: 1");
    let review = Review::from(run(&Repo::argo_app().head("app/web.yaml", alone), &organisation));
    assert!(review.message("admission/policy").contains("two replicas"));
    assert_eq!(review.not_checked(), ["the organisation's presync.yml settings"]);
}

#[test]
fn without_them_there_is_no_review() {
    let repo = Repo::argo_app().head("app/web.yaml", service("web", "80"));
    let output = repo.run(&["review", "--offline", "--org-settings", "example/.github"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("github.com/example/.github"));
}
