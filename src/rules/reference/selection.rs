//! Which rendered objects a selector picks.

use crate::manifest::{FieldPath, Value, ValueExt, has_labels, holds_unknown, selects};
use crate::model::Placed;
use crate::model::workload::Workload;
use crate::rules::Change;

pub const MONITORING: &str = "monitoring.coreos.com";
const SELECTING: [(&str, &str); 4] = [
    ("", "Service"),
    ("policy", "PodDisruptionBudget"),
    (MONITORING, "ServiceMonitor"),
    (MONITORING, "PodMonitor"),
];

pub fn field() -> FieldPath {
    FieldPath::of("spec.selector")
}

/// The objects of these kinds in the namespaces that the change reaches.
pub fn nearby<'a>(change: &Change<'a>, kinds: &[(&str, &str)]) -> Vec<Placed<'a>> {
    let (after, namespaces) = (change.after, change.namespaces());
    let of = |&(group, kind): &(&str, &str)| match group {
        // Monitors often live apart from what they watch.
        MONITORING => after.of_kind(group, kind),
        _ => namespaces
            .iter()
            .flat_map(|(cluster, namespace)| after.in_namespace(cluster, group, kind, namespace))
            .collect(),
    };
    kinds.iter().flat_map(of).collect()
}

pub fn selecting<'a>(change: &Change<'a>) -> Vec<Placed<'a>> {
    nearby(change, &SELECTING)
}

/// Workloads, or for a ServiceMonitor Services. `None` if that cannot be known.
pub fn selected_by(placed: Placed<'_>) -> Option<Vec<Placed<'_>>> {
    let (spec, cluster) = (&placed.body()["spec"], &placed.application.cluster);
    let selector = spec
        .get("selector")
        .filter(|selector| !selector.entries_at("").is_empty() && !holds_unknown(selector))?;
    if spec.is_true_at("namespaceSelector.any") {
        return None;
    }
    let named = spec.strings_at("namespaceSelector.matchNames");
    let namespaces = if named.is_empty() { vec![placed.namespace()] } else { named };
    let mut candidates: Vec<(Placed, &Value)> = Vec::new();
    for namespace in namespaces {
        match placed.id.kind.as_str() {
            "ServiceMonitor" => candidates.extend(
                placed
                    .snapshot
                    .in_namespace(cluster, "", "Service", namespace)
                    .into_iter()
                    .map(|service| (service, service.body().at("metadata.labels"))),
            ),
            _ => candidates.extend(
                Workload::in_namespace(placed.snapshot, cluster, namespace)
                    .into_iter()
                    .map(|workload| (workload.placed, workload.labels())),
            ),
        }
    }
    candidates
        .retain(|(other, _)| !other.namespace().is_empty() || placed.shares_namespace_with(*other));
    if candidates.iter().any(|(_, labels)| holds_unknown(labels)) {
        return None;
    }
    let picks = |labels: &Value| {
        if placed.id.kind == "Service" {
            has_labels(selector, labels)
        } else {
            selects(selector, labels)
        }
    };
    Some(
        candidates
            .into_iter()
            .filter(|(_, labels)| picks(labels))
            .map(|(other, _)| other)
            .collect(),
    )
}
