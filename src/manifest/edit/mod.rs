//! Edits YAML and JSON as text, so that all that an edit is not about keeps its bytes.
//!
//! Each edit is read back. One that says anything else than was asked, or loses a comment, is not made.

mod cut;
mod document;
mod meaning;
mod paste;
mod replace;
#[cfg(test)]
mod tests;

use document::{Document, line_break_at, line_start, spliced};
pub use meaning::{Edit, explains};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FieldPath, parse};
use crate::limits;

/// Fields are those of the text's `document`th document. `None` if an edit cannot be made in the
/// form that the text has.
pub fn apply(text: &str, document: usize, edits: &[Edit]) -> Option<String> {
    // YAML ends a line at a lone carriage return too, which git and editors do not.
    let has_odd_breaks = text.matches('\r').count() != text.matches("\r\n").count();
    let reread = edits.len().saturating_sub(2).saturating_mul(text.len());
    if has_odd_breaks || reread > limits::FIX_BYTES {
        return None;
    }
    edits.iter().try_fold(text.to_owned(), |text, edit| match edit {
        Edit::Text { line, old, new, .. } => on_line(&text, *line, old, new),
        Edit::In(document, edit) => in_document(&text, *document, edit),
        _ => in_document(&text, document, edit),
    })
}

fn on_line(text: &str, line: usize, old: &str, new: &str) -> Option<String> {
    let start: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let at = start + text.get(start..)?.lines().next()?.find(old)?;
    spliced(text, at..at + old.len(), &new.replace('\n', line_break_at(text, at)))
}

fn in_document(text: &str, index: usize, edit: &Edit) -> Option<String> {
    let roots = parse::parse(text).ok()?;
    let start_of = |index: usize| Some(line_start(text, roots.get(index)?.span.start));
    let range = start_of(index)?..start_of(index + 1).unwrap_or(text.len());
    let own = text.get(range.clone())?;
    let before = Document::read(own.into())?;
    // Some documents read differently from their first line on, such as a block scalar.
    let expanded =
        parse::parse(own).ok()?.pop().filter(|root| root.to_value() == roots[index].to_value())?;
    let edit = edit.placed(|field| before.path_as_written(&expanded, field))?;

    // Whole lines are easier to move when the last one has an end too.
    let lacks_break = !own.ends_with('\n');
    let ended = match lacks_break {
        true => &Document::read([own, line_break_at(text, text.len())].concat())?,
        false => &before,
    };
    let (value, comments) = (before.root.to_value(), before.sorted_comments());
    let is_faithful = |after: &Document| {
        after.sorted_comments() == comments
            && after.text.ends_with('\n') != lacks_break
            && parse::parse(&after.text).is_ok()
            && explains(std::slice::from_ref(&edit), &value, &after.root.to_value())
    };
    let without_last_break = |mut text: String| {
        let last = if lacks_break { line_break_at(&text, text.len()) } else { "" };
        text.truncate(text.strip_suffix(last).map_or(text.len(), str::len));
        text
    };
    let ways = ways(ended, &edit).into_iter().map(without_last_break);
    // What stands before the document's first value, such as an anchor, bears on how it is read.
    let is_read_alike = |whole: &String| {
        parse::parse(whole).is_ok_and(|all| all.len() == roots.len())
            && (libyaml_reads(whole) || !libyaml_reads(text))
    };
    let faithful = ways.filter_map(Document::read).filter(is_faithful);
    faithful.filter_map(|after| spliced(text, range.clone(), &after.text)).find(is_read_alike)
}

/// Kubernetes' reader descends from libyaml, which refuses some forms that ours takes, such as `{a:}`.
fn libyaml_reads(text: &str) -> bool {
    let mut documents = serde_yaml::Deserializer::from_str(text);
    documents.all(|document| IgnoredAny::deserialize(document).is_ok())
}

/// The texts that may say what `edit` asks for, the least changed first.
fn ways(document: &Document, edit: &Edit) -> Vec<String> {
    let way = match edit {
        Edit::Set(field, value) if document.root.get(field).is_some() => {
            return replace::value(document, field, value);
        }
        Edit::Set(field, value) => paste::new_value(document, field, value),
        Edit::Quote(field) => replace::with_quotes(document, field),
        Edit::Move(from, to) if from.parent() == to.parent() => replace::key(document, from, to),
        Edit::Move(from, to) => moved(document, from, to),
        Edit::Remove(field) => cut::remove(document, field).and_then(|text| tidied(text, field)),
        Edit::Text { .. } | Edit::In(..) => None,
    };
    Vec::from_iter(way)
}

fn moved(document: &Document, from: &FieldPath, to: &FieldPath) -> Option<String> {
    let key = document.key_spelt_like(from, to.last_key()?)?;
    let (_, piece) = cut::take(document, from, &key)?;
    // It is cut last, since without its anchors the text would not read.
    let doubled = Document::read(paste::piece(document, to, piece)?)?;
    tidied(cut::take(&doubled, from, &key)?.0, from)
}

/// Without the collection that `gone` was the last of, if an empty one says nothing.
fn tidied(text: String, gone: &FieldPath) -> Option<String> {
    let document = Document::read(text)?;
    match meaning::left_empty(gone, &document.root.to_value()) {
        Some(holder) => cut::remove(&document, &holder),
        None => Some(document.text),
    }
}
