//! Every route, and the small ones in full.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post, put};

use super::faults::Unavailable;
use super::{Server, setup, upload, webhook};

pub fn all(server: Arc<Server>) -> Router {
    let name_the_limit = async |response: Response| match response.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            (status, "a webhook may hold at most 25 MiB\n").into_response()
        }
        _ => response,
    };
    let receive = post(webhook::receive).layer((
        axum::middleware::map_response(name_the_limit),
        DefaultBodyLimit::max(webhook::LARGEST),
    ));
    Router::new()
        .route("/webhook", receive)
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/setup", get(setup::start))
        .route("/setup/confirm", get(setup::confirm))
        .route("/setup/done", get(setup::finish))
        .route("/schemas", put(upload::receive))
        .route("/reports/{token}", get(report))
        .with_state(server)
}

async fn ready(
    State(server): State<Arc<Server>>,
) -> Result<(StatusCode, &'static str), Unavailable> {
    if server.is_draining() {
        return Ok((StatusCode::SERVICE_UNAVAILABLE, "shutting down\n"));
    }
    server.store.ping().await?;
    Ok((StatusCode::OK, "ok\n"))
}

async fn metrics(State(server): State<Arc<Server>>) -> Result<impl IntoResponse, Unavailable> {
    let metrics = &server.metrics;
    // The rest is worth having most of all when the database is down.
    if let Ok(backlog) = server.store.backlog().await {
        metrics.queue_depth.set(backlog.jobs);
        metrics.queue_age.set(backlog.oldest_millis / 1000);
    }
    if let Some(remaining) = server.transport.take_lowest_remaining() {
        metrics.rate_limit.set(remaining);
    }
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        metrics.encode()?,
    ))
}

async fn report(
    State(server): State<Arc<Server>>,
    Path(token): Path<String>,
) -> Result<Response, Unavailable> {
    Ok(match server.store.page(&token).await? {
        Some(html) => (setup::PRIVATE_PAGE, Html(html)).into_response(),
        None => {
            (StatusCode::NOT_FOUND, "There is no such report, or it has expired.\n").into_response()
        }
    })
}
