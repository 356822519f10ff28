//! Why a call failed, in the ways that call for different handling.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The call had no effect.
    #[error("{cause}")]
    Refused { status: StatusCode, cause: String },
    /// Nothing more may be sent for this long, or for a while that GitHub does not state.
    #[error("{}", match .0 {
        Some(wait) => format!("GitHub's rate limit holds for {} s", wait.as_secs()),
        None => "GitHub's secondary rate limit was met".into(),
    })]
    RateLimited(Option<Duration>),
    /// Nothing more may be sent until someone ends the installation's suspension.
    #[error("GitHub says that this access is suspended")]
    Suspended,
    /// The call may or may not have taken effect.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    pub(super) fn of_response(
        call: &str,
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
    ) -> Self {
        let answer: Value = serde_json::from_str(body).unwrap_or_default();
        let mut cause = format!("GitHub answered {status} to {call}");
        for detail in ["message", "errors"].iter().filter_map(|key| answer.get(key)) {
            let text = detail.as_str().map_or_else(|| detail.to_string(), str::to_owned);
            cause.push_str(": ");
            cause.extend(text.chars().take(300));
        }
        let wait = stated_wait(headers);
        match status.as_u16() {
            429 => Self::RateLimited(wait),
            403 if wait.is_some() || speaks_of_limit(body) => Self::RateLimited(wait),
            422 if body.contains(TOO_QUICKLY) => Self::RateLimited(wait),
            403 if body.contains("suspended") => Self::Suspended,
            403 => {
                if let Some(needed) = text(headers, "x-accepted-github-permissions") {
                    cause.push_str(&format!(" (it takes {needed})"));
                }
                Self::Refused { status, cause }
            }
            408 | 500.. => Self::Unavailable(cause),
            _ => Self::Refused { status, cause },
        }
    }

    /// GraphQL reports even a rate limit with status 200.
    pub(super) fn of_graphql(headers: &HeaderMap, answer: &Value) -> Option<Self> {
        let errors = answer["errors"].as_array()?;
        let is_limit = |error: &Value| {
            matches!(error["type"].as_str(), Some("RATE_LIMITED" | "RATE_LIMIT"))
                || error["message"].as_str().is_some_and(speaks_of_limit)
        };
        if errors.iter().any(is_limit) {
            return Some(Self::RateLimited(stated_wait(headers)));
        }
        let first = errors.first()?;
        Some(Self::Refused {
            status: if first["type"] == "FORBIDDEN" {
                StatusCode::FORBIDDEN
            } else {
                StatusCode::OK
            },
            cause: format!("GitHub refused a GraphQL call: {}", first["message"]),
        })
    }

    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    /// Whether trying again would get the same answer. A new token can get a 401, and a new pull
    /// request or check run a 404, for some seconds.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Refused { .. })
            && !self.is(StatusCode::UNAUTHORIZED)
            && !self.is(StatusCode::NOT_FOUND)
    }

    pub fn bars_further_calls(&self) -> bool {
        matches!(self, Self::RateLimited(_) | Self::Suspended)
    }
}

/// Turns a lasting refusal into `None`, for a call that a review can do without.
pub fn unless_refused<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    FirstRefusal::default().forgive(result)
}

#[derive(Default)]
pub struct FirstRefusal(pub Option<Error>);

impl FirstRefusal {
    /// Like `unless_refused`, for a caller that has someone to tell.
    pub fn forgive<T>(&mut self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        match result {
            Err(refusal) if refusal.is_lasting() => {
                tracing::warn!("{refusal}");
                self.0.get_or_insert(refusal);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

/// Turns a 404 into `None`, for something that is not new and may well not exist.
pub fn unless_missing<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(None),
        other => other.map(Some),
    }
}

/// Either of the two, for something that this access may just not have.
pub fn unless_denied<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    Ok(unless_refused(unless_missing(result))?.flatten())
}

const TOO_QUICKLY: &str = "submitted too quickly";

fn speaks_of_limit(message: &str) -> bool {
    message.contains("rate limit") || message.contains(TOO_QUICKLY)
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    text(headers, name)?.trim().parse().ok()
}

fn stated_wait(headers: &HeaderMap) -> Option<Duration> {
    let until_reset = || {
        number(headers, "x-ratelimit-remaining").filter(|&remaining| remaining == 0)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
        Some(number(headers, "x-ratelimit-reset")?.saturating_sub(now))
    };
    let seconds = number(headers, "retry-after").or_else(until_reset)?;
    Some(Duration::from_secs(seconds.clamp(1, 3600)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `None` for an answer that is no limit.
    fn wait(status: u16, headers: &[(&'static str, String)], body: &str) -> Option<Option<u64>> {
        let headers = headers
            .iter()
            .map(|(name, value)| (http::HeaderName::from_static(name), value.parse().unwrap()))
            .collect();
        match Error::of_response("a call", StatusCode::from_u16(status).unwrap(), &headers, body) {
            Error::RateLimited(wait) => Some(wait.map(|wait| wait.as_secs())),
            _ => None,
        }
    }

    #[test]
    fn a_limit_is_waited_out_as_github_asks() {
        let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 600;
        let primary =
            [("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset.to_string())];
        assert!(matches!(wait(403, &primary, ""), Some(Some(590..=600))));
        assert_eq!(wait(403, &[("retry-after", "7".into())], ""), Some(Some(7)));
        assert_eq!(wait(403, &[], "You have exceeded a secondary rate limit"), Some(None));
        assert_eq!(wait(429, &[], ""), Some(None));
    }

    #[test]
    fn a_missing_permission_is_no_limit() {
        let headers = [("x-ratelimit-remaining", "4999".into()), ("x-ratelimit-reset", "1".into())];
        assert_eq!(wait(403, &headers, "Resource not accessible by integration"), None);
    }
}
