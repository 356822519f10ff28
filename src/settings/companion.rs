//! How the settings name another repository.

use serde::Deserialize;
use url::Url;

use crate::git::{path, ssh_url};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Companion {
    Url(String),
    /// `owner/name` on this repository's host.
    Named(String),
    /// `../name`: a clone beside this one, or else as for a submodule.
    Relative(String),
}

impl TryFrom<String> for Companion {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let is_web = |url: Url| url.scheme().starts_with("http") && url.password().is_none();
        let is_name = |name: &str| !name.is_empty() && !name.contains([':', '@', ' ']);
        if ssh_url(&written).is_some() || Url::parse(&written).is_ok_and(is_web) {
            Ok(Self::Url(written))
        } else if written.starts_with("../") {
            Ok(Self::Relative(written))
        } else if written.contains('/') && written.split('/').all(is_name) {
            Ok(Self::Named(written))
        } else {
            Err("expected `owner/name`, `../name`, or a git address without a password")
        }
    }
}

impl Companion {
    pub fn as_written(&self) -> &str {
        let (Self::Url(written) | Self::Named(written) | Self::Relative(written)) = self;
        written
    }

    /// `own` is this repository's address.
    pub fn url(&self, own: Option<&str>) -> Option<String> {
        let own = || ssh_url(own?).or_else(|| Url::parse(own?).ok()).filter(Url::has_host);
        let (mut url, folder) = match self {
            Self::Url(url) => return Some(url.clone()),
            Self::Named(name) => (own()?, path::join("", name)?),
            Self::Relative(way) => (own()?, path::join(own()?.path(), way)?),
        };
        url.set_path(&folder);
        // A CI system may have put its token into the remote.
        if url.scheme() != "ssh" {
            url.set_username("").and(url.set_password(None)).ok()?;
        }
        Some(url.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_is_on_the_host_of_this_repository() {
        let url = |written: &str, own| Companion::try_from(written.to_owned()).unwrap().url(own);
        let https = Some("https://me:token@git.example:8443/team/shop.git");
        assert_eq!(url("ops/apps", https).unwrap(), "https://git.example:8443/ops/apps");
        assert_eq!(url("../apps", https).unwrap(), "https://git.example:8443/team/apps");
        let ssh = Some("git@git.example:team/shop.git");
        assert_eq!(url("../apps", ssh).unwrap(), "ssh://git@git.example/team/apps");
        assert_eq!([url("../../../apps", ssh), url("ops/apps", None)], [None, None]);
        for faulty in ["apps", "/etc/apps", "file:///apps", "https://me:token@git.example/a"] {
            assert!(Companion::try_from(faulty.to_owned()).is_err(), "{faulty}");
        }
    }
}
