//! One document's text, and where in it each thing stands.

use std::ops::Range;

use crate::manifest::{FieldPath, Node, NodeKind, Step, Style, Value, parse};

pub struct Document {
    pub text: String,
    /// As written: an alias is the string `*name`, and `<<` a key like any other.
    pub root: Node,
    /// In order, each with its `#`.
    comments: Vec<Range<usize>>,
}

/// An entry of a map, or an item of a list.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Of its key, or of the item itself.
    pub start: usize,
    /// An item has none.
    pub key_end: Option<usize>,
    pub value: &'a Node,
}

pub fn members(node: &Node) -> Vec<Member<'_>> {
    let entries = node.entries().iter().map(|entry| Member {
        start: entry.key_span.start,
        key_end: Some(entry.key_span.end),
        value: &entry.value,
    });
    let items =
        node.items().iter().map(|value| Member { start: value.span.start, key_end: None, value });
    entries.chain(items).collect()
}

/// Of `step` among the members.
pub fn position(node: &Node, step: &Step) -> Option<usize> {
    match step {
        Step::Key(key) => node.entries().iter().rposition(|entry| entry.key == *key),
        Step::Index(index) => (*index < node.items().len()).then_some(*index),
    }
}

fn member_at<'a>(root: &'a Node, path: &FieldPath) -> Option<Member<'a>> {
    let parent = root.get(&path.parent()?)?;
    members(parent).get(position(parent, path.0.last()?)?).copied()
}

impl Document {
    pub fn read(text: String) -> Option<Self> {
        let [root] = parse::as_written(&text).ok()?.try_into().ok()?;
        let comments = parse::comments(&text).into_iter().map(|comment| comment.bytes).collect();
        Some(Self { text, root, comments })
    }

    pub fn member(&self, path: &FieldPath) -> Option<Member<'_>> {
        member_at(&self.root, path)
    }

    /// Where a field of `expanded` stands, which an alias or a merge key may have brought there.
    pub fn path_as_written(&self, expanded: &Node, field: &FieldPath) -> Option<FieldPath> {
        fn find(node: &Node, wanted: Member, path: FieldPath) -> Option<FieldPath> {
            let all = members(node);
            let index = all.iter().rposition(|member| member.start <= wanted.start)?;
            let key = node.entries().get(index).map(|entry| path.key(&entry.key));
            let (own, path) = (all[index], key.unwrap_or_else(|| path.index(index)));
            let is_it = (own.start, own.key_end) == (wanted.start, wanted.key_end);
            if is_it { Some(path) } else { find(own.value, wanted, path) }
        }
        let known = deepest_of(expanded, field);
        if self.root.get(&known).is_some() {
            return Some(field.clone());
        }
        let written = find(&self.root, member_at(expanded, &known)?, FieldPath::default())?;
        Some(FieldPath([&written.0, &field.0[known.0.len()..]].concat()))
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn source(&self, node: &Node) -> &str {
        self.slice(node.span.start..node.span.end)
    }

    /// Whether it is a null that nothing was written for.
    pub fn is_omitted(&self, node: &Node) -> bool {
        matches!(node.kind, NodeKind::Scalar(Value::Null))
            && !matches!(self.source(node), "null" | "Null" | "NULL" | "~")
    }

    pub fn is_json(&self) -> bool {
        let first_key = members(&self.root).first().map(|first| first.start);
        self.root.style == Style::Flow
            && first_key.is_none_or(|at| self.slice(at..self.text.len()).starts_with(['"', '{']))
    }

    /// Past the last character of its value.
    pub fn end_of(&self, member: Member) -> usize {
        let node = member.value;
        if self.is_omitted(node) {
            return member.key_end.map_or(member.start, |end| self.past(end, ':').unwrap_or(end));
        }
        match (node.style, members(node).last()) {
            (Style::Block, Some(last)) => self.end_of(*last),
            // A block scalar's span runs on into the next line.
            (Style::Block, None) => {
                let before = self.slice(0..node.span.end);
                let keeps_blank_lines = node.as_str().is_some_and(|text| text.ends_with("\n\n"));
                let end = if keeps_blank_lines {
                    line_start(before, before.len()).saturating_sub(1)
                } else {
                    before.trim_end_matches([' ', '\t', '\r', '\n']).len()
                };
                content_end(&self.text, end)
            }
            _ => node.span.end,
        }
    }

    /// Past `sign`, if only blanks and comments stand between `from` and it.
    pub fn past(&self, mut from: usize, sign: char) -> Option<usize> {
        loop {
            let rest = self.text.get(from..)?.trim_start();
            from = self.text.len() - rest.len();
            if !rest.starts_with('#') {
                return rest.starts_with(sign).then_some(from + 1);
            }
            from = line_end(&self.text, from);
        }
    }

    /// What stands before `offset` on its line.
    pub fn lead(&self, offset: usize) -> &str {
        self.slice(line_start(&self.text, offset)..offset)
    }

    /// Where the line of `offset` ends if its comment and the blanks before that are left out.
    pub fn code_end(&self, offset: usize) -> usize {
        let line = line_start(&self.text, offset)..line_end(&self.text, offset);
        let end = self.comments_in(line.clone()).first().map_or(line.end, |own| own.start);
        line.start + self.slice(line.start..end).trim_end().len()
    }

    pub fn comments_in(&self, range: Range<usize>) -> &[Range<usize>] {
        let from = |offset| self.comments.partition_point(|comment| comment.start < offset);
        self.comments.get(from(range.start)..from(range.end)).unwrap_or_default()
    }

    /// The comments in `range` as lines of their own.
    pub fn comment_lines(&self, range: Range<usize>, indent: &str) -> String {
        let line = |comment: &Range<usize>| {
            [indent, self.slice(comment.start..line_end(&self.text, comment.start))].concat()
        };
        self.comments_in(range).iter().map(line).collect()
    }

    pub fn sorted_comments(&self) -> Vec<&str> {
        let mut all: Vec<_> = self.comments.iter().map(|own| self.slice(own.clone())).collect();
        all.sort_unstable();
        all
    }

    /// How far the line that starts at `line` is indented, if it is only a comment.
    fn comment_indent(&self, line: usize) -> Option<usize> {
        let comment = self.comments_in(line..line_end(&self.text, line)).first()?;
        self.lead(comment.start).trim().is_empty().then_some(comment.start - line)
    }

    /// Its lines, with the comments right above it and those indented below it.
    pub fn lines_of(&self, member: Member) -> Range<usize> {
        let (text, lead) = (&self.text, self.lead(member.start));
        let mut start = line_start(text, member.start);
        while let Some(above) = start.checked_sub(1).map(|before| line_start(text, before))
            && lead.trim().is_empty()
            && self.comment_indent(above) == Some(lead.len())
        {
            start = above;
        }
        let mut end = line_end(text, self.end_of(member));
        while self.comment_indent(end).is_some_and(|indent| indent > lead.len()) {
            end = line_end(text, end);
        }
        start..end
    }

    /// What this document indents a map by.
    pub fn step(&self) -> String {
        let step = self.root.entries().iter().find_map(|entry| {
            let inner = entry.value.entries().first()?.key_span;
            let own = Some(self.lead(inner.start)).filter(|lead| lead.trim().is_empty())?;
            own.strip_prefix(self.lead(entry.key_span.start)).filter(|step| !step.is_empty())
        });
        step.unwrap_or("  ").into()
    }

    /// `name` in the quotes that the key of `field` has.
    pub fn key_spelt_like(&self, field: &FieldPath, name: &str) -> Option<String> {
        let member = self.member(field)?;
        let written = self.slice(member.start..member.key_end?);
        Some(match written.chars().next()? {
            _ if field.last_key() == Some(name) => written.into(),
            '"' => Value::from(name).to_string(),
            '\'' => single_quoted(name),
            _ => self.inline(&name.into()),
        })
    }

    /// The value on one line, fit to stand in brackets too.
    pub fn inline(&self, value: &Value) -> String {
        let reads_back = |text: &str| {
            !text.contains(['\n', ',', '[', ']', '{', '}'])
                && parse::parse_value(&format!("v: {text}")).is_ok_and(|map| map["v"] == *value)
        };
        let entry = |(key, value): (&String, &Value)| {
            format!("{}: {}", self.inline(&key.as_str().into()), self.inline(value))
        };
        match value {
            Value::String(text) if !self.is_json() && reads_back(text) => text.clone(),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.inline(item)).collect();
                format!("[{}]", items.join(", "))
            }
            Value::Object(map) => {
                format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
            _ => value.to_string(),
        }
    }

    /// The text with each range replaced. They must not overlap.
    pub fn with(&self, mut changes: Vec<(Range<usize>, String)>) -> Option<String> {
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in changes {
            text.extend([self.text.get(done..range.start)?, &new]);
            done = range.end;
        }
        Some(text + self.text.get(done..)?)
    }
}

/// As much of `field` as there is.
pub fn deepest_of(root: &Node, field: &FieldPath) -> FieldPath {
    let mut above = std::iter::successors(Some(field.clone()), FieldPath::parent);
    above.find(|path| root.get(path).is_some()).unwrap_or_default()
}

pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn spliced(text: &str, range: Range<usize>, new: &str) -> Option<String> {
    Some([text.get(..range.start)?, new, text.get(range.end..)?].concat())
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1)
}

/// Past the line break.
pub fn line_end(text: &str, offset: usize) -> usize {
    text.get(offset..).and_then(|after| after.find('\n')).map_or(text.len(), |at| offset + at + 1)
}

/// Before the line break.
fn content_end(text: &str, offset: usize) -> usize {
    let before = &text[..line_end(text, offset)];
    before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before).len()
}

/// How the line of `offset` ends; for a last line without an end, how the one before does.
pub fn line_break_at(text: &str, offset: usize) -> &'static str {
    let ended = &text[..line_start(text, line_end(text, offset))];
    if ended.ends_with("\r\n") { "\r\n" } else { "\n" }
}
