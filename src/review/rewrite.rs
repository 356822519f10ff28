//! Chooses fixes to write in one go, and proves them together: two that hold alone may not.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::prove::{Proved, Prover};
use super::{Fixing, edit, effect};
use crate::git::Tree;
use crate::report::Rewrite;

/// The fixes that are left out wait for the next review.
pub fn of(prover: &Prover, proved: &[Proved], fixing: &Fixing) -> Vec<Rewrite> {
    // Beside an unsafe fix, what a safe one does could not be told apart.
    let safe = !fixing.with_unsafe || proved.iter().any(|fix| fix.safe);
    let mut wanted: Vec<_> = proved.iter().filter(|fix| fix.safe == safe).collect();
    // From the last line up, so that each finds its lines where they were.
    wanted.sort_by_key(|fix| Reverse(fix.splice.lines.start));
    let after = prover.sides.after;
    loop {
        let (rewrites, taken) = combined(&after.tree, &wanted);
        let texts: Vec<_> = rewrites.iter().map(|own| (&*own.path, &*own.after)).collect();
        let fixes: Vec<_> = taken.iter().map(|fix| fix.located).collect();
        let holds = || {
            let fixed = prover.mended(&texts, &fixes);
            fixed.is_some_and(|fixed| !safe || effect::is_as_intended(after, &fixed, &fixes))
        };
        if taken.len() <= 1 || holds() {
            return rewrites;
        }
        wanted = taken[..taken.len() / 2].to_vec();
    }
}

/// Takes each fix that, after those before it, still comes to the very lines that it was proved with.
fn combined<'a>(tree: &Tree, fixes: &[&'a Proved<'a>]) -> (Vec<Rewrite>, Vec<&'a Proved<'a>>) {
    let mut files: BTreeMap<&str, (Rewrite, usize)> = BTreeMap::new();
    let mut taken = Vec::new();
    for &fix in fixes {
        let (rewrite, untouched_lines) = files.entry(&fix.file).or_insert_with(|| {
            let before = tree.text(&fix.file).unwrap_or_default();
            (
                Rewrite { path: fix.file.clone(), after: before.clone(), before, fixes: 0 },
                usize::MAX,
            )
        });
        let edits = fix.located.members.first().map_or(&[][..], |first| effect::edits_of(first));
        let made = edit::apply(&rewrite.after, edits, fix.located.spot.written.as_ref());
        let is_as_proved = |made: &String| {
            fix.splice.lines.end <= *untouched_lines
                && *made == fix.splice.applied_to(&rewrite.after)
        };
        if let Some(made) = made.filter(is_as_proved) {
            (rewrite.after, *untouched_lines) = (made, fix.splice.lines.start);
            rewrite.fixes += 1;
            taken.push(fix);
        }
    }
    (files.into_values().map(|(own, _)| own).filter(|own| own.fixes > 0).collect(), taken)
}
