//! Chooses the findings whose fixes are tried, and offers those that hold.

use super::findings::{Judged, Located};
use super::prove::{Proved, Prover};
use super::session::Session;
use super::{Sides, edit, rewrite};
use crate::report::{Fix, Rewrite};

/// Each proof renders again, so a change with hundreds of findings gets fixes for the worst.
const PROOFS: usize = 25;
/// The applications that all proofs together may render, beyond as many as the change affects.
const RENDERS: usize = 100;

/// Gives the findings their fixes. If the request is for fixing, it returns what to write.
pub fn offered(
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
