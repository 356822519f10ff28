use std::collections::HashSet;

use crate::discover::Controller;
use crate::model::{Cycle, Dependencies, Lookup, ObjectKey, Reference};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("wave/broken-depends-on", include_str!("broken_depends_on.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    if change.scope.is_empty() {
        return Vec::new();
    }
    let dependencies = Dependencies::of(change.after);
    let mut findings: Vec<_> =
        dependencies.entries.iter().filter_map(|own| missing(change, own)).collect();
    let mut cycles = dependencies.cycles(change.after);
    if cycles.is_empty() {
        return findings;
    }
    let earlier = Dependencies::of(change.before);
    let link = |entry: &Reference| format!("{:?} {:?}", entry.from.key(), entry.to);
    let old: HashSet<_> = earlier.entries.iter().map(link).collect();
    let stuck: HashSet<_> =
        earlier.cycles(change.before).iter().map(|own| link(&own.entry)).collect();
    cycles.retain(|own| !stuck.contains(&link(&own.entry)));
    // A cycle is told once, on the entry that closes it.
    cycles.sort_by_key(|own| old.contains(&link(&own.entry)));
    let mut told: Vec<Vec<ObjectKey>> = Vec::new();
    for Cycle { entry, members, waiter } in cycles {
        if told.iter().any(|known| members.iter().all(|key| known.contains(key))) {
            continue;
        }
        let names: Vec<_> = members.iter().map(|key| format!("`{}`", key.name)).collect();
        let other_way = waiter.map(|(key, field)| format!(", or `{field}` of `{}`", key.name));
        let message = format!(
            "None of these will ever be reconciled again, since each waits for the next: {}. Remove one entry of `dependsOn`{}.",
            names.join(" → "),
            other_way.unwrap_or_default()
        );
        findings.push(entry.from.error(Outcome::SyncFails, entry.field.clone(), message));
        told.push(members);
    }
    findings
}

fn missing(change: &Change, edge: &Reference) -> Option<Finding> {
    let (namespace, name) = (edge.to.namespace.name(), edge.to.name);
    change.after.in_sight(edge.to).is_none().then_some(())?;
    let earlier = change.before.in_sight(edge.to);
    // Only the application that had it can hide it now, by losing sight of something.
    let lack: Lookup<()> = change.after.lacking(edge.to, |own| {
        earlier.is_none_or(|old| {
            own.key == old.application.key && own.sees_less_than(Some(old.application))
        })
    });
    let is_unseen = matches!(lack, Lookup::Unseen(_));
    let declared =
        change.after.in_cluster(edge.to.cluster, edge.to.group, edge.to.kind).into_iter();
    let mut neighbours: Vec<_> = declared
        .filter(|other| other.key() != edge.from.key())
        .map(|other| (other.namespace(), other.resource.id.name.as_str()))
        .collect();
    neighbours.sort();
    let elsewhere = neighbours.iter().find(|other| other.1 == name);
    let namespace_is_unknown =
        namespace.is_empty() || elsewhere.is_some_and(|other| other.0.is_empty());
    let is_bare_root = edge.from.application.controller == Controller::Unknown
        && !edge.from.application.is_entry_file;
    if is_unseen && elsewhere.is_none()
        || elsewhere.is_some() && namespace_is_unknown
        || name == "flux-system"
        || is_bare_root && earlier.is_none()
    {
        return None;
    }
    let names = || neighbours.iter().filter(|other| other.0 == namespace).map(|other| other.1);
    let nearest = spelling::nearest(name, names())
        .or_else(|| names().find(|other| other.starts_with(name) || name.starts_with(other)));
    let (advice, edit) = match (elsewhere, nearest) {
        (Some(other), _) => (
            format!("It is in `{}`: add that `namespace`.", other.0),
            edge.field.parent().map(|entry| Edit::Set(entry.key("namespace"), other.0.into())),
        ),
        (_, Some(nearest)) => (
            format!("Did you mean `{nearest}`?"),
            Some(Edit::Set(edge.field.clone(), nearest.into())),
        ),
        _ if earlier.is_some() => {
            ("This change removes it, so remove this entry too.".into(), None)
        }
        _ => ("Declare it, or remove this entry.".into(), None),
    };
    let severity = if edge.from.application.controller == Controller::Unknown || is_unseen {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!(
        "{} will never be reconciled: it waits for a {} `{name}` in `{namespace}`, and there is none. {advice}",
        edge.from.title(),
        edge.from.id.kind
    );
    let finding = edge.from.finding(severity, Outcome::SyncFails, edge.field.clone(), message);
    Some(match edit {
        Some(edit) => finding.unsafe_fix([edit]),
        None => finding,
    })
}
