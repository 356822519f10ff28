//! What the routes and the workers of one replica share.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::watch;

use super::Isolation;
use super::metrics::Metrics;
use super::workspaces::Workspaces;
use crate::github::{App, Event, Task, Transport};
use crate::render::RemotePolicy;
use crate::settings::SchemaLocation;
use crate::store::{Lane, NewJob, SchemaCache, Scope, Seal, Store};

pub struct Config {
    pub listen: String,
    pub public_url: Option<String>,
    pub workers: usize,
    pub cache: PathBuf,
    pub cache_bytes: u64,
    pub remote: RemotePolicy,
    pub reads_siblings: bool,
    pub schema_locations: Option<Vec<SchemaLocation>>,
    pub credentials_folder: Option<PathBuf>,
    /// `None` if there are to be no report pages.
    pub page_life: Option<Duration>,
    pub lease: Duration,
    pub retry_delay: Duration,
    pub connection_life: Duration,
    pub isolation: Isolation,
    pub seal: Seal,
}

pub struct Server {
    pub config: Config,
    pub store: Store,
    pub transport: Transport,
    /// Empty until the set-up page has created one.
    pub app: OnceLock<App>,
    pub metrics: Metrics,
    pub workspaces: Workspaces,
    pub schemas: SchemaCache,
    /// Wakes this replica's idle workers, by role.
    pub queued: [watch::Sender<()>; 3],
    pub phase: watch::Sender<Phase>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Phase {
    Serving,
    Draining,
    Stopping,
}

#[derive(Clone, Copy)]
pub enum Role {
    Reviewer,
    Clerk,
    /// Stays free for an installation that the slow reviews of others keep waiting.
    Standby,
}

impl Server {
    pub fn is_draining(&self) -> bool {
        *self.phase.borrow() > Phase::Serving
    }

    pub async fn out_of_time(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| *phase == Phase::Stopping).await;
    }

    pub fn wake(&self, role: Role) {
        self.queued[role as usize].send_replace(());
    }

    /// False if the delivery was stored before.
    pub async fn enqueue(&self, delivery: &str, event: &Event) -> Result<bool> {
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
