//! Tries a fix before it is offered: applies it, renders again, and runs the rules.

use std::collections::HashSet;

use super::edit::{self, Splice};
use super::findings::{self, Judged, Located};
use super::rewrite;
use super::scope::Scope;
use super::session::Session;
use super::{Sides, edited, effect};
use crate::git::{ChangedFile, Diff};
use crate::model::Snapshot;
use crate::report::{Fix, Rewrite};
use crate::rules::{Place, Severity};

/// Each proof renders again, so a change with hundreds of findings gets fixes for the worst.
const PROOFS: usize = 25;
/// The applications that all proofs together may render, beyond as many as the change affects.
const RENDERS: usize = 100;

/// A fix that holds when it is the only one.
pub struct Proved<'a> {
    pub located: &'a Located<'a>,
    /// With links followed.
    pub file: String,
    pub splice: Splice,
    pub safe: bool,
}

pub struct Prover<'a> {
    session: &'a Session<'a>,
    pub sides: &'a Sides<'a>,
    known: HashSet<&'a str>,
}

/// Gives the findings their fixes. If the request is for fixing, it returns what to write.
pub fn fixes(
    session: &Session,
    sides: &Sides,
    judged: &[Judged],
    located: &mut [Located],
) -> Vec<Rewrite> {
    let known = judged.iter().map(|judged| judged.identity.as_str()).collect();
    let prover = Prover { session, sides, known };
    let fixing = session.request.fixing.as_ref();
    let with_fix = located.iter().enumerate().filter_map(|(index, located)| {
        let edits = &located.members.first()?.finding.fix.as_ref()?.edits;
        let file = sides.after.tree.resolve(edit::file_of(edits, &located.spot)).ok()?;
        let is_left_alone = fixing.is_some_and(|fixing| fixing.left_alone.contains(&file));
        (!is_left_alone).then_some((index, located, file))
    });
    let mut allowance = RENDERS + if sides.is_audit() { 0 } else { sides.scope.applications.len() };
    let (indices, proved): (Vec<_>, Vec<_>) = with_fix
        .take(PROOFS)
        .filter_map(|(index, own, file)| Some((index, prover.alone(own, file, &mut allowance)?)))
        .unzip();
    let rewrites = fixing.map(|fixing| rewrite::of(&prover, &proved, fixing)).unwrap_or_default();
    let offers: Vec<_> = proved.into_iter().map(|proved| offer(proved, sides)).collect();
    indices.into_iter().zip(offers).for_each(|(index, fix)| located[index].shown.fix = fix);
    rewrites
}

/// A suggestion is UTF-8, so in any other file it would change more than it says.
fn offer(Proved { file, splice, safe, .. }: Proved, sides: &Sides) -> Option<Fix> {
    std::str::from_utf8(&sides.after.tree.bytes(&file).ok()?).ok()?;
    Some(Fix {
        path: file,
        first_line: splice.lines.start + 1,
        last_line: splice.lines.end,
        replacement: splice.replacement,
        safe,
    })
}

impl Prover<'_> {
    fn alone<'a>(
        &self,
        located: &'a Located,
        path: String,
        allowance: &mut usize,
    ) -> Option<Proved<'a>> {
        let (file, after) = (path.as_str(), self.sides.after);
        let finding = &located.members.first()?.finding;
        let (fix, written) = (finding.fix.as_ref()?, located.spot.written.as_ref());
        let old = after.tree.text(file).ok()?;
        let new = edit::apply(&old, &fix.edits, written).filter(|new| *new != old)?;
        let anchor = Some(located.shown.line).filter(|_| file == located.shown.path);
        let splice = Splice::between(&old, &new, anchor);

        *allowance = allowance.checked_sub(after.deployment.readers_of(file).len())?;
        let fixed = self.mended(&[(file, &new)], &[located])?;
        let overwrites_unseen = || match (&finding.place, written) {
            (Place::Field { resource, .. }, Some(written)) => {
                edit::overwrites_unseen(&old, &fix.edits, written, resource.body())
            }
            _ => false,
        };
        let safe =
            fix.safe && !overwrites_unseen() && effect::is_as_intended(after, &fixed, &[located]);
        Some(Proved { located, file: path, splice, safe })
    }

    /// What is deployed with these texts, if that ends the findings and brings no others.
    pub fn mended(&self, texts: &[(&str, &str)], fixes: &[&Located]) -> Option<Snapshot> {
        let sides = self.sides;
        let fixed = edited::snapshot(self.session, sides.after, texts).ok()?;
        let members: Vec<_> = fixes.iter().flat_map(|fix| fix.members.iter().copied()).collect();
        let files: Vec<_> = texts.iter().map(|(file, _)| *file).collect();
        let (diff, scope) = self.concerned(&fixed, &files, &members);
        let remaining = findings::new_in(
            self.session,
            &Sides { after: &fixed, diff: &diff, scope: &scope, ..*sides },
        );
        let mended: HashSet<_> = members.iter().map(|judged| &judged.identity).collect();
        let is_gone = remaining.iter().all(|left| !mended.contains(&left.identity));
        let is_harmless = remaining.iter().all(|left| {
            left.finding.severity == Severity::Notice || self.known.contains(left.identity.as_str())
        });
        let is_kept = fixes.iter().all(|fix| effect::arrives(&fixed, fix));
        (is_gone && is_harmless && is_kept && blind_spots(&fixed) <= blind_spots(sides.after))
            .then_some(fixed)
    }

    /// Only what the fixes touch can gain or lose a finding.
    fn concerned(&self, fixed: &Snapshot, files: &[&str], members: &[&Judged]) -> (Diff, Scope) {
        let sides = self.sides;
        let edited =
            |file: &&str| ChangedFile { before: Some((*file).into()), after: Some((*file).into()) };
        let mut scope =
            Scope::between(sides.after, fixed, &Diff::of(files.iter().map(edited).collect()));
        let applications = || members.iter().map(|judged| judged.finding.place.application());
        scope.applications.extend(applications().flatten().map(|own| own.key.clone()));
        if sides.is_audit() {
            return (sides.diff.clone(), scope);
        }
        if applications().any(|application| application.is_none()) {
            scope.applications.extend(sides.scope.applications.iter().cloned());
        }
        scope.files_before.extend(sides.scope.files_before.iter().cloned());
        let others =
            sides.scope.files_after.iter().filter(|other| !files.contains(&other.as_str()));
        scope.files_after.extend(others.cloned());
        let untouched = files.iter().filter(|file| !sides.diff.touches(file)).map(edited);
        (Diff::of(sides.diff.files.iter().cloned().chain(untouched).collect()), scope)
    }
}

/// A finding that goes because its application can no longer be seen is not fixed.
fn blind_spots(snapshot: &Snapshot) -> usize {
    let each = snapshot.applications().iter();
    each.map(|own| own.gaps().len() + usize::from(own.failure().is_some())).sum()
}
