//! How a controller applies one resource, and how it compares it afterwards.

use super::{HOOK, Method};
use crate::discover::{Application, Controller, CrdPolicy};
use crate::manifest::Resource;
use crate::model::{SyncOptions, is_marked_for_flux};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiffMode {
    /// Git, the live object and its last-applied annotation.
    ThreeWay,
    /// Argo CD merges git into the live object as the server would, but knows no defaults of CRDs.
    StructuredMerge,
    /// The server's own dry run.
    ServerSide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Delivery {
    pub method: Method,
    /// `None` for what is never compared: a hook, or an object of a Helm release.
    pub diff: Option<DiffMode>,
    /// An update that the server would refuse becomes a deletion and a creation.
    pub recreates: bool,
}

impl Delivery {
    /// One delivery; none for a resource that is never applied; one for each mode if the controller is not in sight.
    pub fn of(application: &Application, resource: &Resource) -> Vec<Self> {
        let options = application.policy().options;
        match application.controller {
            Controller::Argo => {
                let modes =
                    application.server_side_diff.map_or(vec![false, true], |known| vec![known]);
                modes
                    .into_iter()
                    .filter_map(|mode| Self::by_argo(resource, options, mode))
                    .collect()
            }
            Controller::Unknown => {
                let modes = [options, SyncOptions { server_side: Some(true), ..options }];
                modes.into_iter().filter_map(|mode| Self::by_argo(resource, mode, false)).collect()
            }
            Controller::FluxKustomization => {
                let marked = |key, value| is_marked_for_flux(resource, key, value);
                let recreates =
                    options.force || marked("force", "enabled") || marked("ssa", "IfNotPresent");
                let (method, diff) = (Method::ServerSide, Some(DiffMode::ServerSide));
                let is_applied = !marked("reconcile", "disabled") && !marked("ssa", "Ignore");
                Vec::from_iter(is_applied.then_some(Self { method, diff, recreates }))
            }
            Controller::FluxHelmRelease if is_helm_test(resource) => Vec::new(),
            Controller::FluxHelmRelease => {
                // A CRD that may be left alone is not held to the rules for an update.
                let recreates = resource.annotation("helm.sh/hook").is_some()
                    || application
                        .crd_policy(resource)
                        .is_some_and(|own| own != CrdPolicy::CreateReplace);
                vec![Self { method: Method::Whole, diff: None, recreates }]
            }
        }
    }

    pub fn by_argo(
        resource: &Resource,
        options: SyncOptions,
        server_side_diff: bool,
    ) -> Option<Self> {
        if resource
            .annotation(HOOK)
            .map_or_else(|| is_helm_test(resource), |phases| phases.trim() == "Skip")
        {
            return None;
        }
        let own = SyncOptions::of(resource);
        let method = if own.replace.or(options.replace) == Some(true) {
            Method::Whole
        } else if own.server_side.or(options.server_side) == Some(true) {
            Method::ServerSide
        } else {
            Method::ClientSide
        };
        let diff = match (
            server_side_diff,
            [own.server_side, options.server_side].contains(&Some(true)),
        ) {
            (true, _) => DiffMode::ServerSide,
            (_, true) => DiffMode::StructuredMerge,
            _ => DiffMode::ThreeWay,
        };
        let hook = is_hook(resource);
        // Server-side diff fails on its dry run of the update before the sync can force anything.
        let forces = own.force && method != Method::ServerSide && !server_side_diff;
        Some(Self { method, diff: (!hook).then_some(diff), recreates: hook || forces })
    }
}

pub fn is_hook(resource: &Resource) -> bool {
    resource.annotation(HOOK).is_some()
        || resource.annotation("helm.sh/hook").is_some_and(|phases| phases != "crd-install")
}

fn is_helm_test(resource: &Resource) -> bool {
    resource
        .annotation("helm.sh/hook")
        .is_some_and(|phases| phases.split(',').all(|phase| phase.trim().starts_with("test")))
}
