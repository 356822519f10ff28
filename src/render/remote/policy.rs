//! Which connections may be opened, and with whose credentials.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use super::addresses::is_local_registry;
use super::credentials::{Account, Credential};
use super::mirrors::mirrored;
use super::siblings::Siblings;
use crate::render::{Gap, Unreachable};
use crate::settings::Prefix;

const SSH_PORT: u16 = 22;

#[derive(Clone, Debug, Default)]
pub struct RemotePolicy {
    pub offline: bool,
    /// If there are any, only URLs that start with one of these are fetched.
    pub allowed: Vec<String>,
    /// Refuses addresses that are not public, unless a prefix in `allowed` names their host.
    pub public_only: bool,
    pub credentials: Vec<Credential>,
    /// The rest of the policy is for the address that these give.
    pub mirrors: BTreeMap<Prefix, Prefix>,
    pub siblings: Option<Siblings>,
}

impl RemotePolicy {
    pub(super) fn mirrored(&self, url: Url) -> Url {
        mirrored(&self.mirrors, &url).unwrap_or(url)
    }

    pub(super) fn permit(&self, url: &Url) -> Result<(), Gap> {
        self.permit_over(url, &["http", "https"])
    }

    pub(super) fn permit_git(&self, url: &Url) -> Result<(), Gap> {
        self.permit_over(url, &["http", "https", "ssh"])
    }

    fn permit_over(&self, url: &Url, schemes: &[&str]) -> Result<(), Gap> {
        let why = if self.offline {
            Unreachable::Offline
        } else if !schemes.contains(&url.scheme()) {
            Unreachable::NotHttp
        } else if !self.allowed.is_empty() && !self.names(url) {
            Unreachable::NotAllowed
        } else {
            return Ok(());
        };
        Err(Gap::Remote { address: display(url), why })
    }

    fn names(&self, url: &Url) -> bool {
        self.allowed.iter().any(|prefix| starts_with(url, prefix))
    }

    /// The addresses to connect to, if they had to be checked. Using just these keeps a second
    /// look-up from giving another answer.
    pub(super) fn checked_addresses(&self, url: &Url) -> Result<Vec<SocketAddr>, Gap> {
        if !self.public_only
            || self
                .allowed
                .iter()
                .any(|prefix| !prefix.ends_with("://") && starts_with(url, prefix))
        {
            return Ok(Vec::new());
        }
        let addresses = match url.socket_addrs(|| Some(SSH_PORT)) {
            // Behind a proxy, often nothing else can look up a public name.
            Err(_) if is_proxied(url) => return Ok(Vec::new()),
            found => found.map_err(|error| unreachable(url, &error))?,
        };
        if addresses.is_empty() || !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(Gap::Remote { address: display(url), why: Unreachable::NotPublic });
        }
        Ok(addresses)
    }

    pub(super) fn account_for(&self, url: &Url) -> Result<Option<Account>, Gap> {
        let answer = self.credential_for(url).map_or(Ok(None), Credential::account);
        answer.map_err(|cause| unreachable(url, &cause))
    }

    pub(super) fn credential_for(&self, url: &Url) -> Option<&Credential> {
        self.credentials
            .iter()
            .filter(|credential| {
                // A password for every host would be given away, which a key is not.
                let is_narrow = !credential.url.ends_with("://") || credential.ssh_key().is_some();
                is_narrow && starts_with(url, &credential.url)
            })
            .max_by_key(|credential| credential.url.len())
    }
}

/// Compares whole hosts and whole path segments. A bare scheme, `https://`, covers every host.
fn starts_with(url: &Url, prefix: &str) -> bool {
    if let Some(scheme) = prefix.strip_suffix("://") {
        return url.scheme() == scheme;
    }
    let Ok(wanted) = Url::parse(&prefix.replacen("oci://", "https://", 1)) else { return false };
    let is_under = |path: &str| {
        crate::git::path::within(path.trim_start_matches('/'), wanted.path().trim_matches('/'))
            .is_some()
    };
    let in_registry =
        || prefix.starts_with("oci://") && url.path().strip_prefix("/v2").is_some_and(is_under);
    let port = |url: &Url| url.port_or_known_default().unwrap_or(SSH_PORT);
    let is_web = |url: &Url| url.scheme().starts_with("http");
    (url.scheme() == wanted.scheme() || is_local_registry(url) && is_web(url) && is_web(&wanted))
        && url.host_str() == wanted.host_str()
        && port(url) == port(&wanted)
        && (is_under(url.path()) || in_registry())
}

fn is_proxied(url: &Url) -> bool {
    url.as_str().parse().is_ok_and(|uri| Matcher::from_env().intercept(&uri).is_some())
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let [first, second, third, _] = v4.octets();
            let is_reserved = first == 0
                || first >= 224
                || first == 100 && second & 0xC0 == 64
                || first == 198 && second & 0xFE == 18
                || [first, second, third] == [192, 0, 0];
            !(is_reserved
                || v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || v4.is_documentation())
        }
        IpAddr::V6(v6) => match v6.segments() {
            // These two carry an IPv4 address inside.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0 | 0xdb8, ..] => false,
            [first, ..] => first & 0xE000 == 0x2000,
        },
    }
}

/// Without its user and query, either of which may hold a token.
pub fn display(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

pub fn unreachable(url: &Url, cause: &dyn std::fmt::Display) -> Gap {
    Gap::Remote { address: display(url), why: Unreachable::Failed(cause.to_string()) }
}

/// It answered, and has no such version.
pub fn lacks(url: &Url, version: &str) -> Gap {
    Gap::Remote { address: display(url), why: Unreachable::NoVersion(version.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_are_public() {
        for private in [
            "127.0.0.1",
            "10.1.2.3",
            "169.254.0.9",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "fd00::1",
            "fe80::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
        ] {
            assert!(!is_public(private.parse().unwrap()), "{private}");
        }
        assert!(
            is_public("93.184.215.14".parse().unwrap())
                && is_public("2606:2800::1".parse().unwrap())
        );
    }

    #[test]
    fn a_prefix_covers_whole_hosts_and_segments() {
        let covers = |url: &str| starts_with(&url.parse().unwrap(), "https://charts.example/team");
        assert!(covers("https://charts.example/team/index.yaml"));
        for other in [
            "https://charts.example.test/team/a",
            "https://charts.example/team-b/a",
            "https://charts.example@other.test/team/a",
            "https://charts.example/team/../b",
        ] {
            assert!(!covers(other), "{other}");
        }
    }
}
