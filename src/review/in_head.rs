//! Findings are placed in the merge result, and readers see the head commit.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::git::{Comparison, Diff, LineChanges};
use crate::report::{Finding, Fix};

pub fn place(findings: &mut [&mut Finding], comparison: &Comparison) {
    let Comparison { merged, head, .. } = comparison;
    if merged.id("") == head.id("") {
        return;
    }
    // The base branch may have renamed a file that the change edits.
    let from_base = LazyCell::new(|| Diff::between(head, merged).unwrap_or_default());
    let in_head = |file: &str| {
        let name = if head.is_file(file) { file } else { from_base.old_name(file)? };
        let moves = LineChanges::between(&merged.text(file).ok()?, &head.text(name).ok()?);
        Some((name.to_owned(), moves))
    };
    let mut files = HashMap::new();
    for finding in findings {
        if let Some((name, moves)) =
            files.entry(finding.path.clone()).or_insert_with(|| in_head(&finding.path))
        {
            (finding.path, finding.line) = (name.clone(), moves.forward(finding.line));
        }
        finding.fix = finding.fix.take().and_then(|fix| {
            let (name, moves) =
                files.entry(fix.path.clone()).or_insert_with(|| in_head(&fix.path)).as_ref()?;
            let (first_line, last_line) =
                (moves.forward(fix.first_line), moves.forward(fix.last_line));
            let is_intact = last_line + fix.first_line == first_line + fix.last_line
                && !moves.edits(first_line, last_line);
            is_intact.then_some(Fix { path: name.clone(), first_line, last_line, ..fix })
        });
    }
}
