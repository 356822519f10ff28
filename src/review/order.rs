//! The sync order of the applications in which a change moves it.

use std::collections::{BTreeMap, HashSet};

use super::Sides;
use super::findings::lasting_name;
use crate::discover::Controller;
use crate::report::{SyncOrder, SyncStep};
use crate::rules::{Placed, Snapshot};

const PHASES: [&str; 3] = ["PreSync", "Sync", "PostSync"];
const SHOWN: usize = 5;

pub fn affected(sides: &Sides) -> Vec<SyncOrder> {
    sides
        .scope
        .applications
        .iter()
        .filter_map(|key| of_application(sides, key))
        .take(SHOWN)
        .collect()
}

fn of_application(sides: &Sides, key: &str) -> Option<SyncOrder> {
    let application = sides
        .after
        .application(key)
        .filter(|application| application.controller == Controller::Argo)?;
    let tasks = |snapshot: &Snapshot| -> Vec<_> {
        let resources = snapshot
            .application(key)
            .into_iter()
            .flat_map(|application| snapshot.resources_of(application));
        resources
            .filter_map(|placed| {
                Some((
                    step_of(placed)?,
                    format!(
                        "{}/{}",
                        placed.id.kind,
                        crate::git::path::name(&lasting_name(placed.resource))
                    ),
                ))
            })
            .collect()
    };
    let earlier: HashSet<_> = tasks(sides.before).into_iter().collect();
    let mut steps = BTreeMap::new();
    for task in tasks(sides.after) {
        let is_new = !earlier.contains(&task);
        let ((phase, wave), name) = task;
        let step = steps.entry((phase, wave)).or_insert_with(|| SyncStep {
            title: format!("{}, wave {wave}", PHASES[phase]),
            arrivals: Vec::new(),
            others: Vec::new(),
        });
        if is_new { step.arrivals.push(name) } else { step.others.push(name) }
    }
    let has_moved = steps.len() > 1 && steps.values().any(|step| !step.arrivals.is_empty());
    has_moved.then(|| SyncOrder {
        application: application.name.clone(),
        steps: steps.into_values().collect(),
    })
}

/// The phase and the wave; `None` for a hook that a successful sync does not run.
fn step_of(placed: Placed) -> Option<(usize, i64)> {
    let number = |key: &str| placed.annotation(key)?.parse().ok();
    let wave = number("argocd.argoproj.io/sync-wave")
        .or_else(|| number("helm.sh/hook-weight"))
        .unwrap_or(0);
    let hooks = placed
        .annotation("argocd.argoproj.io/hook")
        .or(placed.annotation("helm.sh/hook"))
        .unwrap_or("Sync");
    let phase = hooks.split(',').filter_map(|hook| match hook.trim() {
        "pre-install" | "pre-upgrade" => Some(0),
        "post-install" | "post-upgrade" => Some(2),
        hook => PHASES.iter().position(|phase| *phase == hook),
    });
    Some((phase.min()?, wave))
}
