//! The round trip through a Go type, which built-in kinds and all metadata make: a wrong type is refused, empty
//! values vanish and quantities are spelt anew.

use serde_json::{Value, json};

use super::quantity::Quantity;
use super::refusal::{Ground, Meant, Refusals};
use super::{Alteration, Cause, Method, formats, validate, walk_mut};
use crate::manifest::{FieldPath, is_unknown};
use crate::schema::{Node, Type};

pub(super) fn decode(
    root: &Node,
    object: &mut Value,
    method: Method,
    refusals: &mut Refusals,
) -> Vec<Alteration> {
    let mut alterations = Vec::new();
    // Server-side apply lets an integer wrap around.
    let is_checked = |format: &&str| *format != "int32" || method != Method::ServerSide;
    walk_mut(root, object, &mut Vec::new(), &mut |node, value, path| {
        if node.go.is_none() || is_unknown(value) {
            return;
        }
        let mut altered =
            |cause| alterations.push(Alteration { path: FieldPath(path.to_vec()), cause });
        if value.is_null() {
            // Only an item of a list or a map gets here: its parent has dropped a null field.
            *value = zero(node);
            altered(Cause::Null);
        } else if !validate::has_type(node, value) {
            validate::refuse_type(node, value, path, refusals);
        } else if node.holds == Type::Quantity {
            match Quantity::of(value).map(|quantity| Value::from(quantity.to_string())) {
                Some(canonical) if canonical == *value => {}
                Some(canonical) => {
                    *value = canonical;
                    altered(Cause::Canonical);
                }
                None => {
                    let problem = refusals.but(value, "a quantity, such as `500m`, `2` or `10Gi`");
                    refusals.suggest(
                        Ground::Invalid,
                        path,
                        problem,
                        value
                            .as_str()
                            .and_then(Quantity::repair)
                            .map(|text| Meant::Value(text.into())),
                    );
                }
            }
        } else if let Some(expected) = node
            .constraints
            .format
            .as_deref()
            .filter(is_checked)
            .and_then(|format| formats::violation(format, value))
        {
            refusals.push(Ground::Invalid, path, refusals.but(value, expected));
        }
        if let Some(fields) = value.as_object_mut().filter(|_| node.values.is_none()) {
            fields.retain(|key, child| {
                let cause = node.field(key).and_then(|field| vanishes(field, child));
                alterations.extend(cause.map(|cause| Alteration::new(path, key, cause)));
                cause.is_none()
            });
        }
    });
    alterations
}

fn vanishes(field: &Node, value: &Value) -> Option<Cause> {
    if value.is_null() {
        return Some(Cause::Null);
    }
    let go = field.go.as_ref()?;
    let is_collection = field.holds == Type::List || field.values.is_some();
    let is_bytes = field.constraints.format.as_deref() == Some("byte");
    ((is_collection || is_bytes || go.zero_is_unset && !go.always) && *value == zero(field))
        .then_some(Cause::Empty)
}

pub(super) fn zero(node: &Node) -> Value {
    match node.holds {
        Type::Object => json!({}),
        Type::List => json!([]),
        Type::String => json!(""),
        Type::Integer | Type::Number | Type::IntOrString => json!(0),
        Type::Boolean => json!(false),
        Type::Quantity => json!("0"),
        Type::Any => Value::Null,
    }
}
