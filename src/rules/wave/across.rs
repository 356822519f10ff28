//! What makes one application wait for another.

use crate::discover::{Application, Declaration};
use crate::manifest::ValueExt;
use crate::model::{Dependencies, Snapshot};
use crate::predict::SyncStep;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    No,
    /// It waits for what creates the other, but not for the other to be ready.
    Loosely,
    Yes,
}

pub fn waits<'a>(
    snapshot: &'a Snapshot,
    waiter: &'a Application,
    awaited: &'a Application,
) -> Wait {
    let (waiters, awaited) = (snapshot.lineage(waiter), snapshot.lineage(awaited));
    let is_parent = awaited
        .first()
        .is_some_and(|first| waiters.iter().skip(1).any(|above| above.key == first.key));
    let by_waves =
        waiters.iter().any(|late| awaited.iter().any(|early| parent_orders(early, late)));
    if is_parent || by_waves {
        return Wait::Yes;
    }
    let dependencies = Dependencies::of(snapshot);
    let key = |application| Some(snapshot.declaration_of(application)?.key());
    let is_awaited = |above| {
        let mut waiting = waiters.iter().filter_map(|waiter| key(waiter));
        key(above).is_some_and(|above| waiting.any(|waiter| dependencies.leads(waiter, above)))
    };
    let through = |(height, above): (usize, &&'a Application)| {
        let spec = above.manifest().at("spec");
        let covers_children = spec.is_true_at("wait") || !spec.items_at("healthChecks").is_empty();
        match is_awaited(above) {
            true if height == 0 || covers_children => Wait::Yes,
            true => Wait::Loosely,
            false => Wait::No,
        }
    };
    awaited.iter().enumerate().map(through).max().unwrap_or(Wait::No)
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
    let wave =
        |declared: &Declaration| SyncStep::of(&declared.resource).map_or(0, |step| step.wave);
    wave(first) < wave(second) && early.argo.has_health_script("argoproj.io", "Application")
}
