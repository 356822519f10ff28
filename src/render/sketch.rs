//! The little that is read of a manifest before kustomize gets it.

use std::sync::Arc;

use super::objects::{self, Object};
use crate::manifest::{Origin, ResourceId, Value, ValueExt};

const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";

#[derive(Clone, Default)]
pub struct Sketch {
    pub id: ResourceId,
    pub has_list: bool,
    /// Whatever its own kind, kustomize's schema could bear on a part of it.
    pub has_typed_part: bool,
}

impl Sketch {
    /// `None` if an identity cannot be told from the text.
    pub fn all_in(text: &str) -> Option<Arc<[Self]>> {
        let names_a_type = names_a_type(text);
        let sketch = |Object { body, .. }| {
            let takes_a_hash = !body["metadata"]["annotations"][NEEDS_HASH].is_null();
            let id = ResourceId::of(&body)?;
            // A variable may stand for the whole of `apiVersion`, or of `metadata`.
            let is_plain = !body.str_at("apiVersion")?.contains('$') && !id.name.is_empty();
            let (has_list, has_typed_part) = (has_list(&body), names_a_type || embeds_one(&body));
            (is_plain && !takes_a_hash).then_some(Self { id, has_list, has_typed_part })
        };
        objects::parse(text, &Origin::default()).ok()?.into_iter().map(sketch).collect()
    }
}

/// Wider than the groups that any kustomize has a schema of.
pub fn may_be_built_in(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// A comment can give a field a type of the schema.
pub fn names_a_type(text: &str) -> bool {
    text.contains("\"$ref\"")
}

pub fn has_list(value: &Value) -> bool {
    value.is_array() || children(value).any(has_list)
}

/// Whether a built-in object with a list stands inside the value.
pub fn embeds_one(value: &Value) -> bool {
    let is_one = |inner: &Value| {
        ResourceId::of(inner).is_some_and(|id| may_be_built_in(&id.group)) && has_list(inner)
    };
    children(value).any(|inner| is_one(inner) || embeds_one(inner))
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten())
}
