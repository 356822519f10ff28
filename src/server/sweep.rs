//! Ends every check run that was opened and that no job is left to conclude, whatever the reason.

use std::time::Duration;

use anyhow::Result;

use super::rounds::{Open, Rounds};
use super::run::Run;
use super::{Server, shared_heads};
use crate::github::{self, Task, Verdict};
use crate::store::OpenCheck;

/// In retry delays: the first and the longest wait before a check is swept.
const WAITS: (u32, u32) = (60, 3600);

pub async fn keep_sweeping(server: &Server) {
    let delay = server.config.retry_delay.max(Duration::from_millis(1));
    let (first, longest) = (delay * WAITS.0, delay * WAITS.1);
    loop {
        let round = async {
            server.store.queue_sweeps(&serde_json::to_string(&Task::Sweep)?, first, longest).await
        };
        if let Err(error) = round.await {
            tracing::error!("cannot look for checks that were left open: {error:#}");
        }
        tokio::time::sleep(first).await;
    }
}

pub async fn sweep(run: &Run) -> Result<()> {
    let checks = run.server.store.open_checks(&run.job).await?;
    if checks.is_empty() {
        return Ok(());
    }
    let repository = run.locate_repository().await?;
    let mut first_failure = Ok(());
    for open in checks {
        let rounds = Rounds { run, repository: &repository, subject: open.subject.clone() };
        match end(&rounds, &open).await {
            // One that GitHub will never take must not keep the others open.
            Err(error) if error.downcast_ref().is_some_and(github::Error::is_lasting) => {
                first_failure = first_failure.and(Err(error));
            }
            ended => ended?,
        }
    }
    first_failure
}

async fn end(rounds: &Rounds<'_>, open: &OpenCheck) -> Result<()> {
    let Some(check) = rounds.look_up(open).await? else {
        if !rounds.may_lag(open) {
            rounds.run.server.store.remove_open_check(&open.external_id).await?;
        }
        return Ok(());
    };
    match rounds.latest().await?.filter(|round| round.head == open.head) {
        Some(round) if round.external_id == open.external_id && check.is_completed() => {
            rounds.finish(&round).await
        }
        Some(round) if round.external_id == open.external_id => {
            let cause = Some(open.cause.as_str()).filter(|cause| !cause.is_empty());
            let verdict = Verdict::of_failure(cause.unwrap_or("the job of this review was lost"));
            rounds.conclude(Open { round, check, is_first: false }, verdict).await
        }
        // Another run took its place. As the last to be completed, it must not contradict that one.
        Some(round) if let Some(outcome) = shared_heads::stored_outcome(&round) => {
            let verdict =
                shared_heads::join(rounds.run, rounds.repository, &round, outcome.repeated())
                    .await?;
            rounds.end(&open.external_id, &check, verdict).await
        }
        _ => {
            rounds.cancel(&open.external_id, &check, "Its review was never carried out.").await?;
            shared_heads::queue(rounds.run, &open.head).await
        }
    }
}
