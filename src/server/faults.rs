//! The faults that a job or a request can end in.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

/// A fault that trying again would not mend.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Final(pub anyhow::Error);

/// A fault of ours, which is logged and not shown.
pub struct Unavailable(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Unavailable {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Unavailable {
    fn into_response(self) -> Response {
        tracing::error!("cannot answer a request: {:#}", self.0);
        (StatusCode::SERVICE_UNAVAILABLE, "presync cannot answer now; its log says why\n")
            .into_response()
    }
}
