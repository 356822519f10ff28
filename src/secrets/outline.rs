//! The keys and values of a text, by indentation and brackets alone. A parser would not do: the text
//! may be broken or a template, and files inside its strings must be read like the rest.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::fixed;

static KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r#"^(?:"([^"]*)"[ \t]*:|'([^']*)'[ \t]*:|([^\s"'#,={}\[\]]+)[ \t]*:(?:[ \t]|$))[ \t]*"#)
});
static PROPERTIES: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"^(?:&([[:word:][:^ascii:]-]+)(?:[ \t]+|$)|!![a-z]+[ \t]+)+"));
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"#));
static BLOCK: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[|>][-+0-9]*[ \t]*(?:#.*)?$"));

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Opens {
    #[default]
    Lines,
    /// A block scalar.
    Text,
    Bracket,
}

/// An entry of a map, an element of a list, a bare line or a document. Its parent comes before it.
#[derive(Default)]
pub struct Item<'a> {
    pub parent: usize,
    pub key: &'a str,
    pub anchor: &'a str,
    /// With its quotes.
    pub value: Range<usize>,
    /// From its key to the end of its value.
    pub whole: Range<usize>,
    pub opens: Opens,
}

struct Reader<'a> {
    text: &'a str,
    items: Vec<Item<'a>>,
    /// The items that later lines may belong to, each with twice its column. A dash adds one, since
    /// a list may stand in the column of its key.
    open: Vec<(usize, usize)>,
    document: usize,
}

/// The first item stands for the text.
pub fn of(text: &str) -> Vec<Item<'_>> {
    let mut reader = Reader { text, items: vec![Item::default()], open: Vec::new(), document: 0 };
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        reader.line(start..start + line.trim_end().len());
        start += line.len();
    }
    reader.items
}

pub fn quoted(text: &str) -> Option<&str> {
    QUOTED.find(text).map(|found| found.as_str())
}

impl<'a> Reader<'a> {
    fn add(&mut self, item: Item<'a>) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    fn past(&self, range: Range<usize>, skipped: &[char]) -> usize {
        range.end - self.text[range].trim_start_matches(skipped).len()
    }

    fn parent_at(&mut self, depth: usize) -> usize {
        while self.open.pop_if(|(open, _)| *open >= depth).is_some() {}
        self.open.last().map_or(self.document, |(_, item)| *item)
    }

    fn line(&mut self, line: Range<usize>) {
        let text = self.text;
        let mut at = self.past(line.clone(), &[' ', '\t']);
        if text[line.clone()].split(' ').next() == Some("---") {
            self.open.clear();
            self.document = self.add(Item::default());
            at = self.past(line.start + 3..line.end, &[' ']);
        }
        while at < line.end {
            let rest = &text[at..line.end];
            let is_dash = rest == "-" || rest.starts_with("- ");
            let depth = 2 * (at - line.start) + usize::from(is_dash);
            // A comment or a template's action may stand in any column.
            if rest.starts_with('#') || rest.starts_with("{{") {
                let above = &self.open[..self.open.partition_point(|(open, _)| *open < depth)];
                let parent = above.last().map_or(0, |(_, item)| *item);
                let parent = if self.items[parent].opens == Opens::Text { parent } else { 0 };
                self.add(Item {
                    parent,
                    value: at..line.end,
                    whole: at..line.end,
                    ..Item::default()
                });
                return;
            }
            let parent = self.parent_at(depth);
            if !is_dash {
                return self.members(at..line.end, parent, depth);
            }
            let element = self.add(Item { parent, ..Item::default() });
            self.open.push((depth, element));
            at = self.past(at + 1..line.end, &[' ']);
        }
    }

    /// One item, or inside brackets several.
    fn members(&mut self, line: Range<usize>, mut parent: usize, depth: usize) {
        let (text, mut at, first) = (self.text, line.start, self.items.len());
        let mut last = parent;
        while at < line.end {
            let is_inside = self.items[parent].opens == Opens::Bracket;
            if is_inside && text[at..].starts_with([',', '}', ']', ' ', '\t']) {
                if text[at..].starts_with(['}', ']']) {
                    parent = self.items[parent].parent;
                    last = parent;
                }
                at += 1;
                continue;
            }
            let item = self.member(at..line.end, parent, is_inside);
            at = item.whole.end.max(text.ceil_char_boundary(at + 1));
            let opens = item.opens;
            last = self.add(item);
            parent = if opens == Opens::Bracket { last } else { parent };
        }
        // Deeper lines go on in an open bracket, or else below the last item.
        let holder = if self.items[parent].opens == Opens::Bracket { parent } else { last };
        let holder = if holder < first && self.items[holder].opens != Opens::Bracket {
            first
        } else {
            holder
        };
        self.open.extend((holder < self.items.len()).then_some((depth, holder)));
    }

    fn member(&self, range: Range<usize>, parent: usize, is_inside: bool) -> Item<'a> {
        let mut rest = &self.text[range.clone()];
        let mut take = |pattern: &Regex| {
            let Some(found) = pattern.captures(rest) else { return "" };
            rest = &rest[found.get_match().end()..];
            found.iter().skip(1).flatten().next().map_or("", |name| name.as_str())
        };
        let (key, anchor) = (take(&KEY), take(&PROPERTIES));
        let start = range.end - rest.len();
        let (opens, length, taken) = if rest.starts_with(['{', '[']) && !rest.starts_with("{{") {
            (Opens::Bracket, 0, 1)
        } else if BLOCK.is_match(rest) {
            (Opens::Text, 0, rest.len())
        } else if is_inside {
            let length = quoted(rest)
                .map_or_else(|| rest.find([',', '}', ']']).unwrap_or(rest.len()), str::len);
            (Opens::Lines, rest[..length].trim_end().len(), length)
        } else {
            let is_all = |quoted: &&str| {
                rest[quoted.len()..]
                    .trim_start()
                    .chars()
                    .next()
                    .is_none_or(|next| "#,".contains(next))
            };
            let plain = || {
                if rest.starts_with("# ") {
                    ""
                } else {
                    rest.split(" #").next().unwrap_or(rest).trim_end()
                }
            };
            (Opens::Lines, quoted(rest).filter(is_all).unwrap_or_else(plain).len(), rest.len())
        };
        Item {
            parent,
            key,
            anchor,
            value: start..start + length,
            whole: range.start..start + taken,
            opens,
        }
    }
}
