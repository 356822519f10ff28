//! From the queue to a worker.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;

use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::Instrument;

use super::run::Run;
use super::{Role, Server, reviewing, tasks};
use crate::store::{Job, Lane, Lease};

/// How often an idle worker looks for jobs that another replica stored, or that came due.
const POLL: Duration = Duration::from_millis(500);
/// A review that no worker has taken for this long is shown as queued.
const PATIENCE: Duration = Duration::from_secs(1);
/// A review that has waited this long may get the standby worker.
const STARVED: Duration = Duration::from_secs(5);

/// Runs jobs until the server drains.
pub async fn work(server: Arc<Server>, role: Role) {
    let mut queued = server.queued[role as usize].subscribe();
    while !server.is_draining() {
        queued.mark_unchanged();
        match take_one(&server, role).await {
            Ok(Duration::ZERO) => {}
            Ok(rest) => drop(tokio::time::timeout(rest, queued.changed()).await),
            Err(error) => {
                tracing::error!("cannot work on the queue: {error:#}");
                sleep(POLL).await;
            }
        }
    }
}

/// Returns how long to rest, unless a job arrives.
async fn take_one(server: &Arc<Server>, role: Role) -> Result<Duration> {
    let (store, term) = (&server.store, server.config.lease);
    let start = |job| Run { server: server.clone(), job, cancel: Arc::default() };
    let span = |job: &Job| {
        tracing::info_span!("job", job = job.id, delivery = job.delivery, attempt = job.attempts)
    };
    let job = match role {
        Role::Reviewer => match store.claim(Lane::Review, term).await? {
            None => store.claim(Lane::Background, term).await?,
            review => review,
        },
        Role::Clerk => store.claim(Lane::Quick, term).await?,
        Role::Standby => store.claim_starved(STARVED, term).await?,
    };
    if let Some(run) = job.map(start) {
        let settled = async { run.settle(run.under_lease(tasks::perform(&run)).await).await };
        settled.instrument(span(&run.job)).await?;
        return Ok(Duration::ZERO);
    }
    if let Role::Clerk = role
        && let Some(run) = store.claim_waiting(PATIENCE, term).await?.map(start)
    {
        if let Some(Err(error)) =
            run.under_lease(reviewing::announce(&run)).instrument(span(&run.job)).await
        {
            tracing::warn!(job = run.job.id, "cannot show the check as queued: {error:#}");
            run.pause_for(&error).await?;
        }
        store.release(&run.job).await?;
        // In a flood of deliveries the database has better things to do than this.
        return Ok(POLL / 2);
    }
    Ok(POLL)
}

impl Run {
    /// `None` if the work had to be dropped half-way.
    async fn under_lease(&self, work: impl Future<Output = Result<()>>) -> Option<Result<()>> {
        let outcome = tokio::select! {
            result = work => Some(result),
            () = self.keep_lease() => None,
            () = self.server.out_of_time() => None,
        };
        self.cancel.store(true, Ordering::Relaxed);
        outcome
    }

    /// Returns when the lease may be about to pass to another worker. That is well before it ends,
    /// so that a call already sent has arrived before the next holder looks at what is there.
    async fn keep_lease(&self) {
        let term = self.server.config.lease;
        let mut safe_until = Instant::now() + term / 2;
        loop {
            sleep_until(safe_until.min(Instant::now() + POLL)).await;
            let asked = Instant::now();
            match timeout_at(safe_until, self.server.store.renew(&self.job, term)).await {
                Ok(Ok(Lease::Lost)) | Err(_) => return,
                Ok(Ok(lease)) => {
                    safe_until = asked + term / 2;
                    // On a busy branch, work that gave way to every push would never end.
                    let gives_way = self.job.lane == Lane::Review && lease == Lease::Superseded;
                    self.cancel.fetch_or(gives_way, Ordering::Relaxed);
                }
                Ok(Err(_)) if Instant::now() >= safe_until => return,
                Ok(Err(error)) => tracing::warn!("cannot renew the lease: {error:#}"),
            }
        }
    }
}
