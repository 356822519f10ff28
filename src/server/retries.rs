//! What becomes of a job after a run: done, tried again, held with its installation, or abandoned.

use std::time::Duration;

use anyhow::Result;

use super::faults::Final;
use super::run::{ATTEMPTS, Run};
use crate::github::{self, Task};
use crate::store::Lane;

/// A required check must not stay away, so saying that a review failed is tried for hours more.
const ATTEMPTS_TO_SAY_SO: i64 = 100;
/// In retry delays: the first wait after a rate limit of unstated length.
const UNSTATED_LIMIT: u32 = 60;
/// In retry delays: how often a suspension is tested, in case the event of its end is lost.
const SUSPENSION: u32 = 600;

impl Run {
    pub(super) async fn settle(&self, outcome: Option<Result<()>>) -> Result<()> {
        let (store, job, jobs) = (&self.server.store, &self.job, &self.server.metrics.jobs);
        match outcome {
            Some(Ok(())) => {
                jobs.count("done");
                tracing::info!("done");
                store.finish(job).await
            }
            Some(Err(error)) => self.settle_failure(&error).await,
            None => {
                jobs.count("interrupted");
                tracing::warn!("interrupted");
                // Unless the server is stopping, a call may still be on its way: let the lease run out.
                if self.server.is_draining() {
                    store.interrupt(job, Duration::from_secs(2)).await?;
                }
                Ok(())
            }
        }
    }

    async fn settle_failure(&self, error: &anyhow::Error) -> Result<()> {
        let (store, job, jobs) = (&self.server.store, &self.job, &self.server.metrics.jobs);
        let cause = format!("{error:#}");
        // Past the last attempt, the cause to report is still the one that ended it.
        let reported = if self.is_out_of_attempts() { &job.last_error } else { &cause };
        let has_check = job.lane == Lane::Review && !matches!(self.task(), Ok(Task::Sweep));
        let pause = self.pause_for(error).await?;
        if let Some(github::Error::Suspended) = error.downcast_ref() {
            jobs.count("held");
            tracing::warn!("held: {cause}");
            store.interrupt(job, Duration::ZERO).await
        } else if is_final(error) && has_check && !self.is_out_of_attempts() {
            jobs.count("failed");
            tracing::error!("the review failed: {cause}");
            store.skip_to(job, ATTEMPTS, &cause).await
        } else if is_final(error)
            || job.attempts >= ATTEMPTS + if has_check { ATTEMPTS_TO_SAY_SO } else { 0 }
        {
            jobs.count("abandoned");
            tracing::error!("abandoned: {cause}");
            store.abandon(job, reported).await
        } else if let Some(pause) = pause {
            jobs.count("rate-limited");
            tracing::warn!("postponed by {pause:?}: {cause}");
            store.retry(job, Duration::ZERO, reported).await
        } else {
            let after = doubled(self.server.config.retry_delay, job.attempts, 8);
            jobs.count("retried");
            tracing::warn!("will try again in {after:?}: {cause}");
            store.retry(job, after, reported).await
        }
    }

    /// Holds the whole installation, if that is what the error asks for.
    pub(super) async fn pause_for(&self, error: &anyhow::Error) -> Result<Option<Duration>> {
        let (store, installation) = (&self.server.store, self.job.scope.installation);
        let delay = self.server.config.retry_delay;
        let (pause, suspended) = match error.downcast_ref() {
            Some(github::Error::RateLimited(Some(stated))) => (*stated, false),
            Some(github::Error::RateLimited(None)) => {
                (doubled(delay * UNSTATED_LIMIT, store.count_limit(installation).await?, 4), false)
            }
            Some(github::Error::Suspended) => (delay * SUSPENSION, true),
            _ => return Ok(None),
        };
        store.pause(installation, pause, suspended).await?;
        Ok(Some(pause))
    }
}

/// The `nth` wait, counting from 1.
fn doubled(first: Duration, nth: i64, most_doublings: u32) -> Duration {
    first * 2_u32.pow(u32::try_from(nth - 1).unwrap_or(0).min(most_doublings))
}

fn is_final(error: &anyhow::Error) -> bool {
    error.is::<Final>() || error.downcast_ref().is_some_and(github::Error::is_lasting)
}
