//! What the server does unasked: catching up on deliveries, and keeping tables and caches bounded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::DateTime;

use super::{Server, sweep};
use crate::github::{App, Event, Task, unless_missing, unless_refused};
use crate::store::{OPERATOR, Scope, millis, now, random_token};

const INTERVAL: Duration = Duration::from_secs(5 * 60);
/// GitHub keeps deliveries this long.
const REDELIVERY_WINDOW: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// A delivery can take a while to show in GitHub's list.
const OVERLAP: Duration = Duration::from_secs(2 * 60);
const MARK: &str = "redeliver";

pub async fn keep_up(server: Arc<Server>) {
    tokio::join!(keep_tidy(&server), sweep::keep_sweeping(&server));
}

async fn keep_tidy(server: &Server) {
    loop {
        let event = Event {
            scope: Scope { installation: OPERATOR, repository: 0 },
            task: Task::Redeliver,
            forced: false,
        };
        let round = async {
            server.enqueue(&random_token()?, &event).await?;
            server.store.expire().await?;
            trim_cache(server).await
        };
        if let Err(error) = round.await {
            tracing::error!("upkeep failed: {error:#}");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

pub async fn trim_cache(server: &Server) -> Result<()> {
    let installations = server.store.installations().await?;
    let (workspaces, most_bytes) = (server.workspaces.clone(), server.config.cache_bytes);
    Ok(tokio::task::spawn_blocking(move || workspaces.trim(&installations, most_bytes)).await?)
}

/// GitHub never retries, so this asks again for each delivery that no server took.
pub async fn redeliver(server: &Server, app: &App) -> Result<()> {
    let started = now();
    let since = server.store.mark(MARK).await?.map_or(0, |mark| mark - millis(OVERLAP));
    let since = DateTime::from_timestamp_millis(since.max(started - millis(REDELIVERY_WINDOW)))
        .unwrap_or_default();
    let deliveries = app.deliveries_since(since).await?;
    // These would be answered the same way again.
    let is_settled = |status| matches!(status, 200..300 | 400 | 401 | 413);
    let mut seen: HashSet<&str> = deliveries
        .iter()
        .filter(|delivery| is_settled(delivery.status_code))
        .map(|delivery| delivery.guid.as_str())
        .collect();
    for delivery in deliveries.iter().rev() {
        if seen.insert(&delivery.guid) && !server.store.has_delivery(&delivery.guid).await? {
            tracing::info!(missed = delivery.guid, "asking for a missed delivery");
            unless_refused(unless_missing(app.redeliver(delivery).await))?;
        }
    }
    server.store.set_mark(MARK, started).await
}
