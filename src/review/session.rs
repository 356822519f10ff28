//! What all the snapshots of one review share: settings, renderer and caches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::companions::{Companions, Own};
use super::configured::Configured;
use super::naming::Naming;
use super::texts::Library;
use super::{Request, ahead};
use crate::discover::{
    self, Application, Archive, Companion, Context, Deployment, Survey, Surveyor,
};
use crate::git::{Diff, Entry, Repository, Tree};
use crate::locks::{beside, lock};
use crate::manifest::{Origin, Resource};
use crate::model::Snapshot;
use crate::render::{Cache, Memory, Remote, Render, Renderer, Trees};
use crate::schema::{Crd, Published, Schemas, Shelf, Source, deployed_shelves};
use crate::settings::{EntryPoint, Invalid, Settings};

/// Which applications are rendered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    OnDemand,
}

pub struct Session<'a> {
    pub request: &'a Request,
    /// From the base branch, since the pull request is untrusted.
    pub settings: Settings,
    pub policies: Vec<Arc<Resource>>,
    /// What was left out of them.
    pub settings_faults: Vec<Invalid>,
    pub renderer: Arc<Renderer>,
    extent: Extent,
    pub library: Library,
    pub published: Arc<Published>,
    companions: Vec<Companion>,
    surveyor: Mutex<Surveyor>,
    archive: Archive,
    base: (Tree, Arc<Survey>),
}

impl<'a> Session<'a> {
    /// Does the work, and again from a clean start if it met a damaged cache or a wrong outline.
    pub fn run<T>(
        request: &'a Request,
        repository: &Repository,
        base: &Tree,
        naming: &Naming,
        extent: Extent,
        work: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        let mut session = Self { extent, ..Self::new(request, repository, base, naming, true)? };
        let mut result = work(&session);
        if session.renderer.is_unsound() {
            session = Self::new(request, repository, base, naming, false)?;
            result = work(&session);
        }
        if result.is_ok() {
            beside(
                || session.renderer.save(),
                || (session.archive.save(), lock(&session.surveyor).save()),
            );
        }
        result
    }

    fn new(
        request: &'a Request,
        repository: &Repository,
        base: &Tree,
        naming: &Naming,
        recall: bool,
    ) -> Result<Self> {
        let cache = Cache::new(&request.cache);
        let Naming { url, branch, default_branch } = naming;
        let Configured { mut settings, policies, faults: settings_faults } =
            Configured::of(request, base, url.as_deref())?;
        let name = url.as_deref().map_or_else(
            || format!("{:?}", request.repo.canonicalize()),
            |url| crate::git::Address::new(url).as_str().into(),
        );
        let take_survey = || {
            let mut surveyor = Surveyor::new(&cache, &name);
            (surveyor.survey(base, &settings, true), surveyor)
        };
        let viewpoint = format!(
            "{:?}",
            (&name, branch.as_ref().or(default_branch.as_ref()), request.remote.offline)
        );
        let ((survey, surveyor), memory) =
            beside(take_survey, || Memory::open(&cache, &viewpoint, recall));
        let mut policy = request.remote.clone();
        policy.mirrors = settings.mirrors.clone().into_iter().chain(policy.mirrors).collect();
        let remote = Remote::new(policy, &cache);
        let own = Own { request, repository, url: url.as_deref(), survey: &survey };
        let companions = Companions::open(&own, &mut settings, &remote)?;
        let sources = companions.sources_for(&own);
        let home =
            discover::home(base, sources, own.url, branch.as_deref(), default_branch.as_deref());
        let library = Library::new(home.clone());
        let trees = Trees::new(home, Some(repository.clone()), companions.reached, remote);
        let renderer = Arc::new(Renderer::new(trees, &cache, memory));
        let circumstances = (&renderer.identity, &settings, &request.stored.live.versions);
        let archive = Archive::new(&cache, format!("{circumstances:?}"), recall);
        Ok(Self {
            archive,
            request,
            settings,
            policies,
            settings_faults,
            renderer,
            extent: Extent::All,
            library,
            published: Arc::default(),
            companions: companions.all,
            surveyor: Mutex::new(surveyor),
            base: (base.clone(), survey),
        })
    }

    /// Of the base.
    pub fn survey(&self) -> &Survey {
        &self.base.1
    }

    /// The two sides of a change, each with the same roots for the changed files that nothing reads.
    /// `while_rendering` is given the changed files that the base reads, if there are any.
    pub fn snapshots(
        &self,
        base: &Tree,
        head: &Tree,
        diff: &Diff,
        while_rendering: impl FnOnce(&[&str]) + Send,
    ) -> Result<(Snapshot, Snapshot)> {
        let names = diff.files.iter().flat_map(|file| [&file.before, &file.after]).flatten();
        let changed = Vec::from_iter(names.map(String::as_str));
        let discover_both = |on_rendered: &(dyn Fn(&Application) + Sync)| {
            self.with_context(|plain| -> Result<_> {
                let context = Context { archive: Some(&self.archive), changed: &changed, ..*plain };
                let before = self.discover(&Context { on_rendered, ..context }, base, None)?;
                let old = diff.files.iter().filter_map(|file| file.before.as_deref());
                let read = Vec::from_iter(old.filter(|file| !before.readers_of(file).is_empty()));
                if !read.is_empty() {
                    while_rendering(&read);
                }
                // With everything rendered the head is discovered in full, which tests the short cut.
                let edited =
                    context.on_demand.then(|| discover::after_edits(&context, head, &before));
                let after = edited
                    .flatten()
                    .map_or_else(|| self.discover(&context, head, Some(&before)), Ok)?;
                Ok((before, after))
            })
        };
        // From outside the pool, each of discovery's many short loops would wake it and wait.
        let (before, after) = ahead::during((&self.renderer, head, diff), |on_rendered| {
            rayon::scope(|_| discover_both(on_rendered))
        })?;
        let written: Vec<_> = diff.files.iter().filter_map(|file| file.after.as_deref()).collect();
        let deleted = diff.files.iter().filter(|file| file.after.is_none());
        let deleted: Vec<_> = deleted.filter_map(|file| file.before.as_deref()).collect();
        let strays = self.with_context(|context| {
            [
                discover::strays(context, head, &after, &written),
                discover::strays(context, base, &before, &deleted),
            ]
            .concat()
        });
        let (old, new) =
            (|| self.finish(base, before, &strays), || self.finish(head, after, &strays));
        // Only strays have anything left to render.
        let (before, after) = if strays.is_empty() { (old(), new()) } else { beside(old, new) };
        Ok((before?, after?))
    }

    pub fn snapshot(&self, tree: &Tree) -> Result<Snapshot> {
        let archive = Some(&self.archive);
        let found =
            self.with_context(|own| self.discover(&Context { archive, ..*own }, tree, None));
        self.finish(tree, found?, &[])
    }

    /// `texts` are of files that `earlier` has.
    pub fn edited(&self, earlier: &Snapshot, texts: &[(&str, &str)]) -> Result<Snapshot> {
        let entries = texts.iter().map(|&(file, text)| (file.into(), Entry::Content(text.into())));
        let (tree, old) = (earlier.tree.with_entries(entries.collect()), &earlier.deployment);
        self.with_context(|context| match discover::after_edits(context, &tree, old) {
            Some(deployment) => {
                Ok(Snapshot::new(tree.clone(), deployment, earlier.schemas.clone()))
            }
            None => {
                self.finish(&tree, self.discover(context, &tree, Some(old))?, &old.start.strays)
            }
        })
    }

    fn discover(
        &self,
        context: &Context,
        tree: &Tree,
        earlier: Option<&Deployment>,
    ) -> Result<Deployment> {
        let (base, base_survey) = &self.base;
        let survey = if base_survey.holds_after(base, tree) {
            base_survey.clone()
        } else {
            lock(&self.surveyor).survey(tree, &self.settings, false)
        };
        discover::discover(context, tree, survey, earlier)
    }

    fn with_context<T>(&self, work: impl FnOnce(&Context) -> T) -> T {
        let stored = &self.request.stored;
        let served = |api: &str| {
            is_built_in(api)
                || stored.crds.iter().any(|crd| discover::crd_serves(&crd.resource, api))
        };
        work(&Context {
            renderer: &self.renderer,
            on_demand: self.extent == Extent::OnDemand,
            settings: &self.settings,
            live: &stored.live,
            companions: &self.companions,
            served: &served,
            changed: &[],
            archive: None,
            on_rendered: &|_| {},
        })
    }

    fn finish(
        &self,
        tree: &Tree,
        deployment: Deployment,
        strays: &[EntryPoint],
    ) -> Result<Snapshot> {
        let deployment =
            self.with_context(|context| discover::with_strays(context, tree, deployment, strays))?;
        let files = deployment.crd_files.iter().map(|crd| Crd {
            resource: crd.clone(),
            source: Source::File(crd.origin.file.clone().unwrap_or_default()),
            cluster: None,
        });
        let (rendered, lent) = deployed_shelves(&deployment);
        let given = self.request.stored.crds.iter().cloned().chain(files).map(Shelf::of);
        let shelves = rendered.into_iter().chain(given).chain(lent).collect();
        let schemas = Schemas::of_shelves(shelves, self.versions(&deployment))
            .with_catalogs(self.published.clone());
        Ok(Snapshot::new(tree.clone(), deployment, schemas))
    }

    /// With one version named for one cluster, that is the version of whatever the repository calls its only cluster.
    fn versions(&self, deployment: &Deployment) -> BTreeMap<String, String> {
        let mut versions = self.request.stored.live.versions.clone();
        versions.extend(self.settings.clusters.iter().filter_map(|(name, cluster)| {
            Some((name.clone(), cluster.kubernetes_version.clone()?))
        }));
        let deployed = deployment.applications.iter().filter(|application| !application.is_stray());
        let mut clusters = deployed.map(|application| discover::unqualified(&application.cluster));
        if let Some(only) = clusters
            .next()
            .filter(|first| versions.len() == 1 && clusters.all(|other| other == *first))
            .filter(|_| versions.keys().all(|name| discover::unqualified(name) == name))
        {
            versions = versions.into_values().map(|version| (only.to_owned(), version)).collect();
        }
        versions
    }

    pub fn empty_snapshot(&self) -> Snapshot {
        Snapshot::new(
            Tree::of_files(Vec::new()),
            Deployment::default(),
            Schemas::new(Vec::new(), BTreeMap::new()),
        )
    }

    /// From an edited tree, in a cluster that serves what it did.
    pub fn render_again(&self, tree: &Tree, application: &Application) -> Arc<Render> {
        self.renderer
            .render(tree, &application.recipe, &|api| application.render.known().was_served(api))
    }
}

/// Of `group/version/Kind`. Helm itself knows the built-in groups and versions.
fn is_built_in(api: &str) -> bool {
    let Some((version, kind)) = api.rsplit_once('/') else { return false };
    let bundled = Schemas::new(Vec::new(), BTreeMap::new());
    let probe =
        Resource::new(serde_json::json!({"apiVersion": version, "kind": kind}), Origin::default());
    probe.is_some_and(|probe| {
        bundled.of("", &probe).is_built_in() && bundled.unserved("", &probe).is_none()
    })
}
