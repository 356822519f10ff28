//! What becomes of the CRDs in a chart's `crds/` when Flux upgrades its release.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Application, Controller};
use crate::manifest::{Resource, ValueExt};

/// A HelmRelease's `upgrade.crds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrdPolicy {
    Skip,
    /// It replaces a CRD only where the release is applied on the server's side.
    Create,
    CreateReplace,
}

/// The CRDs that the change alters in a chart and perhaps not in the cluster, as they were before.
/// By the key of the release and their name.
#[derive(Clone, Debug, Default)]
pub struct EarlierCrds(HashMap<(String, String), Arc<Resource>>);

impl Application {
    /// `None` unless Flux takes the object from a chart's `crds/`, which makes it no part of the
    /// release: Helm never deletes it.
    pub fn crd_policy(&self, resource: &Resource) -> Option<CrdPolicy> {
        let is_apart = self.controller == Controller::FluxHelmRelease
            && resource.id.kind == "CustomResourceDefinition"
            && self.render.in_crds_folder.contains(&resource.id.name);
        is_apart.then(|| match self.manifest().str_at("spec.upgrade.crds") {
            Some("Skip") => CrdPolicy::Skip,
            Some("CreateReplace") => CrdPolicy::CreateReplace,
            _ => CrdPolicy::Create,
        })
    }
}

impl EarlierCrds {
    /// `self` is that of the `earlier` applications.
    pub fn after(&self, earlier: &[Arc<Application>], later: &[Arc<Application>]) -> Self {
        let mut found = HashMap::new();
        let rendered = later.iter().filter(|new| new.render.is_finished());
        for new in rendered.filter(|new| !new.render.in_crds_folder.is_empty()) {
            let Some(old) = earlier.iter().find(|old| old.key == new.key) else { continue };
            for crd in &new.render.resources {
                if new.crd_policy(crd).is_none_or(|policy| policy == CrdPolicy::CreateReplace) {
                    continue;
                }
                let rendered = || old.render.resources.iter().find(|own| own.id == crd.id);
                let was =
                    self.of(old, crd).or_else(rendered).filter(|was| was.digest != crd.digest);
                found.extend(was.map(|was| ((new.key.clone(), crd.id.name.clone()), was.clone())));
            }
        }
        Self(found)
    }

    pub fn of(&self, release: &Application, crd: &Resource) -> Option<&Arc<Resource>> {
        self.0.get(&(release.key.clone(), crd.id.name.clone()))
    }
}
