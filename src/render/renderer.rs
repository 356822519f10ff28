//! Renders recipes, and remembers the results.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::memory::{self, Memory};
use super::{Cache, Gap, Home, Recipe, Remote, Render, Tool, cache, remote, tool, workspace};
use crate::git::{Repository, Tree};

/// Whether the cluster serves `group/version`, or `group/version/Kind`.
pub type Served<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub(super) const SHELVES: [&str; 6] = [
    Cache::SURVEYS,
    memory::INDEX,
    memory::BODIES,
    workspace::OUTPUTS,
    remote::DOWNLOADS,
    remote::CLONES,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// How often kustomize or helm ran.
    pub renderer_runs: usize,
    /// Renders and renderer runs that the cache saved.
    pub cache_hits: usize,
}

pub struct Renderer {
    pub home: Home,
    pub(super) cache: Cache,
    pub(super) remote: Remote,
    pub(super) runs: AtomicUsize,
    pub(super) hits: AtomicUsize,
    repository: Repository,
    memory: Memory,
    pinned: Mutex<HashMap<String, Option<Tree>>>,
}

impl Renderer {
    /// With `recall` it starts from the renders of the last review of this repository.
    pub fn new(
        repository: &Repository,
        home: Home,
        cache: &Cache,
        remote: Remote,
        recall: bool,
    ) -> Self {
        let programs = (tool::own_identity(), Tool::Kustomize.identity(), Tool::Helm.identity());
        let key = cache::key_of(format!("{home:?} {programs:?} {}", remote.identity()).as_bytes());
        let memory = if recall { Memory::load(cache, key) } else { Memory::empty(cache, key) };
        Self {
            home,
            cache: cache.clone(),
            remote,
            runs: 0.into(),
            hits: 0.into(),
            repository: repository.clone(),
            memory,
            pinned: Mutex::default(),
        }
    }

    pub fn render(&self, tree: &Tree, recipe: &Recipe, served: Served) -> Arc<Render> {
        let key = recipe.key();
        let holds = |render: &Render| {
            render.holds_in(tree)
                && render.capabilities.iter().all(|(api, answer)| served(api) == *answer)
        };
        if let Some(render) = self.memory.find(&key, holds) {
            self.hits.fetch_add(1, Ordering::Relaxed);
            return render;
        }
        let render = Arc::new(Job::new(self, tree, served).run(recipe));
        self.memory.add(key, render.clone());
        render
    }

    /// Another repository's tree, or this one's at another revision.
    pub fn tree_at(&self, url: &str, revision: &str) -> Result<Tree, Gap> {
        if !self.home.is_at(url) {
            return self.remote.git(url, revision);
        }
        let mut pinned = self.pinned.lock().unwrap_or_else(PoisonError::into_inner);
        let load = || {
            [format!("origin/{revision}"), revision.into()]
                .iter()
                .find_map(|name| self.repository.tree(Some(name)).ok())
        };
        let found = pinned.entry(revision.into()).or_insert_with(load).clone();
        found.ok_or_else(|| {
            Gap::new(
                format!("it is pinned to `{revision}`, which this clone lacks"),
                "Fetch that revision.",
            )
        })
    }

    pub fn artifact(&self, url: &str, version: &str) -> Result<Tree, Gap> {
        self.remote.artifact(url, version)
    }

    pub fn save(&self) {
        self.memory.save();
        self.cache.trim();
    }

    /// Whether the cache turned out to be damaged. The work must then be done again without `recall`.
    pub fn is_damaged(&self) -> bool {
        self.memory.is_damaged()
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            renderer_runs: self.runs.load(Ordering::Relaxed),
            cache_hits: self.hits.load(Ordering::Relaxed),
        }
    }
}
