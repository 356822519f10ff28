//! Slash commands.

use super::database::{Database, on_both_databases};
use super::fixtures::*;
use super::openapi::assert_conforms;
use super::standin::{Fault, GitHub};

on_both_databases!(what_was_ignored_can_be_made_to_block_again);

#[test]
fn each_command_gets_a_reaction_and_one_answer() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = open_faulty(repo, &["a"]).head;
    server.settle();
    let answer = |login, command: &str| {
        let earlier = repo.pull(1).conversation.len();
        repo.comment(1, login, command);
        server.settle();
        let comments = repo.pull(1).conversation.split_off(earlier);
        assert_eq!(comments[0].reactions, ["eyes"], "{command}");
        assert!(comments.len() <= 2, "{command} was answered twice");
        comments.get(1).map(|answer| answer.body().to_owned()).unwrap_or_default()
    };
    github.state().faults.push(("POST {issue_number}/comments", Fault::AfterTakingEffect));
    assert_says(
        &answer("visitor", "/presync help"),
        &["/presync review", "/presync ignore", "/presync unignore"],
    );
    assert_says(&answer("visitor", "/presync dance"), &["no such command", "/presync review"]);
    assert_says(
        &answer("visitor", &format!("/presync explain {RULE}")),
        &["What happens", "sync-wave"],
    );
    assert_says(
        &answer("maintainer", "/presync ignore wave/missplaced"),
        &[&format!("Did you mean `{RULE}`")],
    );
    assert_says(&answer("maintainer", "/presync ignore"), &["Name a rule"]);
    assert_eq!(conclusions(&github, &head), ["failure"]);
    assert_eq!(answer("maintainer", "/presync review"), "");
    assert_eq!(conclusions(&github, &head), ["failure", "failure"]);

    repo.reply(1, repo.pull(1).inline[0].id(), "visitor", "/presync help");
    server.settle();
    let thread = repo.pull(1).inline;
    assert_eq!(thread.len(), 3);
    assert_says(thread[2].body(), &["/presync review"]);
    assert_conforms(&github);
}

#[test]
fn changing_anything_takes_write_access() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = open_faulty(repo, &["a"]).head;
    server.settle();
    repo.comment(1, "visitor", "/presync review");
    repo.comment(1, "visitor", &format!("/presync ignore {RULE} trust me"));
    server.settle();
    assert_eq!(
        repo.pull(1).said().iter().filter(|body| body.contains("needs write access")).count(),
        2
    );
    repo.comment(1, "maintainer", "/presync review");
    server.settle();
    assert_eq!(conclusions(&github, &head), ["failure", "failure"]);
}

fn what_was_ignored_can_be_made_to_block_again(database: Database) {
    let github = GitHub::start();
    let server = server_on(&github, &database).start(&github);
    let repo = gitops(&github);
    let head = open_faulty(repo, &["a", "b"]).head;
    server.settle();
    let after = |thread: Option<usize>, login, command: &str| {
        let command = command.replace("RULE", RULE);
        match thread {
            Some(index) => repo.reply(1, repo.pull(1).inline[index].id(), login, &command),
            None => repo.comment(1, login, &command),
        };
        server.settle();
        let inline = repo.pull(1).inline;
        assert!(inline[..2].iter().all(|first| first.folded == first.body().contains("Ignored")));
        ([inline[0].folded, inline[1].folded], conclusions(&github, &head).pop().unwrap())
    };
    let (passes, blocks) = (|| "success".to_owned(), || "failure".to_owned());
    assert_eq!(after(None, "maintainer", "/presync ignore RULE"), ([true, true], passes()));
    assert_eq!(after(None, "visitor", "/presync unignore RULE"), ([true, true], passes()));
    assert_says(repo.pull(1).said().last().unwrap(), &["needs write access"]);
    assert_eq!(after(Some(0), "maintainer", "/presync unignore"), ([false, true], blocks()));
    assert_eq!(after(Some(0), "maintainer", "/presync ignore fine"), ([true, true], passes()));
    assert_eq!(after(None, "maintainer", "/presync unignore RULE"), ([false, false], blocks()));
    assert!(!summary(&repo.pull(1)).contains("Ignored"));
    let both = "/presync unignore RULE\n/presync ignore fine";
    assert_eq!(after(Some(1), "maintainer", both), ([false, true], blocks()));
    assert_conforms(&github);
}

#[test]
fn an_ignore_that_arrives_after_its_undoing_changes_nothing() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    let head = open_faulty(repo, &["a"]).head;
    repo.comment(1, "maintainer", &format!("/presync ignore {RULE}"));
    let mut late = github.state().deliveries.last().unwrap().event.clone();
    server.settle();
    repo.comment(1, "maintainer", &format!("/presync unignore {RULE}"));
    server.settle();
    late.guid.push_str("-late");
    github.send(&late);
    server.settle();
    repo.comment(1, "maintainer", "/presync review");
    server.settle();
    assert_eq!(github.state().verdicts_of(&head), ["failure"; 2]);
}

#[test]
fn quotes_code_and_bots_give_no_commands() {
    let github = GitHub::start();
    github.state().roles.insert("renovate[bot]".into(), "write");
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    repo.propose(&[("app/a.yaml", Some(&faulty("a")))]);
    repo.comment(1, "maintainer", "> /presync review");
    repo.comment(1, "maintainer", "```\n/presync review\n```");
    repo.comment(1, "renovate[bot]", "/presync review");
    server.settle();
    assert_eq!(server.metric("presync_deliveries_total{outcome=\"ignored\"}"), 3.0);
    assert!(github.state().checks.is_empty());
}

#[test]
fn a_command_is_answered_while_every_reviewer_is_busy() {
    let github = GitHub::start();
    let _server = server(&github).with("PRESYNC_WORKERS", 1).start(&github);
    let repo = gitops(&github);
    github.state().faults.push(("git fetch", Fault::Hold));
    open_faulty(repo, &["a"]);
    github.wait_for("the fetch", |state| (state.held == 1).then_some(()));
    repo.comment(1, "visitor", "/presync help");
    github.wait_for("the answer", |state| state.pulls[&(repo.id, 1)].said().first().map(drop));
    github.state().held = 0;
}

#[test]
fn a_reason_stays_text() {
    let github = GitHub::start();
    let server = server(&github).start(&github);
    let repo = gitops(&github);
    open_faulty(repo, &["a"]);
    server.settle();
    repo.comment(
        1,
        "maintainer",
        &format!("/presync ignore {RULE} @acme/all ![x](https://example.test/x) <img src=x>"),
    );
    server.settle();
    let pull = repo.pull(1);
    for body in [summary(&pull), pull.inline[0].body()] {
        let markup = pulldown_cmark::Parser::new(body).filter(|event| match event {
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::Image { .. }) => true,
            pulldown_cmark::Event::InlineHtml(html) | pulldown_cmark::Event::Html(html) => {
                html.contains("<img")
            }
            pulldown_cmark::Event::Text(text) => text.contains("@acme"),
            _ => false,
        });
        assert!(body.contains("acme") && markup.count() == 0, "{body}");
    }
}
