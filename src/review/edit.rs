//! Edits YAML text in place, keeping its comments, quoting, indentation and line ends.

use std::ops::Range;

use super::locate::{Spot, Written};
use crate::manifest::{self, FieldPath, Node, NodeKind, Span, Step, Style, Value};
use crate::rules::Edit;

const NEAR: usize = 3;

pub fn file_of<'a>(edits: &'a [Edit], spot: &'a Spot) -> &'a str {
    match edits.first() {
        Some(Edit::Text { path, .. }) => path,
        _ => &spot.file,
    }
}

/// `None` if the text has a form in which an edit cannot be made.
pub fn apply(text: &str, edits: &[Edit], written: Option<&Written>) -> Option<String> {
    let mut edited = text.replace("\r\n", "\n");
    for edit in edits {
        edited = match edit {
            Edit::Text { line, old, new, .. } => {
                let start: usize =
                    edited.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
                let at = start + edited.get(start..)?.lines().next()?.find(old)?;
                spliced(&edited, at..at + old.len(), new)?
            }
            Edit::Set(field, value) => {
                Document::of(&edited, written?)?.set(&written?.path_of(field)?, value)?
            }
            Edit::Rename(field, name) => {
                Document::of(&edited, written?)?.rename(&written?.path_of(field)?, name)?
            }
            Edit::Remove(field) => {
                Document::of(&edited, written?)?.remove(&written?.path_of(field)?)?
            }
        };
    }
    Some(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

/// The first and last line of `old` to replace, and their replacement. It is never no line at all,
/// and it takes in the line `anchor` if that is near, since a suggestion stands on the lines that it replaces.
pub fn changed_lines(old: &str, new: &str, anchor: Option<usize>) -> (usize, usize, String) {
    let (old, new): (Vec<_>, Vec<_>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let mut same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let mut same_end = old[same_start..]
        .iter()
        .rev()
        .zip(new[same_start..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    if let Some(anchor) = anchor.filter(|anchor| {
        (1..=old.len()).contains(anchor)
            && anchor + NEAR > same_start
            && *anchor <= old.len() - same_end + NEAR
    }) {
        (same_start, same_end) = (same_start.min(anchor - 1), same_end.min(old.len() - anchor));
    }
    if same_start + same_end == old.len() {
        if same_start > 0 { same_start -= 1 } else { same_end = same_end.saturating_sub(1) }
    }
    (same_start + 1, old.len() - same_end, new[same_start..new.len() - same_end].concat())
}

fn spliced(text: &str, range: Range<usize>, replacement: &str) -> Option<String> {
    Some([text.get(..range.start)?, replacement, text.get(range.end..)?].concat())
}

struct Document<'a> {
    text: &'a str,
    root: Node,
    is_json: bool,
}

impl<'a> Document<'a> {
    fn of(text: &'a str, written: &Written) -> Option<Self> {
        let root = manifest::parse(text).ok()?.into_iter().nth(written.document)?;
        Some(Self { text, is_json: root.style == Style::Flow, root })
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1)
    }

    /// Past the line break. A block scalar's span already ends there, or in the next line's indent.
    fn line_end(&self, offset: usize) -> usize {
        let end = self.text.get(..offset).map_or(offset, |before| before.trim_end().len());
        self.text
            .get(end..)
            .and_then(|after| after.find('\n'))
            .map_or(self.text.len(), |at| end + at + 1)
    }

    fn rename(&self, path: &FieldPath, name: &str) -> Option<String> {
        let parent =
            self.root.get(&path.parent()?).filter(|parent| parent.entry(name).is_none())?;
        let entry = parent.entry(path.last_key()?)?;
        let span = entry.key_span;
        spliced(
            self.text,
            span.start..span.end,
            &self.text.get(span.start..span.end)?.replacen(&entry.key, name, 1),
        )
    }

    fn set(&self, path: &FieldPath, value: &Value) -> Option<String> {
        let Some(node) = self.root.get(path) else {
            let Step::Key(key) = path.0.last()? else {
                return self.append(self.root.get(&path.parent()?)?, value);
            };
            return match self.root.get(&path.parent()?) {
                Some(parent @ Node { kind: NodeKind::Map(_), .. }) => {
                    self.insert(parent, key, value)
                }
                _ => self.set(&path.parent()?, &serde_json::json!({ key: value })),
            };
        };
        let is_omitted = matches!(node.kind, NodeKind::Scalar(Value::Null))
            && !matches!(
                self.text.get(node.span.start..node.span.end),
                Some("null" | "Null" | "NULL" | "~")
            );
        if node.style == Style::Block || is_omitted {
            let key = self.root.get(&path.parent()?)?.entry(path.last_key()?)?.key_span;
            let end = if is_omitted {
                key.end + 1
            } else {
                self.text.get(..node.span.end)?.trim_end().len()
            };
            return spliced(
                self.text,
                key.end..end,
                &format!(":{}", self.after_key(value, key.column - 1)),
            );
        }
        let written = match (value, node.style) {
            (Value::String(text), Style::SingleQuoted) if !text.contains('\n') => {
                format!("'{}'", text.replace('\'', "''"))
            }
            (Value::String(_), Style::DoubleQuoted) => value.to_string(),
            _ => self.inline(value),
        };
        spliced(self.text, node.span.start..node.span.end, &written)
    }

    fn insert(&self, map: &Node, key: &str, value: &Value) -> Option<String> {
        let key = self.inline(&key.into());
        if map.style == Style::Flow {
            return self.add_in_brackets(
                map,
                map.entries().last().map(|last| (last.key_span, last.value.span)),
                &format!("{key}: {}", self.inline(value)),
            );
        }
        // Entries that a merge key brings are written elsewhere.
        let own = || map.entries().iter().filter(|entry| entry.key_span.start >= map.span.start);
        let first = own().next()?;
        // Beside the name of a list item it is seen, and on the line that the finding is on.
        let anchor = Some(first)
            .filter(|first| first.key == "name" && self.starts_item(first.key_span))
            .or_else(|| own().next_back())?;
        let indent = first.key_span.column - 1;
        self.add_line(
            anchor.value.span.end.max(anchor.key_span.end),
            &format!("{}{key}:{}", " ".repeat(indent), self.after_key(value, indent)),
        )
    }

    fn append(&self, list: &Node, value: &Value) -> Option<String> {
        let last = list.items().last().map(|last| last.span);
        if list.style == Style::Flow {
            return self.add_in_brackets(list, last.map(|last| (last, last)), &self.inline(value));
        }
        let dash = self.text.get(self.line_start(last?.start)..last?.start)?;
        self.add_line(last?.end, &format!("{dash}{}", self.inline(value)))
    }

    fn add_line(&self, after: usize, line: &str) -> Option<String> {
        let at = self.line_end(after);
        spliced(
            self.text,
            at..at,
            &if self.text.get(..at)?.ends_with('\n') {
                format!("{line}\n")
            } else {
                format!("\n{line}")
            },
        )
    }

    /// `last` is where the last member starts and where it ends.
    fn add_in_brackets(
        &self,
        collection: &Node,
        last: Option<(Span, Span)>,
        member: &str,
    ) -> Option<String> {
        let Some((start, end)) = last else {
            return spliced(
                self.text,
                collection.span.start + 1..collection.span.start + 1,
                member,
            );
        };
        let before = self.text.get(self.line_start(start.start)..start.start)?;
        let gap = if before.trim().is_empty() { format!("\n{before}") } else { " ".into() };
        spliced(self.text, end.end..end.end, &format!(",{gap}{member}"))
    }

    fn starts_item(&self, span: Span) -> bool {
        self.text
            .get(self.line_start(span.start)..span.start)
            .is_some_and(|before| before.trim_end().ends_with('-'))
    }

    fn remove(&self, path: &FieldPath) -> Option<String> {
        let above = path.parent()?;
        let parent = self.root.get(&above)?;
        let members: Vec<_> = parent
            .entries()
            .iter()
            .map(|entry| (entry.key_span, entry.value.span))
            .chain(parent.items().iter().map(|item| (item.span, item.span)))
            .collect();
        let index = match path.0.last()? {
            Step::Key(key) => parent.entries().iter().position(|entry| entry.key == *key)?,
            Step::Index(index) => *index,
        };
        let (start, value) = *members.get(index)?;
        let end = value.end.max(start.end);
        // An emptied collection would read as null.
        if members.len() == 1 {
            return self.remove(&above);
        }
        let next = members.get(index + 1).map(|(next, _)| next.start);
        let range = match (parent.style, next) {
            (Style::Flow, Some(next)) => start.start..next,
            (Style::Flow, None) => members.get(index.checked_sub(1)?)?.1.end..end,
            (_, Some(next)) if !parent.entries().is_empty() && self.starts_item(start) => {
                start.start..next
            }
            _ => self.line_start(start.start)..self.line_end(end),
        };
        spliced(self.text, range, "")
    }

    /// What follows the colon of a key that is indented so far.
    fn after_key(&self, value: &Value, indent: usize) -> String {
        let line = |rest: String| format!("\n{}{rest}", " ".repeat(indent + 2));
        match value {
            Value::Object(map) if !map.is_empty() => map
                .iter()
                .map(|(key, value)| {
                    line(format!(
                        "{}:{}",
                        self.inline(&key.as_str().into()),
                        self.after_key(value, indent + 2)
                    ))
                })
                .collect(),
            Value::Array(items) if items.iter().any(Value::is_object) => items
                .iter()
                .map(|item| line(format!("- {}", self.after_key(item, indent + 2).trim_start())))
                .collect(),
            _ => format!(" {}", self.inline(value)),
        }
    }

    fn inline(&self, value: &Value) -> String {
        let reads_back = |text: &str| {
            !text.contains(['\n', ',', '[', ']', '{', '}'])
                && manifest::parse_value(&format!("v: {text}")).is_ok_and(|map| map["v"] == *value)
        };
        match value {
            _ if self.is_json => value.to_string(),
            Value::String(text) if reads_back(text) => text.clone(),
            Value::Array(items) => format!(
                "[{}]",
                items.iter().map(|item| self.inline(item)).collect::<Vec<_>>().join(", ")
            ),
            Value::Object(map) => format!(
                "{{{}}}",
                map.iter()
                    .map(|(key, value)| format!(
                        "{}: {}",
                        self.inline(&key.as_str().into()),
                        self.inline(value)
                    ))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            _ => value.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, edit: Edit) -> String {
        apply(text, &[edit], Some(&Written::default())).unwrap()
    }

    #[test]
    fn edits_keep_the_form_of_the_file() {
        let field = FieldPath::of;
        let item = field("l").index(0);
        assert_eq!(
            edited("a: 'x' # why\r\nb: 1\r\n", Edit::Set(field("a"), json!("y"))),
            "a: 'y' # why\r\nb: 1\r\n"
        );
        assert_eq!(
            edited("a:\n  b: |\n    t\nc: 1", Edit::Set(field("a.d.e"), json!("1"))),
            "a:\n  b: |\n    t\n  d:\n    e: \"1\"\nc: 1"
        );
        assert_eq!(edited("a:\nb: 1\n", Edit::Set(field("a"), json!(true))), "a: true\nb: 1\n");
        assert_eq!(
            edited("l:\n- name: a # why\n  x: 1\n", Edit::Set(item.key("z"), json!("on"))),
            "l:\n- name: a # why\n  z: \"on\"\n  x: 1\n"
        );
        assert_eq!(
            edited("l:\n- {a: 1}\n", Edit::Set(item.key("b"), json!(2))),
            "l:\n- {a: 1, b: 2}\n"
        );
        assert_eq!(
            edited("l:\n  - a\nm: 1\n", Edit::Set(field("l").index(1), json!("b"))),
            "l:\n  - a\n  - b\nm: 1\n"
        );
        assert_eq!(
            edited("{\n\t\"a\": 1\n}\n", Edit::Set(field("b"), json!("c"))),
            "{\n\t\"a\": 1,\n\t\"b\": \"c\"\n}\n"
        );
        assert_eq!(
            edited("\"a\": 1 # why\n", Edit::Rename(field("a"), "b".into())),
            "\"b\": 1 # why\n"
        );
        assert_eq!(edited("l:\n- a: 1\n  b: 2\n", Edit::Remove(item.key("a"))), "l:\n- b: 2\n");
        assert_eq!(
            edited("a:\n  b: 1\n# stays\nc: {d: 1, e: 2}\n", Edit::Remove(field("a.b"))),
            "# stays\nc: {d: 1, e: 2}\n"
        );
        assert_eq!(edited("c: {d: 1, e: 2}\n", Edit::Remove(field("c.e"))), "c: {d: 1}\n");
    }

    #[test]
    fn an_insertion_replaces_the_line_above_it() {
        assert_eq!(changed_lines("a\nb\n", "a\nx\nb\n", None), (1, 1, "a\nx\n".into()));
        assert_eq!(changed_lines("a\nb\nc\n", "a\nc\n", None), (2, 2, String::new()));
        assert_eq!(changed_lines("a\nb\nc\n", "a\nc\n", Some(3)), (2, 3, "c\n".into()));
    }
}
