//! One HTTP exchange with GitHub. Nothing here repeats a request.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::Context;
use http::{HeaderMap, HeaderValue, Method, header};
use octocrab::Octocrab;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Host, error};

/// GitHub itself ends a request after ten seconds.
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Transport {
    octocrab: Octocrab,
    host: Host,
    lowest_remaining: Arc<AtomicI64>,
}

pub(super) struct Answer {
    call: String,
    headers: HeaderMap,
    body: String,
}

impl Transport {
    pub fn new(host: Host) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .timeout(TIMEOUT)
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .context("cannot set up HTTPS")?;
        let octocrab = Octocrab::builder().base_uri(host.api_origin())?.build_with_reqwest(http)?;
        Ok(Self { octocrab, host, lowest_remaining: Arc::new(AtomicI64::new(i64::MAX)) })
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The smallest remaining rate limit that GitHub has reported since this was last asked.
    pub fn take_lowest_remaining(&self) -> Option<i64> {
        Some(self.lowest_remaining.swap(i64::MAX, Ordering::Relaxed))
            .filter(|&left| left != i64::MAX)
    }

    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        token: Option<&SecretString>,
        body: Option<&Value>,
    ) -> Result<Answer, Error> {
        let call = format!("{method} {}", path.split('?').next().unwrap_or(path));
        let broken = |error: anyhow::Error| {
            // octocrab's own messages end in a backtrace; the root cause is the part that helps.
            Error::Unavailable(format!("{call} did not reach GitHub: {}", error.root_cause()))
        };
        let (parts, body) = self.exchange(method, path, token, body).await.map_err(broken)?;
        if let Some(left) = error::number(&parts.headers, "x-ratelimit-remaining") {
            self.lowest_remaining.fetch_min(left.try_into().unwrap_or(i64::MAX), Ordering::Relaxed);
        }
        if !parts.status.is_success() {
            return Err(Error::of_response(&call, parts.status, &parts.headers, &body));
        }
        Ok(Answer { call, headers: parts.headers, body })
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        token: Option<&SecretString>,
        body: Option<&Value>,
    ) -> anyhow::Result<(http::response::Parts, String)> {
        let mut request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(header::ACCEPT, "application/vnd.github+json");
        if let Some(token) = token {
            let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))?;
            bearer.set_sensitive(true);
            request = request.header(header::AUTHORIZATION, bearer);
        }
        let response = self.octocrab.execute(self.octocrab.build_request(request, body)?).await?;
        let (parts, body) = response.into_parts();
        Ok((parts, self.octocrab.body_to_string(http::Response::new(body)).await?))
    }
}

impl Answer {
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let body = if self.body.is_empty() { "null" } else { &self.body };
        // The parser's message could quote a token, so only the position is kept.
        serde_json::from_str(body).map_err(|error| {
            let (call, line, column) = (&self.call, error.line(), error.column());
            Error::Unavailable(format!(
                "GitHub's answer to {call} is not as expected at {line}:{column}"
            ))
        })
    }

    /// Without its host, so that a token never follows a link elsewhere.
    pub(super) fn next_page(&self) -> Option<String> {
        let links = self.headers.get(header::LINK)?.to_str().ok()?;
        let next = links.split(',').find(|link| link.contains("rel=\"next\""))?;
        let address: http::Uri = next.split_once('<')?.1.split_once('>')?.0.parse().ok()?;
        Some(address.path_and_query()?.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_the_next_page_cannot_name_another_host() {
        let link = r#"<https://a.test/items?page=1>; rel="prev", <https://b.test/items?page=3>; rel="next""#;
        let headers = [(header::LINK, HeaderValue::from_static(link))].into_iter().collect();
        let answer = Answer { call: String::new(), headers, body: String::new() };
        assert_eq!(answer.next_page().as_deref(), Some("/items?page=3"));
    }
}
