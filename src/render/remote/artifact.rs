//! Charts and Flux artifacts from an OCI registry: a tag, a manifest and one of its layers.

use reqwest::Method;
use reqwest::header::LINK;
use url::Url;

use super::http::body_of;
use super::policy::{lacks, unreachable};
use super::registry::{MANIFESTS, lacks_manifest};
use super::{Remote, unpack, verify};
use crate::budget::Bound;
use crate::git::Tree;
use crate::manifest::{Value, ValueExt};
use crate::render::version::{self, is_whole};
use crate::render::{Client, Gap, Selector};
use crate::{limits, patterns};

const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const EARLY_CHART: &str = "application/tar+gzip";

impl Remote {
    pub fn artifact(&self, address: &str, wanted: &Selector) -> Result<Tree, Gap> {
        let address = address.trim_start_matches("oci://").trim_end_matches('/');
        let (host, name) = address.split_once('/').unwrap_or((address, ""));
        let at = |rest: &str| self.in_registry(host, name, rest);
        let tag = match is_range(wanted) {
            true => self.tag_in_range(&at("tags/list?n=1000")?, wanted)?,
            false => wanted.digest().unwrap_or(wanted).to_owned(),
        };

        // A tag cannot hold a `+`.
        let url = at(&format!("manifests/{}", tag.replace('+', "_")))?;
        let is_fixed = Selector::new(&tag, wanted.client).is_fixed();
        let manifest = self.cached(&url, url.as_str(), is_fixed, || {
            let response = self.authorized(Method::GET, &url, MANIFESTS)?;
            match response.status() {
                status if status.is_success() => body_of(&url, response),
                _ if lacks_manifest(&url, response)? => Err(lacks(&url, wanted)),
                status => Err(unreachable(&url, &status)),
            }
        })?;
        let manifest: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let digest = layer(manifest.items_at("layers"), wanted)
            .and_then(|layer| layer.str_at("digest"))
            .ok_or_else(|| unreachable(&url, &"it has no layer of the wanted type"))?;

        let url = at(&format!("blobs/{digest}"))?;
        unpack(&self.cached(&url, url.as_str(), true, || {
            let response = self.authorized(Method::GET, &url, MANIFESTS)?;
            verify(&url, body_of(&url, response)?, Some(digest))
        })?)
    }

    fn tag_in_range(&self, list: &Url, wanted: &Selector) -> Result<String, Gap> {
        let filter = wanted.oci_repository.as_ref().and_then(|own| own.tag_filter.as_deref());
        let filter = filter.map(patterns::regex).transpose().map_err(|refused| match refused {
            patterns::Refused::Past(bound) => bound.into(),
            patterns::Refused::Invalid(_) => unreachable(list, &"`semverFilter` cannot be read"),
        })?;
        let choose = |listed: &[u8]| {
            let mut tags: Vec<String> = serde_json::from_slice(listed).ok()?;
            if let Some(filter) = &filter {
                let steps =
                    tags.iter().map(|tag| filter.steps_on(tag)).fold(0, usize::saturating_add);
                if steps > limits::PATTERN_STEPS {
                    return Some(Err(Bound::Regex.into()));
                }
                tags.retain(|tag| filter.regex.is_match(tag));
            }
            let versions: Vec<_> = tags.iter().filter_map(|tag| as_version(tag, wanted)).collect();
            Some(Ok(wanted.range()?.highest(versions.iter().map(String::as_str))?.to_owned()))
        };
        let found = self.find_in_list(list, "", wanted, || self.fetch_tags(list), choose)?;
        found.unwrap_or_else(|| Err(lacks(list, wanted)))
    }

    /// Those of all pages, as one list in JSON.
    fn fetch_tags(&self, first: &Url) -> Result<Vec<u8>, Gap> {
        let (mut url, mut tags, mut bytes) = (first.clone(), Vec::new(), 0);
        for _ in 0..limits::TAG_PAGES {
            let response = self.authorized(Method::GET, &url, "application/json")?;
            let links = response.headers().get_all(LINK).iter();
            let next = links.filter_map(|link| link.to_str().ok()).find_map(next_page);
            let next = next.map(|next| url.join(next));
            let body = body_of(&url, response)?;
            bytes += body.len();
            let page: Value = serde_json::from_slice(&body).unwrap_or_default();
            if page.get("tags").is_none() {
                return Err(unreachable(first, &"it is not a list of tags"));
            }
            tags.extend(page.strings_at("tags").into_iter().map(String::from));
            match next {
                None => return Ok(serde_json::to_vec(&tags).unwrap_or_default()),
                Some(_) if bytes > limits::DOWNLOAD_BYTES => break,
                Some(Ok(next)) if next.origin() == first.origin() => url = next,
                Some(_) => return Err(unreachable(first, &"its next page is somewhere else")),
            }
        }
        let (pages, mebibytes) = (limits::TAG_PAGES, limits::DOWNLOAD_BYTES >> 20);
        let cause = format!("its tags pass the limit of {pages} pages or {mebibytes} MiB");
        Err(unreachable(first, &cause))
    }
}

/// `1.2` is a tag to Helm and Argo CD, and a range to Flux.
fn is_range(wanted: &Selector) -> bool {
    if let Some(source) = &wanted.oci_repository {
        return source.is_range;
    }
    let is_version =
        version::parse(wanted).is_some() && (wanted.client != Client::Flux || is_whole(wanted));
    !is_version && wanted.range().is_some()
}

/// The version that a tag stands for, if the client lets it compete in a range.
fn as_version(tag: &str, wanted: &Selector) -> Option<String> {
    let restored = tag.replace('_', "+");
    let counts = match (&wanted.oci_repository, wanted.client) {
        (Some(source), _) => {
            is_whole(tag) && (restored == tag || source.media_type.as_deref() == Some(CHART))
        }
        (None, Client::Argo) => true,
        (None, Client::Helm | Client::Flux) => semver::Version::parse(&restored).is_ok(),
    };
    counts.then_some(restored)
}

fn layer<'a>(layers: &'a [Value], wanted: &Selector) -> Option<&'a Value> {
    let kind = |layer: &'a Value| layer.str_at("mediaType").unwrap_or_default();
    if let Some(source) = &wanted.oci_repository {
        let selected = source.media_type.as_deref();
        return layers.iter().find(|own| selected.is_none_or(|selected| kind(own) == selected));
    }
    // Argo CD also deploys plain manifests from a registry.
    let is_archive = |own: &&'a Value| wanted.client == Client::Argo && kind(own).ends_with("gzip");
    let chart = layers.iter().rfind(|own| [CHART, EARLY_CHART].contains(&kind(own)));
    chart.or_else(|| layers.iter().find(is_archive))
}

/// Of a header such as `</v2/web/tags/list?last=b>; rel="next"`.
fn next_page(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, about)| about.contains("next")).map(|(address, _)| address)
}
