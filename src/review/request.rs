//! What a review is asked to do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::discover::Live;
use crate::render::RemotePolicy;
use crate::schema::Crd;
use crate::settings::{Companion, SchemaLocation};

/// What is known of the clusters from outside the repository.
#[derive(Clone, Default)]
pub struct Stored {
    /// Earlier ones win.
    pub crds: Vec<Crd>,
    pub live: Live,
}

#[derive(Clone, Default)]
pub struct Request {
    pub repo: PathBuf,
    /// The default branch if there is none.
    pub base: Option<String>,
    /// The working tree if there is none.
    pub head: Option<String>,
    pub repo_url: Option<String>,
    /// The branch that `base` is the tip of, and the repository's default one, where git cannot tell.
    pub base_branch: Option<String>,
    pub default_branch: Option<String>,
    /// The repository of the settings that this one's extend.
    pub organisation: Option<Elsewhere>,
    /// Besides those of the settings.
    pub companions: Vec<Elsewhere>,
    /// Whether `../name` in the settings may mean a folder of this machine.
    pub has_neighbours: bool,
    pub stored: Stored,
    pub remote: RemotePolicy,
    /// In place of those of the settings.
    pub schema_locations: Option<Vec<SchemaLocation>>,
    /// A review renders every application, and not only those that it needs.
    pub renders_all: bool,
    /// Asks for `Report::rewrites`.
    pub fixing: Option<Fixing>,
    /// Whoever shares this folder can read what was fetched into it.
    pub cache: PathBuf,
}

/// Another repository.
#[derive(Clone)]
pub enum Elsewhere {
    /// Without a commit its working tree is read, or else its `HEAD`.
    Local {
        folder: PathBuf,
        commit: Option<String>,
    },
    Remote(Companion),
}

/// What `presync fix` may write.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Fixing {
    pub with_unsafe: bool,
    pub left_alone: BTreeSet<String>,
}
