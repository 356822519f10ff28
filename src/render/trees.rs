//! The trees that a source can name, beside the one under review.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Gap, Home, Remote};
use crate::git::{Repository, Tree};
use crate::locks::lock;

pub struct Trees {
    pub home: Home,
    pub remote: Remote,
    pub(super) repository: Repository,
    pub(super) pinned: Mutex<HashMap<String, Option<Tree>>>,
}

impl Trees {
    /// Another repository's tree, or this one's at another revision.
    pub fn tree_at(&self, url: &str, revision: &str) -> Result<Tree, Gap> {
        if !self.home.is_at(url) {
            return self.remote.git(url, revision);
        }
        let mut pinned = lock(&self.pinned);
        let load = || {
            [format!("origin/{revision}"), revision.into()]
                .iter()
                .find_map(|name| self.repository.tree(Some(name)).ok())
        };
        let found = pinned.entry(revision.into()).or_insert_with(load).clone();
        found.ok_or_else(|| Gap::RevisionNotInClone(revision.into()))
    }
}
