//! Fetches one file of a schema catalog.

use std::time::Duration;

use reqwest::{Method, StatusCode};

use super::Remote;
use super::http::{Login, body_of};
use crate::locks::lock;
use crate::render::Gap;
use crate::render::cache::SCHEMAS;

/// The catalogs are rebuilt daily.
const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

impl Remote {
    /// Empty if the catalog lacks it, or the policy forbids asking. An old copy is better than none.
    pub fn schema(&self, address: &str) -> Result<Vec<u8>, Gap> {
        let url = self.url_of(address)?;
        let key = self.cache_key(&url, url.as_str());
        let kept = || self.cache.get(SCHEMAS, &key);
        if self.policy.permit(&url).is_err() {
            return Ok(self.policy.offline.then(kept).flatten().unwrap_or_default());
        }
        let is_fresh = self.cache.age(SCHEMAS, &key).is_some_and(|age| age < FRESH_FOR);
        if let Some(content) = is_fresh.then(kept).flatten() {
            return Ok(content);
        }
        // Behind a firewall each further kind would wait as long again.
        let host = url.origin().ascii_serialization();
        let silence = lock(&self.silent_hosts).get(&host).cloned();
        let response =
            silence.map_or_else(|| self.send(Method::GET, &url, "*/*", Login::ByUrl), Err);
        let content = response
            .inspect_err(|gap| drop(lock(&self.silent_hosts).insert(host, gap.clone())))
            .and_then(|response| match response.status() {
                StatusCode::NOT_FOUND => Ok(Vec::new()),
                _ => body_of(&url, response),
            });
        content.inspect(|own| self.cache.put(SCHEMAS, &key, own)).or_else(|gap| kept().ok_or(gap))
    }
}
