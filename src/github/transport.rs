//! One HTTP exchange with GitHub. A request is sent again only where GitHub redirects it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use http::{HeaderMap, HeaderValue, Method, header};
use octocrab::Octocrab;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::pace::Pace;
use super::{Error, Host, error};

/// GitHub itself ends a request after ten seconds.
const TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 5;

#[derive(Clone)]
pub struct Transport {
    octocrab: Octocrab,
    host: Host,
    lowest_remaining: Arc<AtomicI64>,
    pace: Arc<Pace>,
    /// Waits for GitHub to catch up are multiples of this.
    retry_delay: Duration,
}

pub(super) struct Answer {
    call: String,
    pub headers: HeaderMap,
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
        let second = Duration::from_secs(1);
        Ok(Self {
            octocrab,
            host,
            lowest_remaining: Arc::new(AtomicI64::new(i64::MAX)),
            pace: Arc::new(Pace::new(second)),
            retry_delay: second,
        })
    }

    pub fn with_waits(self, retry_delay: Duration, between_writes: Duration) -> Self {
        Self { retry_delay, pace: Arc::new(Pace::new(between_writes)), ..self }
    }

    pub(super) async fn wait(&self, retry_delays: u32) {
        tokio::time::sleep(self.retry_delay * retry_delays).await;
    }

    pub(super) async fn wait_to_write(&self, installation: i64) {
        tokio::time::sleep(self.pace.book(installation, Instant::now())).await;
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
        let mut answer = self.exchange(&method, path, token, body).await.map_err(broken)?;
        // Not left to the HTTP client, which would turn a POST into a GET.
        for _ in 0..MOST_REDIRECTS {
            let Some(path) = self.redirected_path(&answer.0) else { break };
            answer = self.exchange(&method, &path, token, body).await.map_err(broken)?;
        }
        let (parts, body) = answer;
        if let Some(left) = error::number(&parts.headers, "x-ratelimit-remaining") {
            self.lowest_remaining.fetch_min(left.try_into().unwrap_or(i64::MAX), Ordering::Relaxed);
        }
        if !parts.status.is_success() {
            return Err(Error::of_response(&call, parts.status, &parts.headers, &body));
        }
        Ok(Answer { call, headers: parts.headers, body })
    }

    fn redirected_path(&self, answer: &http::response::Parts) -> Option<String> {
        let location = answer.headers.get(header::LOCATION)?.to_str().ok()?;
        self.host
            .api_path(location)
            .filter(|_| matches!(answer.status.as_u16(), 301 | 302 | 307 | 308))
    }

    async fn exchange(
        &self,
        method: &Method,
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

const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

/// Rides out a short fault, for a call that does no harm when it arrives twice.
pub(super) async fn repeat<T, Call>(call: impl Fn() -> Call) -> Result<T, Error>
where
    Call: Future<Output = Result<T, Error>>,
{
    for pause in PAUSES {
        match call().await {
            Err(Error::Unavailable(_)) => tokio::time::sleep(pause).await,
            settled => return settled,
        }
    }
    call().await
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
