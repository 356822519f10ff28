//! The sync order of the applications in which a change moves it.

use std::collections::{BTreeMap, HashSet};

use super::Sides;
use crate::discover::Controller;
use crate::model::Snapshot;
use crate::predict;
use crate::report::{SyncOrder, SyncStep};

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
        snapshot
            .resources_in(key)
            .filter_map(|placed| {
                Some((
                    predict::SyncStep::of(&placed)?,
                    format!("{}/{}", placed.id.kind, placed.lasting_name()),
                ))
            })
            .collect()
    };
    let earlier: HashSet<_> = tasks(sides.before).into_iter().collect();
    let mut steps = BTreeMap::new();
    for task in tasks(sides.after) {
        let is_new = !earlier.contains(&task);
        let (when, name) = task;
        let step = steps.entry(when).or_insert_with(|| SyncStep {
            title: when.to_string(),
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
