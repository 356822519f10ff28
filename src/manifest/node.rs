//! A value that remembers where it was written.

use serde_json::Value;

use super::field::item_name;
use super::{FieldPath, Step};

/// Lines and columns count from 1; `start` and `end` are byte offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub line: usize,
    pub column: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// An indented collection, or a scalar under `|` or `>`.
    Block,
    /// A collection in brackets.
    Flow,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub style: Style,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => items.iter().map(Node::to_value).collect(),
            NodeKind::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_value())).collect()
            }
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    /// Of repeated keys the last counts.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub fn child(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn get(&self, path: &FieldPath) -> Option<&Node> {
        path.0.iter().try_fold(self, |node, step| match step {
            Step::Key(key) => node.child(key),
            Step::Index(index) => node.items().get(*index),
        })
    }

    /// Where the field starts: at its key if it has one. Falls back to the nearest parent.
    pub fn span_of(&self, path: &FieldPath) -> Span {
        let Some(parent) = path.parent() else { return self.span };
        let own = match path.0.last() {
            Some(Step::Key(key)) => {
                self.get(&parent).and_then(|node| node.entry(key)).map(|entry| entry.key_span)
            }
            _ => self.get(path).map(|node| node.span),
        };
        own.unwrap_or_else(|| self.span_of(&parent))
    }

    /// Follows a path of `rendered` as far as this node has it. Patches reorder lists, so items
    /// are matched by name where they have one.
    pub fn follow(&self, path: &FieldPath, rendered: &Value) -> FieldPath {
        let (mut node, mut value, mut reached) = (self, Some(rendered), FieldPath::default());
        for step in &path.0 {
            value = value.and_then(|value| step.get(value));
            let next = match step {
                Step::Key(key) => node.child(key).map(|child| (child, step.clone())),
                Step::Index(index) => node
                    .position_of(*index, value)
                    .and_then(|index| Some((node.items().get(index)?, Step::Index(index)))),
            };
            let Some((child, step)) = next else { break };
            node = child;
            reached.0.push(step);
        }
        reached
    }

    fn position_of(&self, index: usize, wanted: Option<&Value>) -> Option<usize> {
        let Some(name) = wanted.and_then(item_name) else { return Some(index) };
        let names: Vec<_> = self.items().iter().map(|item| item_name(&item.to_value())).collect();
        let is_wanted = |other: &Option<String>| other.as_ref() == Some(&name);
        // A template, a variable or a name prefix makes the written name differ from the rendered one.
        let may_become = |other: &Option<String>| {
            other
                .as_ref()
                .is_none_or(|other| other.contains(['{', '$']) || name.contains(other.as_str()))
        };
        let here = names.get(index);
        here.is_some_and(is_wanted)
            .then_some(index)
            .or_else(|| names.iter().position(is_wanted))
            .or_else(|| here.is_some_and(may_become).then_some(index))
    }
}
