//! Renders recipes, and remembers the results.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::memory::{self, Memory};
use super::view::View;
use super::{
    Artifact, Cache, Gap, Home, Location, Recipe, Remote, Render, Source, Tool, cache, directory,
    remote, tool, workspace,
};
use crate::git::{Repository, Tree, path};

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
    views: Mutex<HashMap<String, Arc<OnceLock<Arc<View>>>>>,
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
            views: Mutex::default(),
        }
    }

    pub fn render(&self, tree: &Tree, recipe: &Recipe, served: Served) -> Arc<Render> {
        let Some(artifact) = &recipe.artifact else {
            return self
                .recall(tree, recipe.key(), served, || Job::new(self, tree, served).run(recipe));
        };
        let view = self.view(tree, artifact);
        let render = self.recall(&view.tree, recipe.key() + &view.patterns, served, || {
            Job::new(self, &view.tree, served).run(recipe)
        });
        view.in_repository(render, tree)
    }

    fn recall(
        &self,
        tree: &Tree,
        key: String,
        served: Served,
        run: impl FnOnce() -> Render,
    ) -> Arc<Render> {
        let holds = |render: &Render| {
            render.holds_in(tree)
                && render.capabilities.iter().all(|(api, answer)| served(api) == *answer)
        };
        if let Some(render) = self.memory.find(&key, holds) {
            self.hits.fetch_add(1, Ordering::Relaxed);
            return render;
        }
        let render = Arc::new(run());
        self.memory.add(key, render.clone());
        render
    }

    fn view(&self, tree: &Tree, artifact: &Artifact) -> Arc<View> {
        let key = format!("{:?} {artifact:?}", tree.id(""));
        let cell = self
            .views
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        let open = |location: &Location| match location {
            Location::Git { url, revision, .. } => self.tree_at(url, revision),
            Location::Artifact { url, version, .. } => self.artifact(url, version),
            _ => Ok(tree.clone()),
        };
        cell.get_or_init(|| Arc::new(View::of(tree, artifact, &open))).clone()
    }

    /// The tree as a Flux source serves it.
    pub fn served_by(&self, tree: &Tree, artifact: &Artifact) -> Tree {
        self.view(tree, artifact).tree.clone()
    }

    /// Whether the file lies in a folder of the recipe, and a pattern keeps it from the controller.
    pub fn leaves_out(&self, tree: &Tree, recipe: &Recipe, file: &str) -> bool {
        let is_excluded = |source: &Source| match source {
            Source::Directory(directory) => {
                let below = directory.at.here().and_then(|folder| path::within(file, folder));
                below.is_some_and(|below| {
                    (directory.recurse || !below.contains('/'))
                        && !directory::chooser(directory)(below)
                })
            }
            _ => false,
        };
        let is_ignored = |artifact: &Artifact| {
            recipe.folders().iter().any(|folder| path::within(file, folder).is_some())
                && self.view(tree, artifact).lacks(file)
        };
        recipe.sources.iter().any(is_excluded) || recipe.artifact.as_ref().is_some_and(is_ignored)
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
        found.ok_or_else(|| Gap::RevisionNotInClone(revision.into()))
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
