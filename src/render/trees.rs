//! The trees that a source can name, beside the one under review.

use super::{Gap, Home, Remote};
use crate::git::{Repository, Tree};
use crate::locks::{Done, once};

pub struct Trees {
    pub home: Home,
    pub remote: Remote,
    repository: Option<Repository>,
    companions: Vec<(Home, Reached)>,
    pinned: Done<Option<Tree>>,
}

/// How a companion is read, however a manifest spells its address.
#[derive(Clone)]
pub enum Reached {
    /// The tree stands for its default branch.
    Locally(Repository, Tree),
    At(String),
}

impl Trees {
    pub fn new(
        home: Home,
        repository: Option<Repository>,
        companions: Vec<(Home, Reached)>,
        remote: Remote,
    ) -> Self {
        Self { home, remote, repository, companions, pinned: Done::default() }
    }

    /// Changes when a source could be found elsewhere.
    pub(super) fn identity(&self) -> String {
        let companions = Vec::from_iter(self.companions.iter().map(|(home, _)| home));
        format!("{:?} {companions:?} {}", self.home, self.remote.identity())
    }

    /// Another repository's tree, or this one's at another revision.
    pub fn tree_at(&self, url: &str, revision: &str) -> Result<Tree, Gap> {
        let in_clone = |repository: Option<&Repository>| {
            let names = [format!("origin/{revision}"), revision.into()];
            let load = || names.iter().find_map(|name| repository?.tree(Some(name)).ok());
            let found = once(&self.pinned, &format!("{url} {revision}"), load);
            found.ok_or_else(|| Gap::RevisionNotInClone(revision.into()))
        };
        match self.companion_at(url) {
            _ if self.home.is_at(url) => in_clone(self.repository.as_ref()),
            Some((home, Reached::Locally(_, tree))) if home.follows(revision) => Ok(tree.clone()),
            Some((_, Reached::Locally(repository, _))) => in_clone(Some(repository)),
            Some((_, Reached::At(url))) => self.remote.git(url, revision),
            None => self.remote.git(url, revision),
        }
    }

    pub fn is_companion(&self, url: &str) -> bool {
        self.companion_at(url).is_some()
    }

    fn companion_at(&self, url: &str) -> Option<&(Home, Reached)> {
        self.companions.iter().find(|(home, _)| home.is_at(url))
    }
}
