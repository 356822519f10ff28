//! The `x-kubernetes-validations` of a CRD. Only a rule that evaluates to `false` refuses: one that cannot be
//! evaluated here, or might take long, is counted as not checked.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kube_cel::KubeCelExt;
use kube_cel::cel::objects::{Key, Map};
use kube_cel::cel::{Context, Program, Value as Cel};
use serde_json::Value;

use super::children;
use super::refusal::{Ground, Refusals};
use super::validate::{Visit, walk_update};
use crate::manifest::{Step, holds_unknown};
use crate::schema::{CelRule, ListType, Node, Type};

thread_local! {
    static LIBRARY: Context<'static> = Context::default().with_all();
}

/// Returns the number of rules that were not checked.
pub(super) fn validate(
    root: &Node,
    object: &Value,
    live: Option<&Value>,
    refusals: &mut Refusals,
    ratcheted: &mut Refusals,
) -> usize {
    let mut unchecked = 0;
    walk_update(root, object, live, false, &mut Vec::new(), &mut |visit| {
        for rule in visit.node.constraints.rules.iter().filter(|_| !visit.value.is_null()) {
            let is_transition = rule.text.contains("oldSelf");
            if is_transition && visit.old.is_none_or(Value::is_null) && !rule.optional_old_self {
                continue;
            }
            if holds_unknown(visit.value) || is_transition && visit.old.is_some_and(holds_unknown) {
                continue;
            }
            let into =
                if visit.unchanged && !is_transition { &mut *ratcheted } else { &mut *refusals };
            match evaluate(rule, &visit, is_transition) {
                Some(true) => {}
                Some(false) => {
                    let ground = if is_transition { Ground::Immutable } else { Ground::Invalid };
                    let says = rule.message.as_deref().map_or_else(
                        || format!("`{}`", rule.text.trim()),
                        |message| format!("\"{}\"", message.trim()),
                    );
                    into.push(
                        ground,
                        &reported_at(rule, visit.path),
                        format!("breaks the CRD's rule {says}"),
                    );
                }
                None => unchecked += 1,
            }
        }
    });
    unchecked
}

fn evaluate(rule: &CelRule, visit: &Visit, is_transition: bool) -> Option<bool> {
    let old = visit.old.filter(|_| is_transition);
    // The crate counts bytes where Kubernetes counts characters.
    let miscounts = rule.text.contains("size") && !visit.value.to_string().is_ascii();
    if rule.optional_old_self || miscounts || !is_cheap(&rule.text, visit.value) {
        return None;
    }
    let program = rule
        .compiled
        .get_or_init(|| catch_unwind(|| Program::compile(&rule.text).ok()).ok()?)
        .as_ref()?;
    let run = |sorted: bool| {
        LIBRARY.with(|library| {
            let mut scope = library.new_inner_scope();
            scope.add_variable_from_value("self", convert(Some(visit.node), visit.value, sorted)?);
            if let Some(old) = old {
                scope.add_variable_from_value("oldSelf", convert(Some(visit.node), old, sorted)?);
            }
            match catch_unwind(AssertUnwindSafe(|| program.execute(&scope))) {
                Ok(Ok(Cel::Bool(holds))) => Some(holds),
                _ => None,
            }
        })
    };
    // Sets and keyed lists are equal in any order.
    Some(run(false)? || is_transition && run(true)?)
}

/// Bounds the work before it starts, since an evaluation cannot be stopped: each nested loop multiplies it.
fn is_cheap(rule: &str, value: &Value) -> bool {
    const LOOPS: [&str; 6] = [".all", ".exists", ".exists_one", ".existsOne", ".map", ".filter"];
    const GROWS: [&str; 5] = [".replace", ".join", ".split", ".format", ".map"];
    fn widest(value: &Value) -> usize {
        children(value).map(|(_, child)| widest(child)).fold(children(value).count(), usize::max)
    }
    let (mut open, mut deepest, mut most_loops) = (Vec::new(), 0, 0);
    for (at, c) in rule.char_indices() {
        match c {
            '(' | '[' | '{' => {
                open.push(rule.get(..at).is_some_and(|before| {
                    LOOPS.iter().any(|name| before.trim_end().ends_with(name))
                }))
            }
            ')' | ']' | '}' => drop(open.pop()),
            _ => {}
        }
        deepest = deepest.max(open.len());
        most_loops = most_loops.max(open.iter().filter(|is_loop| **is_loop).count());
    }
    let growths: usize = GROWS.iter().map(|name| rule.matches(name).count()).sum();
    let operators = rule.matches(['+', '-', '*', '/', '?', '!', '.', '&', '|']).count();
    let width = widest(value).max(rule.matches(',').count()).max(2);
    rule.len() <= 4000
        && deepest <= 12
        && operators <= 400
        && growths <= 3
        && most_loops <= 4
        && !rule.contains("range")
        && u32::try_from(most_loops).is_ok_and(|loops| width.saturating_pow(loops) <= 200_000)
}

/// `None` for formats that CEL reads as types of their own and that cannot be built from text alone.
fn convert(node: Option<&Node>, value: &Value, sorted: bool) -> Option<Cel> {
    Some(match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Number(number) => {
            match number.as_i64().filter(|_| node.is_none_or(|node| node.holds != Type::Number)) {
                Some(integer) => Cel::Int(integer),
                None => Cel::Float(number.as_f64()?),
            }
        }
        Value::String(text) => match node.and_then(|node| node.constraints.format.as_deref()) {
            Some("duration") => construct("duration(text)", text)?,
            Some("date-time") => construct("timestamp(text)", text)?,
            Some("byte") => construct("base64.decode(text)", text)?,
            Some("date") => construct("timestamp(text + 'T00:00:00Z')", text)?,
            _ => Cel::String(Arc::new(text.clone())),
        },
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().collect();
            match node.map(|node| &node.list).filter(|_| sorted) {
                Some(ListType::Set) => items.sort_by_key(|item| item.to_string()),
                Some(ListType::Keyed(keys)) => items.sort_by_key(|item| {
                    keys.iter().map(|key| item[key].to_string()).collect::<Vec<_>>()
                }),
                _ => {}
            }
            let item_node = node.and_then(|node| node.items.as_deref());
            Cel::List(Arc::new(
                items
                    .into_iter()
                    .map(|item| convert(item_node, item, sorted))
                    .collect::<Option<_>>()?,
            ))
        }
        Value::Object(fields) => {
            let is_map = node.is_some_and(|node| node.values.is_some());
            let mut map = HashMap::new();
            for (key, child) in fields.iter().filter(|(_, child)| is_map || !child.is_null()) {
                let child = convert(node.and_then(|node| node.field(key)), child, sorted)?;
                if !is_map && escape(key) != *key {
                    map.insert(Key::String(Arc::new(escape(key))), child.clone());
                }
                map.insert(Key::String(Arc::new(key.clone())), child);
            }
            Cel::Map(Map { map: Arc::new(map) })
        }
    })
}

fn construct(expression: &str, text: &str) -> Option<Cel> {
    LIBRARY.with(|library| {
        let mut scope = library.new_inner_scope();
        scope.add_variable_from_value("text", text);
        Program::compile(expression).ok()?.execute(&scope).ok()
    })
}

/// The name under which CEL knows a field.
fn escape(key: &str) -> String {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package namespace return var void while";
    if RESERVED.split(' ').any(|word| word == key) {
        return format!("__{key}__");
    }
    key.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}

fn reported_at(rule: &CelRule, path: &[Step]) -> Vec<Step> {
    let below = rule.field_path.as_deref().filter(|below| !below.contains('[')).unwrap_or_default();
    path.iter()
        .cloned()
        .chain(below.split('.').filter(|key| !key.is_empty()).map(|key| Step::Key(key.to_owned())))
        .collect()
}
