//! What deploys what.

mod application;
mod appset;
mod argo;
mod claims;
mod deployment;
mod entries;
mod environments;
mod examples;
mod facts;
mod flux;
mod home;
mod implied;
mod inference;
mod installs;
mod layout;
mod roots;
mod start;
mod strays;
mod survey;
mod trees;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

pub use application::{Application, ArgoSettings, Controller, Declaration};
pub use deployment::Deployment;
pub use home::home;
pub use inference::{AssumedCluster, Inference};
pub use layout::{DEFAULT_CLUSTER, unqualified};
pub use survey::{Survey, Surveyor};
pub use walk::is_bootstrap;

use crate::git::Tree;
use crate::manifest::{Resource, ValueExt};
use crate::render::{Recipe, Render, Renderer, Served, Source};
use crate::settings::{DiffMode, EntryPoint, Settings};

/// What is known of the clusters from outside the repository.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// Kubernetes versions, such as `1.34`, by cluster.
    pub versions: BTreeMap<String, String>,
    pub argo: ArgoSettings,
    /// Argo CD Applications. Those that deploy a part of this repository that it does not itself declare are used.
    pub applications: Vec<Arc<Resource>>,
}

pub struct Context<'a> {
    pub renderer: &'a Renderer,
    pub settings: &'a Settings,
    pub live: &'a Live,
    /// What the cluster serves apart from the CRDs in git.
    pub served: Served<'a>,
}

/// One tree on its way to a deployment.
struct Scene<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    survey: &'a Survey,
    /// What the tree deployed before the change that led to it.
    earlier: Option<&'a Deployment>,
    installation: argo::Installation,
    crds: Vec<Arc<Resource>>,
    consulted: Mutex<BTreeSet<String>>,
}

pub fn discover(
    context: &Context,
    tree: &Tree,
    mut survey: Arc<Survey>,
    earlier: Option<&Deployment>,
) -> anyhow::Result<Deployment> {
    let mut scene = Scene { earlier, ..Scene::new(context, tree, &survey) };
    let crd_files: Vec<_> = scene
        .read_files(survey.files_where(|facts| facts.crds))
        .into_iter()
        .filter(|resource| is_crd(resource))
        .collect();
    scene.crds.clone_from(&crd_files);
    let (mut applications, mut start) = start::everything(&scene)?;

    // A chart may ask for a CRD that only another chart brings.
    scene.crds.extend(crds_of(applications.iter()));
    let asked: BTreeSet<_> =
        applications.iter().flat_map(|application| &application.render.capabilities).collect();
    if asked.into_iter().any(|(api, answer)| !answer && scene.serves(api)) {
        (applications, start) = start::everything(&scene)?;
    }

    let applications = scene.settle(applications);
    let consulted = scene.consulted.into_inner().unwrap_or_else(PoisonError::into_inner);
    // A folder that a declaration deploys is no example, whatever its name.
    let declared = applications.iter().filter(|application| application.declaration.is_some());
    let deployed = declared.flat_map(|application| application.recipe.folders());
    let real: Vec<_> = deployed.filter(|folder| survey.is_example_folder(folder)).collect();
    if !real.is_empty() {
        Arc::make_mut(&mut survey).real_folders.extend(real);
    }
    Ok(Deployment { applications, crd_files, survey, start, consulted, ..Deployment::default() })
}

/// The roots that would read those of these files that no application does.
pub fn strays(
    context: &Context,
    tree: &Tree,
    deployment: &Deployment,
    files: &[&str],
) -> Vec<EntryPoint> {
    let scene = Scene {
        context,
        tree,
        survey: &deployment.survey,
        earlier: None,
        installation: argo::Installation::default(),
        crds: Vec::new(),
        consulted: Mutex::default(),
    };
    strays::around(&scene, deployment, files)
}

pub fn with_strays(
    context: &Context,
    tree: &Tree,
    mut deployment: Deployment,
    strays: &[EntryPoint],
) -> anyhow::Result<Deployment> {
    if strays.is_empty() {
        return Ok(deployment);
    }
    let rendered = crds_of(deployment.applications.iter().map(Arc::as_ref));
    let crds = rendered.chain(deployment.crd_files.iter().cloned()).collect();
    let scene = Scene { crds, ..Scene::new(context, tree, &deployment.survey) };
    let added = scene.settle(strays::follow(&scene, &deployment, strays)?);
    deployment.applications.extend(added);
    deployment.start.strays = strays.into();
    deployment.readers.take();
    Ok(deployment)
}

fn crds_of<'a>(
    applications: impl Iterator<Item = &'a Application>,
) -> impl Iterator<Item = Arc<Resource>> {
    let resources = applications.flat_map(|application| &application.render.resources);
    resources.filter(|resource| is_crd(resource)).cloned()
}

pub fn is_crd(resource: &Resource) -> bool {
    resource.is("apiextensions.k8s.io", "CustomResourceDefinition")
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

fn assume_mode(application: &mut Application, mode: Option<DiffMode>) {
    let Some(mode) = mode
        .filter(|_| application.controller == Controller::Unknown && !application.is_entry_file)
    else {
        return;
    };
    application.controller =
        if mode == DiffMode::Flux { Controller::FluxKustomization } else { Controller::Argo };
    application.server_side_diff = Some(mode == DiffMode::ServerSideDiff);
    if matches!(mode, DiffMode::ServerSideApply | DiffMode::ServerSideDiff) {
        application.sync_options.push("ServerSideApply=true".into());
    }
}

impl<'a> Scene<'a> {
    fn new(context: &'a Context<'a>, tree: &'a Tree, survey: &'a Survey) -> Self {
        let installation = argo::Installation::read(context, tree, survey);
        Self {
            context,
            tree,
            survey,
            earlier: None,
            installation,
            crds: Vec::new(),
            consulted: Mutex::default(),
        }
    }

    /// Gives the applications their controllers' settings.
    fn settle(&self, mut applications: Vec<Application>) -> Vec<Arc<Application>> {
        for application in &mut applications {
            assume_mode(application, self.context.settings.diff_mode);
        }
        argo::apply_settings(self, &mut applications);
        applications.into_iter().map(Arc::new).collect()
    }

    fn earlier_entries(&self) -> impl Iterator<Item = &'a deployment::Entry> + use<'a> {
        self.earlier.into_iter().flat_map(|earlier| &earlier.start.entries)
    }

    fn consult(&self, file: &str) {
        self.consulted.lock().unwrap_or_else(PoisonError::into_inner).insert(file.into());
    }

    fn serves(&self, api: &str) -> bool {
        (self.context.served)(api) || self.crds.iter().any(|crd| crd_serves(crd, api))
    }

    fn render(&self, recipe: &Recipe) -> Arc<Render> {
        self.context.renderer.render(self.tree, recipe, &|api| self.serves(api))
    }

    fn read_files(&self, files: Vec<&str>) -> Vec<Arc<Resource>> {
        use rayon::prelude::*;
        files
            .par_iter()
            .flat_map_iter(|file| {
                self.render(&Recipe::of(Source::File(file.to_string()))).resources.clone()
            })
            .collect()
    }

    fn kubernetes_version(&self, cluster: &str) -> Option<String> {
        let of = |cluster: &str| {
            let configured = self.context.settings.clusters.get(cluster);
            let configured = configured.and_then(|cluster| cluster.kubernetes_version.as_ref());
            configured.or(self.context.live.versions.get(cluster)).cloned()
        };
        of(cluster).or_else(|| of(unqualified(cluster)))
    }
}
