//! How an OCI registry is addressed, and gives a token.

use reqwest::blocking::Response;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Method, StatusCode};
use url::Url;

use super::Remote;
use super::addresses::{address_in, is_local_registry, parse};
use super::http::{Login, body_of, content_of};
use super::policy::unreachable;
use crate::manifest::{Value, ValueExt};
use crate::render::Gap;

/// A registry calls a manifest unknown if its type is not among these.
pub const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";

impl Remote {
    pub(super) fn in_registry(&self, host: &str, name: &str, rest: &str) -> Result<Url, Gap> {
        Ok(self.policy.mirrored(address_in(host, name, rest)?))
    }

    /// The registry's answer, or the refusal of its token service.
    pub(super) fn authorized(
        &self,
        method: Method,
        url: &Url,
        accept: &str,
    ) -> Result<Response, Gap> {
        let answer = self.logged_in(method.clone(), url, accept);
        // A server that expects TLS says so with a 400, or hangs up.
        let is_refused =
            answer.as_ref().map_or(true, |own| own.status() == StatusCode::BAD_REQUEST);
        let mut secure = url.clone();
        let may_want_tls = is_refused && url.scheme() == "http" && is_local_registry(url);
        match may_want_tls && secure.set_scheme("https").is_ok() {
            true if self.policy.permit(&secure).is_ok() => self.logged_in(method, &secure, accept),
            _ => answer,
        }
    }

    fn logged_in(&self, method: Method, url: &Url, accept: &str) -> Result<Response, Gap> {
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
        let account = self.policy.account_for(url)?.filter(|_| realm.scheme() == url.scheme());
        let login = account.as_ref().map_or(Login::ByUrl, Login::Basic);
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

/// Whether the answer is that there is no such tag or digest. A repository that is unknown may
/// only be private.
pub fn lacks_manifest(url: &Url, response: Response) -> Result<bool, Gap> {
    if response.status() != StatusCode::NOT_FOUND {
        return Ok(false);
    }
    let answer: Value = serde_json::from_slice(&content_of(url, response)?).unwrap_or_default();
    Ok(answer.items_at("errors").iter().any(|own| own["code"] == "MANIFEST_UNKNOWN"))
}
