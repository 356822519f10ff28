//! What comes, goes and restarts.

use std::collections::BTreeMap;

use super::point::Point;
use crate::manifest::{FieldPath, Resource, ValueExt, scalar_text};
use crate::model::Placed;
use crate::model::workload::Workload;
use crate::report::Topic;
use crate::review::rendered_diff::Difference;

pub fn fate(difference: &Difference) -> Option<Point> {
    let (topic, placed) = match (difference.old, difference.new) {
        (Some(old), Some(new)) => (Topic::Restart, restarts(old, new).then_some(new)?),
        (None, new) => (Topic::Added, new?),
        (old, None) => (Topic::Removed, old?),
    };
    let holds_data = ["CustomResourceDefinition", "Namespace", "PersistentVolumeClaim"];
    let rank = match Workload::of(placed) {
        _ if holds_data.contains(&placed.id.kind.as_str()) => 0,
        Some(workload) if workload.is_lasting() => 0,
        _ if placed.id.kind.ends_with("WebhookConfiguration") => 1,
        _ => 2,
    };
    Some(Point { topic, rank, text: title(placed.resource) })
}

pub fn title(resource: &Resource) -> String {
    let kind = resource.id.kind.replace("CustomResourceDefinition", "CRD");
    format!("{kind} `{}`", resource.lasting_name())
}

fn restarts(old: Placed, new: Placed) -> bool {
    let Some((before, after)) = Workload::of(old).zip(Workload::of(new)) else { return false };
    let spec = &new.body()["spec"];
    let rolls_out = !matches!(new.id.kind.as_str(), "ReplicaSet" | "ReplicationController")
        && spec.str_at("updateStrategy.type") != Some("OnDelete")
        && !spec.is_true_at("paused");
    let runs = spec["replicas"] != 0 && old.body().at("spec.replicas") != 0;
    after.is_lasting() && rolls_out && runs && meant(before) != meant(after)
}

/// What is null or empty is the same to the API server as what is left out.
fn meant(workload: Workload<'_>) -> BTreeMap<String, String> {
    let leaves = FieldPath::leaves(workload.template()).into_iter();
    leaves
        .filter_map(|(field, value)| Some((field.to_string(), scalar_text(value)?)))
        .filter(|(_, text)| !text.is_empty())
        .collect()
}
