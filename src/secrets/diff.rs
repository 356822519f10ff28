//! A diff that shows that a secret changed, and not what it is.

use std::collections::HashSet;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{MASK, Secrets};

impl Secrets {
    /// Unified, without a header. The secrets of both texts are learnt.
    pub fn diff(&mut self, path: &str, before: &str, after: &str) -> String {
        let shown = [before, after].map(|text| self.learn(path, text));
        let ([old, new], [before, after]) =
            ([&*shown[0], &*shown[1]].map(lines), [before, after].map(lines));
        let diff =
            TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&before, &after);
        let mut text = String::new();
        for hunk in diff.unified_diff().context_radius(3).iter_hunks() {
            text += &format!("{}\n", hunk.header());
            let mut removed = HashSet::new();
            for change in hunk.iter_changes() {
                let line = change
                    .new_index()
                    .map_or_else(|| old.get(change.old_index()?), |index| new.get(index));
                let line = line.copied().unwrap_or(MASK);
                removed.extend((change.tag() == ChangeTag::Delete).then_some(line));
                let hides_change = change.tag() == ChangeTag::Insert
                    && line.ends_with(&format!("{MASK}\n"))
                    && removed.contains(line);
                text += &match line.strip_suffix('\n') {
                    Some(line) if hides_change => format!("{}{line} (changed)\n", change.tag()),
                    Some(line) => format!("{}{line}\n", change.tag()),
                    None => format!("{}{line}\n\\ No newline at end of file\n", change.tag()),
                };
            }
        }
        text
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}
