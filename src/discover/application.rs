//! The unit that a controller renders and applies as a whole.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::Inference;
use super::generated::Generated;
use crate::manifest::{Resource, Value};
use crate::render::{Recipe, Rendering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Controller {
    Argo,
    FluxKustomization,
    FluxHelmRelease,
    /// Nothing in sight deploys it, so the diff mode is unknown and the cluster is a guess.
    Unknown,
}

/// The Application, ApplicationSet, Kustomization or HelmRelease that brings an application about.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The key of the application whose render holds `resource`.
    pub parent: String,
    pub resource: Arc<Resource>,
    /// The cluster that `resource` is in, where its controller runs.
    pub cluster: String,
    /// The Application that `resource` generated, if that is an ApplicationSet.
    pub generated: Option<Arc<Generated>>,
}

#[derive(Clone, Debug)]
pub struct Application {
    /// Unique in a deployment, and the same before and after a change.
    pub key: String,
    pub name: String,
    pub controller: Controller,
    /// Applications with the same cluster share it. Argo CD's own is `in-cluster`.
    pub cluster: String,
    /// Where namespaced resources that name no namespace go.
    pub namespace: Option<String>,
    pub declaration: Option<Declaration>,
    /// A file or folder of declarations that nothing deploys: someone applies it by hand. Reports do not
    /// list it, but rules see its resources.
    pub is_entry_file: bool,
    /// The file or folder, if no declaration names it.
    pub place: Option<String>,
    /// The key of the application without a declaration that it descends from, or its own.
    pub root: String,
    /// Which of the review's companions holds that root.
    pub companion: Option<usize>,
    /// A companion declares it, and neither it nor an ancestor reads the repository under review.
    pub is_foreign: bool,
    /// What it rests on, that of its ancestors first.
    pub inferences: Vec<Arc<Inference>>,
    /// Argo CD's `syncPolicy.syncOptions`.
    pub sync_options: Vec<String>,
    /// From the application's annotation or the controller's settings. `None` if those are in dispute.
    pub server_side_diff: Option<bool>,
    /// Of the installation that would sync it.
    pub argo: Arc<ArgoSettings>,
    pub recipe: Arc<Recipe>,
    pub render: Rendering,
}

impl Application {
    /// Not rendered yet.
    pub(super) fn new(
        key: String,
        name: &str,
        controller: Controller,
        cluster: &str,
        recipe: impl Into<Arc<Recipe>>,
    ) -> Self {
        static NO_SETTINGS: LazyLock<Arc<ArgoSettings>> = LazyLock::new(Arc::default);
        Self {
            root: key.clone(),
            key,
            name: name.into(),
            controller,
            cluster: cluster.into(),
            namespace: None,
            declaration: None,
            is_entry_file: false,
            sync_options: Vec::new(),
            server_side_diff: Some(false),
            place: None,
            companion: None,
            is_foreign: false,
            inferences: Vec::new(),
            argo: NO_SETTINGS.clone(),
            recipe: recipe.into(),
            render: Rendering::default(),
        }
    }

    /// The Application, Kustomization or HelmRelease object; null without a declaration.
    pub fn manifest(&self) -> &Value {
        self.declaration.as_ref().map_or(&Value::Null, |declared| {
            declared
                .generated
                .as_deref()
                .map_or_else(|| declared.resource.body(), Generated::manifest)
        })
    }

    /// Whether it is rendered only because a change touches it: nothing in sight deploys it.
    pub fn is_stray(&self) -> bool {
        self.inferences.iter().any(|inference| matches!(**inference, Inference::Alone(_)))
    }

    pub fn is_for_assumed_cluster(&self) -> bool {
        self.inferences.iter().any(|inference| matches!(**inference, Inference::Cluster(_)))
    }

    pub(super) fn place(&self) -> &str {
        self.place.as_deref().unwrap_or_default()
    }

    pub fn is_flux(&self) -> bool {
        matches!(self.controller, Controller::FluxKustomization | Controller::FluxHelmRelease)
    }
}

/// Argo CD's own settings, as far as the repository shows them.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ArgoSettings {
    /// The data of `argocd-cm`, also where chart values or an `ArgoCD` resource give it.
    pub config: BTreeMap<String, String>,
    /// The data of `argocd-cmd-params-cm`.
    pub params: BTreeMap<String, String>,
}
