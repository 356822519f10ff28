//! An installation that is suspended or removed, or whose repositories change.

use serde_json::json;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::process::eventually;
use super::standin::{Fault, GitHub};

on_both_databases!(
    uninstalling_deletes_what_the_installation_had,
    a_suspension_holds_the_jobs_and_what_it_hid_is_reviewed_afterwards,
);

fn uninstalling_deletes_what_the_installation_had(database: Database) {
    let github = GitHub::start();
    let server =
        server_on(&github, &database).with("PRESYNC_PUBLIC_URL", "https://presync.example.test");
    let server = server.with("PRESYNC_REPORT_DAYS", 1).start(&github);
    let repos =
        [(1, "acme/a"), (1, "acme/b"), (1, "acme/c"), (1, "acme/d"), (1, "acme/e"), (2, "other/f")]
            .map(|(installation, name)| repository(&github, installation, name, &[]));
    for repo in repos {
        repo.push_to_main(&[("app/crd.yaml", Some(&widget_crd("example.com", "size")))]);
        open_faulty(repo, &["a"]);
        repo.comment(1, "maintainer", &format!("/presync ignore {RULE} fine"));
    }
    let kept = || {
        server.settle();
        let ids = repos.iter().zip([1, 1, 1, 1, 1, 2]);
        let traces = ids.map(|(repo, installation)| {
            let rows = ["reviews", "dismissals", "schema_sets", "pages"]
                .map(|table| database.count(&format!("{table} WHERE repository = {}", repo.id)));
            let folder = server
                .folder()
                .join(format!(".cache/presync/installations/{installation}/{}", repo.id));
            rows.iter().filter(|&&count| count > 0).count() + usize::from(folder.exists())
        });
        traces.collect::<Vec<_>>()
    };
    assert_eq!(kept(), [5; 6]);
    let removed = json!({ "action": "removed", "installation": { "id": 1 }, "repositories_removed": [{ "id": repos[0].id }] });
    github.send(&github.event("installation_repositories", removed));
    assert_eq!(kept(), [0, 5, 5, 5, 5, 5]);
    // From all repositories to selected ones, the event does not say which are gone.
    github.state().page_size = 1;
    for (action, gone, left) in
        [("removed", 1, [0, 0, 5, 5, 5, 5]), ("added", 2, [0, 0, 0, 5, 5, 5])]
    {
        repos[gone].withdraw();
        let selected =
            json!({ "action": action, "installation": { "id": 1 }, "repositories_removed": [] });
        github.send(&github.event("installation_repositories", selected));
        assert_eq!(kept(), left);
    }
    github.send(
        &github.event("installation", json!({ "action": "deleted", "installation": { "id": 1 } })),
    );
    eventually("the data to go", || (kept() == [0, 0, 0, 0, 0, 5]).then_some(()));
    assert_conforms(&github);
}

fn a_suspension_holds_the_jobs_and_what_it_hid_is_reviewed_afterwards(database: Database) {
    let github = GitHub::start();
    // With these waits, no job would look again by itself before the test ends.
    let server = server_on(&github, &database).with("PRESYNC_RETRY_MILLIS", 1000).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["reviewed"]).head, 1);
    github.state().faults.push(("GET /files", Fault::Hold));
    let interrupted = open_faulty(repo, &["interrupted"]).head;
    github.wait_for("the list of files", |state| (state.held == 1).then_some(()));
    github.set_suspended(1, true);
    github.state().held = 0;
    eventually("the review to stop", || {
        let log = server.log();
        log.lines().any(|line| line.contains("/pull/2") && line.contains("suspended")).then_some(())
    });
    server.settle();
    assert_eq!(conclusions(&github, &interrupted), ["in_progress"]);

    let unheard_of = repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    github.set_suspended(1, false);
    server.settle();
    for number in 1..=unheard_of {
        assert_reviewed_once(&github, repo, number);
    }
    assert!(!server.log().contains("abandoned"));
    assert_conforms(&github);
}

#[test]
fn the_end_of_a_suspension_is_noticed_without_its_event() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_RETRY_MILLIS", 1).start(&github);
    let repo = gitops(&github);
    github.set_suspended(1, true);
    server.settle();
    repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    github.state().suspended.clear();
    github.finished_check(&repo.pull(1).head, 1);
    assert_reviewed_once(&github, repo, 1);
}

#[test]
fn a_job_from_before_a_rename_finds_its_repository() {
    for name_is_taken in [false, true] {
        let github = GitHub::start();
        let server = server(&github).start(&github);
        let repo = gitops(&github);
        let app = crate::repo::application("app")
            .replace(crate::repo::ORIGIN, &format!("{}/acme/platform.git", github.url));
        repo.commit("refs/heads/main", Some("refs/heads/main"), &[("argocd/app.yaml", Some(&app))]);
        let event = repo.pull_event("opened", repo.propose(&[("app/a.yaml", Some(&faulty("a")))]));
        repo.rename("acme/platform");
        if name_is_taken {
            gitops(&github);
        }
        github.send(&event);
        server.settle();
        assert_reviewed_once(&github, repo, 1);
        assert_says(summary(&repo.pull(1)), &["/acme/platform/blob/"]);
        assert_conforms(&github);
    }
}

#[test]
fn a_rename_in_mid_job_is_followed_with_the_same_method_and_body() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("GET /files", Fault::Hold));
    open_faulty(repo, &["a"]);
    github.wait_for("the list of files", |state| (state.held == 1).then_some(()));
    repo.rename("acme/platform");
    github.state().held = 0;
    server.settle();
    assert_reviewed_once(&github, repo, 1);
    assert!(!server.log().contains("will try again"));
}
