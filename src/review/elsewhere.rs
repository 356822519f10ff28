//! Opens the other repositories that a review is given.

use std::path::Path;

use anyhow::Result;

use super::request::Elsewhere;
use crate::git::{Address, Repository, Tree};
use crate::render::{Gap, Reached, Remote};
use crate::settings::Companion;

pub struct Opened {
    /// How reports call it.
    pub name: String,
    pub url: Option<String>,
    pub found: Result<(Reached, Tree), Gap>,
}

/// `own_url` is that of the repository under review. Only a folder that is no repository is an error.
pub fn open(other: &Elsewhere, own_url: Option<&str>, remote: &Remote) -> Result<Opened> {
    match other {
        Elsewhere::Local { folder, commit } => open_folder(folder, commit.as_deref(), None),
        Elsewhere::Remote(companion) => {
            let url = companion.url(own_url);
            let fetch = |url: String| Ok((Reached::At(url.clone()), remote.git(&url, "")?));
            let found = url.clone().ok_or(Gap::NoOwnAddress).and_then(fetch);
            Ok(Opened { name: name_of(url.as_deref(), companion.as_written()), url, found })
        }
    }
}

/// The clone that `../name` means, if there is one.
pub fn open_beside(own: &Repository, other: &Companion, own_url: Option<&str>) -> Option<Opened> {
    let Companion::Relative(way) = other else { return None };
    let folder = own.work_tree().ok()?.join(way);
    folder.join(".git").exists().then(|| open_folder(&folder, None, other.url(own_url)).ok())?
}

fn open_folder(folder: &Path, commit: Option<&str>, likely_url: Option<String>) -> Result<Opened> {
    let repository = Repository::open(folder)?;
    let tree = repository.tree(commit.or(repository.work_tree().is_err().then_some("HEAD")))?;
    let url = repository.origin_url().or(likely_url);
    let last_name = folder.canonicalize()?.file_name().unwrap_or_default().display().to_string();
    let found = Ok((Reached::Locally(repository, tree.clone()), tree));
    Ok(Opened { name: name_of(url.as_deref(), &last_name), url, found })
}

fn name_of(url: Option<&str>, otherwise: &str) -> String {
    url.map_or(otherwise.into(), |url| Address::new(url).path().into())
}
