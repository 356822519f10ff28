//! Puts an entry or an item into a collection, with any maps that must come to be above it.

use super::document::{Document, Member, deepest_of, line_break_at, line_end, line_start, members};
use crate::manifest::{FieldPath, Node, NodeKind, Step, Style, Value};

/// The text of an entry or item.
#[derive(Default)]
pub struct Piece {
    /// Lines of comments.
    pub above: String,
    /// From its key to the end of its value.
    pub text: String,
    /// The rest of its last line, and any lines of comments below.
    pub tail: Option<String>,
    /// What it was indented by.
    pub indent: String,
    pub fits_brackets: bool,
}

impl Piece {
    /// As whole lines. `sign` stands after its value.
    fn lines(&self, indent: &str, sign: &str, line_break: &str) -> String {
        let tail = self.tail.as_deref().unwrap_or(line_break);
        self.shifted(&[&self.above, &self.indent, &self.text, sign, tail].concat(), indent)
    }

    fn shifted(&self, lines: &str, indent: &str) -> String {
        let shift = |line: &str| match line.strip_prefix(&self.indent) {
            Some(rest) if !matches!(line, "\n" | "\r\n") => [indent, rest].concat(),
            _ => line.into(),
        };
        lines.split_inclusive('\n').map(shift).collect()
    }

    /// Its comments as lines, for where it gets no line of its own.
    fn comments(&self, indent: &str) -> String {
        let all = [&self.above, self.tail.as_deref().unwrap_or_default()];
        let lines = all.iter().flat_map(|lines| lines.split_inclusive('\n')).map(str::trim_start);
        lines.filter(|line| !line.is_empty()).flat_map(|line| [indent, line]).collect()
    }
}

pub fn new_value(document: &Document, field: &FieldPath, value: &Value) -> Option<String> {
    let known = deepest_of(&document.root, field);
    let text = match field.0.last()? {
        Step::Index(_) => return item(document, document.root.get(&field.parent()?)?, value),
        Step::Key(key) => {
            let rest = match takes_lines(document, &known) {
                true => after_colon(document, value, ""),
                false => format!(" {}", document.inline(value)),
            };
            let at = document.root.get(&known)?.span.start;
            format!("{}:{rest}", document.inline(&key.as_str().into()))
                .replace('\n', line_break_at(&document.text, at))
        }
    };
    piece(document, field, Piece { text, fits_brackets: true, ..Piece::default() })
}

/// `piece` holds the last key of `field`.
pub fn piece(document: &Document, field: &FieldPath, piece: Piece) -> Option<String> {
    let known = deepest_of(&document.root, field);
    let holder = document.root.get(&known)?;
    let key = |step: &Step| match step {
        Step::Key(key) => Some(document.inline(&key.as_str().into())),
        Step::Index(_) => None,
    };
    let missing = field.0.get(known.0.len()..field.0.len().checked_sub(1)?)?;
    let missing: Vec<_> = missing.iter().map(key).collect::<Option<_>>()?;
    if takes_lines(document, &known) {
        return as_lines(document, &known, &missing, &piece);
    }
    let wrap = |text: String, key: &String| format!("{key}: {{{text}}}");
    let piece = Piece { text: missing.iter().rfold(piece.text.clone(), wrap), ..piece };
    match holder.kind {
        NodeKind::Map(_) if piece.fits_brackets => in_brackets(document, holder, &piece),
        NodeKind::Scalar(Value::Null) if piece.fits_brackets && !document.is_omitted(holder) => {
            let piece = Piece { text: format!("{{{}}}", piece.text), ..piece };
            within_line(document, holder.span.start..holder.span.end, "", &piece)
        }
        _ => None,
    }
}

/// Whether new entries of the map at `path` are written as indented lines.
fn takes_lines(document: &Document, path: &FieldPath) -> bool {
    let Some(node) = document.root.get(path) else { return false };
    let parent = path.parent().and_then(|parent| document.root.get(&parent));
    let is_empty =
        matches!(node.kind, NodeKind::Scalar(Value::Null)) || document.source(node) == "{}";
    node.style == Style::Block && !node.entries().is_empty()
        || is_empty && parent.is_some_and(|map| map.style == Style::Block && map.items().is_empty())
}

fn as_lines(
    document: &Document,
    holder: &FieldPath,
    missing: &[String],
    piece: &Piece,
) -> Option<String> {
    let (node, step) = (document.root.get(holder)?, document.step());
    let indent_of = |member: Member| " ".repeat(document.lead(member.start).len());
    let (all, mut changes) = (members(node), Vec::new());
    let (at, mut indent) = match (all.first(), all.last()) {
        (Some(first), Some(last)) => {
            // Beside the name of a list item it is seen, and on the line that the finding is on.
            let is_name = node.entries().first().is_some_and(|entry| entry.key == "name")
                && document.lead(first.start).contains('-');
            (document.lines_of(*if is_name { first } else { last }).end, indent_of(*last))
        }
        _ => {
            let own = document.member(holder)?;
            if !document.is_omitted(node) {
                let start = document.slice(0..node.span.start).trim_end_matches(' ').len();
                changes.push((start..node.span.end, String::new()));
            }
            (document.lines_of(own).end, indent_of(own) + &step)
        }
    };
    let line_break = line_break_at(&document.text, at.checked_sub(1)?);
    let mut lines = String::new();
    for key in missing {
        lines.extend([&indent, key, ":", line_break]);
        indent += &step;
    }
    changes.push((at..at, lines + &piece.lines(&indent, "", line_break)));
    document.with(changes)
}

fn item(document: &Document, list: &Node, value: &Value) -> Option<String> {
    let text = document.inline(value);
    if list.style == Style::Flow {
        return in_brackets(document, list, &Piece { text, ..Piece::default() });
    }
    let last = *members(list).last()?;
    let dash = document.lead(last.start).rfind('-')?;
    let at = document.lines_of(last).end;
    let line_break = line_break_at(&document.text, at.checked_sub(1)?);
    document.with(vec![(at..at, format!("{}- {text}{line_break}", " ".repeat(dash)))])
}

fn in_brackets(document: &Document, collection: &Node, piece: &Piece) -> Option<String> {
    let Some(last) = members(collection).pop() else {
        let at = collection.span.start + 1;
        return within_line(document, at..at, "", piece);
    };
    let (end, indent) = (document.end_of(last), document.lead(last.start));
    let comma = document.past(end, ',');
    let tail = comma.unwrap_or(end);
    if !indent.trim().is_empty() || document.code_end(tail) != tail {
        return within_line(document, end..end, ", ", piece);
    }
    let (before, after) = if comma.is_some() { ("", ",") } else { (",", "") };
    let at = line_end(&document.text, tail);
    let lines = piece.lines(indent, after, line_break_at(&document.text, tail));
    document.with(vec![(end..end, before.into()), (at..at, lines)])
}

fn within_line(
    document: &Document,
    range: std::ops::Range<usize>,
    before: &str,
    piece: &Piece,
) -> Option<String> {
    let (line, lead) = (line_start(&document.text, range.start), document.lead(range.start));
    let indent = &lead[..lead.len() - lead.trim_start().len()];
    let (first, rest) = piece.text.split_at(line_end(&piece.text, 0));
    let text = [before, first, &piece.shifted(rest, indent)].concat();
    document.with(vec![(line..line, piece.comments(indent)), (range, text)])
}

/// What follows the colon of a key that is indented by `indent`.
fn after_colon(document: &Document, value: &Value, indent: &str) -> String {
    let inner = indent.to_owned() + &document.step();
    let entries = |map: &crate::manifest::Map<String, Value>, indent: &str| -> String {
        let entry = |(key, value): (&String, &Value)| {
            let key = document.inline(&key.as_str().into());
            format!("\n{indent}{key}:{}", after_colon(document, value, indent))
        };
        map.iter().map(entry).collect()
    };
    let item = |item: &Value| match item.as_object().filter(|map| !map.is_empty()) {
        Some(map) => format!("\n{inner}- {}", entries(map, &format!("{inner}  ")).trim_start()),
        None => format!("\n{inner}- {}", document.inline(item)),
    };
    match value {
        Value::Object(map) if !map.is_empty() => entries(map, &inner),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().map(item).collect()
        }
        _ => format!(" {}", document.inline(value)),
    }
}
