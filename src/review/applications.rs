//! The table of affected applications.

use std::collections::BTreeSet;

use super::Sides;
use super::rendered_diff::differences;
use crate::discover::{self, Controller};
use crate::render::Render;
use crate::report::{Action, Application, Status};

pub fn affected(sides: &Sides) -> Vec<Application> {
    let mut listed: Vec<_> =
        sides.scope.applications.iter().filter_map(|key| row(sides, key)).collect();
    listed.sort_by(|left, right| (&left.name, &left.cluster).cmp(&(&right.name, &right.cluster)));
    listed
}

fn row(sides: &Sides, key: &str) -> Option<Application> {
    let (old, new) = (sides.before.application(key), sides.after.application(key));
    let application = new.or(old)?;
    let differences = differences(sides, key);
    let only_declares =
        differences.iter().all(|difference| discover::is_bootstrap(difference.resource()));
    if application.is_entry_file
        && (new.is_none() || only_declares && application.render.is_complete())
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
        status,
        reason,
        remedy,
        cluster: application.cluster.clone(),
        controller: controller_name(application.controller).into(),
        action: if old.is_none() {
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
    if let Some(failure) = &render.failure {
        return (
            Status::NotRendered,
            Some(failure.cause.clone()),
            Some("Nothing else in it can be checked until it renders.".into()),
        );
    }
    if render.gaps.is_empty() {
        return (Status::Rendered, None, None);
    }
    let reasons: Vec<_> = render.gaps.iter().map(|gap| gap.reason.as_str()).collect();
    let remedies: BTreeSet<_> = render.gaps.iter().map(|gap| gap.remedy.as_str()).collect();
    let status =
        if render.resources.is_empty() { Status::NotRendered } else { Status::PartlyRendered };
    (status, Some(reasons.join("; ")), Some(Vec::from_iter(remedies).join(" ")))
}
