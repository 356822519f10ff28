//! The GitHub App: a webhook that stores jobs, and workers that run them.

mod commands;
mod connections;
mod engine;
mod faults;
mod installations;
mod isolation;
mod metrics;
mod queue;
mod retries;
mod reviewing;
mod rounds;
mod routes;
mod run;
mod setup;
mod shared_heads;
mod siblings;
mod state;
mod sweep;
mod tasks;
mod upkeep;
mod upload;
mod webhook;
mod workspaces;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::github::{App, Transport};
use crate::store::{Credentials, Store};
pub use isolation::{Isolation, REVIEW_COMMAND, review_for_server};
pub use setup::SETUP_LOG;
pub use state::Config;
use state::{Phase, Role, Server};

/// How long running jobs get to finish after SIGTERM. Kubernetes' default grace is 30 seconds.
const DRAIN_TIME: Duration = Duration::from_secs(25);
const CLERKS: usize = 2;

/// Runs until SIGTERM or SIGINT, then drains.
pub async fn serve(
    config: Config,
    store: Store,
    transport: Transport,
    credentials: Option<Credentials>,
) -> Result<()> {
    let app =
        credentials.map(|credentials| App::new(transport.clone(), credentials)).transpose()?;
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = tokio::net::TcpListener::bind(&config.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", config.listen))?;
    let local_url = format!("http://{}", listener.local_addr()?);
    let server = Arc::new(Server {
        workspaces: workspaces::Workspaces { root: config.cache.join("installations") },
        config,
        store,
        transport,
        app: app.map_or_else(OnceLock::new, OnceLock::from),
        metrics: metrics::Metrics::new(),
        schemas: Default::default(),
        queued: Default::default(),
        phase: watch::Sender::new(Phase::Serving),
    });
    tracing::info!("listening on {local_url}");

    // Deliveries are still taken while jobs drain: GitHub would not send them again.
    let stopping = server.clone();
    let stop = async move { stopping.out_of_time().await };
    let http = tokio::spawn(connections::serve(
        listener,
        routes::all(server.clone()),
        server.config.connection_life,
        stop,
    ));
    let mut work = std::pin::pin!(run_workers(&server, &local_url));
    tokio::select! {
        failed = &mut work => return failed,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("draining");
    server.phase.send_replace(Phase::Draining);
    server.queued.iter().for_each(|workers| workers.send_replace(()));
    let drained = tokio::time::timeout(DRAIN_TIME, &mut work).await;
    server.phase.send_replace(Phase::Stopping);
    let last_steps = async {
        if drained.is_err() {
            let _ = work.await;
        }
        let _ = http.await;
        server.store.close().await;
    };
    let _ = tokio::time::timeout(Duration::from_secs(3), last_steps).await;
    Ok(())
}

/// Returns once the server drains and every job is over.
async fn run_workers(server: &Arc<Server>, local_url: &str) -> Result<()> {
    if server.app.get().is_none() {
        setup::wait_for_app(server, &local_url.replace("//0.0.0.0", "//localhost")).await?;
    }
    tokio::spawn(upkeep::keep_up(server.clone()));
    let roles = std::iter::repeat_n(Role::Reviewer, server.config.workers)
        .chain([Role::Clerk; CLERKS])
        .chain([Role::Standby]);
    let mut workers: JoinSet<()> = roles.map(|role| queue::work(server.clone(), role)).collect();
    while let Some(ended) = workers.join_next().await {
        // Carrying on with fewer workers would leave checks open without a sign of why.
        ended.context("a worker panicked")?;
    }
    Ok(())
}
