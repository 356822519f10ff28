//! A path that stands for many fields, as `kinds.yaml` writes it.

use serde::Deserialize;

use crate::manifest::{FieldPath, Step, Value};

/// Keys with dots between them. `[]` is every item of a list, and `[a.b/c]` a key that holds dots.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Fields(Vec<Option<String>>);

impl From<String> for Fields {
    fn from(text: String) -> Self {
        let mut steps = Vec::new();
        for piece in text.split_inclusive(']') {
            let (dotted, bracketed) = piece.split_once('[').unzip();
            let keys = dotted.unwrap_or(piece).split('.').filter(|key| !key.is_empty());
            steps.extend(keys.map(|key| Some(key.into())));
            let key = bracketed.map(|key| key.trim_end_matches(']'));
            steps.extend(key.map(|key| (!key.is_empty()).then(|| key.into())));
        }
        Self(steps)
    }
}

impl Fields {
    /// Those that `object` has, starting from its field `at`.
    pub fn below<'a>(&self, object: &'a Value, at: &FieldPath) -> Vec<(FieldPath, &'a Value)> {
        let mut found = Vec::from_iter(at.get(object).map(|value| (Vec::new(), value)));
        for step in &self.0 {
            let inner = |(indices, value): (Vec<usize>, &'a Value)| match (step, value) {
                (Some(key), _) => Vec::from_iter(value.get(key).map(|inner| (indices, inner))),
                (None, Value::Array(items)) => {
                    let item = |(index, item)| ([&indices[..], &[index]].concat(), item);
                    items.iter().enumerate().map(item).collect()
                }
                (None, _) => Vec::new(),
            };
            found = found.into_iter().flat_map(inner).collect();
        }
        found.into_iter().map(|(indices, value)| (self.path(at, indices), value)).collect()
    }

    pub fn of<'a>(&self, object: &'a Value) -> Vec<(FieldPath, &'a Value)> {
        self.below(object, &FieldPath::default())
    }

    /// `indices` say which item of each list.
    pub fn path(&self, at: &FieldPath, indices: impl IntoIterator<Item = usize>) -> FieldPath {
        let mut indices = indices.into_iter();
        let steps = self.0.iter().map(|step| match step {
            Some(key) => Step::Key(key.clone()),
            None => Step::Index(indices.next().unwrap_or_default()),
        });
        FieldPath(at.0.iter().cloned().chain(steps).collect())
    }
}
