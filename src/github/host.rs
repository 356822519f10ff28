//! The addresses of one GitHub: github.com, Enterprise Cloud or an Enterprise Server.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use url::{Position, Url};

#[derive(Clone, Debug)]
pub struct Host {
    api: Url,
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(address: &str) -> Result<Self> {
        let api = Url::parse(address).context("expected an address such as https://HOST/api/v3")?;
        ensure!(matches!(api.scheme(), "http" | "https"), "the address must start with https://");
        Ok(Self { api })
    }
}

impl Host {
    pub fn api_origin(&self) -> String {
        self.api.origin().ascii_serialization()
    }

    pub fn rest_path(&self, route: &str) -> String {
        format!("{}{route}", self.api.path().trim_end_matches('/'))
    }

    pub fn graphql_path(&self) -> String {
        let rest = self.rest_path("");
        format!("{}/graphql", rest.strip_suffix("/v3").unwrap_or(&rest))
    }

    /// The path and query of an address, if a token may be sent there.
    pub fn api_path(&self, address: &str) -> Option<String> {
        let url = self.api.join(address).ok().filter(|url| url.origin() == self.api.origin())?;
        Some(url[Position::BeforePath..Position::AfterQuery].to_owned())
    }

    /// Where pages and git are served.
    pub fn web(&self) -> String {
        let origin = self.api_origin();
        if self.rest_path("").is_empty() { origin.replacen("://api.", "://", 1) } else { origin }
    }

    /// The address that git may be given a token for, which must be on this GitHub.
    pub fn clone_url(&self, address: &str) -> Result<Url> {
        let url = Url::parse(address).context("the repository's clone_url is not an address")?;
        let (origin, web) = (url.origin().ascii_serialization(), self.web());
        ensure!(origin == web, "the repository's clone_url is on {origin}, not on {web}");
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_github_has_its_own_addresses() {
        for (api, web, graphql) in [
            ("https://api.github.com", "https://github.com", "/graphql"),
            ("https://api.acme.ghe.com/", "https://acme.ghe.com", "/graphql"),
            ("https://git.acme.test/api/v3", "https://git.acme.test", "/api/graphql"),
            ("https://api.acme.test/api/v3/", "https://api.acme.test", "/api/graphql"),
        ] {
            let host: Host = api.parse().unwrap();
            assert_eq!((host.web().as_str(), host.graphql_path().as_str()), (web, graphql));
        }
    }

    #[test]
    fn only_this_github_is_cloned_from() {
        let host: Host = "https://api.github.com".parse().unwrap();
        assert!(host.clone_url("https://github.com/acme/gitops.git").is_ok());
        for address in [
            "http://github.com/acme/gitops.git",
            "https://github.com.example.test/acme/gitops.git",
            "https://github.com@example.test/acme/gitops.git",
            "https://github.com:8443/acme/gitops.git",
            "file:///srv/gitops.git",
            "--upload-pack=true",
        ] {
            assert!(host.clone_url(address).is_err(), "{address}");
        }
    }
}
