use std::collections::{HashMap, VecDeque};

use crate::discover::Controller;
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::model::workload::items;
use crate::model::{Placed, Snapshot};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("wave/broken-depends-on", include_str!("broken_depends_on.md"), check);

const KINDS: [(&str, &str); 2] =
    [("kustomize.toolkit.fluxcd.io", "Kustomization"), ("helm.toolkit.fluxcd.io", "HelmRelease")];

/// Cluster, namespace and name.
type Name<'a> = (&'a str, &'a str, &'a str);

struct Edge<'a> {
    from: Placed<'a>,
    field: FieldPath,
    to: Name<'a>,
}

fn name_of(placed: Placed<'_>) -> Name<'_> {
    (&placed.application.cluster, placed.namespace(), &placed.resource.id.name)
}

fn edges(from: Placed<'_>) -> Vec<Edge<'_>> {
    let entries = items(from.body(), &FieldPath::default(), "spec.dependsOn")
        .into_iter()
        .filter(|(_, entry)| !holds_unknown(entry));
    let (cluster, namespace, _) = name_of(from);
    entries
        .filter_map(|(field, entry): (_, &Value)| {
            Some(Edge {
                from,
                field: field.key("name"),
                to: (
                    cluster,
                    entry.str_at("namespace").unwrap_or(namespace),
                    entry.str_at("name")?,
                ),
            })
        })
        .collect()
}

fn declared<'a>(snapshot: &'a Snapshot, group: &str, kind: &str) -> HashMap<Name<'a>, Placed<'a>> {
    snapshot.of_kind(group, kind).into_iter().map(|placed| (name_of(placed), placed)).collect()
}

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (group, kind) in KINDS {
        let (before, after) =
            (declared(change.before, group, kind), declared(change.after, group, kind));
        let was_there = |edge: &Edge| {
            before
                .get(&name_of(edge.from))
                .is_some_and(|old| edges(*old).iter().any(|old| old.to == edge.to))
        };
        let mut all: Vec<_> =
            change.after.of_kind(group, kind).into_iter().flat_map(edges).collect();
        // A cycle is told once, on the entry that closes it.
        all.sort_by_key(was_there);
        let mut told: Vec<Vec<Name>> = Vec::new();
        for edge in &all {
            if !after.contains_key(&edge.to) {
                findings.extend(missing(change, edge, before.get(&edge.to), &after));
            } else if (change.is_audit() || !was_there(edge))
                && let Some(circle) = way_back(edge, &after).filter(|circle| {
                    !told.iter().any(|known| circle.iter().all(|name| known.contains(name)))
                })
            {
                let names: Vec<_> = circle
                    .iter()
                    .chain(circle.first())
                    .map(|(_, _, name)| format!("`{name}`"))
                    .collect();
                let message = format!(
                    "None of these will ever be reconciled again, since each waits for the next: {}. Remove one entry of `dependsOn`.",
                    names.join(" → ")
                );
                findings.push(Finding::error(
                    Outcome::SyncFails,
                    edge.from.place(edge.field.clone()),
                    message,
                ));
                told.push(circle);
            }
        }
    }
    findings
}

/// The shortest cycle through this edge, starting at its dependant.
fn way_back<'a>(
    edge: &Edge<'a>,
    declared: &HashMap<Name<'a>, Placed<'a>>,
) -> Option<Vec<Name<'a>>> {
    let start = name_of(edge.from);
    let mut came_from = HashMap::from([(edge.to, start)]);
    let mut waiting = VecDeque::from([edge.to]);
    while let Some(at) = waiting.pop_front() {
        if at == start {
            let mut circle: Vec<_> =
                std::iter::successors(came_from.get(&start).copied(), |name| {
                    came_from.get(name).copied().filter(|_| *name != start)
                })
                .collect();
            circle.reverse();
            return Some(circle);
        }
        for next in declared.get(&at).into_iter().flat_map(|placed| edges(*placed)) {
            came_from.entry(next.to).or_insert_with(|| {
                waiting.push_back(next.to);
                at
            });
        }
    }
    None
}

fn missing(
    change: &Change,
    edge: &Edge,
    earlier: Option<&Placed>,
    declared: &HashMap<Name, Placed>,
) -> Option<Finding> {
    let (cluster, namespace, name) = edge.to;
    let mut neighbours: Vec<_> = declared
        .keys()
        .filter(|other| other.0 == cluster && **other != name_of(edge.from))
        .collect();
    neighbours.sort();
    let elsewhere = neighbours.iter().find(|other| other.2 == name);
    let applications =
        || change.after.applications().iter().filter(|application| application.cluster == cluster);
    let is_blind = match earlier {
        Some(old) => change.after.application(&old.application.key).is_some_and(|parent| {
            parent.failure().is_some() || parent.gaps().len() > old.application.gaps().len()
        }),
        None => applications().any(|application| {
            application.controller != Controller::FluxHelmRelease && !application.is_seen_whole()
        }),
    };
    let namespace_is_unknown =
        namespace.is_empty() || elsewhere.is_some_and(|other| other.1.is_empty());
    let is_bare_root = edge.from.application.controller == Controller::Unknown
        && !edge.from.application.is_entry_file;
    if is_blind && elsewhere.is_none()
        || elsewhere.is_some() && namespace_is_unknown
        || name == "flux-system"
        || is_bare_root && earlier.is_none()
    {
        return None;
    }
    let names = || neighbours.iter().filter(|other| other.1 == namespace).map(|other| other.2);
    let nearest = spelling::nearest(name, names())
        .or_else(|| names().find(|other| other.starts_with(name) || name.starts_with(other)));
    let (advice, edit) = match (elsewhere, nearest) {
        (Some(other), _) => (
            format!("It is in `{}`: add that `namespace`.", other.1),
            edge.field.parent().map(|entry| Edit::Set(entry.key("namespace"), other.1.into())),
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
    let severity = if edge.from.application.controller == Controller::Unknown || is_blind {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!(
        "{} will never be reconciled: it waits for a {} `{name}` in `{namespace}`, and there is none. {advice}",
        edge.from.title(),
        edge.from.id.kind
    );
    let finding =
        Finding::new(severity, Outcome::SyncFails, edge.from.place(edge.field.clone()), message);
    Some(match edit {
        Some(edit) => finding.unsafe_fix([edit]),
        None => finding,
    })
}
