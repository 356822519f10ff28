//! Renders recipes, and remembers the results.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::job::{HERE, Job, Mount, Outputs};
use super::keys::Reading;
use super::kustomize::together::Member;
use super::memory::Memory;
use super::rendering::Unfinished;
use super::trees::Trees;
use super::view::View;
use super::{
    Artifact, Cache, Chart, ChartKeys, Location, Recipe, Render, Rendering, Served, Source, Tool,
    build, cache, directory, helm, kustomize, tool,
};
use crate::git::{Tree, path};
use crate::locks::{Done, once};
use crate::manifest::Value;

/// A larger build is not read a second time to learn whether it could share a run.
const MOST_INPUTS_TO_SHARE: usize = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// How often kustomize or helm ran.
    pub renderer_runs: usize,
    /// Renders and renderer runs that the cache saved.
    pub cache_hits: usize,
}

pub struct Renderer {
    pub trees: Trees,
    /// Changes when a program does, or a source could be found elsewhere.
    pub identity: String,
    outputs: Arc<Outputs>,
    memory: Memory,
    views: Done<Arc<View>>,
    charts: Done<Option<Arc<Reading>>>,
    /// By the address of their drafts, which `memory` keeps alive.
    finished: Done<Arc<Render>>,
    has_misjudged: AtomicBool,
}

struct Draft {
    renderer: Arc<Renderer>,
    tree: Tree,
    recipe: Arc<Recipe>,
    view: Option<Arc<View>>,
    draft: Arc<Render>,
}

impl Unfinished for Draft {
    fn finish(&self) -> Arc<Render> {
        let Self { renderer, tree, view, draft, .. } = self;
        let key = format!("{:p}", Arc::as_ptr(draft));
        let render = once(&renderer.finished, &key, || renderer.finish(self));
        in_repository(view.as_deref(), render, tree)
    }

    fn as_member(&self) -> Option<Member> {
        let [Source::Kustomize(source)] = &self.recipe.sources[..] else { return None };
        let tree = self.view.as_ref().map_or(&self.tree, |own| &own.tree);
        let is_small = self.draft.inputs.len() <= MOST_INPUTS_TO_SHARE;
        is_small.then(|| kustomize::member(&mut self.renderer.job(tree, &|_| false), source))?
    }
}

impl Renderer {
    pub fn new(trees: Trees, cache: &Cache, memory: Memory) -> Self {
        let programs = (tool::own_identity(), Tool::Kustomize.identity(), Tool::Helm.identity());
        let identity = cache::key_of(format!("{programs:?} {}", trees.identity()).as_bytes());
        Self {
            trees,
            memory: memory.under(&identity),
            identity,
            outputs: Arc::new(Outputs {
                cache: cache.clone(),
                runs: 0.into(),
                hits: 0.into(),
                turns: Done::default(),
                sketches: Done::default(),
                file_reads: Done::default(),
                shares: Default::default(),
            }),
            views: Done::default(),
            charts: Done::default(),
            finished: Done::default(),
            has_misjudged: false.into(),
        }
    }

    pub fn render(&self, tree: &Tree, recipe: &Recipe, served: Served) -> Arc<Render> {
        let view = recipe.artifact.as_ref().map(|artifact| self.view(tree, artifact));
        let render = self.recall(self.job(tree, served), recipe, view.as_deref());
        in_repository(view.as_deref(), render, tree)
    }

    /// The same, but kustomize and helm run only if the result is looked at.
    pub fn on_demand(
        self: &Arc<Self>,
        tree: &Tree,
        recipe: &Arc<Recipe>,
        served: Served,
    ) -> Rendering {
        let view = recipe.artifact.as_ref().map(|artifact| self.view(tree, artifact));
        let job = Job { is_draft: true, ..self.job(tree, served) };
        let draft = self.recall(job, recipe, view.as_deref());
        let known = in_repository(view.as_deref(), draft.clone(), tree);
        if draft.outline.is_none() {
            return known.into();
        }
        let (renderer, tree, recipe) = (self.clone(), tree.clone(), recipe.clone());
        Rendering::later(known, draft.clone(), Draft { renderer, tree, recipe, view, draft })
    }

    fn finish(&self, Draft { draft, tree, recipe, view, .. }: &Draft) -> Arc<Render> {
        let view = view.as_deref();
        let render = self.recall(self.job(tree, &|api| draft.was_served(api)), recipe, view);
        let is_foreseen = |id| draft.outline.as_ref().is_some_and(|outline| outline.allows_for(id));
        if !render.resources.iter().all(|resource| is_foreseen(&resource.id)) {
            self.has_misjudged.store(true, Ordering::Relaxed);
        }
        render
    }

    fn recall(&self, mut job: Job, recipe: &Recipe, view: Option<&View>) -> Arc<Render> {
        let key = recipe.key()
            + &view.map_or(String::new(), |own| cache::key_of(own.patterns.as_bytes()));
        if let Some(view) = view {
            job.here.tree = view.tree.clone();
        }
        let holds = |render: &Render| {
            (job.is_draft || render.outline.is_none())
                && render.holds_in(&job.here.tree)
                && render.capabilities.iter().all(|(api, answer)| (job.served)(api) == *answer)
        };
        if let Some(render) = self.memory.find(&key, holds) {
            self.outputs.hits.fetch_add(usize::from(render.outline.is_none()), Ordering::Relaxed);
            return render;
        }
        let again = self.job(&job.here.tree, job.served);
        let mut render = build::run(job, recipe);
        // Of several faults the first counts, and that may be in what was only outlined.
        if render.outline.is_some() && render.failure.is_some() {
            render = build::run(again, recipe);
        }
        self.memory.add(key, render)
    }

    pub(super) fn job<'a>(&'a self, tree: &Tree, served: Served<'a>) -> Job<'a> {
        let (here, render) = (Mount { tree: tree.clone(), folder: HERE.into() }, Render::default());
        Job { trees: &self.trees, outputs: &self.outputs, here, served, render, is_draft: false }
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

    /// Whether the cache turned out to be damaged, or an outline too narrow. The work must then be
    /// done again, without `recall` and with nothing on demand.
    pub fn is_unsound(&self) -> bool {
        self.memory.is_damaged() || self.has_misjudged.load(Ordering::Relaxed)
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            renderer_runs: self.outputs.runs.load(Ordering::Relaxed),
            cache_hits: self.outputs.hits.load(Ordering::Relaxed),
        }
    }
}

fn in_repository(view: Option<&View>, render: Arc<Render>, repository: &Tree) -> Arc<Render> {
    match view {
        Some(view) => view.in_repository(render, repository),
        None => render,
    }
}
