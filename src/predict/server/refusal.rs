//! Why the server refuses an object, in words that never quote a Secret.

use serde_json::Value;

use super::spot::Spot;
use crate::manifest::{FieldPath, Step};

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub ground: Ground,
    pub path: FieldPath,
    /// Completes a sentence that starts with the field: "must be at most 15 characters long".
    pub problem: String,
    /// `problem` shows the value, so two that read alike are one value that was copied.
    pub shows_value: bool,
    pub instead: Option<Meant>,
}

pub(super) struct Problem {
    text: String,
    shows_value: bool,
}

impl Problem {
    pub fn of_value(value: &str, rest: &str) -> Self {
        Self { text: format!("is `{value}`, {rest}"), shows_value: true }
    }
}

impl<T: Into<String>> From<T> for Problem {
    fn from(text: T) -> Self {
        Self { text: text.into(), shows_value: false }
    }
}

/// What was plainly meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Meant {
    Value(Value),
    /// The text that was written. It may be `Off`, `0755` or `1.10`, which the value no longer shows.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    Invalid,
    UnknownField,
    /// Only server-side apply minds: two items of a list share a key, or a typed field is null.
    Unmergeable,
    /// Server-side apply would empty a map, unless another manager has keys in it.
    Emptied,
    /// This update passes, and the same manifest is refused at the next sync.
    NextSync,
    /// Argo CD cannot read the manifest, so it never reaches the server.
    Unreadable,
    Immutable,
    /// Immutable, unless the live object already has the new value or is gone, which git does not show.
    LikelyImmutable,
    LastAppliedTooLarge,
    TooLarge,
}

pub(super) struct Refusals {
    list: Vec<Refusal>,
    secret: bool,
}

impl Refusals {
    pub fn about(manifest: &Value) -> Self {
        Self { list: Vec::new(), secret: manifest["kind"] == "Secret" }
    }

    pub fn push(&mut self, ground: Ground, path: &[Step], problem: impl Into<Problem>) {
        self.suggest(ground, path, problem, None);
    }

    /// Keeps the first reason for each field: one is enough to act on.
    pub fn suggest(
        &mut self,
        ground: Ground,
        path: &[Step],
        problem: impl Into<Problem>,
        instead: Option<Meant>,
    ) {
        const ENOUGH: usize = 200;
        if self.list.len() < ENOUGH && !self.list.iter().any(|known| known.path.0 == path) {
            let (path, instead) = (FieldPath(path.to_vec()), instead.filter(|_| !self.secret));
            let Problem { text: problem, shows_value } = problem.into();
            self.list.push(Refusal { ground, path, problem, shows_value, instead });
        }
    }

    pub fn invalid(&mut self, spot: &Spot, problem: impl Into<Problem>) {
        self.push(Ground::Invalid, &spot.path, problem);
    }

    /// Refuses the value at `spot`: "is `x`, but must be {expected}".
    pub fn expected(&mut self, spot: &Spot, expected: &str) {
        self.invalid(spot, self.but(spot.value, expected));
    }

    pub fn require(&mut self, spot: &Spot) {
        if spot.is_missing() {
            self.invalid(spot, "is required");
        }
    }

    pub fn but(&self, value: &Value, expected: &str) -> Problem {
        const LONGEST: usize = 70;
        let text = value.to_string();
        match value {
            Value::Object(_) => format!("is a map, but must be {expected}").into(),
            Value::Array(_) => format!("is a list, but must be {expected}").into(),
            _ if self.secret || text.len() > LONGEST || text.contains('`') => {
                format!("must be {expected}").into()
            }
            _ => Problem::of_value(&text, &format!("but must be {expected}")),
        }
    }

    pub fn any(&self, ground: Ground) -> bool {
        self.list.iter().any(|refusal| refusal.ground == ground)
    }

    pub fn into_list(self) -> Vec<Refusal> {
        self.list
    }
}
