//! What a review may read beyond its own repository, and who then sees it.

use super::action::job_with;
use super::fixtures::*;
use super::standin::{GitHub, Repo};
use crate::review::site::{Site, found};
use crate::review::ssh::Host;

const SETTINGS: &str = ".github/presync.yml";

fn library(github: &GitHub, installation: u64) -> Repo<'_> {
    let (listing, account) = ("resources: [account.yaml]\n", mended("confidential"));
    let files = [("base/kustomization.yaml", Some(listing)), ("base/account.yaml", Some(&account))];
    github.repository(installation, "acme/library", &files)
}

fn using_library(github: &GitHub, revision: &str) -> String {
    format!("resources: ['{}/acme/library.git//base?ref={revision}']\n", github.url)
}

/// All that the check says of a new pull request with this kustomization.
fn check_of(github: &GitHub, repo: Repo, kustomization: &str, fork: bool) -> String {
    let number = repo.propose(&[("app/kustomization.yaml", Some(kustomization))]);
    repo.edit_pull(number, |pull| pull.fork = fork);
    github.send(&repo.pull_event("opened", number));
    github.finished_check(&repo.pull(number).head, 1).to_string()
}

#[test]
fn a_sibling_is_shown_only_to_those_who_may_see_it() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let (repo, library) = (gitops(&github), library(&github, 1));
    // A render of a fixed commit is otherwise kept for ever.
    let pinned = using_library(&github, &super::standin::git::tip(&library.git_dir(), "main"));
    for (own, other, fork, is_shown) in [
        ("private", "private", false, true),
        ("private", "private", true, false),
        ("public", "private", false, false),
        ("public", "public", false, true),
        ("public", "internal", false, false),
        ("internal", "internal", false, true),
        ("internal", "private", false, false),
    ] {
        repo.set_visibility(own);
        library.set_visibility(other);
        let check = check_of(&github, repo, &pinned, fork);
        assert_eq!(check.contains("confidential"), is_shown, "{own} {other} {fork}: {check}");
    }
    let tokens = github.state().tokens.clone();
    let mut readers = tokens.values().filter(|token| token.permissions.contains_key("contents"));
    assert!(readers.all(|token| token.repositories.len() == 1));
}

#[test]
fn no_sibling_is_read_in_another_installation_or_against_the_operators_word() {
    for (installation, no_siblings) in [(2, false), (1, true)] {
        let github = GitHub::start();
        let _server = server(&github).with("PRESYNC_NO_SIBLINGS", no_siblings).start(&github);
        let (repo, _) = (gitops(&github), library(&github, installation));
        let check = check_of(&github, repo, &using_library(&github, "main"), false);
        assert!(!check.contains("confidential") && check.contains("acme/library"), "{check}");
    }
}

#[test]
fn a_jobs_token_opens_a_private_sibling_only_for_a_private_repository() {
    let github = GitHub::start();
    let (repo, library) = (gitops(&github), library(&github, 1));
    repo.propose(&[("app/kustomization.yaml", Some(&using_library(&github, "main")))]);
    let token = github.state().job_token(repo.id, "write");
    github.state().tokens.get_mut(&token).unwrap().repositories.push(library.id);
    for (own, fork, is_shown) in
        [("private", false, true), ("private", true, false), ("public", false, false)]
    {
        repo.set_visibility(own);
        repo.edit_pull(1, |pull| pull.fork = fork);
        let (_, _, summary) =
            job_with(&github, repo.pull_event("opened", 1), &[("GITHUB_TOKEN", &token)]);
        assert_eq!(summary.contains("confidential"), is_shown, "{own} {fork}: {summary}");
    }
}

#[test]
fn the_organisations_settings_hold_for_forks_and_not_where_more_can_see() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let (repo, shared) = (gitops(&github), github.repository(1, "acme/.github", &[]));
    let conclusion = |fork| {
        let number = repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
        repo.edit_pull(number, |pull| pull.fork = fork);
        github.send(&repo.pull_event("opened", number));
        github.finished_check(&repo.pull(number).head, 1)["conclusion"].take()
    };
    std::fs::remove_file(shared.git_dir().join("refs/heads/main")).unwrap();
    assert_eq!(conclusion(false), "failure");
    assert_eq!(repo.pull(1).inline.len(), 1, "an empty repository has no settings");
    shared.commit("refs/heads/main", None, &[(SETTINGS, Some("failOn: never\n"))]);
    assert_eq!([conclusion(false), conclusion(true)], ["neutral"; 2]);
    repo.set_visibility("public");
    assert_eq!(conclusion(false), "failure");
}

#[test]
fn a_public_repository_is_not_judged_by_the_crds_of_a_private_one() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let (repo, operators) = (gitops(&github), repository(&github, 1, "acme/operators", &[]));
    operators.push_to_main(&[("app/crd.yaml", Some(&widget_crd("example.com", "size")))]);
    server.settle();
    for (own, comments) in [("private", 1), ("public", 0)] {
        repo.set_visibility(own);
        let pull = repo.open(&[("app/widget.yaml", Some(WIDGET))]);
        github.finished_check(&pull.head, 1);
        assert_eq!(repo.pull(pull.number).inline.len(), comments, "{own}");
    }
}

#[test]
fn the_owners_key_serves_its_repositories_that_are_not_public() {
    let (github, host, folder) = (GitHub::start(), Host::start(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("acme.yml"), host.credentials()).unwrap();
    let server = server(&github).with("PRESYNC_CREDENTIALS_DIR", folder.path().display());
    let _server = server.with("PRESYNC_ALLOW_REMOTE", &host.url).start(&github);
    let repo = gitops(&github);
    for (own, fork, is_read) in
        [("private", false, true), ("private", true, false), ("public", false, false)]
    {
        repo.set_visibility(own);
        let check = check_of(&github, repo, &host.kustomization(), fork);
        assert_eq!(check.contains("apply/invalid"), is_read, "{own} {fork}: {check}");
    }
}

#[test]
fn a_name_that_only_the_proxy_can_look_up_is_left_to_it() {
    let (github, proxy) = (GitHub::start(), Site::new(|_, _| Some(found(mended("proxied")))));
    let server = server(&github).with("http_proxy", &proxy.url).with("no_proxy", "127.0.0.1");
    let _server = server.start(&github);
    // It is too long for DNS, so no query leaves this machine.
    let remote = format!("resources: ['http://{}.test/a.yaml']\n", "a".repeat(70));
    assert_says(&check_of(&github, gitops(&github), &remote, false), &["proxied"]);
}
