//! A place in a file, and the field that is written there.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::git::LineChanges;
use crate::manifest::{self, FieldPath, Node, ResourceId, Style};

#[derive(Clone, Debug)]
pub struct Spot {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub(super) last_line: usize,
    /// The first line of the text of a block scalar.
    pub(super) block_start: Option<usize>,
    /// `None` where the field is not plain YAML that can be edited.
    pub written: Option<Written>,
    pub(super) holds: Holds,
    /// Set if a chart that is not in this repository writes the field.
    pub in_foreign_chart: Option<Foreign>,
}

/// What the line has to do with the field that was looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    TheField,
    /// A chart's value that it holds under another name.
    AValue,
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Foreign {
    /// A sentence with a space before it.
    pub advice: String,
    /// The file that fingerprints hold, which stays the same when the version's line is shown.
    pub filed_under: String,
}

/// Says that the rendered `field` is written at `path` in a document of the spot's file.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub document: usize,
    pub(super) field: FieldPath,
    pub(super) path: FieldPath,
}

impl Written {
    /// Where a field near this one is, or would be, written.
    pub fn path_of(&self, other: &FieldPath) -> Option<FieldPath> {
        let shared =
            self.field.0.iter().zip(&other.0).take_while(|(own, other)| own == other).count();
        let kept = self.path.0.len().checked_sub(self.field.0.len() - shared)?;
        Some(FieldPath([&self.path.0[..kept], &other.0[shared..]].concat()))
    }
}

impl Spot {
    pub fn at_line(file: &str, line: usize) -> Self {
        Self {
            file: file.into(),
            line: line.max(1),
            column: 1,
            last_line: line,
            block_start: None,
            written: None,
            holds: Holds::TheField,
            in_foreign_chart: None,
        }
    }

    /// The line `line` of the text that stands here, if that is a block or a whole file.
    pub fn inside(self, line: usize) -> Self {
        self.block_start
            .map_or(self.clone(), |start| Self::at_line(&self.file, start + line.saturating_sub(1)))
    }
}

/// Says where a path of some document stands.
pub type SpotOf<'a> = dyn Fn(&FieldPath) -> Option<Spot> + 'a;

pub struct File {
    pub name: String,
    pub text: String,
    pub documents: Vec<Node>,
    pub changes: Option<LineChanges>,
    /// By kind and name.
    objects: OnceLock<HashMap<(String, String), Vec<ObjectAt>>>,
}

/// A document, and an item if that is a list.
type ObjectAt = (usize, Option<usize>);

impl File {
    pub fn new(name: &str, text: String, changes: Option<LineChanges>) -> Self {
        let documents = manifest::parse(&text).unwrap_or_default();
        Self { name: name.into(), text, documents, changes, objects: OnceLock::new() }
    }

    pub fn embedded(text: &str) -> Self {
        Self::new("", text.into(), None)
    }

    /// The object that is most like this one, with its document and its path in that.
    pub fn object_like(&self, id: &ResourceId) -> Option<(usize, FieldPath, &Node)> {
        let text_of = |at: ObjectAt, dotted| {
            self.object(at).get(&FieldPath::of(dotted)).and_then(Node::as_str).unwrap_or_default()
        };
        let all = || {
            self.documents.iter().enumerate().flat_map(|(index, document)| {
                let items = document.child("items").map_or(0, |list| list.items().len());
                [None].into_iter().chain((0..items).map(Some)).map(move |item| (index, item))
            })
        };
        let by_name = self.objects.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for at in all() {
                let key = (text_of(at, "kind").into(), text_of(at, "metadata.name").into());
                by_name.entry(key).or_default().push(at);
            }
            by_name
        });
        let likeness = |at: &ObjectAt| {
            let name = text_of(*at, "metadata.name");
            let is_near = text_of(*at, "metadata.namespace") == id.namespace;
            (
                text_of(*at, "kind") == id.kind,
                name == id.name,
                id.name.contains(name),
                is_near,
                name.len(),
            )
        };
        let namesakes = by_name.get(&(id.kind.clone(), id.name.clone())).cloned();
        let at =
            namesakes.unwrap_or_else(|| all().collect()).into_iter().rev().max_by_key(likeness)?;
        let path = at.1.map(|item| FieldPath::of("items").index(item));
        Some((at.0, path.unwrap_or_default(), self.object(at)))
    }

    fn object(&self, (document, item): ObjectAt) -> &Node {
        let root = &self.documents[document];
        item.and_then(|item| root.child("items")?.items().get(item)).unwrap_or(root)
    }

    pub fn spot(&self, document: usize, path: &FieldPath, field: &FieldPath) -> Spot {
        let Some(root) = self.documents.get(document) else { return Spot::at_line(&self.name, 1) };
        let (span, node) = (root.span_of(path), root.get(path));
        let content =
            node.and_then(|node| self.text.get(span.start..node.span.end)).unwrap_or_default();
        let block_start = node
            .filter(|node| node.style == Style::Block && node.as_str().is_some())
            .map(|_| span.line + 1);
        let written = Written { document, field: field.clone(), path: path.clone() };
        Spot {
            file: self.name.clone(),
            line: span.line,
            column: span.column,
            last_line: span.line + content.trim_end().matches('\n').count(),
            block_start,
            written: Some(written),
            holds: Holds::TheField,
            in_foreign_chart: None,
        }
    }
}
