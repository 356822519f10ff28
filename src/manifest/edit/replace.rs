//! Changes a key or a value where it stands.

use super::document::{Document, Member, line_start, single_quoted, spliced};
use crate::manifest::{FieldPath, NodeKind, Style, Value};

/// Of the places in a string that may be the one to change.
const TRIES: usize = 8;

pub fn key(document: &Document, field: &FieldPath, renamed: &FieldPath) -> Option<String> {
    let member = document.member(field)?;
    let key = document.key_spelt_like(field, renamed.last_key()?)?;
    spliced(&document.text, member.start..member.key_end?, &key)
}

pub fn with_quotes(document: &Document, field: &FieldPath) -> Option<String> {
    let node = document.root.get(field)?;
    match node.kind {
        NodeKind::Scalar(Value::String(_)) => Some(document.text.clone()),
        NodeKind::Scalar(Value::Number(_) | Value::Bool(_)) => {
            let quoted = format!("\"{}\"", document.source(node));
            spliced(&document.text, node.span.start..node.span.end, &quoted)
        }
        _ => None,
    }
}

/// Ways to write `value` at `field`, those that keep most of the old spelling first.
pub fn value(document: &Document, field: &FieldPath, value: &Value) -> Vec<String> {
    // Writing over an alias would cut it off from the value that it is meant to follow.
    let is_own = |member: &Member| {
        member.value.style != Style::Plain || !document.source(member.value).starts_with('*')
    };
    let Some(member) = document.member(field).filter(is_own) else { return Vec::new() };
    let node = member.value;
    let mut spellings = match (node.as_str(), value.as_str()) {
        (Some(old), Some(new)) => with_words_changed(document.source(node), old, new),
        // It may need only to lose its quotes.
        (Some(old), None) if node.style != Style::Block => vec![old.into()],
        _ => Vec::new(),
    };
    let is_in_line = node.style != Style::Block && !document.is_omitted(node);
    match (value.as_str(), node.style) {
        (Some(text), Style::SingleQuoted) if !text.contains('\n') => {
            spellings.push(single_quoted(text));
        }
        (Some(_), Style::DoubleQuoted) => spellings.push(value.to_string()),
        _ => {}
    }
    spellings.extend(is_in_line.then(|| document.inline(value)));
    let span = node.span.start..node.span.end;
    let in_place = spellings.iter().filter_map(|new| spliced(&document.text, span.clone(), new));
    in_place.chain(after_key(document, member, value)).collect()
}

/// `source` with the words in which `old` and `new` differ replaced, once for each place that has them.
fn with_words_changed(source: &str, old: &str, new: &str) -> Vec<String> {
    fn words(text: &str) -> Vec<&str> {
        text.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect()
    }
    let (old, new) = (words(old), words(new));
    let most = old.len().min(new.len()).saturating_sub(1);
    let same = |(old, new): &(&&str, &&str)| old == new;
    let start = old.iter().zip(&new).take(most).take_while(same).count();
    let end = old.iter().rev().zip(new.iter().rev()).take(most - start).take_while(same).count();
    let (old, new) = (old[start..old.len() - end].concat(), new[start..new.len() - end].concat());
    // What ends the last word may be a line break, which the source spells in its own way.
    let (old, new) = match (old.strip_suffix([' ', '\n']), new.strip_suffix([' ', '\n'])) {
        (Some(old), Some(new)) => (old, new),
        _ => (old.as_str(), new.as_str()),
    };
    let places = source.match_indices(old).take(if new.contains('\n') { 0 } else { TRIES });
    places.filter_map(|(at, _)| spliced(source, at..at + old.len(), new)).collect()
}

/// In place of all that follows the colon. Comments in that go above the key.
fn after_key(document: &Document, member: Member, value: &Value) -> Option<String> {
    let old = document.past(member.key_end?, ':')?..document.end_of(member);
    // An anchor or a tag would be lost.
    if document.slice(old.start..document.code_end(old.start)).trim_start().starts_with(['&', '!'])
    {
        return None;
    }
    let line = line_start(&document.text, member.start);
    let indent = " ".repeat(document.lead(member.start).len());
    let comments = document.comment_lines(old.clone(), &indent);
    document.with(vec![(line..line, comments), (old, format!(" {}", document.inline(value)))])
}
