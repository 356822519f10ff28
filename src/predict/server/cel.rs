//! The `x-kubernetes-validations` of a CRD. A rule refuses if it is `false`, or reads a field that is not there.
//! One that cannot be evaluated here, or passes a limit, is counted as not checked.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use kube_cel::cel::objects::{Key, Map};
use kube_cel::cel::{ExecutionError, Program, Value as Cel};
use serde_json::Value;

use super::cel_cost::{self, LIBRARY};
use super::refusal::{Ground, Refusals};
use super::validate::{Visit, walk_update};
use crate::budget::{Bound, Budget, weight};
use crate::limits;
use crate::manifest::{Step, holds_unknown};
use crate::schema::{CelRule, ListType, Node, Type};

/// For each value that a rule is given.
const STEPS_TO_CONVERT: usize = 4;

#[derive(Default)]
pub(super) struct Unchecked {
    pub rules: usize,
    pub passed: Option<Bound>,
}

/// For all the rules on one object.
pub fn steps_on(object: &Value) -> usize {
    (limits::CEL_STEPS_PER_VALUE * weight(object))
        .clamp(*limits::CEL_STEPS.start(), *limits::CEL_STEPS.end())
}

pub(super) fn validate(
    root: &Node,
    object: &Value,
    live: Option<&Value>,
    refusals: &mut Refusals,
    ratcheted: &mut Refusals,
) -> Unchecked {
    let mut unchecked = Unchecked::default();
    let steps = steps_on(object);
    let budget = Budget::new(steps, Bound::CelSteps(steps));
    walk_update(root, object, live, false, &mut Vec::new(), &mut |visit| {
        let is_unknown = LazyCell::new(|| holds_unknown(visit.value));
        let was_unknown = LazyCell::new(|| visit.old.is_some_and(holds_unknown));
        for rule in visit.node.constraints.rules.iter().filter(|_| !visit.value.is_null()) {
            let is_transition = rule.text.contains("oldSelf");
            if is_transition && visit.old.is_none_or(Value::is_null) && !rule.optional_old_self {
                continue;
            }
            if *is_unknown || is_transition && *was_unknown {
                continue;
            }
            let into =
                if visit.unchanged && !is_transition { &mut *ratcheted } else { &mut *refusals };
            match evaluate(rule, &visit, is_transition, &budget) {
                Ok(Some(true)) => {}
                Ok(Some(false)) => {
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
                undecided => {
                    unchecked.rules += 1;
                    unchecked.passed = unchecked.passed.or(undecided.err());
                }
            }
        }
    });
    unchecked
}

fn evaluate(
    rule: &CelRule,
    visit: &Visit,
    is_transition: bool,
    whole: &Budget,
) -> Result<Option<bool>, Bound> {
    cel_cost::check_size(&rule.text)?;
    whole.check()?;
    let old = visit.old.filter(|_| is_transition);
    let values = weight(visit.value) + old.map_or(0, weight);
    whole.spend(rule.text.len() / 4 + STEPS_TO_CONVERT * values)?;
    // The crate counts bytes where Kubernetes counts characters.
    let miscounts = rule.text.contains("size") && !visit.value.to_string().is_ascii();
    if rule.optional_old_self || miscounts {
        return Ok(None);
    }
    let compiled = rule.compiled.get_or_init(|| cel_cost::compile(&rule.text));
    let Some(tree) = compiled.as_ref().map_err(|bound| *bound)? else { return Ok(None) };
    // Kubernetes passes over an error in these where the crate may not.
    let may_absorb_errors =
        [".all(", ".exists", ".?", "[?"].iter().any(|own| rule.text.contains(own));
    // One costly rule must leave steps for the others.
    let own = whole.half();
    let run = |sorted: bool| {
        LIBRARY.with(|library| {
            let mut scope = library.new_inner_scope();
            scope.add_variable_from_value("self", convert(Some(visit.node), visit.value, sorted)?);
            if let Some(old) = old {
                scope.add_variable_from_value("oldSelf", convert(Some(visit.node), old, sorted)?);
            }
            match cel_cost::result_of(tree, &scope, &own)? {
                Ok(Cel::Bool(holds)) => Some(holds),
                Err(ExecutionError::NoSuchKey(_)) if !may_absorb_errors => Some(false),
                _ => None,
            }
        })
    };
    // Sets and keyed lists are equal in any order.
    let holds = run(false).and_then(|holds| Some(holds || is_transition && run(true)?));
    whole.spend(own.used())?;
    own.check().map(|()| holds)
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
        Value::String(text) => {
            let format = node.and_then(|node| node.constraints.format.as_deref());
            construct(format.unwrap_or_default(), text)?
        }
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().collect();
            match node.map(|node| &node.list).filter(|_| sorted) {
                Some(ListType::Set) => items.sort_by_cached_key(|item| item.to_string()),
                Some(ListType::Keyed(keys)) => items.sort_by_cached_key(|item| {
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

fn construct(format: &str, text: &str) -> Option<Cel> {
    static PROGRAMS: LazyLock<HashMap<&str, Program>> = LazyLock::new(|| {
        let formats = [
            ("duration", "duration(text)"),
            ("date-time", "timestamp(text)"),
            ("byte", "base64.decode(text)"),
            ("date", "timestamp(text + 'T00:00:00Z')"),
        ];
        formats
            .iter()
            .filter_map(|(name, code)| Some((*name, Program::compile(code).ok()?)))
            .collect()
    });
    let Some(program) = PROGRAMS.get(format) else { return Some(text.into()) };
    LIBRARY.with(|library| {
        let mut scope = library.new_inner_scope();
        scope.add_variable_from_value("text", text);
        catch_unwind(AssertUnwindSafe(|| program.execute(&scope))).ok()?.ok()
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
