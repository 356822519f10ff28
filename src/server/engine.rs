//! Fetches a repository, and runs on it the review that the command line runs.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result};

use super::faults::Final;
use super::isolation::{Reviewed, Work};
use super::run::Run;
use super::siblings::Siblings;
use super::workspaces::Workspace;
use crate::github::{Mirror, Pull, Remote, Sha, Wanted};
use crate::render::{RemotePolicy, read_credentials};
use crate::report::Report;
use crate::review::Request;
use crate::store::Bundle;

/// After this many failed attempts the local copy is suspected, and fetched afresh.
const ATTEMPTS_ON_ONE_COPY: i64 = 6;

/// What is to be reviewed, as it stands now.
pub struct Target {
    pub head: Sha,
    pub branch: String,
    /// The commit that a merge group builds on. A pull request is held against the branch's tip.
    pub group_base: Option<Sha>,
    /// For a merge group, the pull request that it adds.
    pub pull: Option<Pull>,
}

impl Target {
    /// What tells one round from another on the same head.
    pub fn base(&self) -> &str {
        self.group_base.as_deref().unwrap_or(&self.branch)
    }

    /// The pull request, if it is itself what is reviewed.
    pub fn own_pull(&self) -> Option<&Pull> {
        self.pull.as_ref().filter(|_| self.group_base.is_none())
    }
}

pub async fn review(run: &Run, remote: &Remote, target: &Target) -> Result<Report> {
    let started = Instant::now();
    let wanted =
        target.own_pull().map_or(Wanted::Commit(&target.head), |pull| Wanted::Pull(pull.number));
    let (workspace, mirror) = fetch(run, remote, Some(wanted)).await?;
    let base = async {
        match &target.group_base {
            Some(commit) => Ok(commit.to_string()),
            None => mirror.tip(&target.branch).await,
        }
    };
    let (head, base) = tokio::join!(mirror.require(&target.head), base);
    let base = head.and(base)?;
    let fork = target.pull.as_ref().map_or(Some(0), |pull| pull.fork());
    let siblings = Siblings::of(run, target.pull.as_ref()).await?;
    let request = request(run, remote, &workspace, &siblings, &target.branch, fork).await?;
    let request = Request { base: Some(base), head: Some(target.head.to_string()), ..request };
    let open = fork.is_none().then_some(|address| siblings.open(address));
    let Reviewed { report, statistics } =
        run.server.config.isolation.run(Work::Review, request, &workspace.folder, open).await?;
    let metrics = &run.server.metrics;
    metrics.review_time.observe(started.elapsed().as_secs_f64());
    metrics.cache_hits.inc_by(statistics.cache_hits as u64);
    metrics.renderer_runs.inc_by(statistics.renderer_runs as u64);
    Ok(report)
}

/// The CRDs that a branch renders, by cluster.
pub async fn render_branch(
    run: &Run,
    remote: &Remote,
    branch: &str,
) -> Result<BTreeMap<String, Bundle>> {
    let (workspace, mirror) = fetch(run, remote, None).await?;
    let siblings = Siblings::of(run, None).await?;
    let request = Request {
        head: Some(mirror.tip(branch).await?),
        ..request(run, remote, &workspace, &siblings, branch, None).await?
    };
    let open = Some(|address| siblings.open(address));
    run.server.config.isolation.run(Work::RenderBranch, request, &workspace.folder, open).await
}

async fn fetch(
    run: &Run,
    remote: &Remote,
    wanted: Option<Wanted<'_>>,
) -> Result<(Workspace, Mirror)> {
    let (app, scope) = (run.app()?, run.job.scope);
    let url = app.host().clone_url(&remote.clone_url).map_err(Final)?;
    let token = app.fetch_token(scope).await?;
    let (workspaces, is_suspect) =
        (run.server.workspaces.clone(), run.job.attempts == ATTEMPTS_ON_ONE_COPY + 1);
    let opened = tokio::task::spawn_blocking(move || {
        if is_suspect {
            workspaces.remove(scope);
        }
        workspaces.open(scope)
    });
    let workspace = opened.await?.context("cannot write to the cache")?;
    let mirror = Mirror::in_folder(&workspace.folder);
    mirror.fetch(&url, &token, wanted).await.inspect_err(|_| app.note_failed_fetch(scope))?;
    Ok((workspace, mirror))
}

/// A fork gets no credentials, and a cache of its own, or it could read a private chart in the diff.
async fn request(
    run: &Run,
    remote: &Remote,
    workspace: &Workspace,
    siblings: &Siblings<'_>,
    branch: &str,
    fork: Option<i64>,
) -> Result<Request> {
    let server = &run.server;
    let name = remote.full_name.to_lowercase();
    let owner = name.split('/').next().filter(|_| !siblings.audience.is_public());
    let names = owner.into_iter().map(String::from).chain([name.replace('/', ".")]);
    let folder = server.config.credentials_folder.as_ref().filter(|_| fork.is_none());
    let files = names.filter_map(|name| Some(folder?.join(name + ".yml")));
    let files: Vec<_> = files.filter(|file| file.exists()).collect();
    let may_use = |repository| siblings.may_use_schemas_of(repository);
    Ok(Request {
        repo: Mirror::in_folder(&workspace.folder).git_dir,
        repo_url: Some(remote.clone_url.clone()),
        base_branch: Some(branch.to_owned()),
        default_branch: remote.default_branch.clone(),
        organisation: siblings.settings(remote, &workspace.folder).await?,
        stored: server.schemas.stored(&server.store, run.job.scope.installation, may_use).await?,
        remote: RemotePolicy {
            credentials: read_credentials(&files).map_err(Final)?,
            ..server.config.remote.clone()
        },
        schema_locations: server.config.schema_locations.clone(),
        cache: workspace.folder.join(fork.map_or("renders".into(), |fork| format!("forks/{fork}"))),
        ..Request::default()
    })
}
