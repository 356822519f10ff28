//! What could supply an object that no render holds: a piece out of sight, an operator, or a person.

use super::evidence::{Evidence, names};
use crate::discover::{Application, Controller};
use crate::manifest::ValueExt;
use crate::model::{Lookup, ObjectKey, Placed, Reference, Sought, Supply, kinds};
use crate::rules::Change;

/// Whether what was not seen of an application explains the lack better than the evidence does.
pub fn may_hide(
    change: &Change,
    hider: &Application,
    own: &Reference,
    evidence: &Evidence,
) -> bool {
    let name = own.to.name;
    let is_beside = hider.namespace.as_deref() == Some(own.to.namespace.name())
        || hider.key == own.from.application.key;
    let suggests_it = || {
        name.contains(&hider.name)
            || hider.name.contains(name)
            || hider.key != own.from.application.key
                && hider.declaration.as_ref().is_none_or(|it| it.resource.digest != own.from.digest)
                && change.after.configuration_of(hider).has_text(&|text| text == name)
    };
    let is_its_release = hider.controller == Controller::FluxHelmRelease
        && hider.declaration.as_ref().is_some_and(|it| it.resource.digest == own.from.digest);
    match evidence {
        // A release needs what it names before it makes anything.
        _ if is_its_release => false,
        Evidence::Unfollowed(_) | Evidence::Impossible => false,
        // What the change leaves alone supplies no more than it did.
        Evidence::Removed(old) => {
            let is_newly_unseen = hider.sees_less_than(change.before.application(&hider.key));
            let had_it = hider.key == old.placed.application.key;
            change.scope.contains(&hider.key)
                && (is_beside || had_it || is_newly_unseen || suggests_it())
        }
        Evidence::Misspelt(_) | Evidence::OtherKind(_) => suggests_it(),
        Evidence::Idle(twin)
            if twin.placed.application.is_seen_whole() && is_added(change, twin) =>
        {
            suggests_it()
        }
        Evidence::Elsewhere(_) | Evidence::Idle(_) => is_beside || suggests_it(),
    }
}

fn is_added(change: &Change, twin: &Supply) -> bool {
    matches!(change.before.counterpart(twin.placed), Lookup::Absent)
}

pub fn is_made_by_others(change: &Change, reference: &Reference, evidence: &Evidence) -> bool {
    let Reference { from, to, .. } = *reference;
    let is_near = |other: &Placed| {
        other.key() != from.key() && [to.namespace.name(), ""].contains(&other.namespace())
    };
    let near = || change.after.contents_of(to.cluster).filter(is_near);
    let makers = || near().filter(|own| may_create(*own, to));
    // Where others already name it and git does not supply it, something else does.
    let does_without = |user: Placed| {
        let all = user.references().into_iter().chain(user.namespace_reference());
        all.filter(|old| old.to.kind == to.kind && old.to.name == to.name)
            .any(|old| change.before.suppliers(old.to).is_empty())
    };
    let is_precedent = |old: &Placed| {
        old.id.kind == from.id.kind
            || old.cluster() == to.cluster
                && [to.namespace.name(), to.name].contains(&old.namespace())
    };
    match evidence {
        Evidence::Unfollowed(_) | Evidence::Impossible => false,
        Evidence::Removed(_) => makers().any(|maker| {
            change.earlier(maker).is_none_or(|old| old.digest != maker.digest && !names(old, to))
        }),
        _ => {
            let alike = Sought { kind: Some(&from.id.kind), ..Sought::default() };
            let sought = [alike, Sought::default().in_cluster(to.cluster)];
            makers().next().is_some()
                || change.before.around(&sought, |_| true).filter(is_precedent).any(does_without)
        }
    }
}

/// Whether an operator or a Job may create the object, going by this resource in its namespace.
fn may_create(placed: Placed, key: ObjectKey) -> bool {
    let has_operator = placed.is_custom()
        && (placed.kind().makes_more || !kinds::is_listed(&placed.id.group, &placed.id.kind));
    // Operators start a name with their object's name or kind; those of databases put it anywhere.
    let is_namesake = || {
        key.name.starts_with(&placed.id.name)
            || key.name.starts_with(&placed.id.kind.to_lowercase())
            || placed.kind().makes_more && key.name.contains(&placed.id.name)
    };
    let says_it = || placed.body()["spec"].has_text(&|text| text.contains(key.name));
    has_operator && (is_namesake() || says_it())
        || placed.id.group == "batch" && !names(placed, key) && says_it() && key.group.is_empty()
}
