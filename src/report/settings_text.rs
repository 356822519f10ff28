//! Settings as a person would write them.

use std::collections::BTreeMap;

use serde_json::json;

use crate::discover::{AssumedCluster, DEFAULT_CLUSTER};
use crate::manifest::{self, UNKNOWN, Value};
use crate::settings::EntryPoint;

/// The key with its list, on one line.
pub fn entry_points(points: &[EntryPoint]) -> String {
    format!("entryPoints: [{}]", points.iter().map(entry_point).collect::<Vec<_>>().join(", "))
}

pub fn entry_point(point: &EntryPoint) -> String {
    let path = if point.path.is_empty() { "." } else { &point.path }.into();
    let cluster = point.cluster.clone().filter(|cluster| cluster != DEFAULT_CLUSTER);
    flow(&json!(EntryPoint { path, cluster, ..point.clone() }))
}

/// Each cluster once, as an entry of `clusters`.
pub fn clusters<'a>(assumed: impl IntoIterator<Item = &'a AssumedCluster>) -> Vec<String> {
    let mut all: BTreeMap<_, Value> = BTreeMap::new();
    for cluster in assumed {
        let words = cluster.labels.iter().map(|(key, value)| match value.as_str() {
            "" | "true" => key.rsplit('/').next().unwrap_or(key),
            value => value,
        });
        let made_up = ["some"].into_iter().chain(words).collect::<Vec<_>>().join("-");
        let entry = all.entry(cluster.name.clone().unwrap_or(made_up)).or_insert(json!({}));
        for (key, map) in [("labels", &cluster.labels), ("annotations", &cluster.annotations)] {
            if !map.is_empty() {
                manifest::merge(entry, &json!({ key: map }));
            }
        }
    }
    all.into_iter()
        .map(|(name, entry)| format!("{}: {}", flow(&name.into()), flow(&entry)))
        .collect()
}

fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(map) => {
            let entry = |(key, value): (&String, _)| {
                format!("{}: {}", flow(&key.as_str().into()), flow(value))
            };
            format!("{{{}}}", joined(map.iter().map(entry).collect()))
        }
        Value::String(text) if text == UNKNOWN => "FILL-IN".into(),
        Value::String(text)
            if text.chars().all(|letter| letter.is_alphanumeric() || "-_./@".contains(letter))
                && manifest::parse_value(text).is_ok_and(|read| read == *value) =>
        {
            text.clone()
        }
        other => other.to_string(),
    }
}
