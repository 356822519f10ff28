//! GitHub's rate limits: keeping below them, and waiting when one is met.

use std::time::Duration;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::process::eventually;
use super::standin::{Fault, GitHub};

on_both_databases!(a_limit_of_unstated_length_is_given_longer_each_time);

/// The time from each call that met a limit to the next call.
fn waits(github: &GitHub) -> Vec<Duration> {
    let calls = github.state().calls.clone();
    let limited = calls
        .windows(2)
        .filter(|pair| pair[0].status == 403 || pair[0].response.get("errors").is_some());
    limited.map(|pair| pair[1].at - pair[0].at).collect()
}

#[test]
fn a_rate_limit_silences_the_whole_installation_for_as_long_as_github_asks() {
    for fault in [Fault::RetryAfter(2), Fault::LimitResetsIn(3)] {
        let github = GitHub::start();
        let server = server(&github).start(&github);
        let repo = gitops(&github);
        server.settle();
        github.state().faults.push(("POST /reviews", fault));
        open_faulty(repo, &["a"]);
        eventually("the pause", || server.log().contains("postponed").then_some(()));
        open_faulty(repo, &["b"]);
        server.settle();
        let calls = github.state().calls.clone();
        let limited = calls.iter().position(|call| call.status == 403).unwrap();
        assert!(calls[limited + 1].at - calls[limited].at >= Duration::from_secs(2));
        assert_reviewed_once(&github, repo, 1);
        assert_reviewed_once(&github, repo, 2);
    }
}

#[test]
fn a_review_submitted_too_quickly_is_sent_again_whole_after_a_wait() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    server.settle();
    github.state().faults.push(("POST /reviews", Fault::TooQuickly));
    open_faulty(repo, &["a"]);
    server.settle();
    assert_reviewed_once(&github, repo, 1);
    assert!(waits(&github)[0] >= Duration::from_millis(60 * 20));
}

#[test]
fn past_the_first_few_an_installations_writes_are_paced() {
    let github = GitHub::start();
    github.state().without_comments.push("app/a.yaml");
    let _server = server(&github).with("PRESYNC_WRITE_MILLIS", 300).start(&github);
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    github.finished_check(&open_faulty(gitops(&github), &names).head, 1);
    let mut writes = github.state().calls.clone();
    writes.retain(|call| call.route.starts_with('P') && call.route.contains("/repos/"));
    // The check, the refused review, each comment, the summary and the conclusion. Five may go at once.
    assert_eq!(writes.len(), 14);
    assert!(writes[13].at - writes[1].at >= Duration::from_millis(300) * 7);
}

fn a_limit_of_unstated_length_is_given_longer_each_time(database: Database) {
    let github = GitHub::start();
    let server = server_on(&github, &database).with("PRESYNC_RETRY_MILLIS", 8).start(&github);
    let repo = gitops(&github);
    server.settle();
    github.state().faults.extend([("POST /reviews", Fault::UnstatedLimit); 3]);
    open_faulty(repo, &["a"]);
    github.finished_check(&repo.pull(1).head, 1);
    assert_reviewed_once(&github, repo, 1);
    let (waits, least) = (waits(&github), [480, 960, 1920].map(Duration::from_millis));
    assert!(
        waits.len() == 3 && waits.iter().zip(&least).all(|(wait, least)| wait >= least),
        "{waits:?}"
    );
}

#[test]
fn a_limit_without_end_fails_the_check() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_RETRY_MILLIS", 0).start(&github);
    github.state().faults.extend([("POST /reviews", Fault::UnstatedLimit); 1000]);
    let check = github.finished_check(&open_faulty(gitops(&github), &["a"]).head, 1);
    assert_says(check["output"]["summary"].as_str().unwrap(), &["rate limit"]);
    assert_eq!(server.metric("presync_jobs_total{outcome=\"rate-limited\"}"), 10.0);
}

#[test]
fn a_limit_in_graphql_is_waited_out_and_the_comment_is_still_folded() {
    for fault in [
        Fault::GraphQlLimitResetsIn(2, "RATE_LIMIT"),
        Fault::GraphQlLimitResetsIn(2, "RATE_LIMITED"),
        Fault::GraphQlRetryAfter(1),
    ] {
        let github = GitHub::start();
        let _server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
        let repo = gitops(&github);
        github.finished_check(&open_faulty(repo, &["a"]).head, 1);
        github.state().faults.push(("POST /graphql", fault));
        github.finished_check(&repo.push(1, &[("app/a.yaml", Some(&mended("a")))]), 1);
        assert!(repo.pull(1).inline[0].folded);
        assert!(waits(&github)[0] >= Duration::from_secs(1));
    }
}
