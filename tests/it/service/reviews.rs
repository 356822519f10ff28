//! What a reader of the pull request sees.

use serde_json::json;

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::standin::{Fault, GitHub};
use crate::repo::{ORIGIN, application};

on_both_databases!(the_life_of_a_review);

#[test]
fn a_signed_event_gets_a_review_a_summary_and_a_check() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    server.settle();
    let calls_before = github.state().calls.len();
    let head = open_faulty(repo, &["migrate"]).head;
    let check = github.finished_check(&head, 1);

    let pull = repo.pull(1);
    assert_eq!((pull.reviews.len(), places(&pull)), (1, vec!["app/migrate.yaml:6".to_owned()]));
    assert_says(
        pull.inline[0].body(),
        &["syncs in wave 0", RULE, "```suggestion\n    argocd.argoproj.io/sync-wave:"],
    );
    assert_says(
        summary(&pull),
        &["app/migrate.yaml", &format!("/acme/gitops/blob/{head}/app/migrate.yaml#L6")],
    );
    assert_eq!((&check["name"], &check["conclusion"]), (&json!("presync"), &json!("failure")));
    assert_says(check["output"]["text"].as_str().unwrap(), &["name: migrate"]);
    let calls_since = |start: usize| {
        github.state().calls[start..].iter().map(|call| call.route.clone()).collect::<Vec<_>>()
    };
    let first = calls_since(calls_before);

    // A push that fixes that finding and brings another.
    let head =
        repo.push(1, &[("app/migrate.yaml", None), ("app/other.yaml", Some(&faulty("other")))]);
    github.finished_check(&head, 1);
    let second = calls_since(calls_before + first.len());
    println!("API calls: {} for the first review, {} for the second", first.len(), second.len());
    assert!(first.len() <= 10 && second.len() <= 10, "{first:#?} {second:#?}");
    assert_conforms(&github);
}

fn the_life_of_a_review(database: Database) {
    let github = GitHub::start();
    github.state().page_size = 2;
    let server = server_on(&github, &database).start(&github);
    let repo = gitops(&github);
    let seen = |head: &str| {
        server.settle();
        let pull = repo.pull(1);
        let firsts = pull.inline.iter().filter(|comment| comment.json["in_reply_to_id"].is_null());
        let threads: Vec<_> = firsts
            .map(|comment| {
                (comment.json["path"].as_str().unwrap()[4..5].to_owned(), comment.folded)
            })
            .collect();
        let threads: Vec<_> = threads
            .iter()
            .map(|(name, folded)| format!("{name} {}", if *folded { "folded" } else { "open" }))
            .collect();
        (format!("{}; {}", threads.join(", "), conclusions(&github, head).join(", ")), pull)
    };

    let head = open_faulty(repo, &["a", "b"]).head;
    let (state, pull) = seen(&head);
    assert_eq!(state, "a open, b open; failure");
    assert_says(summary(&pull), &["app/a.yaml", "app/b.yaml"]);

    let head = repo.push(1, &[("app/a.yaml", Some(&mended("a")))]);
    let (state, pull) = seen(&head);
    assert_eq!(state, "a folded, b open; failure");
    assert_says(pull.inline[0].body(), &["Fixed", &head[..7]]);
    assert!(!pull.inline[0].resolved && !pull.inline[0].body().contains("```suggestion"));
    assert!(!summary(&pull).contains("app/a.yaml#L"));

    // A push that moves one finding down its file and adds another.
    let moved = format!("# A comment.\n{}", faulty("b"));
    let head = repo.push(1, &[("app/b.yaml", Some(&moved)), ("app/c.yaml", Some(&faulty("c")))]);
    let (state, pull) = seen(&head);
    assert_eq!(state, "a folded, b open, c open; failure");

    let reply = repo.reply(
        1,
        pull.inline[1].id(),
        "maintainer",
        "/presync ignore the order does not matter",
    );
    let (state, pull) = seen(&head);
    assert_eq!(state, "a folded, b folded, c open; failure, failure");
    assert_eq!(
        pull.inline.iter().find(|comment| comment.id() == reply).unwrap().reactions,
        ["eyes"]
    );
    assert_says(pull.inline[1].body(), &["Ignored", "maintainer", "the order does not matter"]);

    repo.comment(1, "maintainer", &format!("/presync ignore {RULE} we sync by hand"));
    let (state, pull) = seen(&head);
    assert_eq!(state, "a folded, b folded, c folded; failure, failure, success");
    assert_says(summary(&pull), &["maintainer", "we sync by hand", "the order does not matter"]);

    let change = [("app/b.yaml", Some(&*faulty("b"))), ("app/c.yaml", Some(&*mended("c")))];
    let head = repo.force_push(1, "refs/heads/main", &change);
    let (state, pull) = seen(&head);
    assert_eq!(state, "a folded, b folded, c folded; success");
    assert_says(pull.inline[2].body(), &["Fixed"]);

    repo.rerun(&github.finished_check(&head, 1));
    assert_eq!(seen(&head).0, "a folded, b folded, c folded; success, success");

    // What was ignored on the pull request does not stop it in the merge queue; another's does.
    assert_eq!(seen(&repo.enqueue(1, &change)).0, "a folded, b folded, c folded; success");
    let (state, pull) = seen(&repo.enqueue(2, &change));
    assert_eq!(state, "a folded, b folded, c folded; failure");
    assert_eq!((pull.reviews.len(), pull.said().len()), (2, 1));
    assert_conforms(&github);
}

#[test]
fn a_finding_that_comes_back_reopens_its_comment_and_resolving_needs_a_grant() {
    let github = GitHub::start();
    github.state().permissions.insert("contents".into(), "write".into());
    github.state().page_size = 1;
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a", "b"]).head, 1);
    let after = |text: String| {
        github.finished_check(&repo.push(1, &[("app/b.yaml", Some(&text))]), 1);
        repo.pull(1)
            .inline
            .iter()
            .map(|comment| (comment.folded, comment.resolved, comment.body().contains("Fixed")))
            .collect::<Vec<_>>()
    };
    assert_eq!(after(mended("b")), [(false, false, false), (true, true, true)]);
    assert_eq!(after(faulty("b")), [(false, false, false); 2]);
}

#[test]
fn a_finding_is_not_called_fixed_while_its_application_does_not_render() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a"]).head, 1);
    github
        .finished_check(&repo.push(1, &[("app/broken.yaml", Some(&(mended("b") + "a: [\n")))]), 1);
    let pull = repo.pull(1);
    assert!(!pull.inline[0].folded && !pull.inline[0].body().contains("Fixed"));
    assert_says(summary(&pull), &["apply/render-failed"]);
}

#[test]
fn a_finding_is_not_called_fixed_while_its_file_is_out_of_sight() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    github.finished_check(&open_faulty(repo, &["a", "b"]).head, 1);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:1a2b\nsize 1804\n";
    let after = |a: &str| {
        let head = repo.push(1, &[("app/a.yaml", Some(a)), ("app/b.yaml", Some(&mended("b")))]);
        let conclusion = github.finished_check(&head, 1)["conclusion"].clone();
        (conclusion, repo.pull(1).inline[0].body().contains("Fixed"))
    };
    assert_eq!(after(pointer), ("neutral".into(), false));
    assert_eq!(after(&mended("a").replace("kind", "Kind")), ("neutral".into(), false));
    assert_eq!(after(&mended("a")), ("success".into(), true));
}

#[test]
fn a_change_that_nothing_reads_is_neutral_and_says_why() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = repo.open(&[("envs/prod.yaml", Some("replicas: 3\n"))]).head;
    assert_eq!(github.finished_check(&head, 1)["conclusion"], "neutral");
    assert_says(summary(&repo.pull(1)), &["Not fully checked", "entryPoints: [{path: envs}]"]);
}

#[test]
fn a_change_to_nothing_deployed_passes_in_silence() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = repo.open(&[("notes.txt", Some("Hello.\n"))]).head;
    assert_eq!(github.finished_check(&head, 1)["conclusion"], "success");
    let pull = repo.pull(1);
    assert!(pull.conversation.is_empty() && pull.reviews.is_empty());
}

#[test]
fn past_twenty_five_comments_the_rest_become_annotations_each_once() {
    let github = GitHub::start();
    github.state().faults.push(("PATCH {check_run_id}", Fault::AfterTakingEffect));
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    let many: Vec<String> = (0..140).map(|index| faulty(&format!("account-{index}"))).collect();
    let check =
        github.finished_check(&repo.open(&[("app/many.yaml", Some(&many.join("---\n")))]).head, 1);
    assert_eq!(repo.pull(1).inline.len(), 25);
    assert_eq!(check["output"]["annotations_count"], 115);
    let lines: std::collections::HashSet<_> = github.state().checks[0]
        .annotations
        .iter()
        .map(|note| note["start_line"].as_u64())
        .collect();
    assert_eq!(lines.len(), 115);
    assert_conforms(&github);
}

#[test]
fn what_cannot_be_a_comment_is_annotated_and_the_rest_still_posts() {
    let github = GitHub::start();
    github.state().without_patch.push("app/large.yaml");
    github.state().without_comments.push("app/refused.yaml");
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = open_faulty(repo, &["a", "large", "refused", "z"]).head;
    github.finished_check(&head, 1);
    let pull = repo.pull(1);
    assert_eq!(places(&pull), ["app/a.yaml:6", "app/z.yaml:6"]);
    assert_says(summary(&pull), &["app/large.yaml#L6", "app/refused.yaml#L6"]);
    let annotated: Vec<_> =
        github.state().checks[0].annotations.iter().map(|note| note["path"].clone()).collect();
    assert_eq!(annotated, ["app/large.yaml", "app/refused.yaml"]);
    assert_conforms(&github);
}

#[test]
fn the_settings_of_the_base_branch_decide_the_conclusion() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let plugin = application("plugin")
        .replace(ORIGIN, &format!("{}/acme/REPO.git", github.url))
        .replace("    path:", "    plugin: {name: custom}\n    path:");
    let conclude = |name: &str, settings: &str, unrendered: bool| {
        let repo = repository(
            &github,
            1,
            &format!("acme/{name}"),
            &[(".github/presync.yml", Some(settings))],
        );
        let (plugin, fault) = (plugin.replace("REPO", name), faulty(name));
        let change = match unrendered {
            true => {
                [("argocd/plugin.yaml", Some(plugin.as_str())), ("plugin/input.txt", Some("x"))]
            }
            false => [
                ("app/a.yaml", Some(fault.as_str())),
                (".github/presync.yml", Some("rules: {wave/misplaced: {severity: 'off'}}\n")),
            ],
        };
        let check = github.finished_check(&repo.open(&change).head, 1);
        (
            check["conclusion"].as_str().unwrap().to_owned(),
            check["output"]["summary"].as_str().unwrap().to_owned(),
        )
    };
    assert_eq!(conclude("default", "", true).0, "neutral");
    assert_eq!(conclude("strict", "strict: true\n", true).0, "failure");
    assert_eq!(conclude("own", "", false).0, "failure");
    assert_eq!(conclude("advisory", "failOn: never\n", false).0, "neutral");
    assert_eq!(
        conclude("lenient", &format!("rules:\n  {RULE}: {{severity: warning}}\n"), false).0,
        "success"
    );
    assert_eq!(
        conclude(
            "keen",
            &format!("failOn: warning\nrules:\n  {RULE}: {{severity: warning}}\n"),
            false
        )
        .0,
        "failure"
    );
    let (conclusion, cause) = conclude("misspelt", "stirct: true\n", false);
    assert_eq!(conclusion, "failure");
    assert_says(&cause, &["stirct", "presync.yml"]);
}

#[test]
fn a_newer_push_cancels_the_older_review_and_a_waiting_one_shows_as_queued() {
    let github = GitHub::start();
    let server = server(&github).with("PRESYNC_WORKERS", 1).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("git fetch", Fault::Hold));
    let old = open_faulty(repo, &["a"]).head;
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    let waiting = open_faulty(repo, &["w"]).head;
    github.wait_for("a queued check", |state| state.checks_of(&waiting).pop());
    let new = repo.push(1, &[("app/a.yaml", Some(&mended("a")))]);
    // The held fetch is never let go: the job itself must give it up.
    server.settle();
    assert_eq!(
        [&old, &new, &waiting].map(|head| conclusions(&github, head).join(",")),
        ["cancelled", "success", "failure"]
    );
    assert!(repo.pull(1).inline.is_empty());
    assert_eq!(github.state().checks[1].statuses, ["queued", "in_progress", "completed"]);
    github.state().held = 0;
}

#[test]
fn closing_reopening_and_a_changed_base() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = repo.pull(repo.propose(&[("app/a.yaml", Some(&faulty("a")))])).head;
    let after = |action: &str, closed: bool| {
        repo.edit_pull(1, |pull| (pull.closed, pull.fork) = (closed, true));
        github.send(&repo.pull_event(action, 1));
        server.settle();
        conclusions(&github, &head).len()
    };
    assert_eq!(after("opened", true), 0);
    assert_eq!(after("reopened", false), 1);
    assert_eq!(after("synchronize", false), 1);
    assert_eq!(after("ready_for_review", false), 2);

    // Against a branch that has the same file, the change is empty.
    repo.commit(
        "refs/heads/release",
        Some("refs/heads/main"),
        &[("app/a.yaml", Some(&faulty("a")))],
    );
    repo.change_base(1, "release");
    server.settle();
    assert_eq!(conclusions(&github, &head), ["failure", "failure", "success"]);
    assert_eq!(after("closed", true), 3);
    assert_eq!(repo.pull(1).inline.len(), 1);
    assert_conforms(&github);
}

#[test]
fn a_push_to_the_default_branch_stores_its_schemas_and_warms_the_cache() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let noise: String =
        (0..4000_u32).map(|index| blake3::hash(&index.to_le_bytes()).to_string()).collect();
    let operators = repository(&github, 1, "acme/operators", &[("noise.txt", Some(&noise))]);
    let operator =
        application("operator").replace(ORIGIN, &format!("{}/acme/operators.git", github.url));
    operators.push_to_main(&[
        ("argocd/operator.yaml", Some(&operator)),
        ("operator/Chart.yaml", Some("apiVersion: v2\nname: operator\nversion: 1.0.0\n")),
        ("operator/templates/crd.yaml", Some(&widget_crd("example.com", "size"))),
    ]);
    server.settle();
    assert_says(
        &succeeds(server.command().args(["schemas", "list"]).output()),
        &["acme/operators"],
    );

    github.finished_check(&open_faulty(operators, &["a"]).head, 1);
    assert_eq!(server.metric("presync_renderer_runs_total"), 0.0);
    assert!(server.metric("presync_cache_hits_total") > 0.0);
    let packs = github.state().packs.clone();
    assert!(
        packs.len() == 2 && packs[1] * 20 < packs[0],
        "the second fetch was not incremental: {packs:?}"
    );

    // Another repository of the installation has the schema now, and one of another has not.
    let finds_the_typo = |installation, name| {
        let repo = repository(&github, installation, name, &[]);
        github.finished_check(&repo.open(&[("app/widget.yaml", Some(WIDGET))]).head, 1);
        places(&repo.pull(1)) == ["app/widget.yaml:6"]
    };
    assert!(finds_the_typo(1, "acme/gitops"));
    assert!(!finds_the_typo(2, "other/gitops"));
    assert_conforms(&github);
}

#[test]
fn the_summary_and_the_check_name_the_base_commit() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let repo = gitops(&github);
    let number = repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    let base = repo.commit("refs/heads/main", Some("refs/heads/main"), &[("notes.txt", Some("x"))]);
    github.send(&repo.pull_event("opened", number));
    let check = github.finished_check(&repo.pull(number).head, 1);
    for text in [summary(&repo.pull(number)), check["output"]["summary"].as_str().unwrap()] {
        assert_says(text, &[&format!("/acme/gitops/commit/{base}")]);
    }
}

#[test]
fn a_fix_across_a_deleted_line_is_shown_and_not_suggested() {
    let github = GitHub::start();
    let _server = server(&github).start(&github);
    let widget = |spec: &str| WIDGET.replace("  szie: 1\n", spec);
    let (crd, before) =
        (widget_crd("example.com", "size"), widget("  size: 1\n  # Soon.\n  # Or later.\n"));
    let repo = repository(
        &github,
        1,
        "acme/gitops",
        &[("app/crd.yaml", Some(&crd)), ("app/widget.yaml", Some(&before))],
    );
    // The fix removes `colours` and what is under it. The second change deletes a line in between.
    for (spec, is_suggested) in [
        ("  size: 1\n  # Soon.\n  colours:\n    red: 1\n", true),
        ("  size: 1\n  colours:\n  # Soon.\n    red: 1\n", false),
    ] {
        let pull = repo.open(&[("app/widget.yaml", Some(&widget(spec)))]);
        github.finished_check(&pull.head, 1);
        let comment = repo.pull(pull.number).inline.remove(0);
        assert!(!comment.spans_deletion);
        assert_says(comment.body(), &[if is_suggested { "```suggestion" } else { "```yaml" }]);
    }
}
