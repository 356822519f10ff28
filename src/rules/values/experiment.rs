//! Finds out by rendering which keys do nothing.

use crate::manifest::{FieldPath, Value};
use crate::model::{Release, Variation, are_alike};
use crate::rules::Probe;

/// A batch that has an effect is halved so many times. What is not told apart by then is left alone.
const HALVINGS: usize = 5;

/// Keys of one release that are tried together.
#[derive(Clone)]
pub struct Batch<'a> {
    pub release: Release<'a>,
    pub keys: Vec<FieldPath>,
}

type Then<'a> = Box<dyn FnOnce(Vec<Batch<'a>>) -> Probe<'a> + Send + 'a>;

/// Goes on with the keys that can be changed, and removed, with no effect on the render.
pub fn idle<'a>(
    batches: Vec<Batch<'a>>,
    then: impl FnOnce(Vec<Batch<'a>>) -> Probe<'a> + Send + 'a,
) -> Probe<'a> {
    let then = move |left| sift(left, Vec::new(), |_| Value::Null, HALVINGS, Box::new(then));
    sift(batches, Vec::new(), another, HALVINGS, Box::new(then))
}

fn sift<'a>(
    batches: Vec<Batch<'a>>,
    mut idle: Vec<Batch<'a>>,
    instead: fn(&Value) -> Value,
    halvings: usize,
    then: Then<'a>,
) -> Probe<'a> {
    if batches.is_empty() {
        return then(idle);
    }
    let both = |own: &Batch<'a>| [own.release.with(&[]), varied(&own.release, &own.keys, instead)];
    let variations = batches.iter().flat_map(both).collect();
    Probe::varying(variations, move |renders| {
        let mut halves = Vec::new();
        for (batch, [usual, varied]) in batches.into_iter().zip(renders.as_chunks().0) {
            match (usual, varied) {
                (Some(usual), Some(varied)) if are_alike(usual, varied) => idle.push(batch),
                (Some(_), _) if batch.keys.len() > 1 && halvings > 0 => {
                    let parts = batch.keys.chunks(batch.keys.len().div_ceil(2));
                    halves.extend(parts.map(|keys| Batch { keys: keys.into(), ..batch.clone() }));
                }
                _ => {}
            }
        }
        sift(halves, idle, instead, halvings.saturating_sub(1), then)
    })
}

pub fn varied<'a>(
    release: &Release<'a>,
    keys: &[FieldPath],
    instead: fn(&Value) -> Value,
) -> Variation<'a> {
    let change = |key: &FieldPath| Some((key.clone(), instead(key.get(&release.values)?)));
    release.with(&keys.iter().filter_map(change).collect::<Vec<_>>())
}

/// A value of the same shape that differs in every part.
pub fn another(value: &Value) -> Value {
    match value {
        Value::Bool(truth) => (!truth).into(),
        Value::Number(number) => number.as_i64().unwrap_or_default().wrapping_add(1).into(),
        Value::String(text) => format!("{text}1").into(),
        Value::Array(items) => items.iter().map(another).collect(),
        Value::Object(map) => map.iter().map(|(key, own)| (key.clone(), another(own))).collect(),
        Value::Null => Value::Null,
    }
}
