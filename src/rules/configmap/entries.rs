//! The patches and generators of the kustomizations in scope, and trials without one of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::FieldPath;
use crate::model::Entry;
use crate::rules::{Change, Place, Trial};

/// Each trial is a run of kustomize.
pub const TRIALS: usize = 20;

/// None in the run on "no change": the rules that use these compare with the base themselves.
pub fn in_scope<'a>(change: &Change<'a>) -> Vec<Entry<'a>> {
    let applications = change.applications().filter(|application| application.is_seen_whole());
    let files: BTreeSet<_> =
        applications.flat_map(|application| application.kustomizations()).collect();
    let files = files.into_iter().filter(|_| !change.is_no_change());
    files
        .filter_map(|file| change.after.kustomization(file))
        .flat_map(|own| own.entries())
        .collect()
}

/// `item` is the entry's field, or a list item inside it.
pub fn place(entry: &Entry, item: &FieldPath) -> Place {
    Place::line(&entry.of.file, entry.of.line_of(item))
}

/// The same entry before the change, preferably one that is written just the same.
pub fn earlier<'a>(change: &Change<'a>, entry: &Entry) -> Option<Entry<'a>> {
    let mut old = change.before.kustomization(change.diff.old_name(&entry.of.file)?)?.entries();
    old.retain(|old| old.list == entry.list && old.subject() == entry.subject());
    old.into_iter().max_by_key(|old| old.value == entry.value)
}

pub fn is_edited(change: &Change, entry: &Entry) -> bool {
    if change.is_audit() {
        // The proof of a fix has only the file that it edits in scope.
        let mut files = entry.files.iter().chain([&entry.of.file]);
        return files.any(|file| change.files.binary_search(file).is_ok());
    }
    let mut texts = entry.files.iter().filter_map(|file| change.texts.changed(file));
    texts.any(|text| text.has_new_content())
        || change.diff.touches(&entry.of.file)
            && earlier(change, entry).is_none_or(|old| old.value != entry.value)
}

pub fn without<'a>(
    entry: &Entry<'a>,
    item: &FieldPath,
    applications: Vec<&'a Arc<Application>>,
) -> Option<Trial<'a>> {
    let (snapshot, file) = (entry.of.snapshot, entry.of.file.clone());
    Some(Trial { snapshot, file, text: entry.of.without(item)?, applications })
}
