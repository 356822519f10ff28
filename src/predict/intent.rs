//! What an author meant by a field that the schema does not have.

use std::collections::VecDeque;

use super::{Admission, Cause, Ground, Refusal};
use crate::manifest::{FieldPath, Step, Value};
use crate::schema::{Node, Type};
use crate::spelling;

pub enum Intent {
    /// Another name at the same level.
    Renamed(String),
    /// The same name at another level.
    Moved(FieldPath),
}

pub struct UnknownField<'a> {
    pub path: &'a FieldPath,
    pub intent: Option<Intent>,
}

/// The first of the fields that the server drops.
pub fn unknown_fields<'a>(
    root: &'a Node,
    manifest: &'a Value,
    admission: &'a Admission,
) -> impl Iterator<Item = UnknownField<'a>> {
    const MOST: usize = 50;
    let unknown = admission.alterations.iter().filter(|own| own.cause == Cause::Unknown);
    unknown
        .take(MOST)
        .map(|own| UnknownField { path: &own.path, intent: intent(root, manifest, &own.path) })
}

impl UnknownField<'_> {
    /// Whether the server only refuses because it dropped this, and misses what it was meant to be.
    pub fn explains(&self, refusal: &Refusal) -> bool {
        let meant = match &self.intent {
            Some(Intent::Renamed(name)) => self.path.parent().map(|parent| parent.key(name)),
            Some(Intent::Moved(place)) => Some(place.clone()),
            None => None,
        };
        refusal.ground == Ground::Invalid
            && meant.is_some_and(|meant| {
                refusal.path.starts_with(&meant) || meant.parent().as_ref() == Some(&refusal.path)
            })
    }
}

fn intent(root: &Node, manifest: &Value, field: &FieldPath) -> Option<Intent> {
    let (parent, key, value) = (field.parent()?, field.last_key()?, field.get(manifest)?);
    let (node, siblings) = (root.at(&parent.0)?, parent.get(manifest)?);
    let names = || node.fields().keys().map(String::as_str);
    let lower = key.to_lowercase();
    let respelt = || spelling::nearest(key, names()).map(|name| Intent::Renamed(name.into()));
    if names().any(|name| name.eq_ignore_ascii_case(key)) {
        return respelt();
    }
    // `name` for `secretName`, `minReplicas` for `minReplicaCount`.
    let extended = || {
        let stem = lower.trim_end_matches('s');
        let mut longer = node.fields().iter().filter(|(name, node)| {
            name.to_lowercase().contains(stem) && siblings.get(name).is_none() && takes(node, value)
        });
        longer
            .next()
            .filter(|_| stem.len() >= 4 && longer.next().is_none())
            .map(|(name, _)| Intent::Renamed(name.clone()))
    };
    let moved = |reach| other_level(root, manifest, &parent, key, value, reach).map(Intent::Moved);
    let is_free = |intent: &Intent| matches!(intent, Intent::Renamed(name) if siblings.get(name).is_none() && node.field(name).is_some_and(|node| takes(node, value)));
    respelt()
        .filter(is_free)
        .or_else(|| moved(1))
        .or_else(extended)
        .or_else(|| moved(4))
        .or_else(respelt)
}

fn takes(node: &Node, value: &Value) -> bool {
    match node.holds {
        _ if value.is_null() => true,
        Type::Any => true,
        Type::Object => value.is_object(),
        Type::List => value.is_array(),
        _ => !value.is_object() && !value.is_array(),
    }
}

/// The nearest free place for `key`, at most `reach` levels up or down from `start`.
fn other_level(
    root: &Node,
    manifest: &Value,
    start: &FieldPath,
    key: &str,
    value: &Value,
    reach: usize,
) -> Option<FieldPath> {
    const MOST_PLACES: usize = 2000;
    let (mut queue, mut seen) = (VecDeque::from([(start.clone(), 0)]), vec![start.clone()]);
    while let Some((place, distance)) = queue.pop_front() {
        let Some(node) = root.at(&place.0) else { continue };
        if node.fields().get(key).is_some_and(|node| takes(node, value))
            && place.key(key).get(manifest).is_none()
        {
            return Some(place.key(key));
        }
        let is_item = |path: &FieldPath| matches!(path.0.last(), Some(Step::Index(_)));
        let above = if is_item(&place) {
            place.parent().and_then(|list| list.parent())
        } else {
            place.parent()
        };
        let below = node.fields().iter().filter(|(name, _)| *name != "status").filter_map(
            |(name, child)| {
                let child_path = if child.holds == Type::List {
                    place.key(name).index(0)
                } else {
                    place.key(name)
                };
                // Only one level may be missing from git, or any common word would be found somewhere.
                let is_near = place.get(manifest).is_some()
                    && (child.holds == Type::Object || child_path.get(manifest).is_some());
                is_near.then_some(child_path)
            },
        );
        let mut next: Vec<_> = above
            .into_iter()
            .chain(below)
            .filter(|next| distance < reach && !seen.contains(next))
            .collect();
        next.sort_by_key(|next| next.get(manifest).is_none());
        for next in next.into_iter().take(MOST_PLACES.saturating_sub(seen.len())) {
            seen.push(next.clone());
            queue.push_back((next, distance + 1));
        }
    }
    None
}
