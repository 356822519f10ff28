//! Compares the renders before and after fixes with what the fixes are meant to do.

use std::collections::HashSet;
use std::sync::Arc;

use super::findings::{Judged, Located, lasting_name};
use crate::discover::Application;
use crate::manifest::Resource;
use crate::manifest::edit::{Edit, explains};
use crate::model::Snapshot;
use crate::rules::Place;

/// Whether the renders differ in the fields that the fixes name, as they ask, and in nothing else.
pub fn is_as_intended(before: &Snapshot, after: &Snapshot, fixes: &[&Located]) -> bool {
    let is_explained = |old: &Arc<Application>| {
        let Some(new) = after.application(&old.key) else { return false };
        if old.renders_as(new) {
            return true;
        }
        let (was, is) = (&old.render.resources, &new.render.resources);
        // An edit may change a resource's kind or name, so they are paired by their content.
        let mut changed = absent_from(was, is);
        let has_successor = |resource: &Resource| {
            let edits: Vec<_> =
                fixes.iter().flat_map(|fix| meant_for(fix, old, resource)).collect();
            let is_it = |new: &&Resource| explains(&edits, resource.body(), new.body());
            let found = if edits.is_empty() { None } else { changed.iter().position(is_it) };
            found.map(|index| changed.remove(index)).is_some()
        };
        was.len() == is.len()
            && absent_from(is, was).into_iter().all(has_successor)
            && changed.is_empty()
    };
    before.applications().len() == after.applications().len()
        && before.applications().iter().all(is_explained)
}

/// Whether what the fix moves is rendered at its new place. A chart may not read it there.
pub fn arrives(after: &Snapshot, fix: &Located) -> bool {
    fix.members.iter().all(|judged| {
        let Place::Field { application, resource, .. } = &judged.finding.place else { return true };
        let renders = after.application(&application.key).into_iter();
        let resources = renders.flat_map(|application| &application.render.resources);
        let same = resources.filter(|new| {
            new.id.kind == resource.id.kind
                && (resource.id.name.is_empty() || new.lasting_name() == resource.lasting_name())
        });
        edits_of(judged).iter().all(|edit| match edit {
            Edit::Move(_, to) => same.clone().any(|new| to.get(new.body()).is_some()),
            _ => true,
        })
    })
}

fn absent_from<'a>(others: &[Arc<Resource>], resources: &'a [Arc<Resource>]) -> Vec<&'a Resource> {
    let digests: HashSet<_> = others.iter().map(|other| other.digest).collect();
    resources.iter().map(Arc::as_ref).filter(|own| !digests.contains(&own.digest)).collect()
}

/// The edits that one fix asks for in this resource.
fn meant_for(fix: &Located, application: &Application, resource: &Resource) -> Vec<Edit> {
    let is_about = |judged: &&&Judged| match &judged.finding.place {
        Place::Field { application: own, resource: meant, .. } => {
            own.key == application.key && meant.id == resource.id
        }
        Place::Line { .. } => false,
    };
    // Another application may deploy the same manifest, where the fault is old or does no harm.
    let is_about_its_like = |judged: &&&Judged| match &judged.finding.place {
        Place::Field { resource: meant, .. } => {
            meant.origin.file == resource.origin.file
                && lasting_name(meant) == lasting_name(resource)
        }
        Place::Line { .. } => true,
    };
    let mut members: Vec<_> = fix.members.iter().filter(is_about).collect();
    if members.is_empty() {
        members.extend(fix.members.iter().find(is_about_its_like));
    }
    members.into_iter().flat_map(|judged| edits_of(judged)).cloned().collect()
}

pub fn edits_of(judged: &Judged) -> &[Edit] {
    judged.finding.fix.as_ref().map_or(&[], |fix| &fix.edits)
}
