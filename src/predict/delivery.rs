//! How a controller applies one resource, and how it compares it afterwards.

use super::Method;
use crate::discover::{Application, Controller};
use crate::manifest::{Resource, ValueExt};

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
        match application.controller {
            Controller::Argo => {
                let modes =
                    application.server_side_diff.map_or(vec![false, true], |known| vec![known]);
                modes
                    .into_iter()
                    .filter_map(|mode| Self::by_argo(resource, &application.sync_options, mode))
                    .collect()
            }
            Controller::Unknown => {
                let modes = [Vec::new(), vec!["ServerSideApply=true".to_owned()]];
                modes.iter().filter_map(|options| Self::by_argo(resource, options, false)).collect()
            }
            Controller::FluxKustomization => {
                let marked = |key: &str, value: &str| {
                    let key = format!("kustomize.toolkit.fluxcd.io/{key}");
                    resource
                        .annotation(&key)
                        .or(resource.label(&key))
                        .is_some_and(|given| given.eq_ignore_ascii_case(value))
                };
                let recreates = application.manifest().is_true_at("spec.force")
                    || marked("force", "enabled")
                    || marked("ssa", "IfNotPresent");
                let delivery = Self {
                    method: Method::ServerSide,
                    diff: Some(DiffMode::ServerSide),
                    recreates,
                };
                (!marked("reconcile", "disabled") && !marked("ssa", "Ignore"))
                    .then_some(delivery)
                    .into_iter()
                    .collect()
            }
            Controller::FluxHelmRelease if is_helm_test(resource) => Vec::new(),
            Controller::FluxHelmRelease => {
                // Helm installs a chart's `crds` folder once and never updates it.
                let recreates = resource.annotation("helm.sh/hook").is_some()
                    || resource.id.kind == "CustomResourceDefinition";
                vec![Self { method: Method::Whole, diff: None, recreates }]
            }
        }
    }

    pub fn by_argo(
        resource: &Resource,
        sync_options: &[String],
        server_side_diff: bool,
    ) -> Option<Self> {
        if resource
            .annotation(HOOK)
            .map_or_else(|| is_helm_test(resource), |phases| phases.trim() == "Skip")
        {
            return None;
        }
        let own = |option: &str| has_sync_option(resource, option);
        let either = |option: &str| own(option) || sync_options.iter().any(|given| given == option);
        let method = if either("Replace=true") && !own("Replace=false") {
            Method::Whole
        } else if either("ServerSideApply=true") && !own("ServerSideApply=false") {
            Method::ServerSide
        } else {
            Method::ClientSide
        };
        let diff = match (server_side_diff, either("ServerSideApply=true")) {
            (true, _) => DiffMode::ServerSide,
            (_, true) => DiffMode::StructuredMerge,
            _ => DiffMode::ThreeWay,
        };
        let hook = is_hook(resource);
        // Server-side diff fails on its dry run of the update before the sync can force anything.
        let forces = own("Force=true") && method != Method::ServerSide && !server_side_diff;
        Some(Self { method, diff: (!hook).then_some(diff), recreates: hook || forces })
    }
}

const HOOK: &str = "argocd.argoproj.io/hook";

pub fn is_hook(resource: &Resource) -> bool {
    resource.annotation(HOOK).is_some()
        || resource.annotation("helm.sh/hook").is_some_and(|phases| phases != "crd-install")
}

pub fn has_sync_option(resource: &Resource, option: &str) -> bool {
    resource
        .annotation("argocd.argoproj.io/sync-options")
        .is_some_and(|options| options.split(',').any(|given| given.trim() == option))
}

fn is_helm_test(resource: &Resource) -> bool {
    resource
        .annotation("helm.sh/hook")
        .is_some_and(|phases| phases.split(',').all(|phase| phase.trim().starts_with("test")))
}
