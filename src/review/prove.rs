//! Tries a fix before it is offered: applies it, renders again, and runs the rules.

use std::collections::HashSet;

use super::edit::{self, Splice};
use super::findings::{self, Judged, Located};

use super::scope::Scope;
use super::session::Session;
use super::{Sides, catalogs, effect};
use crate::discover::Application;
use crate::git::{ChangedFile, Diff};
use crate::model::Snapshot;

use crate::rules::{Place, Severity};

/// A fix that holds when it is the only one.
pub struct Proved<'a> {
    pub located: &'a Located<'a>,
    /// With links followed.
    pub file: String,
    pub splice: Splice,
    pub safe: bool,
}

pub struct Prover<'a> {
    pub session: &'a Session<'a>,
    pub sides: &'a Sides<'a>,
    /// The identities of the review's findings.
    pub known: HashSet<&'a str>,
}

impl Prover<'_> {
    pub fn alone<'a>(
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
        let fixed = self.session.edited(sides.after, texts).ok()?;
        let members: Vec<_> = fixes.iter().flat_map(|fix| fix.members.iter().copied()).collect();
        let files: Vec<_> = texts.iter().map(|(file, _)| *file).collect();
        let (diff, scope) = self.concerned(&fixed, &files, &members);
        let with_fixes = Sides { after: &fixed, diff: &diff, scope: &scope, ..*sides };
        catalogs::stock(self.session, &with_fixes);
        let remaining = findings::new_in(self.session, &with_fixes);
        let mended: HashSet<_> = members.iter().map(|judged| &judged.identity).collect();
        let is_gone = remaining.iter().all(|left| !mended.contains(&left.identity));
        let is_harmless = remaining.iter().all(|left| {
            left.finding.severity == Severity::Notice || self.known.contains(left.identity.as_str())
        });
        let is_kept = fixes.iter().all(|fix| effect::arrives(&fixed, fix));
        // A finding that goes because its application can no longer be seen is not fixed.
        let is_in_sight = fixed.applications().iter().all(|new| {
            let old = sides.after.application(&new.key);
            // One gap may give way to another, as when a chart's source is found and is remote.
            let lacks = |own: &Application| own.gaps().len() + usize::from(own.failure().is_some());
            old.is_some_and(|old| old.renders_as(new))
                || lacks(new) <= old.map_or(0, |old| lacks(old))
        });
        (is_gone && is_harmless && is_kept && is_in_sight).then_some(fixed)
    }

    /// Only what the fixes touch can gain or lose a finding.
    fn concerned(&self, fixed: &Snapshot, files: &[&str], members: &[&Judged]) -> (Diff, Scope) {
        let sides = self.sides;
        let edited =
            |file: &&str| ChangedFile { before: Some((*file).into()), after: Some((*file).into()) };
        let mut scope =
            Scope::between(sides.after, fixed, &Diff::of(files.iter().map(edited).collect()));
        let is_rendered = !scope.applications.is_empty();
        let places = members.iter().filter_map(|judged| judged.finding.place.application());
        scope.applications.extend(places.map(|own| own.key.clone()));
        if sides.is_audit() {
            return (sides.diff.clone(), scope);
        }
        let concerned = members.iter().flat_map(|judged| judged.finding.concerned());
        scope.applications.extend(concerned.map(|own| own.key.clone()));
        let may_concern_any = |Judged { finding, .. }: &Judged| {
            finding.place.application().is_none()
                && (finding.applications.is_empty() || !is_rendered)
        };
        if members.iter().copied().any(may_concern_any) {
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
