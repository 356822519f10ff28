//! The start of an address, as `mirrors` has one on each side.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::git::ssh_url;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Prefix(pub Url);

impl FromStr for Prefix {
    type Err = String;

    /// Without a scheme it is in a registry, as in an image's name.
    fn from_str(written: &str) -> Result<Self, String> {
        let scheme = if written.contains("://") { "" } else { "oci://" };
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https" | "oci")
                && url.has_host()
                && url[url::Position::BeforeUsername..url::Position::BeforeHost].is_empty()
                && url[url::Position::AfterPath..].is_empty()
        };
        let other = || Url::parse(&format!("{scheme}{written}")).ok().filter(is_plain);
        ssh_url(written).or_else(other).map(Self).ok_or_else(|| {
            "expected the start of an HTTP(S), OCI or SSH address, without a login or a query"
                .into()
        })
    }
}

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl From<Prefix> for String {
    fn from(prefix: Prefix) -> Self {
        prefix.0.into()
    }
}
