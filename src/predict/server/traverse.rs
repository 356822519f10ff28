//! Walks a value together with its schema.

use serde_json::Value;

use crate::manifest::{Step, UNKNOWN};
use crate::schema::Node;

/// Visits a value, then whatever is in it afterwards that the schema describes.
pub fn walk_mut(
    node: &Node,
    value: &mut Value,
    path: &mut Vec<Step>,
    visit: &mut impl FnMut(&Node, &mut Value, &[Step]),
) {
    visit(node, value, path);
    let mut descend = |step: Step, child: &mut Value| {
        if let Some(node) = node.child(&step) {
            path.push(step);
            walk_mut(node, child, path, visit);
            path.pop();
        }
    };
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, child)| descend(Step::Key(key.clone()), child))
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(index, child)| descend(Step::Index(index), child)),
        _ => {}
    }
}

pub fn walk(
    node: &Node,
    value: &Value,
    path: &mut Vec<Step>,
    visit: &mut impl FnMut(&Node, &Value, &[Step]),
) {
    visit(node, value, path);
    for (step, child) in children(value) {
        if let Some(node) = node.child(&step) {
            path.push(step);
            walk(node, child, path, visit);
            path.pop();
        }
    }
}

pub fn children(value: &Value) -> impl Iterator<Item = (Step, &Value)> {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, child)| (Step::Key(key.clone()), child));
    fields.chain(
        value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, child)| (Step::Index(index), child)),
    )
}

pub fn is_unknown_key(key: &str) -> bool {
    key.contains(UNKNOWN)
}
