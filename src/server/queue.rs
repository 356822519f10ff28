//! From an event to a job, and from the queue to a worker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::Instrument;

use super::{Server, reviewing, tasks};
use crate::github::{Event, Task};
use crate::store::{Job, Lane, Lease, NewJob, Scope, random_token};

/// How often an idle worker looks for jobs that another replica stored, or that came due.
const POLL: Duration = Duration::from_millis(500);
/// A review that no worker has taken for this long is shown as queued.
const PATIENCE: Duration = Duration::from_secs(1);
/// A review that has waited this long may get the standby worker.
const STARVED: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Role {
    Reviewer,
    Clerk,
    /// Stays free for an installation that the slow reviews of others keep waiting.
    Standby,
}

/// One run of a job.
pub struct Run {
    pub server: Arc<Server>,
    pub job: Job,
    /// Set once its result is no longer wanted, or can no longer be published.
    pub cancel: Arc<AtomicBool>,
}

impl Server {
    pub(super) fn wake(&self, role: Role) {
        self.queued[role as usize].send_replace(());
    }

    /// False if the delivery was stored before.
    pub(super) async fn enqueue(&self, delivery: &str, event: &Event) -> Result<bool> {
        let Scope { installation, repository } = event.scope;
        let (lane, id) = match &event.task {
            Task::Pull { number, .. } => (Lane::Review, format!("{repository}/pull/{number}")),
            Task::MergeGroup { head, .. } => (Lane::Review, format!("{repository}/group/{head}")),
            Task::DefaultBranch { .. } => {
                (Lane::Background, format!("{repository}/default-branch"))
            }
            Task::SharedHead { head } => (Lane::Quick, format!("{repository}/commit/{head}")),
            Task::OpenPulls { .. } => (Lane::Background, format!("{repository}/open-pulls")),
            Task::CatchUp => (Lane::Quick, format!("installation/{installation}/catch-up")),
            Task::Redeliver => (Lane::Quick, "redeliver".to_owned()),
            _ => (Lane::Quick, format!("delivery/{delivery}")),
        };
        let job = NewJob {
            id,
            scope: event.scope,
            lane,
            task: serde_json::to_string(&event.task)?,
            forced: event.forced,
        };
        if matches!(event.task, Task::CatchUp | Task::Uninstall) {
            self.store.resume(installation).await?;
        }
        let stored = self.store.enqueue(delivery, &job).await?;
        if stored {
            tracing::info!(delivery, job = job.id, "queued");
            self.wake(if lane == Lane::Quick { Role::Clerk } else { Role::Reviewer });
        }
        Ok(stored)
    }
}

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
    /// Queues more work, each time that it is asked to.
    pub async fn follow_up(&self, scope: Scope, task: Task) -> Result<()> {
        self.server.enqueue(&random_token()?, &Event { scope, task, forced: false }).await.map(drop)
    }

    /// `None` if a newer event came before the work was done.
    pub async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let is_cancelled = || self.cancel.load(Ordering::Relaxed);
        let cancelled = async {
            while !is_cancelled() {
                sleep(POLL / 5).await;
            }
        };
        tokio::select! {
            result = work => if is_cancelled() { Ok(None) } else { result.map(Some) },
            () = cancelled => Ok(None),
        }
    }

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

/// A fault that trying again would not mend.
#[derive(Debug)]
pub struct Final(pub anyhow::Error);

impl std::fmt::Display for Final {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

impl std::error::Error for Final {}
