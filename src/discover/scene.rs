//! What every step of discovery works with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::argo::Installation;
use super::deployment::{Entry, KeptDrafts};
use super::plans::Plans;
use super::{Application, Archive, ArgoSettings, Deployment, Survey, unqualified};
use crate::git::Tree;
use crate::locks::lock;
use crate::manifest::{Resource, ValueExt};
use crate::render::{
    CRD, Home, Location, Recipe, Render, Renderer, Rendering, Served, Source, Trees,
};
use crate::settings::Settings;

/// What is known of the clusters from outside the repository.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// Kubernetes versions, such as `1.34`, by cluster.
    pub versions: BTreeMap<String, String>,
    pub argo: ArgoSettings,
    /// Argo CD Applications. Those that deploy a part of this repository that it does not itself declare are used.
    pub applications: Vec<Arc<Resource>>,
}

/// Another repository, whose declarations count like this one's.
pub struct Companion {
    pub name: String,
    pub home: Home,
    pub tree: Tree,
    pub survey: Arc<Survey>,
    /// Not rendered yet.
    pub entries: Vec<Application>,
}

impl Companion {
    /// On its default branch.
    pub fn locate(&self, path: String) -> Location {
        let address = self.home.addresses.first().map_or("", |address| address.as_str());
        Location::Git { url: format!("https://{address}"), revision: "HEAD".into(), path }
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub renderer: &'a Arc<Renderer>,
    /// Applications are left as drafts until something looks at them.
    pub on_demand: bool,
    pub settings: &'a Settings,
    pub live: &'a Live,
    pub companions: &'a [Companion],
    /// What the cluster serves apart from the CRDs in git.
    pub served: Served<'a>,
    /// The files whose readers will be asked for.
    pub changed: &'a [&'a str],
    /// Set for a tree whose plans are worth keeping.
    pub archive: Option<&'a Archive>,
    /// Told of each application once its inputs are known.
    pub on_rendered: &'a (dyn Fn(&Application) + Sync),
}

impl Context<'_> {
    pub(super) fn rendering(&self, tree: &Tree, recipe: &Arc<Recipe>, served: Served) -> Rendering {
        match self.on_demand {
            true => self.renderer.on_demand(tree, recipe, served),
            false => self.renderer.render(tree, recipe, served).into(),
        }
    }
}

/// One tree on its way to a deployment.
pub struct Scene<'a> {
    pub context: &'a Context<'a>,
    pub tree: &'a Tree,
    pub survey: &'a Survey,
    /// What the tree deployed before the change that led to it.
    pub earlier: Option<&'a Deployment>,
    /// Those of `earlier` that still hold.
    pub drafts: KeptDrafts<'a>,
    pub installation: Arc<Installation>,
    pub plans: Arc<Plans>,
    /// Those in files.
    pub crds: Vec<Arc<Resource>>,
    /// The renders whose CRDs count as served too.
    pub deployed: Vec<Rendering>,
    pub consulted: Mutex<BTreeSet<String>>,
    pub has_looked_elsewhere: AtomicBool,
}

impl<'a> Scene<'a> {
    pub fn new(context: &'a Context<'a>, tree: &'a Tree, survey: &'a Survey) -> Self {
        let mut installation = Installation::of(context.settings);
        installation.read("", tree, survey);
        for Companion { name, tree, survey, .. } in context.companions {
            installation.read(&format!("{name}:/"), tree, survey);
        }
        Self::on(context, tree, survey, Arc::new(installation))
    }

    pub fn on(
        context: &'a Context<'a>,
        tree: &'a Tree,
        survey: &'a Survey,
        installation: Arc<Installation>,
    ) -> Self {
        Self {
            context,
            tree,
            survey,
            earlier: None,
            drafts: KeptDrafts::default(),
            installation,
            plans: Arc::default(),
            crds: Vec::new(),
            deployed: Vec::new(),
            consulted: Mutex::default(),
            has_looked_elsewhere: false.into(),
        }
    }

    pub fn earlier_entries(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.earlier.into_iter().flat_map(|earlier| &earlier.start.entries)
    }

    pub fn home(&self) -> &'a Home {
        &self.context.renderer.trees.home
    }

    /// They may move, so a plan that rests on one is not kept between reviews.
    pub fn other_trees(&self) -> &'a Trees {
        self.has_looked_elsewhere.store(true, Ordering::Relaxed);
        &self.context.renderer.trees
    }

    pub fn consult(&self, file: &str) {
        lock(&self.consulted).insert(file.into());
    }

    pub fn serves(&self, api: &str) -> bool {
        let group = api.split('/').next().unwrap_or_default();
        let may_define = |own: &&Rendering| own.outline().is_none_or(|own| own.defines.has(group));
        let rendered = self.deployed.iter().filter(may_define).flat_map(|own| &own.resources);
        (self.context.served)(api)
            || self.crds.iter().chain(rendered).any(|own| is_crd(own) && crd_serves(own, api))
    }

    pub fn render(&self, recipe: &Recipe) -> Arc<Render> {
        self.context.renderer.render(self.tree, recipe, &|api| self.serves(api))
    }

    pub fn rendering(&self, recipe: &Arc<Recipe>) -> Rendering {
        let anew = || self.context.rendering(self.tree, recipe, &|api| self.serves(api));
        self.drafts.of(recipe).unwrap_or_else(anew)
    }

    pub fn read_files(&self, files: Vec<&str>) -> Vec<Arc<Resource>> {
        files
            .par_iter()
            .flat_map_iter(|file| {
                self.render(&Recipe::of(Source::File(file.to_string()))).resources.clone()
            })
            .collect()
    }

    pub fn kubernetes_version(&self, cluster: &str) -> Option<String> {
        let of = |cluster: &str| {
            let configured = self.context.settings.clusters.get(cluster);
            let configured = configured.and_then(|cluster| cluster.kubernetes_version.as_ref());
            configured.or(self.context.live.versions.get(cluster)).cloned()
        };
        of(cluster).or_else(|| of(unqualified(cluster)))
    }
}

pub fn is_crd(resource: &Resource) -> bool {
    resource.is(CRD.0, CRD.1)
}

/// Whether a CRD serves `group/version` or `group/version/Kind`.
pub fn crd_serves(crd: &Resource, api: &str) -> bool {
    let mut parts = api.split('/');
    let (group, version, kind) = (parts.next(), parts.next(), parts.next());
    crd.id.name.split_once('.').map(|(_, group)| group) == group
        && (kind.is_none() || crd.body().str_at("spec.names.kind") == kind)
        && crd
            .body()
            .items_at("spec.versions")
            .iter()
            .any(|served| served.str_at("name") == version)
}
