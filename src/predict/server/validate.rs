//! Holds an object to the constraints of its schema.

use std::collections::HashSet;

use serde_json::Value;

use super::refusal::{Ground, Meant, Refusals};
use super::{children, formats, walk};
use crate::manifest::{Step, holds_unknown, is_unknown};
use crate::schema::{ListType, Node, Type};

/// Faults in a part of a custom resource that the update leaves as it is go to `ratcheted`.
pub(super) fn validate(
    root: &Node,
    object: &Value,
    live: Option<&Value>,
    refusals: &mut Refusals,
    ratcheted: &mut Refusals,
) {
    walk_update(root, object, live, false, &mut Vec::new(), &mut |visit| {
        let ratchets = visit.unchanged && visit.node.go.is_none();
        check(
            visit.node,
            visit.value,
            visit.path,
            if ratchets { &mut *ratcheted } else { &mut *refusals },
        );
    });
}

pub(super) struct Visit<'a> {
    pub node: &'a Node,
    pub value: &'a Value,
    /// The same place in the live object. Items of a list without keys have none.
    pub old: Option<&'a Value>,
    /// The value, or one around it, equals the live one.
    pub unchanged: bool,
    pub path: &'a [Step],
}

pub(super) fn walk_update(
    node: &Node,
    value: &Value,
    old: Option<&Value>,
    unchanged: bool,
    path: &mut Vec<Step>,
    visit: &mut impl FnMut(Visit),
) {
    let unchanged = unchanged || old == Some(value);
    visit(Visit { node, value, old, unchanged, path });
    for (step, child) in children(value) {
        let Some(child_node) = node.child(&step) else { continue };
        let old = old.and_then(|old| match (&step, &node.list) {
            (Step::Key(key), _) => old.get(key),
            (_, ListType::Keyed(keys)) => {
                old.as_array()?.iter().find(|item| keys.iter().all(|key| item[key] == child[key]))
            }
            _ => None,
        });
        path.push(step);
        walk_update(child_node, child, old, unchanged, path, visit);
        path.pop();
    }
}

fn check(node: &Node, value: &Value, path: &[Step], refusals: &mut Refusals) {
    if is_unknown(value) {
        return;
    }
    if value.is_null() {
        if !node.nullable && node.holds != Type::Any {
            let ground = if matches!(path.last(), Some(Step::Key(_))) {
                Ground::Unmergeable
            } else {
                Ground::Invalid
            };
            refusals.push(ground, path, format!("is null, but must be {}", type_name(node.holds)));
        }
        return;
    }
    if !has_type(node, value) {
        return refuse_type(node, value, path, refusals);
    }
    for key in node.required() {
        // A Go type has put its zero value where nothing was given.
        let unset = |given: &Value| node.go.is_some() && (given == "" || given == 0);
        if value.is_object() && value.get(key).is_none_or(unset) {
            refusals.push(
                Ground::Invalid,
                &[path, &[Step::Key(key.clone())]].concat(),
                "is required",
            );
        }
    }
    for key in
        ["apiVersion", "kind"].into_iter().filter(|_| node.metadata.is_some() && value.is_object())
    {
        let field = [path, &[Step::Key(key.into())]].concat();
        let is_no_kind = |text: &str| {
            !text.starts_with(|first: char| first.is_ascii_alphabetic())
                || !text.bytes().all(|own| own.is_ascii_alphanumeric() || own == b'-')
        };
        let kind = value[key].as_str().filter(|_| key == "kind" && !holds_unknown(&value[key]));
        if value[key].is_null() || value[key] == "" {
            refusals.push(Ground::Invalid, &field, "is required");
        } else if kind.is_some_and(is_no_kind) {
            refusals.push(Ground::Invalid, &field, refusals.but(&value[key], "the name of a kind"));
        }
    }
    let allowed = &node.constraints.allowed;
    let is_unset = node.go.is_some() && value == "";
    if !allowed.is_empty()
        && !is_unset
        && !holds_unknown(value)
        && !allowed.iter().any(|word| same(word, value))
    {
        let words: Vec<_> = allowed
            .iter()
            .take(12)
            .map(|word| {
                format!("`{}`", word.as_str().map_or_else(|| word.to_string(), str::to_owned))
            })
            .collect();
        let more = if allowed.len() > words.len() { ", …" } else { "" };
        let meant = allowed.iter().find(|word| {
            word.as_str().zip(value.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        });
        refusals.suggest(
            Ground::Invalid,
            path,
            refusals.but(value, &format!("one of {}{more}", words.join(", "))),
            meant.cloned().map(Meant::Value),
        );
    }
    if let Some(expected) = scalar_violation(node, value) {
        refusals.push(Ground::Invalid, path, refusals.but(value, &expected));
    }
    if let Some(problem) = size_violation(node, value).or_else(|| branch_violation(node, value)) {
        refusals.push(Ground::Invalid, path, problem);
    }
    if node.go.is_none() {
        repeats(node, value, path, Ground::Invalid, refusals);
    }
}

fn same(a: &Value, b: &Value) -> bool {
    a == b || a.as_f64().is_some_and(|a| Some(a) == b.as_f64())
}

pub(super) fn has_type(node: &Node, value: &Value) -> bool {
    let integer = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
    match node.holds {
        Type::Any => true,
        Type::Object => value.is_object(),
        Type::List => value.is_array(),
        Type::String => value.is_string(),
        Type::Integer => integer(),
        Type::Number => value.is_number(),
        Type::Boolean => value.is_boolean(),
        Type::IntOrString => value.is_string() || integer(),
        Type::Quantity => value.is_string() || value.is_number(),
    }
}

fn type_name(holds: Type) -> &'static str {
    match holds {
        Type::Any | Type::Object => "a map",
        Type::List => "a list",
        Type::String => "a string",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::Boolean => "`true` or `false`",
        Type::IntOrString => "an integer or a string",
        Type::Quantity => "a quantity",
    }
}

pub(super) fn refuse_type(node: &Node, value: &Value, path: &[Step], refusals: &mut Refusals) {
    let (hint, instead) = match (node.holds, value) {
        (Type::String, Value::Bool(_)) => (
            ": YAML reads words such as `on`, `off`, `yes` and `no` as booleans, so quote it",
            Some(Meant::Text),
        ),
        (Type::String, Value::Number(_)) => (": quote it", Some(Meant::Text)),
        (Type::IntOrString, Value::Number(_)) => (": quote it", None),
        (Type::Integer | Type::Number | Type::Boolean, Value::String(text)) => {
            match serde_json::from_str(text) {
                Ok(unquoted) if has_type(node, &unquoted) => {
                    (": remove the quotes", Some(Meant::Value(unquoted)))
                }
                _ => ("", None),
            }
        }
        (Type::List, Value::Object(_)) => (": start each item with `- `", None),
        _ => ("", None),
    };
    refusals.suggest(
        Ground::Invalid,
        path,
        refusals.but(value, &[type_name(node.holds), hint].concat()),
        instead,
    );
}

fn scalar_violation(node: &Node, value: &Value) -> Option<String> {
    let limits = &node.constraints;
    if let Some(expected) = limits
        .format
        .as_deref()
        .filter(|format| *format != "int32")
        .and_then(|format| formats::violation(format, value))
    {
        return Some(expected.to_owned());
    }
    if node.go.is_none() && limits.format.as_deref() == Some("byte") && value == "" {
        return Some("base64 that is not empty".into());
    }
    if let (Some(pattern), Some(text)) = (&limits.pattern, value.as_str()) {
        return (!formats::matches(pattern, text))
            .then(|| format!("text that matches `{}`", pattern.text));
    }
    let number = value.as_f64()?;
    if let Some(low) =
        limits.minimum.filter(|low| number < low.limit || low.exclusive && number == low.limit)
    {
        return Some(format!("{} {}", if low.exclusive { "above" } else { "at least" }, low.limit));
    }
    if let Some(high) =
        limits.maximum.filter(|high| number > high.limit || high.exclusive && number == high.limit)
    {
        return Some(format!(
            "{} {}",
            if high.exclusive { "below" } else { "at most" },
            high.limit
        ));
    }
    let step =
        limits.multiple_of.filter(|step| (number / step - (number / step).round()).abs() > 1e-6)?;
    Some(format!("a multiple of {step}"))
}

fn size_violation(node: &Node, value: &Value) -> Option<String> {
    let (least, most) = (node.constraints.min_size, node.constraints.max_size);
    least.or(most)?;
    let (size, unit) = match value {
        Value::String(text) => (text.chars().count(), "characters"),
        Value::Array(items) => (items.len(), "items"),
        Value::Object(fields) => (fields.len(), "keys"),
        _ => return None,
    };
    let too_few = least
        .filter(|least| size < *least)
        .map(|least| format!("has {size} {unit}, but needs at least {least}"));
    too_few.or(most
        .filter(|most| size > *most)
        .map(|most| format!("has {size} {unit}, but may have at most {most}")))
}

fn branch_violation(node: &Node, value: &Value) -> Option<String> {
    let limits = &node.constraints;
    if limits.all_of.is_empty()
        && limits.any_of.is_empty()
        && limits.one_of.is_empty()
        && limits.not.is_none()
        || holds_unknown(value)
    {
        return None;
    }
    let fits = |branch: &&Node| {
        let mut faults = Refusals::about(value);
        walk(branch, value, &mut Vec::new(), &mut |node, value, path| {
            check(node, value, path, &mut faults)
        });
        !faults.any(Ground::Invalid)
    };
    let choices = |branches: &[Node]| {
        let names: Vec<_> =
            branches.iter().flat_map(Node::required).map(|key| format!("`{key}`")).collect();
        if names.len() == branches.len() {
            names.join(", ")
        } else {
            "the forms that the schema lists".to_owned()
        }
    };
    if !limits.one_of.is_empty() && limits.one_of.iter().filter(fits).count() != 1 {
        Some(format!("must have exactly one of {}", choices(&limits.one_of)))
    } else if !limits.any_of.is_empty() && !limits.any_of.iter().any(|branch| fits(&branch)) {
        Some(format!("must have one of {}", choices(&limits.any_of)))
    } else {
        let forbidden = limits.not.as_deref().filter(fits).is_some()
            || !limits.all_of.iter().all(|branch| fits(&branch));
        forbidden.then(|| "has a form that the schema rules out".to_owned())
    }
}

/// Server-side apply needs the items of a keyed list to differ, even where the kind itself does not.
pub(super) fn merge_keys(root: &Node, object: &Value, refusals: &mut Refusals) {
    let mut untyped: Option<Vec<Step>> = None;
    walk(root, object, &mut Vec::new(), &mut |node, value, path| match &node.go {
        _ if untyped.as_ref().is_some_and(|outer| path.starts_with(outer)) => {}
        Some(go) if go.untyped => untyped = Some(path.to_vec()),
        Some(_) => repeats(node, value, path, Ground::Unmergeable, refusals),
        None => {}
    });
}

fn repeats(node: &Node, list: &Value, path: &[Step], ground: Ground, refusals: &mut Refusals) {
    let mut seen = HashSet::new();
    for (index, item) in list.as_array().into_iter().flatten().enumerate() {
        let (identity, problem) = match &node.list {
            ListType::Atomic => return,
            ListType::Set => (vec![item], "repeats an earlier item".to_owned()),
            ListType::Keyed(keys) => (
                keys.iter().map(|key| &item[key]).collect(),
                format!("has the same `{}` as an earlier item", keys.join("` and `")),
            ),
        };
        if !is_unknown(item)
            && !identity.iter().any(|part| holds_unknown(part))
            && !seen.insert(identity)
        {
            refusals.push(ground, &[path, &[Step::Index(index)]].concat(), problem);
        }
    }
}
