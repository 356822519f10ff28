//! Makes a rule's edits in the file where their fields were written.

use std::ops::Range;

use super::locate::{Spot, Written};
use crate::manifest::edit::{self, Edit};
use crate::manifest::{self, FieldPath, Value, scalar_text};

const NEAR: usize = 3;

pub fn file_of<'a>(edits: &'a [Edit], spot: &'a Spot) -> &'a str {
    match edits.first() {
        Some(Edit::Text { path, .. }) => path,
        _ => &spot.file,
    }
}

/// `None` if the text has a form in which an edit cannot be made.
pub fn apply(text: &str, edits: &[Edit], written: Option<&Written>) -> Option<String> {
    let placed = edits.iter().map(|edit| edit.placed(|field| written?.path_of(field)));
    let document = written.map_or(0, |written| written.document);
    edit::apply(text, document, &placed.collect::<Option<Vec<_>>>()?)
}

/// Whether the edits write over something else than the rule saw in `body`, such as a variable.
pub fn overwrites_unseen(text: &str, edits: &[Edit], written: &Written, body: &Value) -> bool {
    let documents = manifest::parse(text).unwrap_or_default();
    let texts = |value: &Value| {
        let leaves = FieldPath::leaves(value).into_iter();
        let mut texts: Vec<_> = leaves.map(|(field, leaf)| (field, scalar_text(leaf))).collect();
        texts.sort();
        texts
    };
    let differs = |field: &FieldPath| {
        let own = documents.get(written.document)?.get(&written.path_of(field)?)?.to_value();
        Some(texts(&own) != texts(field.get(body).unwrap_or(&Value::Null)))
    };
    edits.iter().any(|edit| match edit {
        Edit::Set(field, _) | Edit::Remove(field) => differs(field) == Some(true),
        _ => false,
    })
}

/// Whole lines of a text, from 0, and what to write instead.
#[derive(Clone, Debug, PartialEq)]
pub struct Splice {
    pub lines: Range<usize>,
    pub replacement: String,
}

impl Splice {
    /// It is never no line at all, and it takes in the line `anchor` (from 1) if that is near,
    /// since a suggestion stands on the lines that it replaces.
    pub fn between(old: &str, new: &str, anchor: Option<usize>) -> Self {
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
        Self {
            lines: same_start..old.len() - same_end,
            replacement: new[same_start..new.len() - same_end].concat(),
        }
    }

    pub fn applied_to(&self, text: &str) -> String {
        let lines = || text.split_inclusive('\n');
        let before = lines().take(self.lines.start).chain([self.replacement.as_str()]);
        before.chain(lines().skip(self.lines.end)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_insertion_replaces_the_line_above_it() {
        let splice = |lines, replacement: &str| Splice { lines, replacement: replacement.into() };
        assert_eq!(Splice::between("a\nb\n", "a\nx\nb\n", None), splice(0..1, "a\nx\n"));
        assert_eq!(Splice::between("a\nb\nc\n", "a\nc\n", None), splice(1..2, ""));
        assert_eq!(Splice::between("a\nb\nc\n", "a\nc\n", Some(3)), splice(1..3, "c\n"));
    }
}
