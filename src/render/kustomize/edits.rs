//! Changes to a kustomization before it is built.

use serde_json::json;

use crate::git::{ReadError, path};
use crate::manifest::{self, FieldPath, Map, Node, Step, Value, ValueExt};
use crate::render::job::{Job, Mount};

/// Writes a controller's fields as `kustomize edit` would.
pub fn apply(kustomization: &mut Value, edits: &Map<String, Value>) {
    for (key, edit) in edits {
        match (&mut kustomization[key], edit) {
            (Value::Array(items), Value::Array(more)) => {
                items.retain(|item| {
                    !more.iter().any(|new| {
                        item == new
                            || matches!(key.as_str(), "images" | "replicas")
                                && new["name"] == item["name"]
                    })
                });
                items.extend(more.iter().cloned());
            }
            (field, edit) => manifest::merge(field, edit),
        }
    }
}

pub fn drop_missing_components(
    job: &mut Job,
    mount: &Mount,
    folder: &str,
    edits: &mut Map<String, Value>,
) {
    let Some(Value::Array(components)) = edits.get_mut("components") else { return };
    components.retain(|component| {
        let place = component.as_str().and_then(|relative| path::join(folder, relative));
        place.is_some_and(|place| {
            let is_absent = mount.tree.resolve(&place) == Err(ReadError::Absent);
            if is_absent {
                job.note(mount, &place);
            }
            !is_absent
        })
    });
}

/// Removes list items, given in the order in which they stand.
pub fn leave_out(kustomization: &mut Value, items: &[FieldPath]) {
    for item in items.iter().rev() {
        if let (Some(Step::Index(index)), Some(Value::Array(list))) =
            (item.0.last(), item.parent().and_then(|list| list.get_mut(kustomization)))
            && *index < list.len()
        {
            list.remove(*index);
        }
    }
    if !items.is_empty() {
        allow_emptiness(kustomization);
    }
}

/// kustomize refuses a kustomization with nothing in it.
pub fn allow_emptiness(kustomization: &mut Value) {
    let has_any =
        |(key, value): &(&str, &Value)| key.eq_ignore_ascii_case("resources") && !value.is_null();
    if !kustomization.entries_at("").iter().any(has_any) {
        kustomization["resources"] = json!([]);
    }
}

/// A patch with a target may match nothing, and one without may not. Replacements, variables and
/// merging generators have no such form, so they go.
pub fn tolerate_missing_targets(kustomization: &mut Value, read: impl Fn(&str) -> Option<String>) {
    let legacy = kustomization
        .strings_at("patchesStrategicMerge")
        .into_iter()
        .map(|entry| json!({ "patch": read(entry).unwrap_or_else(|| entry.into()) }));
    let mut patches = Vec::new();
    for patch in legacy.chain(kustomization.items_at("patches").iter().cloned()) {
        if patch.get("target").is_some() {
            patches.push(patch);
            continue;
        }
        let text =
            patch.text_at("patch").or_else(|| read(patch.str_at("path")?)).unwrap_or_default();
        for document in manifest::parse(&text).unwrap_or_default().iter().map(Node::to_value) {
            patches.push(json!({"target": {"kind": document["kind"], "name": document.at("metadata.name")}, "patch": document.to_string()}));
        }
    }
    kustomization["patches"] = patches.into();
    for key in ["patchesStrategicMerge", "replacements", "vars"] {
        kustomization[key] = Value::Null;
    }
    for key in ["configMapGenerator", "secretGenerator"] {
        if let Value::Array(generators) = &mut kustomization[key] {
            generators.retain(|generator| {
                !matches!(generator.str_at("behavior"), Some("merge" | "replace"))
            });
        }
    }
}
