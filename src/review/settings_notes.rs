//! Says which settings a review went by. None of this is a gap, so it can never fail a strict review.

use super::configured::ORGANISATION_FILE;
use crate::git::{Diff, path};
use crate::report::{Cause, NotChecked, Report, Unseen};
use crate::settings::{FILES, Invalid, Settings};

const MOST_FAULTS: usize = 10;

/// `faults` are those of the base branch.
pub fn added(mut report: Report, settings: &Settings, faults: &[Invalid], diff: &Diff) -> Report {
    let edited =
        diff.files.iter().filter_map(|file| file.after.as_deref().or(file.before.as_deref()));
    let policies = edited.filter(|file| path::is_manifest(file) && settings.is_policy_file(file));
    let changed =
        FILES.into_iter().find(|file| diff.touches(file)).into_iter().chain(policies).map(|file| {
            (
                file,
                "settings are read from the base branch".to_owned(),
                "These apply after the merge.",
            )
        });
    let left_out = faults.iter().take(MOST_FAULTS).map(|Invalid { file, line, cause }| {
        let whose = if *file == ORGANISATION_FILE { "its" } else { "the base branch's" };
        let reason = format!("{whose} line {line} was left out ({cause})");
        (*file, reason, "A pull request can correct it.")
    });
    for (file, reason, remedy) in left_out.chain(changed) {
        let (subject, cause, remedy) = (file.to_owned(), Cause::Settings, remedy.to_owned());
        report.unseen.push(Unseen {
            cause,
            subjects: vec![subject.clone()],
            reason: reason.clone(),
            remedy: remedy.clone(),
        });
        report.not_checked.push(NotChecked { subject, cause, reason, remedy });
    }
    report.not_checked.sort();
    report
}
