//! What the readers of Flux's kinds share.

use std::sync::Arc;

use serde_json::json;

use super::Named;
use crate::discover::Scene;
use crate::discover::pending::Pending;
use crate::manifest::{Map, Resource, Value, ValueExt};

/// A declaration, with what has been rendered before it.
pub struct Reading<'a> {
    pub scene: &'a Scene<'a>,
    pub named: &'a Named,
    pub pending: &'a Pending,
    pub spec: &'a Value,
}

impl Reading<'_> {
    pub fn find(&self, reference: &Value) -> Option<&Arc<Resource>> {
        self.named.find(self.pending, reference)
    }
}

/// The fields of a Kustomization, or of a post-renderer, that go into a kustomization file.
pub fn kustomize_edits(spec: &Value) -> Map<String, Value> {
    let copied = ["patches", "patchesJson6902", "images", "components", "namePrefix", "nameSuffix"]
        .map(|key| (key, key));
    let given = copied
        .into_iter()
        .chain([("namespace", "targetNamespace")])
        .map(|(key, field)| (key.to_owned(), spec.at(field).clone()));
    let mut edits: Map<_, _> = given.filter(|(_, value)| !value.is_null()).collect();
    let patches: Vec<_> = spec
        .items_at("patchesStrategicMerge")
        .iter()
        .map(|patch| json!({"patch": patch.to_string()}))
        .collect();
    if !patches.is_empty() {
        edits.insert(
            "patches".into(),
            spec.items_at("patches").iter().cloned().chain(patches).collect(),
        );
    }
    if let Some(Value::Array(legacy)) = edits.get_mut("patchesJson6902") {
        legacy
            .iter_mut()
            .filter_map(|entry| entry.get_mut("patch"))
            .filter(|patch| patch.is_array())
            .for_each(|patch| *patch = patch.to_string().into());
    }
    edits
}
