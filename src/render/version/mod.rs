//! Which published version a declaration means.

mod range;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Deref;

pub use range::{Range, parse};
use serde::{Deserialize, Serialize};

/// Who fetches and builds a chart. They differ in what they take for a version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Client {
    #[default]
    Helm,
    Argo,
    Flux,
}

/// A version, a range, a tag or a digest. It reads as the text that was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector {
    pub text: String,
    pub client: Client,
    pub oci_repository: Option<OciRepository>,
}

/// What a Flux OCIRepository says beside its version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OciRepository {
    /// The text is `ref.semver`.
    pub is_range: bool,
    pub tag_filter: Option<String>,
    pub media_type: Option<String>,
}

impl Selector {
    pub fn new(text: impl Into<String>, client: Client) -> Self {
        Self { text: text.into(), client, oci_repository: None }
    }

    /// Whether it means the same whatever is published later.
    pub fn is_fixed(&self) -> bool {
        self.digest().is_some() || is_whole(&self.text) && parse(&self.text).is_some()
    }

    /// It decides alone, also after a tag and an `@`.
    pub fn digest(&self) -> Option<&str> {
        self.text.rsplit('@').next().filter(|last| last.starts_with("sha256:"))
    }

    /// Whether it is meant as it stands, and is no placeholder that something else fills in.
    pub fn is_literal(&self) -> bool {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._+-:".contains(letter);
        let text = self.digest().unwrap_or(&self.text);
        !text.contains(crate::manifest::UNKNOWN)
            && (text.chars().all(is_plain) || self.range().is_some())
    }

    /// No text at all means the latest release.
    pub fn range(&self) -> Option<Range> {
        Range::parse(if self.text.is_empty() { "*" } else { &self.text })
    }

    /// The version of an index that is written just so, or else the highest in the range.
    pub fn choose<'a>(&self, versions: &[&'a str]) -> Option<&'a str> {
        let listed = || versions.iter().copied();
        let counted = listed().filter(|version| self.client != Client::Flux || is_whole(version));
        listed().find(|version| *version == self.text).or_else(|| self.range()?.highest(counted))
    }
}

/// False if either cannot be read.
pub fn is_outside(version: &str, range: &str) -> bool {
    Range::parse(range).zip(parse(version)).is_some_and(|(range, version)| !range.admits(&version))
}

/// Whether it has a patch number, without which Flux takes nothing for a version.
pub fn is_whole(version: &str) -> bool {
    version.matches('.').count() >= 2
}

impl Deref for Selector {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}
