//! What makes one application wait for another.

use std::collections::HashSet;

use crate::discover::{Application, ArgoSettings};
use crate::manifest::{ValueExt, scalar_text};
use crate::model::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    No,
    /// It waits for what creates the other, but not for the other to be ready.
    Loosely,
    Yes,
}

/// The application, then the one that declares it, and so on up.
pub fn lineage<'a>(snapshot: &'a Snapshot, application: &'a Application) -> Vec<&'a Application> {
    let parent =
        |child: &&Application| Some(&**snapshot.application(&child.declaration.as_ref()?.parent)?);
    // A root may deploy itself.
    let mut seen = HashSet::new();
    std::iter::successors(Some(application), parent)
        .take_while(|above| seen.insert(&above.key))
        .collect()
}

pub fn waits(snapshot: &Snapshot, waiter: &Application, awaited: &Application) -> Wait {
    let (waiters, awaited) = (lineage(snapshot, waiter), lineage(snapshot, awaited));
    let is_parent = awaited
        .first()
        .is_some_and(|first| waiters.iter().skip(1).any(|above| above.key == first.key));
    let by_waves =
        waiters.iter().any(|late| awaited.iter().any(|early| parent_orders(early, late)));
    if is_parent || by_waves {
        return Wait::Yes;
    }
    let dependencies = dependencies(snapshot, &waiters);
    let through = |(height, above): (usize, &&Application)| {
        let spec = above.manifest().at("spec");
        let covers_children = spec.is_true_at("wait") || !spec.items_at("healthChecks").is_empty();
        match dependencies.contains(above.key.as_str()) {
            true if height == 0 || covers_children => Wait::Yes,
            true => Wait::Loosely,
            false => Wait::No,
        }
    };
    awaited.iter().enumerate().map(through).max().unwrap_or(Wait::No)
}

/// The keys of all that these wait for through Flux's `dependsOn`, directly or not.
fn dependencies<'a>(snapshot: &'a Snapshot, waiters: &[&'a Application]) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    let mut pending = waiters.to_vec();
    while let Some(waiter) = pending.pop() {
        let own_namespace = snapshot.declaration_of(waiter).map(|declared| declared.namespace());
        for entry in waiter.manifest().items_at("spec.dependsOn") {
            let is_named = |other: &&std::sync::Arc<Application>| {
                other.controller == waiter.controller
                    && other.cluster == waiter.cluster
                    && snapshot.declaration_of(other).is_some_and(|declared| {
                        entry["name"] == declared.id.name
                            && entry.str_at("namespace").or(own_namespace)
                                == Some(declared.namespace())
                    })
            };
            let named = snapshot.applications().iter().filter(is_named);
            pending.extend(
                named.filter(|other| found.insert(other.key.as_str())).map(|other| &**other),
            );
        }
    }
    found
}

/// Whether an Argo CD parent, or a rolling ApplicationSet, holds `late` back until `early` is healthy.
fn parent_orders(early: &Application, late: &Application) -> bool {
    let (Some(first), Some(second)) = (&early.declaration, &late.declaration) else { return false };
    if early.is_flux() || early.key == late.key || first.parent != second.parent {
        return false;
    }
    if first.resource.id == second.resource.id {
        return first.resource.body().at("spec.strategy.type") == "RollingSync";
    }
    let wave = |declared: &crate::discover::Declaration| {
        let annotation =
            &declared.resource.body()["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"];
        scalar_text(annotation).and_then(|wave| wave.parse::<i64>().ok()).unwrap_or(0)
    };
    wave(first) < wave(second) && checks_health_of_applications(&early.argo)
}

fn checks_health_of_applications(settings: &ArgoSettings) -> bool {
    settings.config.contains_key("resource.customizations.health.argoproj.io_Application")
        || settings
            .config
            .get("resource.customizations")
            .is_some_and(|all| all.contains("argoproj.io/Application:"))
}
