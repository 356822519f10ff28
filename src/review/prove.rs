//! Tries a fix before it is offered: applies it, renders again, and runs the rules.

use std::collections::HashSet;

use super::findings::{self, Judged, Located};
use super::scope::Scope;
use super::session::Session;
use super::{Sides, edit};
use crate::git::{ChangedFile, Diff};
use crate::render::Secrets;
use crate::report::Fix;
use crate::rules::{Severity, Snapshot};

/// Each proof renders again, so a change with hundreds of findings gets fixes for the worst.
const PROOFS: usize = 25;
/// The applications that all proofs together may render, beyond as many as the change affects.
const RENDERS: usize = 100;

pub fn fixes(session: &Session, sides: &Sides, judged: &[Judged], located: &mut [Located]) {
    let known: HashSet<_> = judged.iter().map(|judged| judged.identity.as_str()).collect();
    let with_fix = located
        .iter_mut()
        .filter(|located| located.members.first().is_some_and(|first| first.finding.fix.is_some()));
    let mut allowance = RENDERS + if sides.is_audit() { 0 } else { sides.scope.applications.len() };
    for located in with_fix.take(PROOFS) {
        located.shown.fix = proved(session, sides, &known, located, &mut allowance);
    }
}

fn proved(
    session: &Session,
    sides: &Sides,
    known: &HashSet<&str>,
    located: &Located,
    allowance: &mut usize,
) -> Option<Fix> {
    let fix = located.members.first()?.finding.fix.as_ref()?;
    let file = edit::file_of(&fix.edits, &located.spot);
    let old = sides.after.tree.text(file).ok()?;
    let new =
        edit::apply(&old, &fix.edits, located.spot.written.as_ref()).filter(|new| *new != old)?;
    let (first_line, last_line, replacement) = edit::changed_lines(
        &old,
        &new,
        Some(located.shown.line).filter(|_| file == located.shown.path),
    );
    if Secrets::of(file, &new).hide_outside_names(&replacement, &new) != replacement {
        return None;
    }

    *allowance = allowance.checked_sub(sides.after.deployment.readers_of(file).len())?;
    let fixed = session
        .snapshot(&sides.after.tree.with_file(file, new.as_bytes()), Some(&sides.after.deployment))
        .ok()?;
    let edited = ChangedFile { before: Some(file.into()), after: Some(file.into()) };
    let mut scope = Scope::between(sides.after, &fixed, &Diff::of(vec![edited.clone()]));
    // Only what the fix touches can gain or lose a finding.
    scope.applications.extend(
        located
            .members
            .iter()
            .filter_map(|judged| judged.finding.place.application())
            .map(|application| application.key.clone()),
    );
    let mut diff = sides.diff.clone();
    if !sides.is_audit() {
        diff = Diff::of(
            diff.files.iter().cloned().chain((!diff.touches(file)).then_some(edited)).collect(),
        );
        scope.applications.extend(
            sides
                .scope
                .applications
                .iter()
                .filter(|_| {
                    located
                        .members
                        .iter()
                        .any(|judged| judged.finding.place.application().is_none())
                })
                .cloned(),
        );
        scope.files_before.extend(sides.scope.files_before.iter().cloned());
        scope
            .files_after
            .extend(sides.scope.files_after.iter().filter(|other| *other != file).cloned());
    }
    let remaining =
        findings::new_in(session, &Sides { after: &fixed, diff: &diff, scope: &scope, ..*sides });
    let is_gone = remaining
        .iter()
        .all(|left| located.members.iter().all(|judged| judged.identity != left.identity));
    let is_harmless = remaining.iter().all(|left| {
        left.finding.severity == Severity::Notice || known.contains(left.identity.as_str())
    });
    (is_gone && is_harmless && blind_spots(&fixed) <= blind_spots(sides.after)).then(|| Fix {
        path: file.into(),
        first_line,
        last_line,
        replacement,
        safe: fix.safe,
    })
}

/// A finding that goes because its application can no longer be seen is not fixed.
fn blind_spots(snapshot: &Snapshot) -> usize {
    snapshot
        .applications()
        .iter()
        .map(|application| {
            application.render.gaps.len() + usize::from(application.render.failure.is_some())
        })
        .sum()
}
