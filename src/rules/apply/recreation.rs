//! Holders of data that git keeps, and that the controller deletes all the same, to make them anew.

use std::sync::Arc;

use indexmap::IndexMap;

use super::holders::{
    Holder, Removal, goes_with_its_application, holders_of, is_in_doubt, named, protection, prunes,
    removal,
};
use crate::discover::{Application, Controller};
use crate::git::path;
use crate::manifest::FieldPath;
use crate::model::{Dependencies, Lookup, Placed, Snapshot, is_marked_for_flux};
use crate::predict::{Delivery, Ground};
use crate::rules::{Change, Finding, Outcome, Place, Severity};

/// Why a live object is deleted, in the words before and after those for the data that is lost.
#[derive(Clone)]
struct Upheaval<'a> {
    cause: String,
    explanation: String,
    is_sure: bool,
    place: Place,
    concerns: &'a Arc<Application>,
}

pub fn findings(change: &Change) -> Vec<Finding> {
    let mut by_cause: IndexMap<_, (Upheaval, Vec<Holder>)> = IndexMap::new();
    for old in change.before.applications() {
        let inherited = old.is_flux().then(|| of_declaration(change, old)).flatten();
        if inherited.is_none() && !change.scope.contains(&old.key) || is_in_doubt(change, old) {
            continue;
        }
        for holder @ Holder { placed, .. } in holders_of(change.before, old) {
            let Lookup::Found(new) = change.after.counterpart(placed) else { continue };
            let upheaval = (inherited.clone().filter(|_| goes_with_its_application(placed)))
                .or_else(|| of_object(change, placed, new))
                .or_else(|| forced(placed, new));
            if let Some(own) = upheaval {
                let key = (own.cause.clone(), &own.concerns.key);
                by_cause.entry(key).or_insert((own, Vec::new())).1.push(holder);
            }
        }
    }
    by_cause.into_values().filter_map(|(upheaval, holders)| finding(upheaval, &holders)).collect()
}

fn finding(upheaval: Upheaval, holders: &[Holder]) -> Option<Finding> {
    let Upheaval { cause, explanation, is_sure, place, concerns } = upheaval;
    let (severity, verb) =
        if is_sure { (Severity::Error, "will") } else { (Severity::Warning, "may") };
    let message = format!("{cause} {verb} delete {}: {explanation}", named(holders));
    let finding = Finding::new(severity, Outcome::DataLoss, place, message);
    Some(finding.about(holders.first()?.placed.id.to_string()).concerning(concerns))
}

/// What deletes the declaration of an application that stays, or one above it.
fn of_declaration<'a>(change: &Change<'a>, application: &'a Application) -> Option<Upheaval<'a>> {
    for own in change.before.lineage(application) {
        let old = change.before.declaration_of(own).filter(|_| own.policy().cascades)?;
        let new = change.after.declaration_of(change.after.application(&own.key)?)?;
        if !old.application.is_flux() || old.is_spared_from_prune() {
            return None;
        }
        let is_moved =
            change.scope.contains(&old.application.key) && !is_in_doubt(change, old.application);
        if let Some(found) = is_moved.then(|| of_object(change, old, new)).flatten() {
            let link = format!(
                " The loss comes through {}, which takes its objects with it.",
                old.title()
            );
            return Some(Upheaval { explanation: found.explanation + &link, ..found });
        }
    }
    None
}

fn of_object<'a>(change: &Change<'a>, old: Placed<'a>, new: Placed<'a>) -> Option<Upheaval<'a>> {
    if new.application.controller == Controller::Unknown {
        return None;
    }
    let Some(owner) = change.after.application(&old.application.key) else {
        return left_behind(change, old, new);
    };
    if !owner.is_flux() || old.is_spared_from_prune() || owner.policy().suspended {
        return None;
    }
    match owner.key == new.application.key {
        true => reinstalled(change, old.application, owner).or_else(|| remedied(change, owner)),
        false => moved(change, old, new, owner),
    }
}

/// A Kustomization spares what another has marked as its own, so it is a matter of who is first.
fn is_taken_over_first(change: &Change, old: Placed, new: Placed, pruner: &Application) -> bool {
    let owners = [old.application, new.application];
    owners.iter().all(|own| own.controller == Controller::FluxKustomization)
        && (pruner.key == new.application.key
            // An entry that the same change adds comes too late.
            || [change.before, change.after].iter().all(|side| waits(side, pruner, new.application)))
}

fn waits(side: &Snapshot, waiter: &Application, awaited: &Application) -> bool {
    let key = |own: &Application| Some(side.declaration_of(side.application(&own.key)?)?.key());
    key(waiter).zip(key(awaited)).is_some_and(|(from, to)| Dependencies::of(side).leads(from, to))
}

fn moved<'a>(
    change: &Change<'a>,
    old: Placed<'a>,
    new: Placed<'a>,
    owner: &'a Arc<Application>,
) -> Option<Upheaval<'a>> {
    if !prunes(old.application, owner) || is_taken_over_first(change, old, new, owner) {
        return None;
    }
    let (from, to) = (&owner.name, &new.application.name);
    let is_sure = owner.policy().prunes && waits(change.after, new.application, owner);
    let order = match is_sure {
        true => format!("`{to}` waits for `{from}`, which has deleted it by then"),
        false => format!("nothing makes `{from}` wait with the deletion until `{to}` owns it"),
    };
    Some(Upheaval {
        cause: format!("Moving {} from `{from}` to `{to}`", old.title()),
        explanation: format!("{order}. Merge the annotation `{}` on it first.", protection(owner)),
        is_sure,
        place: new.place(FieldPath::of("metadata.name")),
        concerns: new.application,
    })
}

/// A renamed application is a deleted one, which may take its objects with it before the new one adopts them.
fn left_behind<'a>(change: &Change<'a>, old: Placed<'a>, new: Placed<'a>) -> Option<Upheaval<'a>> {
    let Removal { pruner, .. } = removal(change, old)?;
    let (gone, heir) = (old.application, new.application);
    let has_namesake = change.after.applications().iter().any(|other| {
        (&other.name, other.controller, &other.cluster)
            == (&gone.name, gone.controller, &gone.cluster)
    });
    let is_added = change.before.application(&heir.key).is_none();
    if !gone.is_flux() && (has_namesake || !is_added)
        || is_taken_over_first(change, old, new, pruner)
    {
        return None;
    }
    let (from, to) = (&gone.name, &heir.name);
    let (cause, field) = match (is_added, from == to) {
        (true, false) => (format!("Renaming `{from}` to `{to}`"), "metadata.name"),
        (true, true) => (format!("Moving `{from}` to another namespace"), "metadata.namespace"),
        (false, _) => (format!("Merging `{from}` into `{to}`"), "metadata.name"),
    };
    let remedy = match gone.controller {
        Controller::FluxKustomization => "`deletionPolicy: Orphan` on the old one",
        Controller::FluxHelmRelease => {
            "`suspend: true` on the old one, and keep its `releaseName` and namespaces"
        }
        _ => "a change that makes the old one leave its resources behind",
    };
    let edited = if is_added { change.after.declaration_of(heir)? } else { new };
    Some(Upheaval {
        cause,
        explanation: format!(
            "the old application is deleted with its resources, and nothing makes it wait until the new one owns them. Keep the name, or first merge {remedy}."
        ),
        is_sure: false,
        place: edited.place(FieldPath::of(field)),
        concerns: heir,
    })
}

fn reinstalled<'a>(
    change: &Change<'a>,
    old: &Application,
    release: &'a Arc<Application>,
) -> Option<Upheaval<'a>> {
    const FIELDS: [&str; 6] = [
        "storageNamespace",
        "targetNamespace",
        "releaseName",
        "chart.spec.chart",
        "chart.spec.url",
        "chartRef.name",
    ];
    let (what, declared) = (release.reinstalled_for(old)?, change.after.declaration_of(release)?);
    let mut fields = FIELDS.iter().map(|field| FieldPath::of("spec").join(field));
    let edited = fields.find(|field| field.get(old.manifest()) != field.get(release.manifest()));
    let in_chart = || {
        let mut read = change.files.iter().filter(|file| release.reads(file));
        Some(Place::line(read.find(|file| path::name(file) == "Chart.yaml")?, 0))
    };
    let in_source =
        || Some(change.after.chart_source_of(release)?.place(FieldPath::of("spec.url")));
    let place = edited.map(|field| declared.place(field)).or_else(in_chart).or_else(in_source);
    let other_way = match what {
        "chart name" => "set `upgrade.chartNameChangeStrategy: InPlaceUpdate`, ",
        _ => "",
    };
    Some(Upheaval {
        cause: format!("The new {what} of `{}`", release.name),
        explanation: format!(
            "Flux uninstalls the release before it installs it again. Undo it, {other_way}or merge the annotation `{}` first.",
            protection(release)
        ),
        is_sure: true,
        place: place.unwrap_or_else(|| declared.place(FieldPath::of("spec"))),
        concerns: release,
    })
}

fn remedied<'a>(change: &Change<'a>, release: &'a Arc<Application>) -> Option<Upheaval<'a>> {
    let declared =
        change.after.declaration_of(release).filter(|_| release.uninstalls_on_failure())?;
    let mut own = change.predictions().filter(|(own, _)| own.application.key == release.key);
    let (refused, _) = own.find(|(_, prediction)| {
        prediction.runs.first().is_some_and(|run| !run.admission.refusals.is_empty())
    })?;
    (!change.is_no_change()).then(|| Upheaval {
        cause: format!("The failed upgrade of `{}`", release.name),
        explanation: format!(
            "the API server refuses {}, and under this strategy Flux then uninstalls the release. Mend that, or use `rollback`.",
            refused.title()
        ),
        is_sure: false,
        place: declared.place(FieldPath::of("spec.upgrade.remediation.strategy")),
        concerns: release,
    })
}

/// Flux takes any invalid update for an immutable one, and deletes before it tries again.
fn forced<'a>(old: Placed<'a>, new: Placed<'a>) -> Option<Upheaval<'a>> {
    let (application, policy) = (new.application, new.application.policy());
    let is_marked = [old, new].iter().any(|own| is_marked_for_flux(own, "force", "enabled"));
    if application.controller != Controller::FluxKustomization
        || !(policy.options.force || is_marked)
        || old.digest == new.digest
        || policy.suspended
        || is_marked_for_flux(&new, "ssa", "IfNotPresent")
    {
        return None;
    }
    let (delivery, schema) =
        (Delivery { recreates: false, ..*new.deliveries().first()? }, new.schema());
    // A value of the wrong type is refused before the object is judged, and in other words.
    if !delivery.can_decode(&schema, new.body()) {
        return None;
    }
    let refusals = delivery.admit(&schema, new.body(), Some(old.body())).refusals;
    let grounds = [Ground::Immutable, Ground::LikelyImmutable, Ground::Invalid];
    let refusal = refusals.into_iter().find(|own| grounds.contains(&own.ground))?;
    Some(Upheaval {
        cause: format!("`{}`", application.name),
        explanation: format!(
            "`{}` {}, and under `force` Flux answers a refused update by deleting the object. Undo it, or copy the data to a new one with another name.",
            refusal.path, refusal.problem
        ),
        is_sure: refusal.ground == Ground::Immutable && !schema.is_from_catalog(),
        place: new.place(refusal.path),
        concerns: application,
    })
}
