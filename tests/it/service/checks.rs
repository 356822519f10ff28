//! Check runs: none stays open, and a commit has one verdict however many pull requests it heads.

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::standin::{Fault, GitHub, Repo};

on_both_databases!(
    the_check_of_an_abandoned_job_is_ended_with_the_cause,
    a_commit_has_the_worst_verdict_of_its_open_pull_requests,
);

const FORBIDDEN: Fault = Fault::Refused((403, "Resource not accessible by integration"));

fn said(check: &serde_json::Value) -> &str {
    check["output"]["summary"].as_str().unwrap()
}

#[test]
fn a_run_is_found_again_although_the_list_lags() {
    let github = GitHub::start();
    github.state().check_list_lags = true;
    github.state().faults.push(("git fetch", Fault::Before));
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    open_faulty(repo, &["a"]);
    server.settle();
    assert_reviewed_once(&github, repo, 1);
    assert_conforms(&github);
}

#[test]
fn a_run_whose_making_was_never_confirmed_ends_like_the_one_in_its_place() {
    let github = GitHub::start();
    github.state().check_list_lags = true;
    github.state().faults.push(("POST /check-runs", Fault::AfterTakingEffect));
    let _server = server(&github).start(&github);
    let head = gitops(&github).open(&[("app/a.yaml", Some(&mended("a")))]).head;
    github.wait_for("the second run", |state| (state.checks.len() == 2).then_some(()));
    github.state().check_list_lags = false;
    github.finished_check(&head, 1);
    assert_eq!(conclusions(&github, &head), ["success", "success"]);
}

fn the_check_of_an_abandoned_job_is_ended_with_the_cause(database: Database) {
    let github = GitHub::start();
    let server = server_on(&github, &database).with("PRESYNC_RETRY_MILLIS", 2).start(&github);
    let repo = gitops(&github);
    // Enough to outlast the job, and the first sweep too.
    github.state().faults.extend([("PATCH {check_run_id}", FORBIDDEN); 3]);
    let head = repo.open(&[("app/a.yaml", Some(&mended("a")))]).head;
    let check = github.finished_check(&head, 1);
    assert_eq!(check["conclusion"], "failure");
    assert_says(said(&check), &["not accessible", "checks=write", "/presync review"]);
    assert_says(&server.log(), &["abandoned"]);
    repo.rerun(&check);
    server.settle();
    assert_eq!(conclusions(&github, &head), ["failure", "success"]);
    assert_eq!(database.count("open_checks"), 0);
    assert_conforms(&github);
}

#[test]
fn the_check_of_a_job_that_is_lost_or_of_an_unknown_kind_is_ended() {
    for mishap in
        ["DELETE FROM jobs", r#"UPDATE jobs SET task = '{"kind": "new"}', leased_until = 0"#]
    {
        let (github, database) = (GitHub::start(), Database::sqlite());
        let mut server =
            server_on(&github, &database).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
        github.state().faults.push(("git fetch", Fault::Hold));
        let head = open_faulty(gitops(&github), &["a"]).head;
        github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
        server.kill();
        github.state().held = 0;
        database.execute(mishap);
        server.launch();
        assert_says(said(&github.finished_check(&head, 1)), &["/presync review"]);
        assert_eq!(conclusions(&github, &head), ["failure"]);
    }
}

#[test]
fn a_slow_review_is_not_swept_and_closing_its_pull_request_ends_its_check() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("git fetch", Fault::Hold));
    let slow = open_faulty(repo, &["a"]).head;
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    // A younger check that only a sweep can end shows that one has passed over the older.
    github.state().faults.extend([("PATCH {check_run_id}", FORBIDDEN); 2]);
    github.finished_check(&open_faulty(repository(&github, 1, "acme/other", &[]), &["b"]).head, 1);
    assert_eq!(conclusions(&github, &slow), ["in_progress"]);
    repo.edit_pull(1, |pull| pull.closed = true);
    github.send(&repo.pull_event("closed", 1));
    server.settle();
    github.state().held = 0;
    assert_eq!(conclusions(&github, &slow), ["cancelled"]);
}

#[test]
fn a_review_that_cannot_succeed_is_not_run_again_when_saying_so_fails() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let mut event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    event.payload["repository"]["clone_url"] = "not an address".into();
    github.state().faults.extend([("PATCH {check_run_id}", Fault::Before); 3]);
    github.send(&event);
    assert_says(said(&github.finished_check(&repo.pull(1).head, 1)), &["not an address"]);
    assert_eq!(server.log().matches("the review failed").count(), 1);
}

/// A branch that has the fault already, so that a change which brings it is harmless there.
fn add_staging(repo: Repo) {
    let files = [("app/a.yaml", Some(&*faulty("a")))];
    repo.commit("refs/heads/staging", Some("refs/heads/main"), &files);
}

fn a_commit_has_the_worst_verdict_of_its_open_pull_requests(database: Database) {
    let github = GitHub::start();
    let server = server_on(&github, &database).start(&github);
    let repo = gitops(&github);
    add_staging(repo);
    let head = open_faulty(repo, &["a"]).head;
    let verdicts = || {
        server.settle();
        github.state().verdicts_of(&head)
    };
    assert_eq!(verdicts(), ["failure"; 2]);
    repo.open_again(1, "staging");
    assert_eq!(verdicts(), ["failure"; 2]);
    assert_eq!(conclusions(&github, &head), ["failure"; 2], "at no moment did the commit pass");
    assert_says(said(&github.finished_check(&head, 2)), &["#1 into `main`", "#2 into `staging`"]);

    for (action, verdict) in [("closed", "success"), ("reopened", "failure")] {
        repo.edit_pull(1, |pull| pull.closed = action == "closed");
        github.send(&repo.pull_event(action, 1));
        assert_eq!(verdicts(), [verdict; 2]);
    }
    repo.push(1, &[("notes.txt", Some("Another head.\n"))]);
    assert_eq!(verdicts(), ["success"; 2]);
    assert_conforms(&github);
}

#[test]
fn a_failure_counts_although_a_newer_run_of_the_commit_passed_first() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    add_staging(repo);
    github.state().faults.push(("GET /files", Fault::Hold));
    let head = open_faulty(repo, &["a"]).head;
    github.wait_for("the list of files", |state| (state.held == 1).then_some(()));
    repo.open_again(1, "staging");
    assert_eq!(github.finished_check(&head, 2)["conclusion"], "success");
    github.state().held = 0;
    server.settle();
    assert_eq!(github.state().verdicts_of(&head), ["failure"; 2]);
}
