//! Charts and Flux artifacts from an OCI registry: a token, a manifest and a blob.

use reqwest::blocking::Response;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Method, StatusCode};
use url::Url;

use super::http::{Login, body_of};
use super::index::{best_version, exact};
use super::policy::unreachable;
use super::{Remote, parse, unpack, verify};
use crate::git::Tree;
use crate::manifest::{Value, ValueExt};
use crate::render::Gap;

const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json, application/json";

impl Remote {
    /// `version` is a tag, a range of versions or a digest.
    pub fn artifact(&self, address: &str, version: &str) -> Result<Tree, Gap> {
        let address = address.trim_start_matches("oci://").trim_end_matches('/');
        let (host, name) = address.split_once('/').unwrap_or((address, ""));
        let at = |rest: &str| address_in(host, name, rest);
        let json = |url: &Url, fixed| {
            Ok::<Value, Gap>(
                serde_json::from_slice(&self.cached(url, url.as_str(), fixed, || self.pull(url))?)
                    .unwrap_or_default(),
            )
        };

        let is_range = version.is_empty()
            || version.contains(['*', '^', '~', '>', '<', ' ', '|'])
            || version.ends_with(".x");
        let tag = if is_range {
            let url = at("tags/list?n=10000")?;
            let tags = json(&url, false)?;
            best_version(tags.strings_at("tags").into_iter(), version)
                .ok_or_else(|| unreachable(&url, &format!("no tag matches `{version}`")))?
                .to_owned()
        } else {
            version.replace('+', "_")
        };
        let url = at(&format!("manifests/{tag}"))?;
        let manifest = json(&url, exact(&tag).is_some() || tag.starts_with("sha256:"))?;
        let layer = manifest
            .items_at("layers")
            .iter()
            .find(|layer| layer.str_at("mediaType").is_some_and(|kind| kind.ends_with("gzip")));
        let digest = layer
            .and_then(|layer| layer.str_at("digest"))
            .ok_or_else(|| unreachable(&url, &"it has no archive layer"))?;
        let url = at(&format!("blobs/{digest}"))?;
        unpack(
            &self.cached(&url, url.as_str(), true, || {
                verify(&url, self.pull(&url)?, Some(digest))
            })?,
        )
    }

    fn pull(&self, url: &Url) -> Result<Vec<u8>, Gap> {
        body_of(url, self.authorized(Method::GET, url, MANIFESTS)?)
    }

    /// The registry's answer, or the refusal of its token service.
    pub(super) fn authorized(
        &self,
        method: Method,
        url: &Url,
        accept: &str,
    ) -> Result<Response, Gap> {
        let response = self.send(method.clone(), url, accept, Login::ByUrl)?;
        let challenge = response
            .headers()
            .get(WWW_AUTHENTICATE)
            .and_then(|header| header.to_str().ok()?.strip_prefix("Bearer "));
        let Some(challenge) = challenge.filter(|_| response.status() == StatusCode::UNAUTHORIZED)
        else {
            return Ok(response);
        };
        let parameter =
            |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let mut realm = parse(parameter("realm").unwrap_or_default())?;
        realm.query_pairs_mut().extend_pairs(
            ["service", "scope"].into_iter().filter_map(|name| Some((name, parameter(name)?))),
        );
        // The registry that the credential is for names its own token service.
        let login = self
            .policy
            .credential_for(url)
            .filter(|_| realm.scheme() == url.scheme())
            .map_or(Login::ByUrl, Login::Basic);
        let response = self.send(Method::GET, &realm, "application/json", login)?;
        if !response.status().is_success() {
            return Ok(response);
        }
        let answer: Value = serde_json::from_slice(&body_of(&realm, response)?).unwrap_or_default();
        let token = answer
            .str_at("token")
            .or(answer.str_at("access_token"))
            .ok_or_else(|| unreachable(&realm, &"it gave no token"))?;
        self.send(method, url, accept, Login::Bearer(token))
    }
}

pub fn address_in(host: &str, repository: &str, rest: &str) -> Result<Url, Gap> {
    let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
    // As container runtimes do, speak plain HTTP to this machine.
    let is_local = matches!(host.split(':').next(), Some("localhost" | "127.0.0.1"));
    parse(&format!("{}://{host}/v2/{repository}/{rest}", if is_local { "http" } else { "https" }))
}
