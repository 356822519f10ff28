//! Where a file or folder is: in the tree under review, or elsewhere.

use serde::{Deserialize, Serialize};

use super::Selector;
use crate::git::Address;

/// A file or folder, and the tree that it is in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Location {
    /// In the tree under review.
    Here(String),
    /// In another repository, or at another revision of this one.
    Git {
        url: String,
        revision: String,
        path: String,
    },
    Artifact {
        url: String,
        version: Selector,
        path: String,
    },
    Url(String),
    /// A values file that a published chart brings along.
    InChart(String),
}

/// How manifests name the repository and branch under review.
#[derive(Clone, Debug, Default)]
pub struct Home {
    pub addresses: Vec<Address>,
    /// The revisions that will hold the change after the merge. `HEAD` is one for the default branch.
    pub branches: Vec<String>,
}

impl Home {
    pub fn is_at(&self, url: &str) -> bool {
        self.addresses.contains(&Address::new(url))
    }

    pub fn follows(&self, revision: &str) -> bool {
        let revision =
            if revision.is_empty() { "HEAD" } else { revision.trim_start_matches("refs/heads/") };
        self.branches.iter().any(|branch| branch == revision)
    }

    pub fn locate(&self, url: &str, revision: &str, path: String) -> Location {
        if self.is_at(url) && self.follows(revision) {
            return Location::Here(path);
        }
        Location::Git { url: url.into(), revision: revision.into(), path }
    }

    /// A raw URL that points into this repository is read from git.
    pub fn locate_url(&self, url: &str) -> Location {
        let inside = self.addresses.iter().find_map(|address| {
            let rest = address.raw_file(url)?;
            let followed = self
                .branches
                .iter()
                .find_map(|branch| rest.strip_prefix(branch)?.strip_prefix('/'));
            let (revision, path) = rest.split_once('/')?;
            let pinned = || Location::Git {
                url: format!("https://{}", address.as_str()),
                revision: revision.into(),
                path: path.into(),
            };
            Some(followed.map_or_else(pinned, |path| Location::Here(path.into())))
        });
        inside.unwrap_or_else(|| Location::Url(url.into()))
    }
}

impl Location {
    pub fn here(&self) -> Option<&str> {
        match self {
            Self::Here(path) => Some(path),
            _ => None,
        }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Here(path)
            | Self::Git { path, .. }
            | Self::Artifact { path, .. }
            | Self::Url(path)
            | Self::InChart(path) => path,
        }
    }

    /// Another path in the same tree.
    pub fn with_path(&self, other: String) -> Self {
        let mut moved = self.clone();
        let (Self::Here(path)
        | Self::Git { path, .. }
        | Self::Artifact { path, .. }
        | Self::Url(path)
        | Self::InChart(path)) = &mut moved;
        *path = other;
        moved
    }
}
