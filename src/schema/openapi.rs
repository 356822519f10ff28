//! Reads the `openAPIV3Schema` of a CRD. Whatever is malformed is left unconstrained.

use std::sync::OnceLock;

use serde_json::Value;

use super::node::{Bound, CelRule, Constraints, Fields, ListType, Node, Pattern, Type};
use crate::manifest::is_unknown;

pub(super) fn parse(schema: &Value) -> Node {
    if !schema.is_object() {
        return Node { open: true, nullable: true, ..Node::default() };
    }
    let flag = |key: &str| schema[key] == true;
    let holds = match schema["type"].as_str() {
        _ if flag("x-kubernetes-int-or-string") => Type::IntOrString,
        Some("object") => Type::Object,
        Some("array") => Type::List,
        Some("string") => Type::String,
        Some("integer") => Type::Integer,
        Some("number") => Type::Number,
        Some("boolean") => Type::Boolean,
        _ => Type::Any,
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    Node {
        holds,
        fields: Fields::Own(properties.map(|(name, field)| (name.clone(), parse(field))).collect()),
        items: schema.get("items").map(|items| Box::new(parse(items))),
        values: schema
            .get("additionalProperties")
            .filter(|values| **values != false)
            .map(|values| Box::new(parse(values))),
        open: flag("x-kubernetes-preserve-unknown-fields"),
        metadata: flag("x-kubernetes-embedded-resource").then(super::types::object_metadata),
        nullable: flag("nullable"),
        default: schema.get("default").filter(|default| !default.is_null()).cloned(),
        list: match schema["x-kubernetes-list-type"].as_str() {
            Some("set") => ListType::Set,
            Some("map") => ListType::Keyed(strings(&schema["x-kubernetes-list-map-keys"])),
            _ => ListType::Atomic,
        },
        atomic_map: schema["x-kubernetes-map-type"] == "atomic",
        go: None,
        constraints: constraints(schema),
    }
}

fn constraints(schema: &Value) -> Constraints {
    let bound = |limit: &str, exclusive: &str| {
        Some(Bound { limit: schema[limit].as_f64()?, exclusive: schema[exclusive] == true })
    };
    let size =
        |keys: [&str; 3]| keys.iter().find_map(|key| usize::try_from(schema[key].as_u64()?).ok());
    let branches = |key: &str| items(&schema[key]).map(parse).collect();
    Constraints {
        required: strings(&schema["required"]),
        allowed: schema["enum"]
            .as_array()
            .filter(|allowed| !allowed.iter().any(is_unknown))
            .cloned()
            .unwrap_or_default(),
        format: text(&schema["format"]),
        pattern: text(&schema["pattern"]).map(|text| Pattern { text, compiled: OnceLock::new() }),
        minimum: bound("minimum", "exclusiveMinimum"),
        maximum: bound("maximum", "exclusiveMaximum"),
        multiple_of: schema["multipleOf"].as_f64(),
        min_size: size(["minLength", "minItems", "minProperties"]),
        max_size: size(["maxLength", "maxItems", "maxProperties"]),
        all_of: branches("allOf"),
        any_of: branches("anyOf"),
        one_of: branches("oneOf"),
        not: schema.get("not").filter(|not| not.is_object()).map(|not| Box::new(parse(not))),
        rules: items(&schema["x-kubernetes-validations"]).filter_map(cel_rule).collect(),
    }
}

fn cel_rule(rule: &Value) -> Option<CelRule> {
    Some(CelRule {
        text: text(&rule["rule"])?,
        message: text(&rule["message"]),
        field_path: text(&rule["fieldPath"]),
        optional_old_self: rule["optionalOldSelf"] == true,
        compiled: OnceLock::new(),
    })
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|_| !is_unknown(value)).map(str::to_owned)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings(list: &Value) -> Vec<String> {
    items(list).filter_map(text).collect()
}
