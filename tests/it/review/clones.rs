//! However a clone keeps its objects, the review is the same.

use crate::repo::{ORIGIN, Repo, Review, service};

/// It has enough files for them to be read ahead.
fn with_bad_port() -> Repo {
    let repo = Repo::argo_app().base("app/service.yaml", service("web", "80"));
    for number in 0..40 {
        repo.write(&format!("app/{number}.yaml"), service(&format!("web-{number}"), "80"));
    }
    let repo = repo.edit("app/service.yaml", "80", "80800");
    repo.commit("change");
    repo
}

fn clone(repo: &Repo, flags: &[&str]) -> String {
    let folder = format!("../clone{}", flags.concat());
    let source = format!("file://{}", repo.path().display());
    repo.git(&[&["clone", "-q", "--bare"], flags, &[&source, &folder]].concat());
    repo.git(&["-C", &folder, "remote", "set-url", "origin", ORIGIN]);
    folder
}

fn review_in(repo: &Repo, folder: &str) -> Review {
    let _ = std::fs::remove_dir_all(repo.scratch().join("cache"));
    repo.review_with(&["--offline", "--head", "change", "--repo", folder])
}

#[test]
fn every_kind_of_clone_and_a_folder_inside_one_give_the_same_report() {
    let repo = with_bad_port();
    let expected = review_in(&repo, ".");
    assert_eq!(expected.places(), ["apply/invalid app/service.yaml:8"]);
    let shallow = clone(&repo, &["--depth=1", "--no-single-branch"]);
    // Only git itself reads one with an extension that presync does not know.
    let extended = clone(&repo, &["--no-tags"]);
    repo.git(&["-C", &extended, "config", "extensions.noop", "true"]);
    for folder in ["app", &clone(&repo, &[]), &shallow, &extended] {
        assert_eq!(review_in(&repo, folder), expected, "{folder}");
    }
}

#[test]
fn a_partial_clone_fetches_nothing_and_its_review_is_incomplete() {
    let repo = with_bad_port();
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let folder = clone(&repo, &["--filter=blob:none"]);
    let source = format!("file://{}", repo.path().display());
    repo.git(&["-C", &folder, "remote", "set-url", "origin", &source]);
    let count = || repo.git(&["-C", &folder, "count-objects", "-v"]);
    let before = count();
    assert!(!review_in(&repo, &folder).is_complete());
    assert_eq!(count(), before);
}

#[test]
fn a_rename_is_not_taken_for_a_deletion_when_git_is_missing() {
    let repo = with_bad_port();
    repo.git(&["mv", "app/service.yaml", "app/web.yaml"]);
    repo.commit("rename");
    let base = repo.git(&["rev-parse", "change~1"]);
    let mut presync = repo.command();
    presync.env("PATH", "").args(["review", "--offline", "--base", &base, "--head", "change"]);
    let output = presync.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("git could not be started"));
    assert_eq!(output.status.code(), Some(2));
}
