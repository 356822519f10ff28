//! What holds data, and what deletes it along with its application.

use std::sync::Arc;

use crate::discover::{Application, Controller, Inference};
use crate::manifest::ValueExt;
use crate::model::{Placed, Snapshot, SyncOptions};
use crate::predict::is_hook;
use crate::rules::{Change, listed};

#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub placed: Placed<'a>,
    /// What goes with it, such as "its data".
    pub contents: &'static str,
}

pub fn holders_of<'a>(
    snapshot: &'a Snapshot,
    application: &'a Arc<Application>,
) -> Vec<Holder<'a>> {
    let holder = |placed: Placed<'a>| {
        let kind = placed.kind();
        let deletes = |policy: &String| placed.body().at(policy) == "Delete";
        let contents =
            kind.holds.as_deref().filter(|_| kind.holds_by.as_ref().is_none_or(deletes))?;
        // To a Kustomization a hook is an object like any other.
        let is_passing =
            is_hook(&placed) && application.controller != Controller::FluxKustomization;
        (!is_passing).then_some(Holder { placed, contents })
    };
    snapshot.resources_of(application).filter_map(holder).collect()
}

/// "Namespace `shop` and everything in it", with the others after it.
pub fn named(holders: &[Holder]) -> String {
    let Some((first, others)) = holders.split_first() else { return String::new() };
    let loss = format!("{} and {}", first.placed.title(), first.contents);
    match listed(others.iter().map(|own| own.placed.title())) {
        others if others.is_empty() => loss,
        others => format!("{loss}, and likewise {others}"),
    }
}

/// The annotation that keeps an application's controller from deleting an object.
pub fn protection(application: &Application) -> &'static str {
    match application.controller {
        Controller::FluxKustomization => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Controller::FluxHelmRelease => "helm.sh/resource-policy: keep",
        _ => "argocd.argoproj.io/sync-options: Prune=false",
    }
}

/// Whether what seems deleted may only be out of sight, or missing from presync's guess at a
/// source, a cluster or a root. What fails to build deletes nothing.
pub fn is_in_doubt(change: &Change, old: &Arc<Application>) -> bool {
    let guesses_its_source = |application: &Application| {
        use Inference::{Alone, Folder, Source};
        let mut inferences = application.inferences.iter();
        inferences.any(|own| matches!(**own, Source { .. } | Folder(_) | Alone(_)))
    };
    guesses_its_source(old)
        || match change.after.application(&old.key) {
            Some(new) => {
                guesses_its_source(new)
                    || new.sees_less_than(Some(old))
                    || new.substitutions().iter().any(|own| change.after.is_fatal(new, own))
            }
            None => old.is_for_assumed_cluster(),
        }
}

/// Whether the application deletes what the change drops. Where the same change switches that off,
/// a Kustomization may get to the commit before its parent gives it the new spec.
pub fn prunes(old: &Application, new: &Application) -> bool {
    new.policy().prunes || old.controller == Controller::FluxKustomization && old.policy().prunes
}

pub fn goes_with_its_application(placed: Placed) -> bool {
    let is_spared = match placed.application.is_flux() {
        true => placed.is_spared_from_prune(),
        false => SyncOptions::of(&placed).spared_from_delete || placed.is_kept_by_helm(),
    };
    placed.application.policy().cascades && !is_spared
}

/// A declaration that the change drops, and the application that stays and prunes it.
#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub declared: Placed<'a>,
    pub pruner: &'a Arc<Application>,
}

/// What deletes an object of an application that is gone, through as many levels as are gone.
pub fn removal<'a>(change: &Change<'a>, mut placed: Placed<'a>) -> Option<Removal<'a>> {
    for gone in change.before.lineage(placed.application) {
        let declared =
            change.before.declaration_of(gone).filter(|_| goes_with_its_application(placed))?;
        if let Some(pruner) = change.after.application(&declared.application.key) {
            let is_pruned = declared.id.kind == "ApplicationSet"
                || prunes(declared.application, pruner) && !declared.is_spared_from_prune();
            let acts = pruner.is_seen_whole() && !pruner.policy().suspended;
            return (is_pruned && acts).then_some(Removal { declared, pruner });
        }
        placed = declared;
    }
    None
}
