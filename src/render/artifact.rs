//! How a Flux source differs from a checkout of the repository.

use serde::{Deserialize, Serialize};

use super::{Gap, Location};
use crate::git::path;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Artifact {
    /// What it keeps of the tree. An ArtifactGenerator keeps nothing but its copies.
    pub keeps: Option<Filter>,
    /// Later ones win.
    pub copies: Vec<Copying>,
}

/// The files that a GitRepository packs, apart from what `.sourceignore` files say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    /// `spec.ignore`. `None` if the source is out of sight, which may then let anything in.
    pub ignore: Option<String>,
    /// `spec.sparseCheckout`.
    pub folders: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Copying {
    /// Its path is a file, a folder or a glob.
    pub from: Result<Location, Gap>,
    pub filter: Option<Filter>,
    /// With a slash at its end if it must be a folder.
    pub to: String,
    pub exclude: Vec<String>,
    pub strategy: Strategy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Overwrite,
    Merge,
}

impl Artifact {
    /// The folders of the repository from which a folder of the artifact is filled.
    pub fn origins_of(&self, folder: &str) -> Vec<String> {
        let origin = |copying: &Copying| {
            let (from, to) = copying.prefixes()?;
            match path::within(folder, &to) {
                Some(below) => path::join(from, below),
                None => path::within(&to, folder).map(|_| from.to_owned()),
            }
        };
        let kept = self.keeps.as_ref().map(|_| folder.to_owned());
        kept.into_iter().chain(self.copies.iter().filter_map(origin)).collect()
    }
}

impl Copying {
    /// The folder of this repository that it copies whole, and what that is called afterwards.
    fn prefixes(&self) -> Option<(&str, String)> {
        let pattern = self.from.as_ref().ok()?.here()?;
        let (from, to) = match contents_of(pattern) {
            Some(folder) => (folder, path::join("", &self.to)?),
            None => (pattern, path::join(&self.to, path::name(pattern))?),
        };
        (!is_glob(from)).then_some((from, to))
    }
}

/// The folder, if the pattern means all that is in one.
pub fn contents_of(pattern: &str) -> Option<&str> {
    if pattern == "**" { Some("") } else { pattern.strip_suffix("/**") }
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}
