//! What deploys what.

mod application;
mod appset;
mod argo;
mod claims;
mod entries;
mod flux;
mod home;
mod layout;
mod start;
mod survey;
mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use application::{Application, ArgoSettings, Controller, Declaration, Deployment};
pub use home::home;
pub use layout::{DEFAULT_CLUSTER, is_example};
pub use survey::{Survey, Surveyor};
pub use walk::is_bootstrap;

use crate::git::Tree;
use crate::manifest::{Resource, ValueExt};
use crate::render::{Recipe, Render, Renderer, Served, Source};
use crate::settings::{DiffMode, Settings};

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
    pub cancel: &'a AtomicBool,
}

/// One tree on its way to a deployment.
struct Scene<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    survey: &'a Survey,
    installation: argo::Installation,
    crds: Vec<Arc<Resource>>,
}

pub fn discover(context: &Context, tree: &Tree, survey: Arc<Survey>) -> anyhow::Result<Deployment> {
    let mut scene = Scene {
        context,
        tree,
        survey: &survey,
        installation: argo::Installation::read(context, tree, &survey),
        crds: Vec::new(),
    };
    let crd_files: Vec<_> = scene
        .read_files(survey.files_where(|facts| facts.crds))
        .into_iter()
        .filter(|resource| is_crd(resource))
        .collect();
    scene.crds.clone_from(&crd_files);
    let mut applications = start::everything(&scene)?;

    // A chart may ask for a CRD that only another chart brings.
    scene.crds.extend(
        applications
            .iter()
            .flat_map(|application| &application.render.resources)
            .filter(|resource| is_crd(resource))
            .cloned(),
    );
    if applications
        .iter()
        .flat_map(|application| &application.render.capabilities)
        .any(|(api, answer)| !answer && scene.serves(api))
    {
        applications = start::everything(&scene)?;
    }

    let argo = scene.installation.with_rendered(&applications);
    for application in &mut applications {
        assume_mode(application, context.settings.diff_mode);
    }
    argo::apply_settings(&argo, &mut applications);
    Ok(Deployment {
        applications: applications.into_iter().map(Arc::new).collect(),
        argo,
        crd_files,
        survey,
    })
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
    application.server_side_diff = mode == DiffMode::ServerSideDiff;
    if matches!(mode, DiffMode::ServerSideApply | DiffMode::ServerSideDiff) {
        application.sync_options.push("ServerSideApply=true".into());
    }
}

impl Scene<'_> {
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
        let configured = self
            .context
            .settings
            .clusters
            .get(cluster)
            .and_then(|cluster| cluster.kubernetes_version.as_ref());
        configured.or(self.context.live.versions.get(cluster)).cloned()
    }
}
