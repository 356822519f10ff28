use indexmap::IndexMap;

use super::evidence::{self, Evidence};
use super::other_suppliers::{is_made_by_others, may_hide};
use crate::discover::Controller;
use crate::manifest::{FieldPath, UNKNOWN, ValueExt};
use crate::model::{Lookup, Placed, Reference, Role};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule, Severity, listed};

pub const RULE: Rule =
    Rule::new("reference/missing-object", include_str!("missing_object.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    // One missing object is one fault, however many resources of a kind name it.
    let mut by_fault: IndexMap<_, Vec<Reference>> = IndexMap::new();
    for reference in change.references().into_iter().filter(is_needed) {
        let users = match reference.role {
            Role::Home | Role::Address => "",
            _ => &reference.from.resource.id.kind,
        };
        by_fault.entry((reference.to, users)).or_default().push(reference);
    }
    if !change.alters_supplies() {
        by_fault.retain(|_, all| !all.iter().all(|own| evidence::was_named(change, own)));
    }
    by_fault.values().filter_map(|references| missing(change, references)).collect()
}

fn is_needed(reference: &Reference) -> bool {
    let spec = &reference.from.body()["spec"];
    reference.is_required()
        && reference.role != Role::Dependency
        && !reference.to.name.is_empty()
        && !reference.to.name.contains(['$', '{', '<', '@', '*'])
        && !reference.to.name.contains(UNKNOWN)
        && reference.port().is_none_or(|(_, port)| port != "use-annotation")
        && spec["replicas"] != 0
        && spec["suspend"] != true
}

fn missing(change: &Change, references: &[Reference]) -> Option<Finding> {
    let to = references.first()?.to;
    change.after.suppliers(to).is_empty().then_some(())?;
    let (reference, evidence) =
        references.iter().find_map(|own| Some((own, evidence::of(change, own)?)))?;
    let hiders = match change.after.lacking(to, |_| true) {
        Lookup::Unseen(hiders) => hiders,
        Lookup::Found(()) | Lookup::Absent => Vec::new(),
    };
    let is_explained = hiders.iter().any(|hider| may_hide(change, hider, reference, &evidence))
        || change.after.comes_by_itself(to)
        || is_made_by_others(change, reference, &evidence);
    (!is_explained).then(|| finding(change, reference, references, &evidence))
}

fn finding(change: &Change, own: &Reference, all: &[Reference], evidence: &Evidence) -> Finding {
    let Reference { from, to, entry, .. } = *own;
    let (cause, instead) = match evidence {
        Evidence::Unfollowed(twin) => (
            format!(
                "and kustomize renames that to `{}` without knowing of this field. List the field under `nameReference` in a file of `configurations`, or keep the object's name fixed.",
                twin.name
            ),
            None,
        ),
        Evidence::Removed(old) if old.placed.is(to.group, to.kind) => (
            "which this change removes or renames. Update the name, or keep the object.".into(),
            None,
        ),
        Evidence::Removed(old) => (
            format!(
                "which {} no longer supplies after this change. Update the name, or keep that.",
                old.placed.title()
            ),
            None,
        ),
        Evidence::Impossible => (
            format!("and no object can have that name. Give the {}'s `metadata.name`.", to.kind),
            None,
        ),
        Evidence::OtherKind(twin) => {
            (format!("and what git supplies is {}. Name that kind.", twin.key()), None)
        }
        Evidence::Misspelt(twin) => {
            (format!("which git does not supply. Did you mean `{}`?", twin.name), Some(twin))
        }
        Evidence::Idle(twin) => (
            format!(
                "which git does not supply, while nothing uses `{}`. Did you mean that?",
                twin.name
            ),
            Some(twin),
        ),
        Evidence::Elsewhere(twin) => (
            format!(
                "which is looked for in `{}`, and git supplies it in `{}`. {}",
                to.namespace.name(),
                twin.placed.namespace(),
                if entry.across { "Give that `namespace`." } else { "Supply it here too." }
            ),
            None,
        ),
    };
    let is_home = own.role == Role::Home;
    let stops_sync = is_home || from.kind().stops_sync;
    let without = entry.without.as_deref().or(from.kind().without.as_deref());
    let consequence = match own.role {
        Role::Home => format!("`{}` will fail to sync: it deploys into", from.application.name),
        Role::Address => format!("{} will get no answer: it gives the address of", users(all)),
        _ => {
            let usual = if stops_sync { "will not be reconciled" } else { "will stop working" };
            format!("{} {}: it names", users(all), without.unwrap_or(usual))
        }
    };
    let (severity, delay) = match evidence {
        Evidence::Removed(old) if !is_deleted(change, old.placed) => {
            (Severity::Notice, " The live one stays until someone prunes it.")
        }
        // `apply/destructive-prune` tells what goes with it.
        Evidence::Removed(_) if is_home => (Severity::Notice, ""),
        _ => (Severity::Warning, ""),
    };
    let outcome = if stops_sync { Outcome::SyncFails } else { Outcome::Runtime };
    let message = format!("{consequence} {to}, {cause}{delay}");
    let (place, field) = written_at(own);
    let finding = Finding::new(severity, outcome, place, message).about(to.to_string());
    let finding = all.iter().fold(finding, |finding, own| finding.concerning(own.from.application));
    match instead.filter(|_| field.get(from.body()).is_none_or(|name| name == to.name)) {
        Some(twin) => finding.unsafe_fix([Edit::Set(field, twin.name.as_str().into())]),
        None => finding,
    }
}

/// The first by name, as the subject of a sentence.
fn users(references: &[Reference]) -> String {
    let titles: indexmap::IndexSet<_> = references.iter().map(|own| own.from.title()).collect();
    let mut titles = titles.into_iter();
    match (titles.next().unwrap_or_default(), listed(titles)) {
        (first, others) if others.is_empty() => first,
        (first, others) => format!("{first}, like {others},"),
    }
}

/// A resource that names no namespace gets it from its application's declaration.
fn written_at(Reference { from, to, field, role, .. }: &Reference) -> (Place, FieldPath) {
    let declared = from.snapshot.declaration_of(from.application).filter(|_| *role == Role::Home);
    let given =
        ["spec.destination.namespace", "spec.targetNamespace"].into_iter().find_map(|own| {
            Some((
                declared.filter(|declared| declared.body().at(own) == to.name)?,
                FieldPath::of(own),
            ))
        });
    let (placed, field) = given.unwrap_or((*from, field.clone()));
    (placed.place(field.clone()), field)
}

/// Whether the live object goes when git stops supplying it.
fn is_deleted(change: &Change, old: Placed) -> bool {
    let is_pruned = match change.after.application(&old.application.key) {
        Some(new) => new.policy().prunes,
        None => {
            old.application.policy().cascades || old.application.controller == Controller::Unknown
        }
    };
    is_pruned && !old.is_spared_from_prune()
        || matches!(change.after.counterpart(old), Lookup::Found(_))
}
