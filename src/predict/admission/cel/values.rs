//! Operations on values, any part of which may be unknown.

use std::cmp::Ordering;
use std::sync::Arc;

use kube_cel::cel::Value as Cel;
use kube_cel::cel::objects::{Key, Map, OptionalValue};

use crate::budget::{Budget, steps_for};
use crate::limits;
use crate::manifest::{UNKNOWN, Value};

#[derive(Clone)]
pub enum Stop {
    /// The server meets this error too: "no such key `volumes`".
    Error(String),
    /// It rests on what git does not show, or on CEL that presync lacks.
    Unknown,
}

pub type Evaluated = Result<Cel, Stop>;

pub fn of(value: &Value) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| Cel::Float(number.as_f64().unwrap_or_default()), Cel::Int),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Cel::List(Arc::new(items.iter().map(of).collect())),
        Value::Object(fields) => {
            let entries =
                fields.iter().map(|(key, value)| (Key::String(Arc::new(key.clone())), of(value)));
            Cel::Map(Map { map: Arc::new(entries.collect()) })
        }
    }
}

/// For a value that is taken out of a list or a map.
pub fn known(value: &Cel) -> Evaluated {
    match value {
        Cel::String(text) if text.contains(UNKNOWN) => Err(Stop::Unknown),
        _ => Ok(value.clone()),
    }
}

/// Pays for reading all of a value, and says whether all of it is known.
pub fn read(value: &Cel, budget: &Budget, depth: usize) -> Result<bool, Stop> {
    let (steps, parts) = match value {
        Cel::String(text) => (steps_for(text.len()), Vec::new()),
        Cel::Bytes(bytes) => (steps_for(bytes.len()), Vec::new()),
        Cel::List(items) => (1, items.to_vec()),
        Cel::Map(map) => {
            (1, map.map.iter().flat_map(|(key, value)| [key.into(), value.clone()]).collect())
        }
        _ => (1, Vec::from_iter(as_optional(value).flatten().cloned())),
    };
    if budget.spend(steps).is_err() || depth > limits::NESTING {
        return Err(Stop::Unknown);
    }
    parts
        .iter()
        .try_fold(known(value).is_ok(), |all, part| Ok(read(part, budget, depth + 1)? && all))
}

pub fn optional(value: Option<Cel>) -> Cel {
    Cel::Opaque(Arc::new(value.map_or_else(OptionalValue::none, OptionalValue::of)))
}

pub fn as_optional(value: &Cel) -> Option<Option<&Cel>> {
    let Cel::Opaque(inner) = value else { return None };
    inner.downcast_ref::<OptionalValue>().map(OptionalValue::value)
}

/// What a map or list holds there, known or not. Anything else holds nothing.
pub fn member<'a>(holder: &'a Cel, key: &Cel) -> Result<Option<&'a Cel>, Stop> {
    match (holder, key) {
        (Cel::List(items), Cel::Int(index)) => {
            Ok(usize::try_from(*index).ok().and_then(|index| items.get(index)))
        }
        (Cel::Map(map), _) => {
            let key: Key = key.clone().try_into().map_err(|_| Stop::Unknown)?;
            match map.map.get(&key) {
                None if has_unknown_key(map) => Err(Stop::Unknown),
                found => Ok(found),
            }
        }
        (Cel::Null | Cel::Bool(_) | Cel::Int(_) | Cel::Float(_) | Cel::String(_), _) => Ok(None),
        _ => Err(Stop::Unknown),
    }
}

fn has_unknown_key(map: &Map) -> bool {
    map.map.keys().any(|key| matches!(key, Key::String(text) if text.contains(UNKNOWN)))
}

/// `holder.key` and `holder[key]`, or with `is_optional` the same with a question mark.
pub fn select(holder: &Cel, key: &Cel, is_optional: bool) -> Evaluated {
    let (holder, is_optional) =
        as_optional(holder).map_or((Some(holder), is_optional), |inner| (inner, true));
    let found =
        holder.map(|holder| member(holder, key)).transpose()?.flatten().map(known).transpose()?;
    match (found, key) {
        (found, _) if is_optional => Ok(optional(found)),
        (Some(found), _) => Ok(found),
        (None, Cel::String(key)) => Err(Stop::Error(format!("no such key `{key}`"))),
        (None, _) => Err(Stop::Error("an index out of range".into())),
    }
}

/// The index or key of each member, and the member.
pub fn members(value: &Cel) -> Result<Vec<(Cel, Cel)>, Stop> {
    match value {
        Cel::List(items) => Ok((0..).map(Cel::Int).zip(items.iter().cloned()).collect()),
        Cel::Map(map) if !has_unknown_key(map) => {
            let mut entries: Vec<_> = map.map.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            Ok(entries.into_iter().map(|(key, value)| (key.into(), value.clone())).collect())
        }
        _ => Err(Stop::Unknown),
    }
}

pub fn size(value: &Cel) -> Evaluated {
    let size = match value {
        Cel::String(text) => text.chars().count(),
        Cel::Bytes(bytes) => bytes.len(),
        Cel::List(items) => items.len(),
        Cel::Map(map) if !has_unknown_key(map) => map.map.len(),
        _ => return Err(Stop::Unknown),
    };
    i64::try_from(size).map(Cel::Int).map_err(|_| Stop::Unknown)
}

pub fn equal(left: &Cel, right: &Cel, budget: &Budget) -> Result<bool, Stop> {
    let is_plain = matches!((left, right), (Cel::Null, _) | (_, Cel::Null));
    let is_known = is_plain || read(left, budget, 0)? && read(right, budget, 0)?;
    is_known.then(|| left == right).ok_or(Stop::Unknown)
}

pub fn compare(left: &Cel, right: &Cel) -> Result<Ordering, Stop> {
    match (left, right) {
        (Cel::String(_), Cel::Int(_) | Cel::Float(_))
        | (Cel::Int(_) | Cel::Float(_), Cel::String(_)) => {
            Err(Stop::Error("a comparison of text with a number".into()))
        }
        _ => left.partial_cmp(right).ok_or(Stop::Unknown),
    }
}

/// `||` over the answers if `decisive` is true, and `&&` if it is false. A decisive answer hides
/// every error, so an unknown one may too.
pub fn settle(decisive: bool, answers: impl IntoIterator<Item = Evaluated>) -> Evaluated {
    let mut verdict = Ok(Cel::Bool(!decisive));
    for answer in answers {
        match answer {
            Ok(Cel::Bool(holds)) if holds == decisive => return answer,
            Ok(Cel::Bool(_)) => {}
            Err(Stop::Error(_)) => verdict = verdict.and(answer),
            _ => verdict = Err(Stop::Unknown),
        }
    }
    verdict
}
