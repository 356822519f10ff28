//! Asks a registry whether it has an image.

use reqwest::{Method, StatusCode};
use url::Url;

use super::policy::display;
use super::registry::{MANIFESTS, lacks_manifest};
use super::{Remote, once};
use crate::limits;
use crate::manifest::Image;
use crate::render::{Gap, Limit, Unreachable};

impl Remote {
    /// `position` is among the review's images. `None` if the policy forbids asking. Nothing is kept
    /// between reviews, since a tag may come at any time.
    pub fn has_image(&self, image: &Image, position: usize) -> Option<Result<bool, Gap>> {
        let rest = format!("manifests/{}", image.version);
        let url = self.in_registry(&image.host, &image.repository, &rest).ok()?;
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
        let mut response = self.authorized(Method::HEAD, url, MANIFESTS)?;
        if response.status() == StatusCode::NOT_FOUND {
            response = self.authorized(Method::GET, url, MANIFESTS)?;
        }
        match response.status() {
            status if status.is_success() => Ok(true),
            _ if lacks_manifest(url, response)? => Ok(false),
            status => Err(refused(status)),
        }
    }
}
