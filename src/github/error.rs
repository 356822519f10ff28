//! Why a call failed, in the three ways that call for different handling.

use std::fmt;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

#[derive(Debug)]
pub enum Error {
    /// Trying again would get the same answer.
    Refused { status: StatusCode, cause: String },
    /// Nothing more may be sent for this long.
    RateLimited(Duration),
    /// The call may or may not have taken effect.
    Unavailable(String),
}

impl Error {
    pub(super) fn of_response(
        call: &str,
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
    ) -> Self {
        if let Some(wait) = rate_limit(status, headers, body) {
            return Self::RateLimited(wait);
        }
        let answer: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
        let mut cause = format!("GitHub answered {status} to {call}");
        for detail in ["message", "errors"].iter().filter_map(|key| answer.get(key)) {
            let text = detail.as_str().map_or_else(|| detail.to_string(), str::to_owned);
            cause.push_str(": ");
            cause.extend(text.chars().take(300));
        }
        if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            Self::Unavailable(cause)
        } else {
            Self::Refused { status, cause }
        }
    }

    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }
}

/// Turns a refusal into `None`, for a call that a review can do without.
pub fn unless_refused<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Refused { cause, .. }) => {
            tracing::warn!("{cause}");
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

fn rate_limit(status: StatusCode, headers: &HeaderMap, body: &str) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let until_reset = || {
        number(headers, "x-ratelimit-remaining").filter(|&remaining| remaining == 0)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
        Some(number(headers, "x-ratelimit-reset")?.saturating_sub(now))
    };
    let unstated = status == StatusCode::TOO_MANY_REQUESTS || body.contains("rate limit");
    let seconds = number(headers, "retry-after").or_else(until_reset).or(unstated.then_some(60))?;
    Some(Duration::from_secs(seconds.clamp(1, 3600)))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused { cause, .. } | Self::Unavailable(cause) => f.write_str(cause),
            Self::RateLimited(wait) => {
                write!(f, "GitHub's rate limit holds for {} s", wait.as_secs())
            }
        }
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, String)], body: &str) -> Option<u64> {
        let headers = headers
            .iter()
            .map(|(name, value)| (http::HeaderName::from_static(name), value.parse().unwrap()))
            .collect();
        rate_limit(StatusCode::from_u16(status).unwrap(), &headers, body).map(|wait| wait.as_secs())
    }

    #[test]
    fn a_limit_is_waited_out_as_github_asks() {
        let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 600;
        let primary =
            [("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset.to_string())];
        assert!(matches!(wait(403, &primary, ""), Some(590..=600)));
        assert_eq!(wait(403, &[("retry-after", "7".into())], ""), Some(7));
        assert_eq!(wait(403, &[], "You have exceeded a secondary rate limit"), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
    }

    #[test]
    fn a_missing_permission_is_no_limit() {
        let headers = [("x-ratelimit-remaining", "4999".into()), ("x-ratelimit-reset", "1".into())];
        assert_eq!(wait(403, &headers, "Resource not accessible by integration"), None);
    }
}
