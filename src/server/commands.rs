//! Answers slash commands.

use anyhow::Result;

use super::run::Run;
use crate::github::{
    Command, Event, Marker, Place, Remote, Repository, Request, Task, first_word, unless_refused,
};
use crate::store::{Dismissal, now};
use crate::{rules, spelling};

const HELP: &str = "\
| Command | What it does |
|---|---|
| `/presync review` | Reviews this pull request again. Needs write access. |
| `/presync ignore RULE reason` | Stops a rule's findings from blocking this pull request. Needs write access. |
| `/presync ignore reason` | As a reply to a finding: the same for that finding alone. |
| `/presync unignore RULE` | Makes a rule's findings block again. Needs write access. |
| `/presync unignore` | As a reply to a finding: the same for that finding alone. |
| `/presync explain RULE` | Says what a rule looks for, with examples. |
| `/presync help` | Shows this table. |";

pub async fn answer(
    run: &Run,
    repository: &Repository,
    remote: &Remote,
    request: &Request,
) -> Result<()> {
    match repository.react(request.place, request.comment).await {
        Err(error) if error.bars_further_calls() => return Err(error.into()),
        Err(error) => tracing::warn!("cannot react to a command: {error}"),
        Ok(()) => {}
    }
    let allowed = request.commands.iter().any(Command::changes_something)
        && repository.may_write(&request.author).await?;
    let mut replies = Vec::new();
    let mut review_again = false;
    // A millisecond apart, so that the commands of one comment keep their order too.
    let times = request.written_at.map_or_else(now, |time| time.timestamp_millis())..;
    for (command, at) in request.commands.iter().zip(times) {
        let reply = match command {
            _ if command.changes_something() && !allowed => {
                Some("That command needs write access to this repository.".into())
            }
            Command::Review => None,
            Command::Ignore(argument) | Command::Unignore(argument) => {
                let undone = matches!(command, Command::Unignore(_));
                record(run, repository, request, argument, undone, at).await?.err()
            }
            Command::Explain(argument) => Some(explain(argument)),
            Command::Help => Some(HELP.into()),
            Command::Unknown => Some(format!("There is no such command.\n\n{HELP}")),
        };
        review_again |= reply.is_none();
        replies.extend(reply.filter(|reply| !replies.contains(reply)));
    }
    if review_again {
        let task = Task::Pull { remote: remote.clone(), number: request.pull, seen: None };
        let event = Event { scope: run.job.scope, task, forced: true };
        run.server
            .enqueue(&format!("comment-{:?}-{}", request.place, request.comment), &event)
            .await?;
    }
    if !replies.is_empty() {
        reply_once(repository, request, &replies.join("\n\n---\n\n")).await?;
    }
    Ok(())
}

/// The rule that a word names, or what to say when there is none.
fn rule_named(word: &str) -> Result<&'static rules::Rule, String> {
    let word = word.trim_matches(['`', ':', ',']);
    rules::named(word).ok_or_else(|| {
        match spelling::nearest(word, rules::all().map(|rule| rule.id)) {
            Some(near) => format!("There is no such rule. Did you mean `{near}`?"),
            None => {
                let ids: Vec<String> = rules::all().map(|rule| format!("`{}`", rule.id)).collect();
                format!("Name a rule, as it stands in a finding: {}.", ids.join(", "))
            }
        }
    })
}

fn explain(argument: &str) -> String {
    rule_named(first_word(argument).0).map_or_else(
        |reply| reply,
        |rule| format!("### `{}`\n\n{}", rule.id, rule.page.replace("\n## ", "\n#### ")),
    )
}

/// Records an `ignore` or an `unignore`. The inner error is the reply to one that names nothing.
async fn record(
    run: &Run,
    repository: &Repository,
    request: &Request,
    argument: &str,
    undone: bool,
    at: i64,
) -> Result<Result<(), String>> {
    let (word, rest) = first_word(argument);
    let (rule, finding, reason) = match rule_named(word) {
        Ok(rule) => (rule.id.to_owned(), None, rest),
        Err(reply) => match finding_of_thread(repository, request).await? {
            Some((rule, fingerprint)) => (rule, Some(fingerprint), argument),
            None => return Ok(Err(reply)),
        },
    };
    let author = request.author.clone();
    let dismissal = Dismissal { rule, finding, author, reason: reason.to_owned(), undone, at };
    run.server.store.dismiss(run.job.scope, request.pull, &dismissal).await.map(Ok)
}

async fn finding_of_thread(
    repository: &Repository,
    request: &Request,
) -> Result<Option<(String, String)>> {
    if request.place != Place::Diff {
        return Ok(None);
    }
    let comments = repository.our_comments(Place::Diff, request.pull).await?;
    Ok(
        match comments
            .iter()
            .find(|comment| comment.id == request.thread)
            .and_then(|first| Marker::of(&first.body))
        {
            Some(Marker::Finding(mark)) => Some((mark.rule, mark.fingerprint)),
            _ => None,
        },
    )
}

async fn reply_once(repository: &Repository, request: &Request, text: &str) -> Result<()> {
    let marker = Marker::Reply(request.comment);
    let ours = repository.our_comments(request.place, request.pull).await?;
    if ours.iter().any(|comment| Marker::of(&comment.body).as_ref() == Some(&marker)) {
        return Ok(());
    }
    let body = marker.on(text);
    let posted = match request.place {
        Place::Conversation => repository.comment(request.pull, &body).await,
        Place::Diff => repository.reply(request.pull, request.thread, &body).await,
    };
    unless_refused(posted)?;
    Ok(())
}
