use super::comparison::{Clusters, Spaces, Write, makes_more_pods};
use super::fault::{Fault, Refused};
use crate::manifest::{FieldPath, ValueExt};
use crate::model::Placed;
use crate::predict::admission::security::{self, ENFORCE, ENFORCE_VERSION, Level};
use crate::predict::admission::{Pod, Space};
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("admission/pod-security", include_str!("pod_security.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let clusters = Clusters::of(change);
    let refused = clusters.iter().flat_map(|both| both.in_each(&both.namespaces, in_namespace));
    let namespaces = change.resources().filter(|placed| placed.is("", "Namespace"));
    refused.chain(namespaces.flat_map(invalid_labels)).collect()
}

fn in_namespace(spaces: &Spaces) -> Vec<Finding> {
    if Level::of(&spaces.after).is_none() {
        return Vec::new();
    }
    let (mut workloads, differ) = (spaces.after.workloads(), spaces.differ_in(&[]));
    workloads.retain(|placed| differ || spaces.is_written(*placed));
    // A namespace that only moves to another version has the same level on both sides.
    let is_pinned_anew = spaces.before.labels()[ENFORCE] == spaces.after.labels()[ENFORCE];
    let label = if is_pinned_anew { ENFORCE_VERSION } else { ENFORCE };
    spaces.new_faults(workloads, |space, placed, write| {
        faults(space, placed, write, label).unwrap_or_default()
    })
}

fn faults<'a>(
    space: &Space<'a>,
    placed: Placed<'a>,
    write: Write,
    label: &str,
) -> Option<Vec<Fault<'a>>> {
    let level = Level::of(space).filter(|_| makes_more_pods(placed, write))?;
    let pod = Pod::of(space, placed)?;
    let writers = space.writers.iter().map(|(own, at)| (*own, at.key("labels").key(label)));
    let faults = level.breaches(&pod).into_iter().map(|breach| Fault {
        source: "level".into(),
        identity: breach.field.identity(&pod.object) + &breach.remedy,
        field: pod.written_at(&breach.field),
        refused: Refused::of(&pod),
        why: format!(
            "Namespace `{}` enforces the Pod Security level `{}`",
            space.name(),
            level.name()
        ),
        remedy: breach.remedy,
        written: writers.clone().collect(),
        lacks: breach.lacks.map(String::from),
        most: Severity::Error,
    });
    Some(faults.collect())
}

fn invalid_labels(namespace: Placed) -> Vec<Finding> {
    let finding = |(label, expected)| {
        let message = format!(
            "{}. The API server refuses {}: the label `{label}` must be {expected}.",
            namespace.will_fail(true),
            namespace.title()
        );
        Finding::error(
            Outcome::SyncFails,
            namespace.place(FieldPath::of("metadata.labels").key(label)),
            message,
        )
    };
    security::invalid_labels(namespace.body().at("metadata.labels"))
        .into_iter()
        .map(finding)
        .collect()
}
