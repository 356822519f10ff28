//! What edits mean, told on plain values. Both the edited text and its render are held to this.

use crate::manifest::{FieldPath, Map, Step, Value, scalar};

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Replaces a value, or adds the field and any maps above it.
    Set(FieldPath, Value),
    /// Makes a number or a boolean the string that it is spelt as.
    Quote(FieldPath),
    /// Takes a key with its value and comments to another place, or gives it another name.
    Move(FieldPath, FieldPath),
    /// Its comments stay.
    Remove(FieldPath),
    /// Replaces the first `old` on a line of any file; `new` may hold line breaks.
    Text { path: String, line: usize, old: String, new: String },
    /// For a finding on a line: an edit to a document of its file, with the fields as they are written.
    In(usize, Box<Edit>),
}

impl Edit {
    pub fn rename(field: FieldPath, name: &str) -> Self {
        let renamed = field.parent().unwrap_or_default().key(name);
        Self::Move(field, renamed)
    }

    /// The same edit, with each field at the place that `to` gives for it.
    pub fn placed(&self, to: impl Fn(&FieldPath) -> Option<FieldPath>) -> Option<Self> {
        Some(match self {
            Self::Set(field, value) => Self::Set(to(field)?, value.clone()),
            Self::Quote(field) => Self::Quote(to(field)?),
            Self::Move(from, place) => Self::Move(to(from)?, to(place)?),
            Self::Remove(field) => Self::Remove(to(field)?),
            Self::Text { .. } | Self::In(..) => self.clone(),
        })
    }

    pub(super) fn vacated(&self) -> Option<&FieldPath> {
        match self {
            Self::Move(field, _) | Self::Remove(field) => Some(field),
            _ => None,
        }
    }
}

/// Whether `after` is `before` with these edits, and with no other difference.
pub fn explains(edits: &[Edit], before: &Value, after: &Value) -> bool {
    let mut expected = before.clone();
    if !edits.iter().all(|edit| make(edit, &mut expected, after).is_some()) {
        return false;
    }
    let mut found = after.clone();
    for gone in edits.iter().filter_map(Edit::vacated) {
        for value in [&mut expected, &mut found] {
            left_empty(gone, value).and_then(|holder| take(value, &holder));
        }
    }
    expected == found
}

/// The collection that held `gone`, if it is empty and could as well be absent. Most maps could
/// not: `namespaceSelector: {}` and `automated: {}` say something.
pub fn left_empty(gone: &FieldPath, root: &Value) -> Option<FieldPath> {
    let holder = gone.parent()?;
    let Step::Key(name) = holder.0.last()? else { return None };
    let is_idle = match holder.get(root)? {
        Value::Array(items) => items.is_empty(),
        value => {
            matches!(name.as_str(), "labels" | "annotations")
                && value.as_object().map_or(value.is_null(), Map::is_empty)
        }
    };
    is_idle.then_some(holder)
}

/// A value does not know its spelling, so where that matters `after` is asked.
fn make(edit: &Edit, root: &mut Value, after: &Value) -> Option<()> {
    match edit {
        Edit::Set(field, Value::Number(number)) => {
            *slot(root, field)? = scalar::resolve(&number.to_string());
        }
        Edit::Set(field, value) => *slot(root, field)? = value.clone(),
        Edit::Quote(field) => {
            let (value, spelling) = (field.get_mut(root)?, field.get(after)?.as_str()?);
            if !value.is_string() {
                (scalar::resolve(spelling) == *value).then(|| *value = spelling.into())?;
            }
        }
        Edit::Move(from, to) => {
            let value = take(root, from).filter(|_| to.get(root).is_none())?;
            *slot(root, to)? = value;
        }
        Edit::Remove(field) => drop(take(root, field)?),
        // Its fields are those of a file, and not of what is rendered.
        Edit::In(..) => return None,
        Edit::Text { old, new, .. } => {
            let replaced = |(field, value): (FieldPath, &Value)| {
                let text = Value::from(value.as_str()?.replacen(old, new, 1));
                (field.get(after) == Some(&text)).then_some((field, text))
            };
            let texts: Vec<_> = FieldPath::leaves(root).into_iter().filter_map(replaced).collect();
            for (field, text) in texts {
                *field.get_mut(root)? = text;
            }
        }
    }
    Some(())
}

fn slot<'a>(root: &'a mut Value, field: &FieldPath) -> Option<&'a mut Value> {
    field.0.iter().try_fold(root, |value, step| match step {
        Step::Key(key) => {
            if value.is_null() {
                *value = Map::new().into();
            }
            Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
        Step::Index(index) => {
            let items = value.as_array_mut()?;
            items.extend((*index == items.len()).then_some(Value::Null));
            items.get_mut(*index)
        }
    })
}

fn take(root: &mut Value, field: &FieldPath) -> Option<Value> {
    match (field.parent()?.get_mut(root)?, field.0.last()?) {
        (Value::Object(map), Step::Key(key)) => map.shift_remove(key),
        (Value::Array(items), Step::Index(index)) if *index < items.len() => {
            Some(items.remove(*index))
        }
        _ => None,
    }
}
