//! The declarations among what an application renders.

use std::sync::Arc;

use super::{Application, Declaration, Inference};
use crate::manifest::Resource;
use crate::render::Outline;

const DECLARATIONS: [(&str, &str); 6] = [
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("fluxcd.controlplane.io", "FluxInstance"),
    ("fluxcd.controlplane.io", "ResourceSet"),
];
const PROJECT: (&str, &str) = ("argoproj.io", "AppProject");

pub fn is_declaration(resource: &Resource) -> bool {
    DECLARATIONS.iter().any(|(group, kind)| resource.is(group, kind))
}

/// What sets a controller to work. Someone must apply it, if no application does.
pub fn is_bootstrap(resource: &Resource) -> bool {
    is_declaration(resource) || resource.is(PROJECT.0, PROJECT.1)
}

/// Whether it may hold any such thing. Discovery leaves none of these a draft.
pub fn may_bootstrap(outline: &Outline) -> bool {
    DECLARATIONS.iter().chain([&PROJECT]).any(|(group, kind)| outline.may_hold(group, kind))
}

/// A declaration that has not been followed yet.
pub struct Pending {
    pub parent: String,
    /// The cluster that the declaration is in, where its controller runs.
    pub cluster: String,
    pub namespace: String,
    pub resource: Arc<Resource>,
    /// Nothing has substituted its variables.
    pub is_applied_by_hand: bool,
    pub root: String,
    pub companion: Option<usize>,
    pub inferences: Vec<Arc<Inference>>,
    pub depth: usize,
}

impl Pending {
    pub fn declaration(&self) -> Declaration {
        Declaration {
            parent: self.parent.clone(),
            resource: self.resource.clone(),
            cluster: self.cluster.clone(),
            generated: None,
        }
    }
}

pub fn declarations_in(application: &Application, depth: usize) -> impl Iterator<Item = Pending> {
    application.render.known().resources.iter().filter(|resource| is_declaration(resource)).map(
        move |resource| Pending {
            parent: application.key.clone(),
            cluster: application.cluster.clone(),
            namespace: namespace_in(application, resource).into(),
            resource: resource.clone(),
            is_applied_by_hand: application.declaration.is_none(),
            root: application.root.clone(),
            companion: application.companion,
            inferences: application.inferences.clone(),
            depth,
        },
    )
}

pub fn namespace_in<'a>(application: &'a Application, resource: &'a Resource) -> &'a str {
    if resource.id.namespace.is_empty() {
        application.namespace.as_deref().unwrap_or_default()
    } else {
        &resource.id.namespace
    }
}
