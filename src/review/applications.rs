//! The table of affected applications.

use std::collections::{HashMap, HashSet};

use super::Sides;
use super::rendered_diff::differences;
use crate::discover::{self, Controller};
use crate::model::Seen;
use crate::render::Render;
use crate::report::{Action, Application, Status, gaps, inferences};

/// Each with its key.
pub fn affected<'a>(sides: &Sides<'a>) -> Vec<(&'a str, Application)> {
    let all = || sides.scope.applications.iter().filter_map(|key| sides.either(key));
    let below = all().filter(|application| application.declaration.is_some());
    let speaking: HashSet<_> = below.map(|application| application.root.as_str()).collect();
    let row = |application: &'a discover::Application| {
        Some((
            application.key.as_str(),
            row(sides, application, speaking.contains(application.key.as_str()))?,
        ))
    };
    let mut listed: Vec<_> = all().filter_map(row).collect();
    listed.sort_by(|(_, left), (_, right)| {
        (&left.name, &left.cluster).cmp(&(&right.name, &right.cluster))
    });
    for namesakes in listed.chunk_by_mut(|(_, left), (_, right)| {
        (&left.name, &left.cluster) == (&right.name, &right.cluster)
    }) {
        tell_apart(sides, namesakes);
    }
    listed
}

/// Labels them by the first thing in which all differ.
fn tell_apart(sides: &Sides, namesakes: &mut [(&str, Application)]) {
    if namesakes.len() < 2 {
        return;
    }
    let marks = |(number, (key, _)): (usize, &(&str, Application))| {
        let application = sides.either(key);
        let declared = application.and_then(|application| application.declaration.as_ref());
        let kind = declared.map_or("", |declared| &declared.resource.id.kind);
        let namespace = application
            .and_then(|application| application.namespace.as_deref())
            .unwrap_or_default();
        let parent = declared
            .and_then(|declared| sides.either(&declared.parent))
            .map_or("", |parent| &parent.name);
        let hub = declared.map_or("", |declared| &declared.cluster);
        [
            kind.into(),
            namespace.into(),
            parent.into(),
            hub.into(),
            format!("{kind} {namespace}"),
            format!("{}", number + 1),
        ]
    };
    let marks: Vec<[String; 6]> = namesakes.iter().enumerate().map(marks).collect();
    let differs = |which: &usize| {
        marks.iter().map(|own| &own[*which]).collect::<HashSet<_>>().len() == marks.len()
    };
    let which = (0..6).find(differs).unwrap_or_default();
    for ((_, row), marks) in
        namesakes.iter_mut().zip(&marks).filter(|(_, marks)| !marks[which].is_empty())
    {
        row.label = format!("{} [{}]", row.name, marks[which].trim());
    }
}

pub fn labels<'a>(rows: &[(&'a str, Application)]) -> HashMap<&'a str, String> {
    rows.iter().map(|(key, row)| (*key, row.label.clone())).collect()
}

/// An entry has no row if it only declares, and the rows of what it declares speak for it.
fn row(
    sides: &Sides,
    application: &discover::Application,
    is_spoken_for: bool,
) -> Option<Application> {
    let key = &application.key;
    let (old, new) = (sides.before.application(key), sides.after.application(key));
    let differences = differences(sides, key);
    let only_declares =
        differences.iter().all(|difference| discover::is_bootstrap(difference.resource()));
    if application.is_entry_file
        && (new.is_none() || is_spoken_for && only_declares && application.render.is_complete())
    {
        return None;
    }
    let count =
        |action| differences.iter().filter(|difference| difference.action() == action).count();
    // What cannot be rendered any more, since it is gone, needs no checking.
    let (status, reason, remedy) =
        new.map_or((Status::Rendered, None, None), |new| status_of(&new.render));
    Some(Application {
        name: application.name.clone(),
        label: application.name.clone(),
        status,
        inferred: inferences::sentence(&application.inferences),
        reason,
        remedy,
        cluster: application.cluster.clone(),
        controller: controller_name(application.controller).into(),
        action: if old.is_none() && !sides.scope.revealed.contains(key) {
            Action::Added
        } else if new.is_none() {
            Action::Removed
        } else {
            Action::Changed
        },
        added: count(Action::Added),
        changed: count(Action::Changed),
        removed: count(Action::Removed),
    })
}

pub fn controller_name(controller: Controller) -> &'static str {
    match controller {
        Controller::Argo => "argo-cd",
        Controller::FluxKustomization | Controller::FluxHelmRelease => "flux",
        Controller::Unknown => "unknown",
    }
}

/// With the reason and the remedy, unless it was rendered in full.
pub fn status_of(render: &Render) -> (Status, Option<String>, Option<String>) {
    let seen = Seen::of(render);
    let status = match seen {
        Seen::Whole => return (Status::Rendered, None, None),
        Seen::Partly(_) => Status::PartlyRendered,
        Seen::Failed(_) => Status::NotRendered,
    };
    let reasons: Vec<_> = seen.gaps().iter().map(gaps::reason).collect();
    (status, Some(reasons.join("; ")), Some(gaps::remedies(seen.gaps())))
}
