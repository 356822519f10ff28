//! How a controller applies one resource, and how it compares it afterwards.

use super::server::{Admission, admit, through_go_type};
use super::{HOOK, Method};
use crate::discover::{Controller, CrdPolicy};
use crate::manifest::{Resource, Value, ValueExt};
use crate::model::{Placed, SyncOptions, is_marked_for_flux};
use crate::schema::Schema;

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
    /// The controller passes a built-in kind through its Go type before it sends it.
    pub decodes: bool,
}

impl Delivery {
    /// One delivery; none for a resource that is never applied; one for each mode if git does not show which.
    /// `is_install` says that its application is applied for the first time.
    pub fn of(placed: Placed, is_install: bool) -> Vec<Self> {
        let Placed { application, resource, .. } = placed;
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
                let decodes = !placed.is_custom()
                    && !matches!(
                        resource.id.group.as_str(),
                        "apiextensions.k8s.io" | "apiregistration.k8s.io"
                    )
                    && !matches!(resource.id.kind.as_str(), "Role" | "ClusterRole");
                Vec::from_iter((!placed.is_passed_over()).then_some(Self {
                    method,
                    diff,
                    recreates,
                    decodes,
                }))
            }
            Controller::FluxHelmRelease if is_helm_test(resource) => Vec::new(),
            Controller::FluxHelmRelease => {
                // A CRD that may be left alone is not held to the rules for an update.
                let recreates = resource.annotation("helm.sh/hook").is_some()
                    || application
                        .crd_policy(resource)
                        .is_some_and(|own| own != CrdPolicy::CreateReplace);
                let delivery = |method: &Method| Self {
                    method: *method,
                    diff: None,
                    recreates,
                    decodes: false,
                };
                helm_methods(placed, is_install).iter().map(delivery).collect()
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
        Some(Self {
            method,
            diff: (!hook).then_some(diff),
            recreates: hook || forces,
            decodes: false,
        })
    }

    pub fn can_decode(self, schema: &Schema, manifest: &Value) -> bool {
        !self.decodes || through_go_type(schema, manifest).is_some()
    }

    /// What the server makes of a manifest that is sent in this way. `previous` made the live object.
    pub fn admit(self, schema: &Schema, manifest: &Value, previous: Option<&Value>) -> Admission {
        let previous = previous.filter(|_| !self.recreates);
        let decoded = |own| self.decodes.then(|| through_go_type(schema, own)).flatten();
        let Some((sent, dropped)) = decoded(manifest) else {
            return admit(schema, manifest, previous, self.method);
        };
        let was_sent = previous.and_then(decoded).map(|(sent, _)| sent);
        let mut admission = admit(schema, &sent, was_sent.as_ref().or(previous), self.method);
        admission.alterations.extend(dropped);
        admission
    }
}

/// Unless it is told otherwise, a release is upgraded as it was installed, which may have been by an older Flux.
fn helm_methods(placed: Placed, is_install: bool) -> &'static [Method] {
    let spec = &placed.application.manifest()["spec"];
    let by_default = || placed.snapshot.flux_of(placed.application).installs_server_side;
    let installs_server_side =
        spec.at("install.serverSideApply").as_bool().unwrap_or_else(by_default);
    match (is_install, spec.str_at("upgrade.serverSideApply")) {
        (false, Some("enabled")) => &[Method::ServerSide],
        (false, Some("disabled")) => &[Method::Whole],
        _ if !installs_server_side => &[Method::Whole],
        (true, _) => &[Method::ServerSide],
        (false, _) => &[Method::ServerSide, Method::Whole],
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
