//! Which files may write a release's values.

use std::collections::HashMap;
use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::{FieldPath, Value};
use crate::model::{Release, Snapshot, ValuesFile};
use crate::rules::{Change, Place};

/// Reads each file once.
pub struct Files<'a> {
    snapshot: &'a Snapshot,
    read: HashMap<String, Option<Arc<ValuesFile>>>,
}

impl<'a> Files<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, read: HashMap::new() }
    }

    /// Those that pass the test, the release's own first and then those of what declares it.
    pub fn behind(
        &mut self,
        release: &Release,
        test: impl Fn(&str) -> bool,
    ) -> Vec<Arc<ValuesFile>> {
        let snapshot = self.snapshot;
        let mut names = release.values_files();
        names.extend(release.application.kustomizations().iter().cloned());
        for own in snapshot.lineage(release.application) {
            let declared = own.declaration.as_ref();
            names.extend(declared.and_then(|declared| declared.resource.origin.file.clone()));
            let Some(parent) = declared.and_then(|own| snapshot.application(&own.parent)) else {
                continue;
            };
            names.extend(parent.values_files());
            let files = parent.inputs().iter().filter(|input| !input.whole && test(&input.path));
            names.extend(files.map(|input| input.path.clone()));
        }
        let mut seen = std::collections::HashSet::new();
        let names = names.iter().filter_map(|name| snapshot.real_path(name));
        let names = names.filter(|name| test(name) && seen.insert(name.clone()));
        let read = |name: String| {
            let entry = self.read.entry(name);
            entry.or_insert_with_key(|name| snapshot.values_file(name).map(Arc::new)).clone()
        };
        names.filter_map(read).collect()
    }
}

/// The line on which the change writes one of these keys for the application.
pub fn edited_line(
    change: &Change,
    application: &Arc<Application>,
    keys: &[FieldPath],
) -> Option<Place> {
    let releases = if keys.is_empty() { Vec::new() } else { change.after.releases_of(application) };
    releases.iter().find_map(|release| {
        let files = Files::of(change.after).behind(release, |file| change.diff.touches(file));
        files.iter().find_map(|file| {
            let edits = change.lines_of(&file.name);
            let written = keys.iter().flat_map(|key| file.find(release, key));
            let line =
                written.flat_map(|own| own.lines.clone()).find(|line| edits.is_new(*line))?;
            Some(Place::line(&file.name, line))
        })
    })
}

/// The outermost keys that pass the test.
pub fn keys_where(values: &Value, test: &dyn Fn(&FieldPath, &Value) -> bool) -> Vec<FieldPath> {
    let mut found = Vec::new();
    let mut waiting = vec![(FieldPath::default(), values)];
    while let Some((path, value)) = waiting.pop() {
        let items = value.as_array().into_iter().flatten().enumerate();
        waiting.extend(items.map(|(index, item)| (path.index(index), item)));
        for (name, below) in value.as_object().into_iter().flatten() {
            let key = path.key(name);
            if test(&key, below) { found.push(key) } else { waiting.push((key, below)) }
        }
    }
    found.sort();
    found
}
