//! What each kind of job does.

use anyhow::Result;

use super::run::Run;
use super::{commands, engine, installations, reviewing, shared_heads, sweep, upkeep};
use crate::github::{Event, Remote, Sha, Task};
use crate::store::{Round, SetId};

pub async fn perform(run: &Run) -> Result<()> {
    let (server, scope) = (&run.server, run.job.scope);
    match run.task()? {
        Task::Pull { .. } | Task::MergeGroup { .. } => reviewing::review(run).await,
        Task::Commands { remote, request } => {
            let (repository, remote) = run.repository(remote).await?;
            commands::answer(run, &repository, &remote, &request).await
        }
        Task::Rerun { remote, head } => rerun(run, &remote, &head).await,
        Task::DefaultBranch { remote, branch } => {
            learn(run, &run.repository(remote).await?.1, &branch).await
        }
        Task::Uninstall => {
            server.store.forget_installation(scope.installation).await?;
            server.schemas.clear();
            upkeep::trim_cache(server).await
        }
        Task::RemoveRepositories { ids } => installations::forget_removed(run, ids).await.map(drop),
        Task::CatchUp => installations::catch_up(run).await,
        Task::OpenPulls { remote } => installations::review_open_pulls(run, remote).await,
        Task::SharedHead { head } => shared_heads::restate(run, &head).await,
        Task::Sweep => sweep::sweep(run).await,
        Task::Redeliver => {
            // Learnt now, so that the first review does not wait for it.
            run.app()?.profile().await?;
            upkeep::redeliver(server, run.app()?).await
        }
    }
}

/// The event names no pull request when that comes from a fork, so the commit is looked up.
async fn rerun(run: &Run, remote: &Remote, head: &Sha) -> Result<()> {
    for Round { subject, base, .. } in run.server.store.rounds_at(run.job.scope, head).await? {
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
