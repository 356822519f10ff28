//! Brings what is stored and reviewed into line with what an installation has on GitHub.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::run::Run;
use super::shared_heads;
use crate::github::{Remote, Seen, Task};
use crate::store::{Round, Scope};

/// Deletes what is kept of the repositories that the installation no longer has, since an event
/// does not always name them. Returns those that it has.
pub async fn forget_removed(run: &Run, named: Vec<i64>) -> Result<BTreeMap<i64, Remote>> {
    forget(run, named).await?;
    // Read before GitHub is asked, so that a repository that is added meanwhile is safe.
    let mut kept = kept_repositories(run).await?;
    let present = run.app()?.repositories(run.job.scope.installation).await?;
    kept.retain(|id| !present.contains_key(id));
    forget(run, kept).await?;
    Ok(present.iter().map(|(id, own)| (*id, own.remote.clone())).collect())
}

async fn kept_repositories(run: &Run) -> Result<BTreeSet<i64>> {
    let (server, scope) = (&run.server, run.job.scope);
    let stored = server.store.repositories(scope.installation).await?;
    let folder = server.workspaces.folder(scope);
    let folders =
        folder.parent().and_then(|all| all.read_dir().ok()).into_iter().flatten().flatten();
    let cached = folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok());
    Ok(cached.chain(stored).collect())
}

async fn forget(run: &Run, repositories: impl IntoIterator<Item = i64>) -> Result<()> {
    // Under 0 is what belongs to the installation as a whole.
    for repository in repositories.into_iter().filter(|id| *id > 0) {
        let scope = Scope { repository, ..run.job.scope };
        run.server.store.forget_repository(scope).await?;
        let workspaces = run.server.workspaces.clone();
        tokio::task::spawn_blocking(move || workspaces.remove(scope)).await?;
    }
    Ok(())
}

/// GitHub sends a suspended App no events. Until the suspension ends, this job is held like any other.
pub async fn catch_up(run: &Run) -> Result<()> {
    for (repository, remote) in forget_removed(run, Vec::new()).await? {
        run.follow_up(Scope { repository, ..run.job.scope }, Task::OpenPulls { remote }).await?;
    }
    Ok(())
}

pub async fn review_open_pulls(run: &Run, remote: Remote) -> Result<()> {
    let (repository, remote) = run.repository(remote).await?;
    for pull in repository.open_pulls().await? {
        let (number, head, base) = (pull.number, pull.head.sha, pull.base.name);
        let latest =
            run.server.store.latest_round(run.job.scope, &format!("pull/{number}")).await?;
        let is_verdict =
            |round: &Round| round.finished && round.head == *head && round.base == base;
        if let Some(round) = latest.filter(is_verdict) {
            // Another pull request with this head may have been closed meanwhile.
            shared_heads::reconsider(run, &round).await?;
        } else {
            let seen = Some(Seen { head, base, at: None });
            run.follow_up(run.job.scope, Task::Pull { remote: remote.clone(), number, seen })
                .await?;
        }
    }
    Ok(())
}
