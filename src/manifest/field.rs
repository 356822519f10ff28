//! The path to a field inside an object.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scalar_text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FieldPath(pub Vec<Step>);

/// Keys that tell the items of a list apart, best first.
const ITEM_NAMES: [&str; 8] =
    ["name", "containerName", "mountPath", "secretKey", "containerPort", "port", "key", "host"];

impl FieldPath {
    /// A path of keys that hold no dots themselves.
    pub fn of(dotted: &str) -> Self {
        Self::default().join(dotted)
    }

    pub fn join(&self, dotted: &str) -> Self {
        let keys = dotted.split('.').filter(|key| !key.is_empty()).map(|key| Step::Key(key.into()));
        Self(self.0.iter().cloned().chain(keys).collect())
    }

    /// One more key, which may hold dots.
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, parent)| Self(parent.to_vec()))
    }

    pub fn last_key(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        })
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    pub fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(object, |value, step| step.get(value))
    }

    pub fn get_mut<'a>(&self, object: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(object, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })
    }

    /// The path with list items by name and never by position, so that it survives a reordering.
    pub fn identity(&self, object: &Value) -> String {
        let mut text = String::new();
        let mut value = Some(object);
        for step in &self.0 {
            value = value.and_then(|value| step.get(value));
            let _ = match step {
                Step::Key(key) => write!(text, ".{key}"),
                Step::Index(_) => {
                    write!(text, "[{}]", value.and_then(item_name).unwrap_or_default())
                }
            };
        }
        text
    }

    /// Every scalar and empty collection in `object`, with its path.
    pub fn leaves(object: &Value) -> Vec<(Self, &Value)> {
        fn walk<'a>(path: FieldPath, value: &'a Value, found: &mut Vec<(FieldPath, &'a Value)>) {
            match value {
                Value::Object(map) if !map.is_empty() => {
                    map.iter().for_each(|(key, value)| walk(path.key(key), value, found))
                }
                Value::Array(items) if !items.is_empty() => items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| walk(path.index(index), item, found)),
                leaf => found.push((path, leaf)),
            }
        }
        let mut found = Vec::new();
        walk(Self::default(), object, &mut found);
        found
    }
}

impl Step {
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        }
    }
}

/// What tells a list item from its neighbours.
pub(super) fn item_name(item: &Value) -> Option<String> {
    scalar_text(item).or_else(|| ITEM_NAMES.iter().find_map(|key| scalar_text(&item[key])))
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(out, "[{index}]")?,
                Step::Key(key) if key.contains('.') => write!(out, "[{key:?}]")?,
                Step::Key(key) if position == 0 => out.write_str(key)?,
                Step::Key(key) => write!(out, ".{key}")?,
            }
        }
        Ok(())
    }
}

/// The steps of a JSON Pointer as Argo CD and kubectl read it: what stands before the first slash
/// is dropped, and a stray `~` stands for itself.
pub fn pointer_steps(pointer: &str) -> Option<Vec<String>> {
    let decoded = |step: &str| {
        jsonptr::Token::from_encoded(step).map_or(step.into(), |token| token.decoded().into())
    };
    (pointer.is_empty() || pointer.contains('/'))
        .then(|| pointer.split('/').skip(1).map(decoded).collect())
}
