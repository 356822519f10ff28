//! Renders recipes, and remembers the results.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::job::{HERE, Job, Mount, Outputs};
use super::keys::Reading;
use super::memory::Memory;
use super::trees::Trees;
use super::view::View;
use super::{
    Artifact, Cache, Chart, ChartKeys, Location, Recipe, Render, Served, Source, Tool, build,
    cache, directory, helm, tool,
};
use crate::git::{Tree, path};
use crate::locks::{Done, once};
use crate::manifest::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// How often kustomize or helm ran.
    pub renderer_runs: usize,
    /// Renders and renderer runs that the cache saved.
    pub cache_hits: usize,
}

pub struct Renderer {
    pub trees: Trees,
    outputs: Outputs,
    memory: Memory,
    views: Done<Arc<View>>,
    charts: Done<Option<Arc<Reading>>>,
}

impl Renderer {
    /// With `recall` it starts from the renders of the last review of this repository.
    pub fn new(trees: Trees, cache: &Cache, recall: bool) -> Self {
        let programs = (tool::own_identity(), Tool::Kustomize.identity(), Tool::Helm.identity());
        let key = cache::key_of(format!("{programs:?} {}", trees.identity()).as_bytes());
        let memory = if recall { Memory::load(cache, key) } else { Memory::empty(cache, key) };
        Self {
            trees,
            outputs: Outputs { cache: cache.clone(), runs: 0.into(), hits: 0.into() },
            memory,
            views: Done::default(),
            charts: Done::default(),
        }
    }

    pub fn render(&self, tree: &Tree, recipe: &Recipe, served: Served) -> Arc<Render> {
        let Some(artifact) = &recipe.artifact else {
            return self.recall(tree, recipe, "", served);
        };
        let view = self.view(tree, artifact);
        let render = self.recall(&view.tree, recipe, &view.patterns, served);
        view.in_repository(render, tree)
    }

    fn recall(&self, tree: &Tree, recipe: &Recipe, patterns: &str, served: Served) -> Arc<Render> {
        let key = recipe.key() + patterns;
        let holds = |render: &Render| {
            render.holds_in(tree)
                && render.capabilities.iter().all(|(api, answer)| served(api) == *answer)
        };
        if let Some(render) = self.memory.find(&key, holds) {
            self.outputs.hits.fetch_add(1, Ordering::Relaxed);
            return render;
        }
        let render = Arc::new(build::run(self.job(tree, served), recipe));
        self.memory.add(key, render.clone());
        render
    }

    pub(super) fn job<'a>(&'a self, tree: &Tree, served: Served<'a>) -> Job<'a> {
        let here = Mount { tree: tree.clone(), folder: HERE.into() };
        Job { trees: &self.trees, outputs: &self.outputs, here, served, render: Render::default() }
    }

    /// What a chart reads when it is given these values. `None` unless all of it is in sight.
    pub fn keys_of(&self, tree: &Tree, chart: &Chart, values: &Value) -> Option<ChartKeys> {
        let read = || {
            let mut job = self.job(tree, &|_| false);
            let (files, folder) = helm::load(&mut job, chart).ok()?;
            job.render
                .gaps
                .is_empty()
                .then(|| Arc::new(Reading::of(&files.into_files(), folder.is_some())))
        };
        let tree = matches!(chart, Chart::Folder(_)).then(|| tree.id(""));
        Some(once(&self.charts, &format!("{chart:?} {tree:?}"), read)?.given(values))
    }

    fn view(&self, tree: &Tree, artifact: &Artifact) -> Arc<View> {
        let key = format!("{:?} {artifact:?}", tree.id(""));
        let open = |location: &Location| match location {
            Location::Git { url, revision, .. } => self.trees.tree_at(url, revision),
            Location::Artifact { url, version, .. } => self.trees.remote.artifact(url, version),
            _ => Ok(tree.clone()),
        };
        once(&self.views, &key, || Arc::new(View::of(tree, artifact, &open)))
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

    pub fn save(&self) {
        self.memory.save();
        self.outputs.cache.trim();
    }

    /// Whether the cache turned out to be damaged. The work must then be done again without `recall`.
    pub fn is_damaged(&self) -> bool {
        self.memory.is_damaged()
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            renderer_runs: self.outputs.runs.load(Ordering::Relaxed),
            cache_hits: self.outputs.hits.load(Ordering::Relaxed),
        }
    }
}
