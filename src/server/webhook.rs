//! Takes a delivery from GitHub, and answers once its job is stored.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};

use super::Server;
use crate::github::Event;

/// GitHub sends nothing larger.
pub const LARGEST: usize = 25 << 20;
const LONGEST_GUID: usize = 100;

pub async fn receive(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let (status, outcome, detail) = take(&server, &headers, &body).await;
    server.metrics.deliveries.count(outcome);
    (status, format!("{outcome}: {detail}\n"))
}

async fn take(
    server: &Server,
    headers: &HeaderMap,
    body: &[u8],
) -> (StatusCode, &'static str, String) {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let Some(app) = server.app.get() else {
        return (
            StatusCode::SERVICE_UNAVAILABLE,
            "unavailable",
            "this server has no App yet".into(),
        );
    };
    if !app.has_signed(body, header("x-hub-signature-256")) {
        return (
            StatusCode::UNAUTHORIZED,
            "unsigned",
            "the signature does not match the webhook secret".into(),
        );
    }
    let (name, delivery) = (header("x-github-event"), header("x-github-delivery"));
    if name.is_empty() || delivery.is_empty() || delivery.len() > LONGEST_GUID {
        return (
            StatusCode::BAD_REQUEST,
            "malformed",
            "X-GitHub-Event and X-GitHub-Delivery are required".into(),
        );
    }
    let event = match Event::parse(name, body) {
        Ok(Some(event)) => event,
        Ok(None) => {
            return (StatusCode::OK, "ignored", "this event asks nothing of presync".into());
        }
        Err(error) => {
            tracing::warn!(delivery, event = name, "malformed delivery: {error:#}");
            return (StatusCode::BAD_REQUEST, "malformed", format!("{error:#}"));
        }
    };
    match server.enqueue(delivery, &event).await {
        Ok(true) => (StatusCode::ACCEPTED, "stored", "the job is in the queue".into()),
        Ok(false) => (StatusCode::OK, "repeated", "this delivery was stored before".into()),
        Err(error) => {
            tracing::error!(delivery, "cannot store a delivery: {error:#}");
            (StatusCode::SERVICE_UNAVAILABLE, "unavailable", "the database does not answer".into())
        }
    }
}
