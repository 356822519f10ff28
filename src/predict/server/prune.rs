//! Drops the fields that the schema does not name.

use serde_json::Value;

use super::{Alteration, Cause, is_unknown_key, walk_mut};
use crate::schema::{Node, Type};

pub(super) fn prune(root: &Node, object: &mut Value) -> Vec<Alteration> {
    let mut pruned = Vec::new();
    walk_mut(root, object, &mut Vec::new(), &mut |node, value, path| {
        // A map where the schema wants something else is a wrong type, not a set of unknown fields.
        let Some(fields) =
            value.as_object_mut().filter(|_| node.holds == Type::Object && !node.open)
        else {
            return;
        };
        // A list that preserves unknown fields does so in its items.
        if path
            .split_last()
            .and_then(|(_, parent)| root.at(parent))
            .is_some_and(|list| list.holds == Type::List && list.open)
        {
            return;
        }
        fields.retain(|key, _| {
            let known = node.field(key).is_some() || is_unknown_key(key);
            pruned.extend((!known).then(|| Alteration::new(path, key, Cause::Unknown)));
            known
        });
    });
    pruned
}
