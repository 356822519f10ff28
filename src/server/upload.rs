//! Takes the schemas of a cluster that the server cannot reach.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};

use super::Server;
use super::faults::Unavailable;
use crate::store::{Bundle, SetId};

const LARGEST: usize = 64 << 20;

pub async fn receive(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, String), Unavailable> {
    let token = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    // The token alone says whose schemas these are, and nothing is read before it is known.
    let Some((installation, cluster)) = server.store.uploader(token.unwrap_or_default()).await?
    else {
        return Ok((
            StatusCode::UNAUTHORIZED,
            "this needs a token from `presync schemas token`\n".into(),
        ));
    };
    let Ok(content) = axum::body::to_bytes(body, LARGEST).await else {
        return Ok((
            StatusCode::PAYLOAD_TOO_LARGE,
            "the upload broke off, or passed the limit of 64 MiB\n".into(),
        ));
    };
    let bundle = match tokio::task::spawn_blocking(move || Bundle::parse(&content)).await? {
        Ok(bundle) => bundle,
        Err(error) => {
            return Ok((StatusCode::BAD_REQUEST, format!("these are not schemas: {error:#}\n")));
        }
    };
    let id = SetId { installation, cluster, source: SetId::LIVE.into() };
    let version = server.store.save_schemas(&id, 0, &bundle).await?;
    Ok((
        StatusCode::OK,
        format!("Stored {} CRDs of cluster {} as version {version}.\n", bundle.len(), id.cluster),
    ))
}
