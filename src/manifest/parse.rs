//! Builds nodes from YAML events: anchors, merge keys and the limits on both.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarKind, ScalarStyle, StrInput, StructureStyle, Tag};
use serde_json::Value;

use super::{Entry, Node, NodeKind, Span, Step, Style, scalar, scalar_text};
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// A comment without its `#`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub line: usize,
    pub text: String,
    /// Where it is, with the `#`.
    pub bytes: Range<usize>,
}

/// The documents of a YAML or JSON text, without the empty ones.
pub fn parse(text: &str) -> Result<Vec<Node>, ParseError> {
    build(text, Builder::default())
}

/// The same with nothing expanded: an alias is the string `*name`, and `<<` a key like any other.
pub(super) fn as_written(text: &str) -> Result<Vec<Node>, ParseError> {
    build(text, Builder { unexpanded: Some(text), ..Builder::default() })
}

fn build(text: &str, mut builder: Builder) -> Result<Vec<Node>, ParseError> {
    for event in parser(text, false) {
        let (event, span) = event.map_err(|error| ParseError {
            line: error.marker().line(),
            column: error.marker().col() + 1,
            cause: error.info(),
        })?;
        let bytes = span.byte_range().unwrap_or_default();
        let span = Span {
            line: span.start.line(),
            column: span.start.col() + 1,
            start: bytes.start,
            end: bytes.end,
        };
        builder.take(event, span).map_err(|cause| ParseError {
            line: span.line,
            column: span.column,
            cause,
        })?;
    }
    Ok(builder.documents)
}

/// The first document as a plain value; null if there is none.
pub fn parse_value(text: &str) -> Result<Value, ParseError> {
    Ok(parse(text)?.first().map_or(Value::Null, Node::to_value))
}

/// The comments of a YAML text, up to its first syntax error.
pub fn comments(text: &str) -> Vec<Comment> {
    parser(text, true)
        .map_while(Result::ok)
        .filter_map(|(event, span)| match event {
            Event::Comment { value, .. } => Some(Comment {
                line: span.start.line(),
                text: value.into_owned(),
                bytes: span.byte_range()?,
            }),
            _ => None,
        })
        .collect()
}

fn parser(text: &str, emit_comments: bool) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! {
        emit_comments: emit_comments,
        max_buffered_comment_events: 1 << 20,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    Parser::new_from_str_with_options(text, options)
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

struct Open {
    node: Node,
    anchor: usize,
    size: Size,
    pending_key: Option<Node>,
    merged: Vec<Entry>,
    path_bytes: usize,
}

#[derive(Default)]
struct Builder<'a> {
    /// The text, if aliases are to stay as they are written in it.
    unexpanded: Option<&'a str>,
    documents: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    copied: Size,
    /// The values that are written out.
    written: usize,
    /// Of the paths to the values of this document so far.
    path_bytes: usize,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<(), String> {
        self.written += 1;
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = Size { values: 1, bytes: value.len(), depth: 0 };
                self.charge_paths(1)?;
                self.add(scalar_node(&value, style, tag.as_deref(), span), anchor_id, size)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                self.start(NodeKind::List(Vec::new()), style, anchor_id, span)
            }
            Event::MappingStart { style, anchor_id, .. } => {
                self.start(NodeKind::Map(Vec::new()), style, anchor_id, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            Event::Alias { anchor_id, .. } => {
                if let Some(text) = self.unexpanded {
                    let kind = NodeKind::Scalar(text.get(span.start..span.end).into());
                    return self.add(Node { span, style: Style::Plain, kind }, 0, Size::default());
                }
                let size = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or("an alias names a value that contains it")?
                    .1;
                self.charge(size)?;
                self.charge_paths(size.values)?;
                let node = self.anchors[&anchor_id].0.clone();
                self.add(Node { span, ..node }, 0, size)
            }
            _ => Ok(()),
        }
    }

    fn charge(&mut self, size: Size) -> Result<(), String> {
        self.copied.values += size.values;
        self.copied.bytes += size.bytes;
        if self.copied.values > limits::ALIAS_VALUES || self.copied.bytes > limits::ALIAS_BYTES {
            return Err(format!(
                "aliases expand past the limit of {} values or {} MiB",
                limits::ALIAS_VALUES,
                limits::ALIAS_BYTES >> 20
            ));
        }
        if self.copied.values > limits::ALIAS_FACTOR * self.written {
            let factor = limits::ALIAS_FACTOR;
            return Err(format!("aliases expand past the limit of {factor} times what is written"));
        }
        Ok(())
    }

    /// The size of the path to the next value.
    fn next_path_bytes(&self) -> usize {
        self.open.last().map_or(0, |parent| {
            let key = parent.pending_key.as_ref().and_then(Node::as_str).map_or(0, str::len);
            parent.path_bytes + size_of::<Step>() + key
        })
    }

    /// Rules list each value with its whole path, so a long key counts again for all that is under it.
    fn charge_paths(&mut self, values: usize) -> Result<(), String> {
        self.path_bytes += values * self.next_path_bytes();
        if self.path_bytes > limits::PATH_BYTES {
            let mebibytes = limits::PATH_BYTES >> 20;
            return Err(format!("the paths to its values pass the limit of {mebibytes} MiB"));
        }
        Ok(())
    }

    fn check_depth(&self, below: usize) -> Result<(), String> {
        if self.open.len() + below > limits::NESTING {
            return Err(format!("values nest past the limit of {} levels", limits::NESTING));
        }
        Ok(())
    }

    fn start(
        &mut self,
        kind: NodeKind,
        style: StructureStyle,
        anchor: usize,
        span: Span,
    ) -> Result<(), String> {
        self.check_depth(1)?;
        self.charge_paths(1)?;
        let style = if matches!(style, StructureStyle::Flow) { Style::Flow } else { Style::Block };
        let size = Size { values: 1, bytes: 0, depth: 1 };
        self.open.push(Open {
            node: Node { span, style, kind },
            anchor,
            size,
            pending_key: None,
            merged: Vec::new(),
            path_bytes: self.next_path_bytes(),
        });
        Ok(())
    }

    fn end(&mut self, span: Span) -> Result<(), String> {
        let Some(Open { mut node, anchor, size, merged, .. }) = self.open.pop() else {
            return Ok(());
        };
        if node.style == Style::Flow {
            node.span.end = span.end;
        }
        if let NodeKind::Map(entries) = &mut node.kind
            && !merged.is_empty()
        {
            let mut keys: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            entries.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
        }
        self.add(node, anchor, size)
    }

    fn add(&mut self, node: Node, anchor: usize, size: Size) -> Result<(), String> {
        self.check_depth(size.depth)?;
        if anchor != 0 {
            self.charge(size)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            self.path_bytes = 0;
            if !matches!(node.kind, NodeKind::Scalar(Value::Null)) {
                self.documents.push(node);
            }
            return Ok(());
        };
        parent.size.values += size.values;
        parent.size.bytes += size.bytes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
        parent.node.span.end = parent.node.span.end.max(node.span.end);
        match (&mut parent.node.kind, parent.pending_key.take()) {
            (NodeKind::List(items), _) => items.push(node),
            (_, Some(key))
                if self.unexpanded.is_none()
                    && key.style == Style::Plain
                    && key.as_str() == Some("<<") =>
            {
                parent.merged.extend(merged_entries(node)?)
            }
            (NodeKind::Map(entries), Some(key)) => {
                entries.push(Entry { key: key_text(&key)?, key_span: key.span, value: node })
            }
            _ => parent.pending_key = Some(node),
        }
        Ok(())
    }
}

fn key_text(key: &Node) -> Result<String, String> {
    match &key.kind {
        NodeKind::Scalar(value) => Ok(scalar_text(value).unwrap_or_else(|| "null".into())),
        _ => Err("a key is a list or a map; an unquoted `{{ … }}` reads as one".into()),
    }
}

fn merged_entries(node: Node) -> Result<Vec<Entry>, String> {
    match node.kind {
        NodeKind::Map(entries) => Ok(entries),
        NodeKind::List(maps) => {
            Ok(maps.into_iter().map(merged_entries).collect::<Result<Vec<_>, _>>()?.concat())
        }
        NodeKind::Scalar(_) => Err("`<<` takes a map or a list of maps".into()),
    }
}

fn scalar_node(text: &str, style: ScalarStyle, tag: Option<&Tag>, span: Span) -> Node {
    let style = match style.kind() {
        ScalarKind::Plain => Style::Plain,
        ScalarKind::SingleQuoted => Style::SingleQuoted,
        ScalarKind::DoubleQuoted => Style::DoubleQuoted,
        _ => Style::Block,
    };
    let resolves = match tag {
        Some(tag) => matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null")),
        None => style == Style::Plain,
    };
    let value = if resolves { scalar::resolve(text) } else { Value::String(text.into()) };
    Node { span, style, kind: NodeKind::Scalar(value) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::manifest::FieldPath;

    fn value() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            "x[a-zé :#'\"\n{]{0,8}".prop_map(Value::from)
        ];
        scalar.prop_recursive(4, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("k[a-z.]{0,4}", inner, 0..4)
                    .prop_map(|map| map.into_iter().collect())
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn yaml_json_and_crlf_read_alike(inner in value()) {
            let value = serde_json::json!({ "root": inner });
            let yaml = serde_yaml::to_string(&value).unwrap();
            for text in [yaml.replace('\n', "\r\n"), format!("---\n---\n{yaml}"), format!("{value:#}"), yaml] {
                prop_assert_eq!(&parse_value(&text).unwrap(), &value, "{}", text);
            }
        }

        #[test]
        fn a_key_is_where_its_span_says(inner in value()) {
            let value = serde_json::json!({ "root": inner });
            let text = serde_yaml::to_string(&value).unwrap();
            let root = parse(&text).unwrap().remove(0);
            for (field, _) in FieldPath::leaves(&value) {
                if let Some(crate::manifest::Step::Key(key)) = field.0.last() {
                    let span = root.span_of(&field);
                    prop_assert!(text[span.start..span.end].contains(key.as_str()));
                    prop_assert_eq!(text[..span.start].matches('\n').count() + 1, span.line);
                }
            }
        }

        #[test]
        fn any_text_gives_documents_or_a_line(text in "([-a:&*<|>\\[\\]{}#'\" \n\té]|<<: |---){0,40}") {
            if let Err(error) = parse(&text) {
                prop_assert!((1..=text.split('\n').count() + 1).contains(&error.line));
            }
        }
    }

    #[test]
    fn own_keys_win_over_merged_ones() {
        let value = parse_value("a: &a {x: 1, z: 1}\nb: {x: 2, <<: [*a, {z: 3}]}").unwrap();
        assert_eq!(value["b"], serde_json::json!({"x": 2, "z": 1}));
    }

    #[test]
    fn nesting_and_aliases_are_bounded() {
        assert!(parse(&("[".repeat(200) + &"]".repeat(200))).unwrap_err().cause.contains("limit"));
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
        let laughs = (1..12).map(level).fold("a0: &a0 x\n".to_owned(), |text, line| text + &line);
        assert!(parse(&laughs).unwrap_err().cause.contains("aliases expand"));
        let wide = format!("? {}\n: [{}]", "k".repeat(1 << 20), "1,".repeat(300));
        assert!(parse(&wide).unwrap_err().cause.contains("paths to its values pass the limit"));
    }
}
