//! Keeps the verdict of a commit that heads several pull requests at the worst of theirs.

use anyhow::Result;

use super::run::Run;
use crate::github::{CheckRun, Outcome, Repository, Sha, Standing, Task, Verdict, unless_missing};
use crate::store::Round;

fn pull_of(round: &Round) -> Option<i64> {
    round.subject.strip_prefix("pull/")?.parse().ok()
}

pub fn stored_outcome(round: &Round) -> Option<Outcome> {
    serde_json::from_str(&round.outcome).ok()
}

/// The rounds of other pull requests at the same head.
async fn others(run: &Run, round: &Round) -> Result<Vec<Round>> {
    let mut rounds = run.server.store.rounds_at(run.job.scope, &round.head).await?;
    rounds.retain(|other| {
        pull_of(round).zip(pull_of(other)).is_some_and(|(own, other)| own != other)
    });
    Ok(rounds)
}

/// Of those that have a verdict, and that GitHub still shows as open at this head.
async fn standings(repository: &Repository, rounds: Vec<Round>) -> Result<Vec<Standing>> {
    let mut standings = Vec::new();
    for round in rounds {
        let Some(number) = pull_of(&round).filter(|_| round.finished || !round.outcome.is_empty())
        else {
            continue;
        };
        let pull = unless_missing(repository.pull(number).await)?;
        if !pull.is_some_and(|pull| pull.is_open() && *pull.head.sha == round.head) {
            continue;
        }
        let outcome = match stored_outcome(&round) {
            // The first release stored none.
            None => repository
                .find_check(&round.head, &round.external_id)
                .await?
                .as_ref()
                .and_then(Outcome::shown_by),
            stored => stored,
        };
        standings.extend(outcome.map(|outcome| Standing {
            pull: number,
            base: round.base,
            outcome,
        }));
    }
    Ok(standings)
}

/// What a round's run is to conclude, given the round's own verdict.
pub async fn join(
    run: &Run,
    repository: &Repository,
    round: &Round,
    own: Verdict,
) -> Result<Verdict> {
    let mut standings = standings(repository, others(run, round).await?).await?;
    if !standings.is_empty()
        && let Some((pull, outcome)) = pull_of(round).zip(stored_outcome(round))
    {
        standings.push(Standing { pull, base: round.base.clone(), outcome });
    }
    Ok(match Verdict::of_commit(standings) {
        Some(of_commit) => own.under(of_commit),
        None => own,
    })
}

/// For when a round has a verdict, or its pull request has left the head.
pub async fn reconsider(run: &Run, round: &Round) -> Result<()> {
    if others(run, round).await?.is_empty() {
        return Ok(());
    }
    queue(run, &round.head).await
}

pub async fn queue(run: &Run, head: &str) -> Result<()> {
    run.follow_up(run.job.scope, Task::SharedHead { head: head.to_owned().try_into()? }).await
}

/// Adds a run if the newest one does not show the commit's verdict.
pub async fn restate(run: &Run, head: &Sha) -> Result<()> {
    let repository = run.locate_repository().await?;
    let rounds = run.server.store.rounds_at(run.job.scope, head).await?;
    let Some(verdict) = Verdict::of_commit(standings(&repository, rounds).await?) else {
        return Ok(());
    };
    let runs = repository.checks_of(head).await?;
    // GitHub does not say whether the newest is the one made last or the one completed last.
    let made_last = runs.iter().max_by_key(|run| run.id);
    let completed_last = runs.iter().max_by_key(|run| (run.completed_at, run.id));
    let is_right =
        |run: Option<&CheckRun>| run.is_some_and(|run| run.conclusion == Some(verdict.conclusion));
    // The review that has this run open will ask again when it ends.
    let is_under_review = made_last.is_some_and(|run| !run.is_completed());
    if is_under_review || (is_right(made_last) && is_right(completed_last)) {
        return Ok(());
    }
    Ok(repository.create_completed_check(head, &verdict).await?)
}
