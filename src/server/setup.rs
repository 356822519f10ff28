//! The page that creates the App through GitHub's manifest flow.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use askama::Template;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use url::Url;

use super::Server;
use super::faults::Unavailable;
use crate::github::{App, Manifest};
use axum::http::HeaderName;

/// For pages whose address is their secret.
pub const PRIVATE_PAGE: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("x-robots-tag"), "noindex"),
];

/// The one event of the log that is not masked: its token is there for the operator to read.
pub const SETUP_LOG: &str = "presync::setup_address";
const TOKEN_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Template)]
#[template(path = "server/setup.html")]
struct Page<'a> {
    step: Step<'a>,
}

enum Step<'a> {
    Ask {
        fields: &'a Fields,
        problem: Option<&'a str>,
    },
    Confirm {
        action: String,
        manifest: String,
        webhook: String,
        permissions: Vec<(String, String)>,
    },
    Done {
        install: String,
    },
    Refused(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// GitHub hands the token back as `state`.
    #[serde(alias = "state")]
    token: String,
    url: String,
    organization: String,
    code: String,
}

/// Logs the page's address, and waits until this replica or another has stored an App.
pub async fn wait_for_app(server: &Server, local_url: &str) -> Result<()> {
    let token = server.store.add_setup_token(TOKEN_LIFE).await?;
    let url = server.config.public_url.as_deref().unwrap_or(local_url);
    tracing::warn!(target: SETUP_LOG, "there is no GitHub App yet; create one at {url}/setup?token={token}");
    while server.app.get().is_none() && !server.is_draining() {
        tokio::time::sleep(Duration::from_millis(500)).await;
        if let Ok(Some(credentials)) = server.store.credentials(&server.config.seal).await {
            let _ = server.app.set(App::new(server.transport.clone(), credentials)?);
        }
    }
    Ok(())
}

fn show(status: StatusCode, step: Step) -> Result<Response, Unavailable> {
    Ok((status, PRIVATE_PAGE, Html(Page { step }.render()?)).into_response())
}

async fn refusal(server: &Server, fields: &Fields) -> Result<Option<Response>, Unavailable> {
    let (status, reason) = if server.app.get().is_some() {
        (StatusCode::NOT_FOUND, "This server is already set up.")
    } else if !server.store.is_setup_token(&fields.token).await? {
        (
            StatusCode::FORBIDDEN,
            "Open the address that the server logged when it started. It holds for a day; restart the server for a new one.",
        )
    } else {
        return Ok(None);
    };
    show(status, Step::Refused(reason)).map(Some)
}

pub async fn start(
    State(server): State<Arc<Server>>,
    Query(mut fields): Query<Fields>,
) -> Result<Response, Unavailable> {
    if let Some(refusal) = refusal(&server, &fields).await? {
        return Ok(refusal);
    }
    fields.url = server.config.public_url.clone().unwrap_or_default();
    show(StatusCode::OK, Step::Ask { fields: &fields, problem: None })
}

pub async fn confirm(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Result<Response, Unavailable> {
    if let Some(refusal) = refusal(&server, &fields).await? {
        return Ok(refusal);
    }
    let (url, organization) = (fields.url.trim().trim_end_matches('/'), fields.organization.trim());
    let problem = if !Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        Some("The address must start with https://.")
    } else if !organization.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        Some("Give the organization's name as it stands in its address on GitHub.")
    } else {
        None
    };
    if problem.is_some() {
        return show(StatusCode::BAD_REQUEST, Step::Ask { fields: &fields, problem });
    }
    let owner = if organization.is_empty() {
        String::new()
    } else {
        format!("/organizations/{organization}")
    };
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_forwarded =
        ["localhost:", "127.0.0.1:", "[::1]:"].iter().any(|local| host.starts_with(local));
    let page = if is_forwarded { format!("http://{host}") } else { url.to_owned() };
    let manifest = Manifest::bundled()?;
    let step = Step::Confirm {
        action: format!(
            "{}{owner}/settings/apps/new?state={}",
            server.transport.host().web(),
            fields.token
        ),
        manifest: manifest.for_server(url, &page).to_string(),
        webhook: format!("{url}/webhook"),
        permissions: manifest
            .default_permissions
            .into_iter()
            .map(|(name, level)| (name.replace('_', " "), level))
            .collect(),
    };
    show(StatusCode::OK, step)
}

pub async fn finish(
    State(server): State<Arc<Server>>,
    Query(fields): Query<Fields>,
) -> Result<Response, Unavailable> {
    if let Some(refusal) = refusal(&server, &fields).await? {
        return Ok(refusal);
    }
    let created = match Manifest::convert(&server.transport, &fields.code).await {
        Ok(created) => created,
        Err(error) => {
            return show(
                StatusCode::BAD_GATEWAY,
                Step::Refused(&format!("GitHub did not hand over the App: {error:#}")),
            );
        }
    };
    server.store.save_credentials(&created.credentials, &server.config.seal).await?;
    let _ = server.app.set(App::new(server.transport.clone(), created.credentials)?);
    tracing::info!("the GitHub App is created and stored");
    show(StatusCode::OK, Step::Done { install: format!("{}/installations/new", created.page) })
}
