//! The URLs that addresses in manifests stand for.

use url::Url;

use crate::render::{Gap, Unreachable};

pub fn parse(address: &str) -> Result<Url, Gap> {
    Url::parse(address).map_err(|_| Gap::Remote {
        address: crate::secrets::hide(address),
        why: Unreachable::NotAUrl,
    })
}

pub fn address_in(host: &str, repository: &str, rest: &str) -> Result<Url, Gap> {
    let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
    let scheme = if host.split(':').next().is_some_and(is_local) { "http" } else { "https" };
    parse(&format!("{scheme}://{host}/v2/{repository}/{rest}"))
}

/// As for container runtimes, a registry on this machine may speak HTTP or HTTPS.
pub fn is_local_registry(url: &Url) -> bool {
    url.host_str().is_some_and(is_local) && url.path().starts_with("/v2/")
}

fn is_local(host: &str) -> bool {
    matches!(host, "localhost" | "127.0.0.1")
}
