//! Keys that a mapping holds more than once.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::field::{FieldPath, Step};
use super::node::{Entry, Node};

/// Whoever has more than these in one document will look at all of it.
const MOST: usize = 100;

/// A key, held against the last time that it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeat {
    pub field: FieldPath,
    /// How often the key was written before.
    pub ordinal: usize,
    pub earlier: Written,
    pub later: Written,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Written {
    pub line: usize,
    /// Whether its value holds anything that the other's does not.
    pub has_more: bool,
}

impl Repeat {
    /// `metadata.annotations` or a key of it, which kustomize reads in a way of its own.
    pub fn is_in_annotations(&self) -> bool {
        self.field.starts_with(&FieldPath::of("metadata.annotations"))
    }
}

impl Node {
    /// What a merge key brings in is no repeat, and an alias does not repeat its anchor's.
    pub fn repeats(&self) -> Vec<Repeat> {
        let mut search = Search::default();
        search.visit(self);
        search.found
    }
}

#[derive(Default)]
struct Search {
    path: FieldPath,
    /// Where the keys of `found` start.
    told: HashSet<usize>,
    found: Vec<Repeat>,
}

impl Search {
    fn visit(&mut self, node: &Node) {
        for (index, item) in node.items().iter().enumerate() {
            self.path.0.push(Step::Index(index));
            self.visit(item);
            self.path.0.pop();
        }
        let mut seen = HashMap::new();
        for entry in node.entries() {
            self.path.0.push(Step::Key(entry.key.clone()));
            let (last, ordinal) = seen.entry(&entry.key).or_insert((entry, 0));
            if *ordinal > 0 {
                self.add(last, entry, *ordinal);
            }
            (*last, *ordinal) = (entry, *ordinal + 1);
            self.visit(&entry.value);
            self.path.0.pop();
        }
    }

    fn add(&mut self, earlier: &Entry, later: &Entry, ordinal: usize) {
        if self.found.len() < MOST && self.told.insert(later.key_span.start) {
            let (old, new) = (earlier.value.to_value(), later.value.to_value());
            self.found.push(Repeat {
                field: self.path.clone(),
                ordinal,
                earlier: Written { line: earlier.key_span.line, has_more: has_more(&old, &new) },
                later: Written { line: later.key_span.line, has_more: has_more(&new, &old) },
            });
        }
    }
}

fn has_more(one: &Value, other: &Value) -> bool {
    match one {
        Value::Null => false,
        Value::Object(map) => {
            map.iter().any(|(key, own)| other.get(key).is_none_or(|other| has_more(own, other)))
        }
        Value::Array(items) => {
            let others: HashSet<_> = other.as_array().into_iter().flatten().collect();
            items.iter().any(|item| !others.contains(item))
        }
        scalar => scalar != other,
    }
}

#[cfg(test)]
mod tests {
    use crate::manifest::parse;

    /// Each as its field, its two lines, and which of the two holds more.
    fn repeats(text: &str) -> Vec<(String, [usize; 2], [bool; 2])> {
        let found = parse(text).unwrap().remove(0).repeats().into_iter();
        found
            .map(|own| {
                let both = [own.earlier, own.later];
                (own.field.to_string(), both.map(|own| own.line), both.map(|own| own.has_more))
            })
            .collect()
    }

    #[test]
    fn a_key_is_the_same_however_it_is_quoted() {
        let found = repeats("a:\r\n- b: 1\r\n  'b': 2\r\n  \"b\": 2\r\n- b: 3\r\n");
        let field = || "a[0].b".to_owned();
        assert_eq!(found, [(field(), [2, 3], [true, true]), (field(), [3, 4], [false, false])]);
    }

    #[test]
    fn what_the_other_value_holds_too_is_not_more() {
        for text in ["a:\na: 1", "a: []\na: [1]", "a: [2]\na: [1, 2]", "a: {b: 1}\na: {b: 1, c: 2}"]
        {
            assert_eq!(repeats(text), [("a".into(), [1, 2], [false, true])], "{text}");
        }
    }

    #[test]
    fn merge_keys_and_aliases_repeat_nothing() {
        assert_eq!(repeats("a: &a {x: 1}\nb: {<<: *a, x: 2}\nc: {x: 2, <<: [*a, *a]}"), []);
        assert_eq!(repeats("a: &a {x: 1, x: 2}\nb: *a\nc: {<<: *a}").len(), 1);
    }
}
