//! Everything at once: kills, a database restart, repeated and reordered deliveries, a GitHub
//! that fails one call in five, and pull requests that are written to take the server down.

use std::collections::BTreeSet;
use std::time::Duration;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::isolation::{ENDLESS, GREEDY, propose_chart};
use super::process::Server;
use super::standin::{GitHub, Repo};
use crate::repo::{application_set, config_map};

on_both_databases!(a_few_pull_requests_through_faults);

fn a_few_pull_requests_through_faults(database: Database) {
    through_faults(database, 12);
}

#[test]
#[ignore = "takes minutes"]
fn two_hundred_pull_requests_on_postgres() {
    through_faults(Database::postgres(), 200);
}

#[test]
#[ignore = "takes minutes"]
fn two_hundred_pull_requests_on_sqlite() {
    through_faults(Database::sqlite(), 200);
}

const POISONS: usize = 6;

/// The pull request, and what its check must name.
fn propose_poison(repo: Repo, which: usize) -> (u64, &'static str) {
    let with_template = |template: &str| {
        let set = application_set("set", "list: {elements: [{server: a}]}", template, "app")
            .replace("{{server}}", "{{.server}}")
            .replace("  generators:", "  goTemplate: true\n  generators:");
        (repo.propose(&[("argocd/set.yaml", Some(&set))]), "limit")
    };
    match which % POISONS {
        0 => (propose_chart(repo, GREEDY), "MiB of memory"),
        1 => with_template(r#"{{ $s := "ab" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}"#),
        2 => (propose_chart(repo, ENDLESS), "of CPU time"),
        3 => with_template(&format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(50_000))),
        4 => (repo.propose(&[("app/README.md", Some(&"`app` is public, ".repeat(12_000)))]), ""),
        _ => {
            let deep = config_map("deep", &"- ".repeat(100_000));
            (repo.propose(&[("app/deep.yaml", Some(&deep))]), "limit")
        }
    }
}

fn through_faults(mut database: Database, count: u64) {
    let github = GitHub::start();
    let replica = || {
        let server = server_on(&github, &database).with("PRESYNC_LEASE_SECONDS", 6);
        server.with("PRESYNC_REVIEW_MIB", 400).with("PRESYNC_REVIEW_CPU_SECONDS", 4).start(&github)
    };
    let mut replicas: Vec<Server> =
        (0..if database.is_postgres() { 3 } else { 1 }).map(|_| replica()).collect();
    let repos = [1, 2, 3, 4].map(|installation| {
        repository(&github, installation, &format!("team-{installation}/gitops"), &[])
    });
    let random = |below: usize| github.state().random(below as u64) as usize;
    github.state().fail_one_in = Some(5);

    // Each pull request gets two findings; every third is then pushed to, which fixes one of them.
    let (mut events, mut pulls, mut poisons) = (Vec::new(), Vec::new(), Vec::new());
    let (mut kills, mut refused) = (0, 0);
    for index in 0..count {
        let repo = repos[index as usize % repos.len()];
        let number = repo.propose(&[
            ("app/a.yaml", Some(&faulty(&format!("a{index}")))),
            ("app/b.yaml", Some(&faulty("b"))),
        ]);
        events.extend(std::iter::repeat_n(repo.pull_event("opened", number), 1 + random(2)));
        pulls.push((repo, number, false));
        if index % 8 == 1 || poisons.len() < POISONS {
            let (number, named) = propose_poison(repo, poisons.len());
            events.push(repo.pull_event("opened", number));
            poisons.push((repo, repo.pull(number).head, named));
        }
        if index % 3 == 2 {
            let (repo, number, pushed) = &mut pulls[index as usize - 2];
            repo.rewrite(*number, &repo.pull(*number).head, &[("app/b.yaml", Some(&mended("b")))]);
            events.extend(std::iter::repeat_n(
                repo.pull_event("synchronize", *number),
                1 + random(2),
            ));
            *pushed = true;
        }
        if index == count / 2 && database.is_postgres() {
            database.stop();
        }
        while events.len() > 4 {
            let event = events.swap_remove(random(events.len()));
            refused +=
                u32::from(github.deliver(&event, &replicas[random(replicas.len())].url) >= 300);
        }
        if index == count / 2 && database.is_postgres() {
            database.start();
        }
        std::thread::sleep(Duration::from_millis(random(300) as u64));
        if index % 5 == 4 {
            let victim = random(replicas.len());
            assert!(replicas[victim].is_running());
            replicas[victim].kill();
            // GitHub finds nobody at this address, and does not try again by itself.
            refused += u32::from(
                events
                    .pop()
                    .is_some_and(|event| github.deliver(&event, &replicas[victim].url) == 0),
            );
            replicas[victim].launch();
            kills += 1;
        }
    }
    events.iter().for_each(|event| github.send(event));
    // A server asks for missed deliveries when it starts, and then only every few minutes.
    replicas[0].settle();
    assert!(replicas[0].is_running());
    replicas[0].kill();
    replicas[0].launch();
    for (repo, number, _) in &pulls {
        github.finished_check(&repo.pull(*number).head, 1);
    }
    poisons.iter().for_each(|(_, head, _)| drop(github.finished_check(head, 1)));
    replicas[0].settle();
    // Each kill checks that too, so no server ended but by a kill of ours.
    assert!(replicas.iter_mut().all(Server::is_running));

    for (repo, number, pushed) in pulls {
        let pull = repo.pull(number);
        assert_eq!(conclusions(&github, &pull.head), ["failure"]);
        assert_eq!(pull.said().len(), 1);
        assert_eq!(summary(&pull).contains("app/b.yaml#L"), !pushed);
        let paths: BTreeSet<_> =
            pull.inline.iter().map(|comment| comment.json["path"].as_str()).collect();
        assert_eq!(paths.len(), pull.inline.len(), "a comment was repeated");
        assert_eq!(
            pull.inline.iter().filter(|comment| !comment.folded).count(),
            if pushed { 1 } else { 2 }
        );
    }
    let state = github.state();
    let heads: BTreeSet<_> =
        state.checks.iter().map(|check| check.json["head_sha"].as_str()).collect();
    assert_eq!(heads.len(), state.checks.len(), "a head has two checks");
    assert!(state.checks.iter().all(|check| check.json["status"] == "completed"));
    let failed = state.calls.iter().filter(|call| call.status >= 500).count();
    assert!(
        failed * 8 > state.calls.len() && kills > 0 && refused > 0,
        "the faults did not happen"
    );
    println!(
        "{count} pull requests, {} poisonous ones, {} heads, {kills} kills, {refused} deliveries lost, {failed} of {} calls failed",
        poisons.len(),
        heads.len(),
        state.calls.len()
    );
    drop(state);

    // A slow one can lose all its attempts to the kills. It names its limit once those have stopped.
    github.state().fail_one_in = None;
    for (repo, head, named) in poisons {
        let mut check = github.finished_check(&head, 1);
        if check.to_string().contains("the server ended each time") {
            repo.rerun(&check);
            check = github.finished_check(&head, 2);
        }
        assert_says(check["output"]["summary"].as_str().unwrap(), &[named]);
    }
}
