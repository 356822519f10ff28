//! What shows that an object which git does not supply was meant to come from git.

use std::collections::HashSet;

use crate::manifest::UNKNOWN;
use crate::model::{Namespace, ObjectKey, Placed, Reference, Role, Sought, Supply, kinds};
use crate::rules::Change;

pub enum Evidence<'a> {
    /// kustomize gave it a hash, prefix or suffix, and passed over the reference.
    Unfollowed(Supply<'a>),
    Removed(Supply<'a>),
    /// No object can have such a name.
    Impossible,
    /// The name is that of a kind which the field may also name.
    OtherKind(Supply<'a>),
    Misspelt(Supply<'a>),
    Elsewhere(Supply<'a>),
    /// It has a related name, and nothing uses it.
    Idle(Supply<'a>),
}

/// The strongest that there is.
pub fn of<'a>(change: &Change<'a>, reference: &Reference<'a>) -> Option<Evidence<'a>> {
    let Reference { from, to, role, entry, .. } = reference;
    let old = change.before.suppliers(*to).pop();
    if old.is_none() && was_named(change, reference) {
        return None;
    }
    let mut beside = change.after.supplies_beside(*to);
    beside.retain(|twin| !twin.name.contains('*') && twin.placed.key() != from.key());
    if let Some(twin) = beside.iter().find(|twin| is_unfollowed(reference, twin)) {
        return Some(Evidence::Unfollowed(twin.clone()));
    }
    let is_new =
        |twin: &Supply| !change.is_audit() && change.before.suppliers(twin.key()).is_empty();
    if let Some(old) = old {
        if let Some(twin) = of_other_kind(reference).filter(|twin| entry.lenient && is_new(twin)) {
            return Some(Evidence::OtherKind(twin));
        }
        let has_successor = || beside.iter().any(|new| is_own(old.placed, new) && is_new(new));
        // A field that is only guessed to be a name may now tell its operator what to write.
        let is_untouched = || change.earlier(*from).is_some_and(|own| own.digest == from.digest);
        let counts =
            (!entry.lenient || has_successor()) && (*role != Role::Guessed || is_untouched());
        return (counts && !entry.once).then_some(Evidence::Removed(old));
    }
    if matches!(role, Role::Guessed | Role::Address) || from.application.is_stray() {
        return None;
    }
    let is_idle =
        |twin: &&Supply| change.after.references_to(&HashSet::from([twin.key()])).is_empty();
    // Secrets are often made by hand, and under names much like those in git.
    let is_secret = to.is("", "Secret");
    let misspelt = || {
        let mut near = beside.iter().filter(|twin| is_misspelt(to.name, &twin.name));
        near.find(|twin| !is_secret || is_idle(twin)).cloned().map(Evidence::Misspelt)
    };
    let elsewhere = || {
        let is_known = |key: ObjectKey| matches!(key.namespace, Namespace::Named(name) if !name.contains(UNKNOWN));
        // A subject may well live in a namespace that others manage.
        let is_of_git = || {
            let place = (to.cluster, to.namespace.name());
            place.1 == "default" || !change.after.search([Sought::default().at(place)]).is_empty()
        };
        let mut all = change.after.namesakes(*to).into_iter();
        all.find(|twin| {
            is_known(*to)
                && is_known(twin.key())
                && (!entry.lenient || is_own(*from, twin) && is_of_git())
        })
    };
    let idle = || {
        let near = beside.iter().filter(|twin| {
            *role != Role::Home
                && are_related(to.name, &twin.name)
                && is_own(*from, twin)
                && (is_new(twin) || !is_secret && !entry.lenient && !change.is_audit())
        });
        near.into_iter().find(is_idle).cloned().map(Evidence::Idle)
    };
    (is_impossible(reference).then_some(Evidence::Impossible))
        .or_else(|| of_other_kind(reference).map(Evidence::OtherKind))
        .or_else(misspelt)
        .or_else(|| elsewhere().map(Evidence::Elsewhere))
        .or_else(idle)
}

pub fn was_named(change: &Change, reference: &Reference) -> bool {
    change.earlier(reference.from).is_some_and(|old| names(old, reference.to))
}

pub fn names(placed: Placed, key: ObjectKey) -> bool {
    let all = [placed.references(), placed.guessed_references()].concat();
    all.iter().chain(&placed.namespace_reference()).any(|reference| reference.to == key)
}

fn is_own(placed: Placed, twin: &Supply) -> bool {
    twin.placed.application.key == placed.application.key
}

fn is_unfollowed(reference: &Reference, twin: &Supply) -> bool {
    let Reference { from, to: ObjectKey { name, .. }, .. } = *reference;
    let is_affixed =
        |(prefix, suffix)| from.snapshot.renames_with(from.application, prefix, suffix);
    let lasting = twin.placed.lasting_name();
    twin.placed.is(twin.group, twin.kind)
        && (lasting == name
            || is_own(reference.from, twin) && lasting.split_once(name).is_some_and(is_affixed))
}

/// The API server checks the names in built-in kinds itself, and lets RBAC's hold anything.
fn is_impossible(Reference { from, to, .. }: &Reference) -> bool {
    from.is_custom()
        && to.group != "rbac.authorization.k8s.io"
        && kinds::is_listed(to.group, to.kind)
        && to.name.contains(['/', '_', ' '])
}

fn of_other_kind<'a>(Reference { from, to, entry, .. }: &Reference<'a>) -> Option<Supply<'a>> {
    entry.to.iter().find_map(|other| {
        let (group, kind) = other.parts();
        let namespace = match to.namespace {
            _ if from.snapshot.is_cluster_wide(to.cluster, group, kind) => Namespace::ClusterScoped,
            Namespace::ClusterScoped => from.key().namespace,
            same => same,
        };
        let key = ObjectKey { group, kind, namespace, ..*to };
        let all = from.snapshot.suppliers(key);
        // Settings and credentials often share their workload's name.
        let is_taken = || group.is_empty() && names(*from, key);
        all.into_iter().find(|twin| twin.name == to.name && !is_taken())
    })
}

/// Siblings such as `gp2` and `gp3`, or `db-ro` and `db-rw`, differ in a number or a short word, but
/// not in the order of two letters.
fn is_misspelt(name: &str, known: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(['-', '_', '.'], "");
    let letters = |text: &str| plain(text).replace(char::is_numeric, "");
    let word = known.split('-').find(|word| !name.split('-').any(|own| own == *word));
    let length = word.unwrap_or_default().len();
    let is_swap = || strsim::hamming(name, known) == Ok(2);
    plain(name) == plain(known)
        || letters(name) != letters(known)
            && name.len() <= 253
            && (length >= 4 || is_swap())
            && strsim::osa_distance(name, known) <= if length >= 8 { 2 } else { 1 }
}

/// All the words of one are in the other.
fn are_related(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.split(['-', '.']).collect::<HashSet<_>>());
    one.is_subset(&other) || other.is_subset(&one)
}
