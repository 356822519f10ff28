//! Crashes, outages and neighbours, one at a time.

use rustix::process::Signal;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::process::eventually;
use super::standin::{Fault, GitHub};

on_both_databases!(
    a_job_that_dies_after_any_post_finds_its_own_work,
    a_busy_installation_does_not_starve_another,
    every_acknowledged_delivery_survives_a_kill,
);

const POSTS: [&str; 3] = ["POST /check-runs", "POST /reviews", "POST {issue_number}/comments"];

fn a_job_that_dies_after_any_post_finds_its_own_work(database: Database) {
    let github = GitHub::start();
    let mut server = server_on(&github, &database).with("PRESYNC_LEASE_SECONDS", 4).start(&github);
    let repo = gitops(&github);
    github
        .state()
        .faults
        .extend(POSTS.into_iter().chain(["PATCH {check_run_id}"]).map(|call| (call, Fault::Hold)));
    open_faulty(repo, &["a"]);
    for killed in 1..=4 {
        github.wait_for("a call to take effect", |state| (state.held == killed).then_some(()));
        server.kill();
        server.launch();
    }
    server.settle();
    github.state().held = 0;
    assert_reviewed_once(&github, repo, 1);
}

#[test]
fn a_post_that_took_effect_before_its_error_is_not_sent_again() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    github.state().faults.extend(POSTS.map(|call| (call, Fault::AfterTakingEffect)));
    open_faulty(repo, &["a"]);
    server.settle();
    assert!(github.state().faults.is_empty());
    assert_reviewed_once(&github, repo, 1);
}

#[test]
fn repeated_and_late_deliveries_change_nothing() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    repo.propose(&[("app/a.yaml", Some(&mended("a")))]);
    let opened = repo.pull_event("opened", 1);
    repo.push(1, &[("app/a.yaml", Some(&faulty("a")))]);
    let reopened = repo.pull_event("reopened", 1);
    server.settle();
    github.send(&opened);
    server.settle();
    assert_reviewed_once(&github, repo, 1);
    // This event asks for a new review, but only the first time that it arrives.
    for status in [202, 200] {
        assert_eq!(github.deliver(&reopened, &server.url), status);
        server.settle();
        assert_eq!(conclusions(&github, &repo.pull(1).head).len(), 2);
    }
}

#[test]
fn an_event_that_is_ahead_of_the_api_is_waited_for() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let old = repo.open(&[("app/a.yaml", Some(&mended("a")))]);
    server.settle();
    let new = repo.rewrite(1, &old.head, &[("app/a.yaml", Some(&faulty("a")))]);
    let event = repo.pull_event("synchronize", 1);
    let current = github.state().pulls.insert((repo.id, 1), old).unwrap();
    github.send(&event);
    eventually("a retry", || server.log().contains("will try again").then_some(()));
    github.state().pulls.insert((repo.id, 1), current);
    assert_eq!(github.finished_check(&new, 1)["conclusion"], "failure");
}

#[test]
fn tokens_that_end_in_mid_job_are_replaced() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a"]).head, 1);
    github.state().faults.push(("POST /check-runs", Fault::Hold));
    open_faulty(repo, &["b"]);
    github.wait_for("the check", |state| (state.held == 1).then_some(()));
    github.state().tokens.clear();
    github.state().held = 0;
    server.settle();
    assert!(github.state().calls.iter().any(|call| call.status == 401));
    assert_reviewed_once(&github, repo, 2);
}

#[test]
fn a_new_token_that_is_refused_at_first_is_tried_again() {
    let github = GitHub::start();
    github.state().new_token_refusals = 2;
    let server = server(&github).with("PRESYNC_RETRY_MILLIS", 2).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a"]).head, 1);
    server.settle();
    assert_reviewed_once(&github, repo, 1);
    assert_eq!(github.state().tokens.len(), 3, "for the API, for git and for the listing");
}

#[test]
fn comments_are_not_given_up_over_a_token() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    github.state().faults.extend([("POST /reviews", Fault::Refused((401, "Bad credentials"))); 10]);
    open_faulty(repo, &["a"]);
    server.settle();
    assert_reviewed_once(&github, repo, 1);
}

#[test]
fn what_github_does_not_show_yet_is_waited_for() {
    for call in ["GET {pull_number}", "GET /files", "POST /reviews", "PATCH {check_run_id}"] {
        let github = GitHub::start();
        let server = server(&github).start(&github);
        let repo = gitops(&github);
        github.state().faults.extend([(call, Fault::NotYetThere); 2]);
        let head = open_faulty(repo, &["a"]).head;
        server.settle();
        assert!(github.state().faults.is_empty(), "{call}");
        assert_reviewed_once(&github, repo, 1);
        assert_says(
            github.finished_check(&head, 1)["output"]["summary"].as_str().unwrap(),
            &[RULE],
        );
    }
}

#[test]
fn a_review_is_published_although_its_comments_keep_failing() {
    for call in ["GET /files", "POST /reviews"] {
        let github = GitHub::start();
        let server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
        let repo = gitops(&github);
        github.state().faults.extend([(call, Fault::Before); 100]);
        let check = github.finished_check(&open_faulty(repo, &["a"]).head, 1);
        assert_eq!(check["output"]["annotations_count"], 1, "{check}");
        assert_says(summary(&repo.pull(1)), &[RULE]);
        assert_eq!(server.log().contains("will try again"), call == "POST /reviews");
    }
}

#[test]
fn when_retries_run_out_the_check_fails_with_the_cause() {
    for (call, cause) in [("git fetch", "cannot fetch"), ("GET {pull_number}", "503")] {
        let github = GitHub::start();
        let server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
        github.state().faults.extend([(call, Fault::Before); 100]);
        let head = open_faulty(gitops(&github), &["a"]).head;
        server.settle();
        assert_eq!(conclusions(&github, &head), ["failure"]);
        assert_says(
            github.finished_check(&head, 1)["output"]["summary"].as_str().unwrap(),
            &[cause, "/presync review"],
        );
    }
}

#[test]
fn sigterm_lets_the_running_review_finish() {
    let github = GitHub::start();
    let mut server = server(&github).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("git fetch", Fault::Hold));
    open_faulty(repo, &["a"]);
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    server.signal(Signal::TERM);
    eventually("the server to drain", || (server.get("/readyz").0 == 503).then_some(()));
    github.state().held = 0;
    assert!(server.wait().success());
    assert_reviewed_once(&github, repo, 1);
}

#[test]
fn after_downtime_missed_deliveries_are_asked_for() {
    let github = GitHub::start();
    github.state().page_size = 1;
    let mut server = server(&github).start(&github);
    let repo = gitops(&github);
    open_faulty(repo, &["a"]);
    server.settle();
    server.kill();
    for name in ["b", "c"] {
        let number = repo.propose(&[("app/new.yaml", Some(&faulty(name)))]);
        assert_eq!(github.deliver(&repo.pull_event("opened", number), &server.url), 0);
    }
    server.launch();
    for number in 1..=3 {
        github.finished_check(&repo.pull(number).head, 1);
        assert_reviewed_once(&github, repo, number);
    }
    assert_eq!(
        github.state().calls.iter().filter(|call| call.route.ends_with("/attempts")).count(),
        2
    );
    assert_conforms(&github);
}

fn a_busy_installation_does_not_starve_another(database: Database) {
    let github = GitHub::start();
    let server = server_on(&github, &database).with("PRESYNC_WORKERS", 1).start(&github);
    let (busy, quiet) = (gitops(&github), repository(&github, 2, "other/gitops", &[]));
    github.state().faults.push(("git fetch", Fault::Hold));
    for index in 0..6 {
        open_faulty(busy, &[&format!("busy-{index}")]);
    }
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    let head = open_faulty(quiet, &["quiet"]).head;
    // Showing a check as queued holds its job for a moment, in which another could be taken.
    github.wait_for("every check to be shown", |state| (state.checks.len() == 7).then_some(()));
    github.state().held = 0;
    server.settle();
    let calls = github.state().calls.clone();
    let finished = calls.iter().filter(|call| call.request["status"] == "completed");
    assert_eq!(
        finished.map(|call| &call.response["head_sha"]).position(|sha| *sha == head),
        Some(1)
    );
}

fn every_acknowledged_delivery_survives_a_kill(database: Database) {
    let github = GitHub::start();
    let mut server = server_on(&github, &database).with("PRESYNC_WORKERS", 1).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("git fetch", Fault::Hold));
    let mut event = repo.pull_event("opened", repo.propose(&[]));
    github.send(&event);
    let events: Vec<_> = (0..200)
        .map(|index| {
            event.guid = format!("burst-{index}");
            event.clone()
        })
        .collect();
    let url = server.url.clone();
    std::thread::scope(|scope| {
        for share in events.chunks(25) {
            scope.spawn(|| share.iter().for_each(|event| assert_eq!(event.post(&url), 202)));
        }
    });
    server.kill();
    github.state().held = 0;
    assert_eq!(database.count("deliveries WHERE guid LIKE 'burst-%'"), 200);
}

#[test]
fn without_its_database_the_server_is_not_ready_and_acknowledges_nothing() {
    let (github, mut database) = (GitHub::start(), Database::postgres());
    let server = server_on(&github, &database).with("PRESYNC_LOG_FORMAT", "json").start(&github);
    let repo = gitops(&github);
    let event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
    database.stop();
    assert_eq!((server.get("/healthz").0, server.get("/readyz").0), (200, 503));
    assert_eq!(github.deliver(&event, &server.url), 503);
    database.start();
    github.send(&event);
    server.settle();
    assert_reviewed_once(&github, repo, 1);

    let log = server.log();
    let entries: Vec<serde_json::Value> =
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        entries.iter().any(
            |entry| entry["span"]["delivery"] == event.guid && entry["span"]["job"].is_string()
        ),
        "{log}"
    );
    assert!(!log.contains("db-password"));
    assert_eq!(server.metric("presync_review_seconds_count"), 1.0);
    assert!(server.metric("presync_github_rate_limit_remaining") > 4900.0);
}
