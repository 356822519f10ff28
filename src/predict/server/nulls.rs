//! What becomes of `null`, which depends on who sends it and on who reads it.

use serde_json::Value;

use super::{Alteration, Cause, Method, walk_mut};
use crate::manifest::Step;
use crate::schema::{Node, Type};

/// `kubectl apply` drops every null field, whatever the schema says.
pub(super) fn drop_all(object: &mut Value) -> Vec<Alteration> {
    fn descend(value: &mut Value, path: &mut Vec<Step>, dropped: &mut Vec<Alteration>) {
        let children: Vec<_> = match value {
            Value::Object(fields) => {
                fields.retain(|key, child| {
                    dropped
                        .extend(child.is_null().then(|| Alteration::new(path, key, Cause::Null)));
                    !child.is_null()
                });
                let nested =
                    fields.iter_mut().filter(|(_, child)| child.is_object() || child.is_array());
                nested.map(|(key, child)| (Step::Key(key.clone()), child)).collect()
            }
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .map(|(index, child)| (Step::Index(index), child))
                .collect(),
            _ => return,
        };
        for (step, child) in children {
            path.push(step);
            descend(child, path, dropped);
            path.pop();
        }
    }
    let mut dropped = Vec::new();
    descend(object, &mut Vec::new(), &mut dropped);
    dropped
}

/// A custom resource loses the nulls that its schema does not allow. Server-side apply skips this step, so there
/// only a default can replace one, and one in a field without a type is lost later. The rest fail validation.
pub(super) fn drop_untyped(root: &Node, object: &mut Value, method: Method) -> Vec<Alteration> {
    let mut dropped = Vec::new();
    walk_mut(root, object, &mut Vec::new(), &mut |node, value, path| {
        let Some(fields) = value.as_object_mut().filter(|_| node.go.is_none()) else { return };
        fields.retain(|key, child| {
            let drops = |field: &Node| {
                !field.nullable
                    && (method != Method::ServerSide
                        || field.default.is_some()
                        || field.holds == Type::Any
                        || field.go.is_some())
            };
            let gone = child.is_null() && node.field(key).is_some_and(drops);
            dropped.extend(gone.then(|| Alteration::new(path, key, Cause::Null)));
            !gone
        });
    });
    dropped
}
