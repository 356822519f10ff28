//! What each kind of job does.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::queue::Run;
use super::{commands, engine, reviewing, upkeep};
use crate::github::{App, Event, Remote, Repository, Sha, Task};
use crate::store::{Scope, SetId};

impl Run {
    pub fn task(&self) -> Result<Task> {
        serde_json::from_str(&self.job.task)
            .context("this job is of a kind that only a newer presync knows")
    }

    pub fn app(&self) -> Result<&Arc<App>> {
        self.server.app.get().context("there is no App yet")
    }

    pub async fn repository(&self, remote: &Remote) -> Result<Repository> {
        Ok(self.app()?.repository(self.job.scope, &remote.full_name).await?)
    }
}

pub async fn perform(run: &Run) -> Result<()> {
    let (server, scope) = (&run.server, run.job.scope);
    match run.task()? {
        Task::Pull { .. } | Task::MergeGroup { .. } => reviewing::review(run).await,
        Task::Commands { remote, request } => {
            commands::answer(run, &run.repository(&remote).await?, &remote, &request).await
        }
        Task::Rerun { remote, head } => rerun(run, &remote, &head).await,
        Task::DefaultBranch { remote, branch } => learn(run, &remote, &branch).await,
        Task::Uninstall => {
            server.store.forget_installation(scope.installation).await?;
            server.schemas.clear();
            upkeep::trim_cache(server).await
        }
        Task::RemoveRepositories { ids } => {
            for scope in
                ids.into_iter().filter(|id| *id > 0).map(|repository| Scope { repository, ..scope })
            {
                server.store.forget_repository(scope).await?;
                let workspaces = server.workspaces.clone();
                tokio::task::spawn_blocking(move || workspaces.remove(scope)).await?;
            }
            Ok(())
        }
        Task::Redeliver => {
            // Learnt now, so that the first review does not wait for it.
            run.app()?.profile().await?;
            upkeep::redeliver(server, run.app()?).await
        }
    }
}

/// The event names no pull request when that comes from a fork, so the commit is looked up.
async fn rerun(run: &Run, remote: &Remote, head: &Sha) -> Result<()> {
    for (subject, base) in run.server.store.subjects_at(run.job.scope, head).await? {
        let task = reviewing::task_of_subject(&subject, remote, head, base)?;
        let event = Event { scope: run.job.scope, task, forced: true };
        run.server.enqueue(&format!("{}/{subject}", run.job.delivery), &event).await?;
    }
    Ok(())
}

/// Renders the default branch, which the next review then finds in the cache, and stores its CRDs.
async fn learn(run: &Run, remote: &Remote, branch: &str) -> Result<()> {
    let by_cluster = engine::render_branch(run, remote, branch).await?;
    let (store, scope) = (&run.server.store, run.job.scope);
    let source = format!("repository {}", remote.full_name);
    for (cluster, bundle) in &by_cluster {
        let id = SetId {
            installation: scope.installation,
            cluster: cluster.clone(),
            source: source.clone(),
        };
        store.save_schemas(&id, scope.repository, bundle).await?;
    }
    for set in store.schema_sets(Some(scope.installation)).await? {
        if set.repository == scope.repository
            && (set.id.source != source || !by_cluster.contains_key(&set.id.cluster))
        {
            store.remove_schemas(&set.id).await?;
        }
    }
    Ok(())
}
