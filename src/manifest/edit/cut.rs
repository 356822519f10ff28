//! Takes an entry or an item out of its collection.

use std::ops::Range;

use super::document::{Document, Member, line_break_at, line_end, line_start, members, position};
use super::paste::Piece;
use crate::manifest::{FieldPath, Style};

type Changes = Vec<(Range<usize>, String)>;

/// What must change for a member to go.
struct Cut<'a> {
    member: Member<'a>,
    /// If it has lines to itself, those with their comments. Otherwise only its own text.
    range: Range<usize>,
    is_whole_lines: bool,
    /// Where what follows it on its last line starts, past any comma.
    tail: usize,
    /// The dash, comma or empty brackets that its neighbours then need.
    repairs: Changes,
    /// What takes its place.
    stand_in: String,
}

pub fn remove(document: &Document, field: &FieldPath) -> Option<String> {
    let Cut { member, range, is_whole_lines, mut repairs, stand_in, .. } = cut(document, field)?;
    let line = line_start(&document.text, member.start);
    let lead = document.lead(member.start);
    let indent = &lead[..lead.len() - lead.trim_start().len()];
    let comments = document.comment_lines(range.clone(), indent);
    if is_whole_lines {
        repairs.push((range, comments + &stand_in));
    } else {
        repairs.extend([(line..line, comments), (range, stand_in)]);
    }
    document.with(repairs)
}

/// The text without the entry, and the entry under the key `key`.
pub fn take(document: &Document, field: &FieldPath, key: &str) -> Option<(String, Piece)> {
    let Cut { member, range, is_whole_lines, tail, mut repairs, stand_in } = cut(document, field)?;
    let lead = document.lead(member.start);
    let end = document.end_of(member);
    let piece = Piece {
        above: document.slice(range.start..member.start - lead.len()).into(),
        text: [key, document.slice(member.key_end?..end)].concat(),
        tail: Some(document.slice(tail..range.end).into()).filter(|_| is_whole_lines),
        indent: match is_whole_lines {
            true => lead.replace('-', " "),
            false => lead[..lead.len() - lead.trim_start().len()].into(),
        },
        fits_brackets: member.value.style != Style::Block,
    };
    repairs.push((range, stand_in));
    Some((document.with(repairs)?, piece))
}

fn cut<'a>(document: &'a Document, field: &FieldPath) -> Option<Cut<'a>> {
    let holder = field.parent()?;
    let parent = document.root.get(&holder)?;
    let (all, index) = (members(parent), position(parent, field.0.last()?)?);
    let earlier = index.checked_sub(1).map(|before| all[before]);
    let (member, next) = (all[index], all.get(index + 1).copied());
    if parent.style == Style::Flow {
        return in_brackets(document, earlier, member);
    }

    let lead = document.lead(member.start);
    if !lead.chars().all(|letter| matches!(letter, ' ' | '-')) {
        return None;
    }
    let (range, tail) = (document.lines_of(member), document.end_of(member));
    let mut cut = Cut {
        member,
        range,
        is_whole_lines: true,
        tail,
        repairs: Vec::new(),
        stand_in: String::new(),
    };
    // An item's own dash goes with it. Any other is that of an item that it is the start of.
    let (shared, empty) = match member.key_end {
        Some(_) => (lead, "{}"),
        None => (lead.trim_end().strip_suffix('-')?, "[]"),
    };
    let key_end = document.member(&holder).and_then(|holder| holder.key_end);
    match (earlier, next, key_end) {
        (None, None, Some(key_end)) => {
            let at = document.code_end(key_end);
            cut.repairs.push((at..at, format!(" {empty}")));
        }
        (None, None, None) => {
            cut.stand_in = [shared, empty, line_break_at(&document.text, tail)].concat();
        }
        (None, Some(next), _) if shared.contains('-') => {
            let line = line_start(&document.text, next.start);
            cut.repairs.push((line..line + shared.len(), shared.into()));
        }
        _ => {}
    }
    Some(cut)
}

fn in_brackets<'a>(
    document: &'a Document,
    earlier: Option<Member>,
    member: Member<'a>,
) -> Option<Cut<'a>> {
    let (text, end) = (&document.text, document.end_of(member));
    let own_comma = document.past(end, ',');
    let tail = own_comma.unwrap_or(end);
    let is_whole_lines =
        document.lead(member.start).trim().is_empty() && document.code_end(tail) == tail;
    let mut range = match is_whole_lines {
        true => document.lines_of(member).start..line_end(text, tail),
        false => member.start..tail,
    };
    let mut repairs = Vec::new();
    match (own_comma, earlier) {
        (None, Some(earlier)) => {
            let comma = document.past(document.end_of(earlier), ',')?;
            if !is_whole_lines && document.slice(comma..range.start).trim_matches(' ').is_empty() {
                range.start = comma - 1;
            } else {
                repairs.push((comma - 1..comma, String::new()));
            }
        }
        (Some(_), _) if document.code_end(tail) != tail => {
            range.end = text.len() - text.get(tail..)?.trim_start_matches(' ').len();
        }
        _ => {}
    }
    Some(Cut { member, range, is_whole_lines, tail, repairs, stand_in: String::new() })
}
