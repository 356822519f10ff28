//! What a task may ask of the job that it runs in.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::sleep;

use super::Server;
use super::faults::Final;
use crate::github::{App, Event, Remote, Repository, Task};
use crate::store::{Job, Scope, random_token};

pub const ATTEMPTS: i64 = 10;

/// One run of a job.
pub struct Run {
    pub server: Arc<Server>,
    pub job: Job,
    /// Set once its result is no longer wanted, or can no longer be published.
    pub cancel: Arc<AtomicBool>,
}

impl Run {
    pub fn task(&self) -> Result<Task> {
        let task = serde_json::from_str(&self.job.task)
            .context("this job is of a kind that only a newer presync knows");
        // Until its attempts run out, a newer replica may take it.
        task.map_err(|error| if self.is_out_of_attempts() { Final(error).into() } else { error })
    }

    pub fn app(&self) -> Result<&App> {
        self.server.app.get().context("there is no App yet")
    }

    /// The job's repository. A rename may be why an attempt failed, so after the first the name
    /// that the event gave is not trusted.
    pub async fn repository(&self, named: Remote) -> Result<(Repository, Remote)> {
        let (app, scope) = (self.app()?, self.job.scope);
        let remote = if self.job.attempts > 1 { app.locate(scope).await? } else { named };
        Ok((app.repository(scope, &remote.full_name).await?, remote))
    }

    /// The repository of a job that no event named one for.
    pub async fn locate_repository(&self) -> Result<Repository> {
        let (app, scope) = (self.app()?, self.job.scope);
        Ok(app.repository(scope, &app.locate(scope).await?.full_name).await?)
    }

    /// Whether all that is left to a review's job is to fail the check.
    pub fn is_out_of_attempts(&self) -> bool {
        self.job.attempts > ATTEMPTS
    }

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
                sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::select! {
            result = work => if is_cancelled() { Ok(None) } else { result.map(Some) },
            () = cancelled => Ok(None),
        }
    }
}
