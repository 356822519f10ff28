//! How a controller syncs an application, for Argo CD and Flux alike.

use super::Placed;
use crate::discover::{Application, Controller};
use crate::manifest::{Resource, ValueExt};

pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

#[derive(Clone, Copy, Default, PartialEq)]
pub struct SyncPolicy {
    /// It syncs without a person.
    pub automated: bool,
    /// It deletes what git drops, without a person. Without a controller in sight, it may.
    pub prunes: bool,
    /// It undoes changes to live objects.
    pub heals: bool,
    pub suspended: bool,
    /// Argo CD is told never to give up a sync.
    pub retries_for_ever: bool,
    /// Deleting the application deletes its objects.
    pub cascades: bool,
    pub options: SyncOptions,
}

/// An application's, or one resource's own.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SyncOptions {
    pub server_side: Option<bool>,
    pub replace: Option<bool>,
    pub force: bool,
    /// It is not pruned, or not deleted with its application, unless a person agrees.
    pub spared_from_prune: bool,
    pub spared_from_delete: bool,
    pub skips_dry_run: bool,
    pub respects_ignores: bool,
    pub creates_namespace: bool,
}

impl SyncOptions {
    pub fn of(resource: &Resource) -> Self {
        Self::read(resource.annotation(SYNC_OPTIONS).unwrap_or_default().split(',').map(str::trim))
    }

    /// Argo CD compares each option as exact text.
    pub fn read<'a>(options: impl Iterator<Item = &'a str>) -> Self {
        let mut read = Self::default();
        for option in options.filter_map(|option| option.split_once('=')) {
            match option {
                ("ServerSideApply", value) => read.server_side = value.parse().ok(),
                ("Replace", value) => read.replace = value.parse().ok(),
                ("Force", "true") => read.force = true,
                ("Prune", "false" | "confirm") => read.spared_from_prune = true,
                ("Delete", "false" | "confirm") => read.spared_from_delete = true,
                ("SkipDryRunOnMissingResource", "true") => read.skips_dry_run = true,
                ("RespectIgnoreDifferences", "true") => read.respects_ignores = true,
                ("CreateNamespace", "true") => read.creates_namespace = true,
                _ => {}
            }
        }
        read
    }
}

impl Application {
    pub fn policy(&self) -> SyncPolicy {
        let spec = &self.manifest()["spec"];
        let options = SyncOptions::read(self.sync_options.iter().map(String::as_str));
        let by_flux = |prunes, heals| SyncPolicy {
            automated: true,
            prunes,
            heals,
            suspended: spec.is_true_at("suspend"),
            retries_for_ever: false,
            cascades: !spec.is_true_at("suspend")
                && match spec.str_at("deletionPolicy") {
                    None | Some("MirrorPrune") => prunes,
                    Some(policy) => matches!(policy, "Delete" | "WaitForTermination"),
                },
            options: SyncOptions {
                force: spec.is_true_at("force"),
                creates_namespace: spec.is_true_at("install.createNamespace"),
                ..options
            },
        };
        match self.controller {
            Controller::Argo => {
                let asked = spec.at("syncPolicy.automated");
                let automated = asked.is_object() && asked["enabled"] != false;
                let limit = spec.at("syncPolicy.retry.limit").as_i64();
                SyncPolicy {
                    automated,
                    prunes: automated && asked["prune"] == true && !options.spared_from_prune,
                    heals: automated && asked["selfHeal"] == true,
                    suspended: false,
                    retries_for_ever: limit.is_some_and(|limit| limit < 0),
                    cascades: self.has_resources_finalizer(),
                    options,
                }
            }
            Controller::FluxKustomization => by_flux(spec.is_true_at("prune"), true),
            Controller::FluxHelmRelease => {
                by_flux(true, spec.at("driftDetection.mode") == "enabled")
            }
            Controller::Unknown => SyncPolicy { prunes: true, ..SyncPolicy::default() },
        }
    }

    /// An ApplicationSet gives it to its Applications unless it is told not to.
    fn has_resources_finalizer(&self) -> bool {
        match self.declaration.as_ref().map(|declared| &declared.resource) {
            Some(set) if set.id.kind == "ApplicationSet" => {
                !set.body().is_true_at("spec.syncPolicy.preserveResourcesOnDeletion")
            }
            _ => (self.manifest().strings_at("metadata.finalizers").iter())
                .any(|name| name.starts_with("resources-finalizer.argocd.argoproj.io")),
        }
    }
}

/// Whether the annotation or label `kustomize.toolkit.fluxcd.io/KEY` has this value.
pub fn is_marked_for_flux(resource: &Resource, key: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{key}");
    let given = resource.annotation(&key).or(resource.label(&key));
    given.is_some_and(|given| given.eq_ignore_ascii_case(value))
}

impl Placed<'_> {
    /// Whether the live object, as this describes it, asks to be kept when git drops it.
    pub fn is_spared_from_prune(&self) -> bool {
        match self.application.controller {
            Controller::FluxHelmRelease => {
                self.is_kept_by_helm() || self.application.crd_policy(self).is_some()
            }
            Controller::FluxKustomization => is_marked_for_flux(self, "prune", "disabled"),
            _ => SyncOptions::of(self).spared_from_prune,
        }
    }

    /// Whether a Kustomization applies nothing of it, not even the mark that says so.
    pub fn is_passed_over(&self) -> bool {
        self.application.controller == Controller::FluxKustomization
            && (is_marked_for_flux(self, "reconcile", "disabled")
                || is_marked_for_flux(self, "ssa", "Ignore"))
    }

    /// Whether a Kustomization leaves the live object alone. A Job that deletes itself is created again.
    pub fn is_created_once(&self) -> bool {
        self.application.controller == Controller::FluxKustomization
            && is_marked_for_flux(self, "ssa", "IfNotPresent")
            && self.body().at("spec.ttlSecondsAfterFinished").is_null()
    }

    pub fn is_kept_by_helm(&self) -> bool {
        self.annotation("helm.sh/resource-policy") == Some("keep")
    }
}
