//! Fills in defaults. They go in before the walk descends, so they nest.

use serde_json::Value;

use super::{Alteration, Cause, builtin, decode, walk_mut};
use crate::manifest::FieldPath;
use crate::schema::Node;

pub(super) fn fill(root: &Node, object: &mut Value) -> Vec<Alteration> {
    /// A hostile CRD can nest lists of defaults that multiply.
    const MOST: usize = 50_000;
    let mut added = Vec::new();
    walk_mut(root, object, &mut Vec::new(), &mut |node, value, path| {
        if added.len() > MOST {
            return;
        }
        if let (true, false, Some(default)) = (value.is_null(), node.nullable, &node.default) {
            *value = default.clone();
            added.push(Alteration { path: FieldPath(path.to_vec()), cause: Cause::Defaulted });
        }
        let Some(fields) = value.as_object_mut() else { return };
        let dependent = node
            .type_name()
            .map(|name| builtin::dependent_defaults(name, fields))
            .unwrap_or_default();
        for (key, value, cause) in &dependent {
            if value.is_null() {
                fields.shift_remove(*key);
            } else if fields.insert((*key).to_owned(), value.clone()).as_ref() != Some(value) {
                added.push(Alteration::new(path, key, *cause));
            }
        }
        for (key, field) in node.fields() {
            let (value, cause) = match (&field.default, &field.go) {
                _ if fields.contains_key(key)
                    || dependent.iter().any(|(decided, ..)| decided == key) =>
                {
                    continue;
                }
                (Some(default), _) => (default.clone(), Cause::Defaulted),
                (None, Some(go)) if go.always => (decode::zero(field), Cause::Serialized),
                _ => continue,
            };
            fields.insert(key.clone(), value);
            added.push(Alteration::new(path, key, cause));
        }
    });
    added
}
