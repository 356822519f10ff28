//! Asks a registry whether it has an image.

use reqwest::{Method, StatusCode};
use url::Url;

use super::http::content_of;
use super::policy::display;
use super::registry::address_in;
use super::{Remote, once};
use crate::limits;
use crate::manifest::{Image, Value, ValueExt};
use crate::render::{Gap, Limit, Unreachable};

/// A registry calls a manifest unknown if its type is not among these.
const TYPES: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";

impl Remote {
    /// `position` is among the review's images. `None` if the policy forbids asking. Nothing is kept
    /// between reviews, since a tag may come at any time.
    pub fn has_image(&self, image: &Image, position: usize) -> Option<Result<bool, Gap>> {
        let rest = format!("manifests/{}", image.version);
        let url = address_in(&image.host, &image.repository, &rest).ok()?;
        self.policy.permit(&url).ok()?;
        Some(match position < limits::IMAGES {
            true => once(&self.images, url.as_str(), || self.ask(&url)),
            false => Err(Gap::Limit(Limit::Images)),
        })
    }

    fn ask(&self, url: &Url) -> Result<bool, Gap> {
        let refused = |status: StatusCode| Gap::Remote {
            address: display(url),
            why: Unreachable::Refused(status.as_u16()),
        };
        // Only a GET counts against a pull limit, and only its body says what is missing.
        let mut response = self.authorized(Method::HEAD, url, TYPES)?;
        if response.status() == StatusCode::NOT_FOUND {
            response = self.authorized(Method::GET, url, TYPES)?;
        }
        let status = response.status();
        if status != StatusCode::NOT_FOUND {
            return if status.is_success() { Ok(true) } else { Err(refused(status)) };
        }
        let answer: Value = serde_json::from_slice(&content_of(url, response)?).unwrap_or_default();
        // A repository that is unknown may only be private.
        let is_missing =
            answer.items_at("errors").iter().any(|own| own["code"] == "MANIFEST_UNKNOWN");
        if is_missing { Ok(false) } else { Err(refused(status)) }
    }
}
