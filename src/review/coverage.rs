//! Draws up the account of what was seen, and puts it into the report.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Sides;
use super::findings::Judged;
use super::rendered_diff::differences;
use super::session::Session;
use crate::model::{Coverage, Seen, Side, Snapshot, Subject};
use crate::render::Gap;
use crate::report::{self, NotChecked, Report, gaps};
use crate::rules::Place;

pub fn of(session: &Session, sides: &Sides, unjudged: &[Judged]) -> Coverage {
    let Sides { before, after, scope, .. } = *sides;
    let seen = |key: &str| match (after.application(key), scope.hidden.get(key)) {
        (Some(application), _) => Seen::of(&application.render),
        (None, Some(parent)) => Seen::Failed(vec![Gap::ParentNotRendered(parent.clone())]),
        // What is gone needs no checking.
        (None, None) => Seen::Whole,
    };
    let mut coverage = Coverage::default();
    scope
        .applications
        .iter()
        .chain(scope.hidden.keys())
        .for_each(|key| coverage.add_application(key, &seen(key)));
    // It might have declared an application that reads the change.
    for entry in after.applications().iter().filter(|own| own.is_foreign && own.is_entry_file) {
        if let failed @ Seen::Failed(_) = Seen::of(&entry.render) {
            coverage.add_application(&entry.key, &failed);
        }
    }

    let deleted = scope
        .files_before
        .iter()
        .filter(|file| !after.tree.exists(file) && !after.tree.is_submodule(file));
    let deleted = deleted.map(|file| (true, file));
    for (is_base, file) in scope.files_after.iter().map(|file| (false, file)).chain(deleted) {
        // Of the base's readers, all count for a deleted file, and for another those that are now hidden.
        let earlier = before.deployment.readers_of(file).into_iter();
        let earlier = earlier.filter(|old| is_base || scope.hidden.contains_key(&old.key));
        let readers = after.deployment.readers_of(file).into_iter().chain(earlier);
        let keys: BTreeSet<_> = readers.map(|reader| reader.key.as_str()).collect();
        let is_affected =
            |key: &&str| scope.applications.contains(*key) || scope.hidden.contains_key(*key);
        let readers: Vec<_> = keys.into_iter().filter(is_affected).map(seen).collect();
        let Snapshot { tree, deployment, .. } = if is_base { before } else { after };
        let (renderer, settings) = (&session.renderer, &session.settings);
        coverage.add_file(Side { is_base, tree, deployment, renderer, settings }, file, &readers);
    }

    let mut unknown: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let changed = scope.applications.iter().flat_map(|key| differences(sides, key));
    for placed in changed.filter_map(|difference| difference.new) {
        if let Some(gap) = after.schemas.gap_for(placed.cluster(), placed.resource) {
            let kind = format!("{}/{}", placed.id.group, placed.id.kind);
            unknown.entry((kind, gap)).or_default().extend(placed.resource.origin.file.as_deref());
        }
    }
    unknown
        .into_iter()
        .for_each(|((kind, gap), files)| coverage.add_kind(kind, gap, files.into_iter()));

    for Judged { finding, .. } in unjudged {
        let Some(gap) = finding.gap.clone() else { continue };
        match &finding.place {
            Place::Field { resource, .. } => coverage.add_unjudged(
                Subject::Resource(resource.id.to_string()),
                resource.origin.file.as_deref(),
                gap,
            ),
            Place::Line { path, .. } => {
                coverage.add_unjudged(Subject::File(path.clone()), Some(path), gap)
            }
        }
    }
    coverage
}

pub fn files(coverage: &Coverage) -> Vec<report::File> {
    let file = |(path, status, own): (&str, _, &BTreeSet<Gap>)| report::File {
        path: path.into(),
        status,
        causes: own.iter().map(gaps::cause).collect(),
    };
    coverage.files().map(file).collect()
}

/// `labels` are those of the report's applications, by key.
pub fn told(
    report: Report,
    coverage: &Coverage,
    sides: &Sides,
    labels: &HashMap<&str, String>,
) -> Report {
    let name = |subject: &Subject| match subject {
        Subject::File(name) | Subject::Kind(name) | Subject::Resource(name) => name.clone(),
        Subject::Application(key) => {
            let name = || sides.either(key).map(|own| own.name.clone());
            labels.get(key.as_str()).cloned().or_else(name).unwrap_or_default()
        }
    };
    let has_no_row = |(subject, _): &&(Subject, Gap)| !matches!(subject, Subject::Application(key) if labels.contains_key(key.as_str()));
    let item = |(subject, gap): &(Subject, Gap)| NotChecked {
        subject: name(subject),
        cause: gaps::cause(gap),
        reason: gaps::reason(gap),
        remedy: gaps::remedy(gap),
    };
    let mut not_checked: Vec<_> = coverage.gaps().filter(has_no_row).map(item).collect();
    let unseen = gaps::grouped(coverage.gaps().map(|(subject, gap)| (name(subject), gap)));
    not_checked.sort();
    Report {
        complete: coverage.is_complete(),
        files: files(coverage),
        not_checked,
        unseen,
        ..report
    }
}
