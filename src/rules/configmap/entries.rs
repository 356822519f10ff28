//! The patches and generators of the kustomizations in scope, and renders without one of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::discover::Application;
use crate::git::path;
use crate::manifest::{self, FieldPath, Step, Value, ValueExt};
use crate::model::Snapshot;
use crate::render::Render;
use crate::rules::{Change, Place};

const LISTS: [&str; 6] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "configMapGenerator",
    "secretGenerator",
    "images",
];
/// Each trial is a run of kustomize.
pub const TRIALS: usize = 20;

#[derive(Clone)]
pub struct Entry {
    pub file: String,
    pub list: &'static str,
    pub field: FieldPath,
    pub line: usize,
    pub value: Value,
    /// The files that it names.
    pub files: Vec<String>,
    kustomization: Arc<Value>,
}

pub fn of_file(snapshot: &Snapshot, file: &str) -> Vec<Entry> {
    let Some(node) = snapshot
        .tree
        .text(file)
        .ok()
        .and_then(|text| manifest::parse(&text).ok()?.into_iter().next())
    else {
        return Vec::new();
    };
    let kustomization = Arc::new(node.to_value());
    let entry = |list: &'static str, index: usize, value: &Value| {
        let field = FieldPath::of(list).index(index);
        let named = [
            value.strings_at("files"),
            value.strings_at("envs"),
            value.str_at("path").or(value.as_str()).into_iter().collect(),
        ]
        .concat();
        let files = named
            .into_iter()
            .filter_map(|name| path::join(path::parent(file), name.rsplit('=').next()?))
            .filter(|name| snapshot.tree.is_file(name))
            .collect();
        Entry {
            file: file.into(),
            list,
            line: node.span_of(&field).line,
            field,
            value: value.clone(),
            files,
            kustomization: kustomization.clone(),
        }
    };
    LISTS
        .into_iter()
        .flat_map(|list| {
            kustomization
                .items_at(list)
                .iter()
                .enumerate()
                .map(move |(index, value)| (list, index, value))
        })
        .map(|(list, index, value)| entry(list, index, value))
        .collect()
}

/// None in the run on "no change": the rules that use these compare with the base themselves.
pub fn in_scope(change: &Change) -> Vec<Entry> {
    let applications = change.applications().filter(|application| {
        application.is_seen_whole() && !std::ptr::eq(change.before, change.after)
    });
    let files: BTreeSet<_> =
        applications.flat_map(|application| application.kustomizations()).collect();
    files.into_iter().flat_map(|file| of_file(change.after, file)).collect()
}

impl Entry {
    pub fn place(&self) -> Place {
        Place::line(&self.file, self.line)
    }

    pub fn is_generator(&self) -> bool {
        self.list.ends_with("Generator")
    }

    /// What it works on, which stays the same while its content is edited.
    pub fn subject(&self) -> String {
        let named = self
            .value
            .text_at("name")
            .or(self.value.text_at("path"))
            .or(self.value.text_at("target.name"))
            .or(self.value.text_at("target.kind"));
        let inline = || {
            Some(
                self.value
                    .str_at("patch")
                    .or(self.value.as_str())?
                    .lines()
                    .find_map(|line| line.trim().strip_prefix("name: "))?
                    .to_owned(),
            )
        };
        named.or_else(inline).or(self.files.first().cloned()).unwrap_or_default()
    }

    /// The same entry before the change, preferably one that is written just the same.
    pub fn earlier(&self, change: &Change) -> Option<Entry> {
        let mut old = of_file(change.before, change.diff.old_name(&self.file)?);
        old.retain(|old| old.list == self.list && old.subject() == self.subject());
        old.into_iter().max_by_key(|old| old.value == self.value)
    }

    pub fn is_edited(&self, change: &Change) -> bool {
        let content = |snapshot: &Snapshot, file: &str| {
            snapshot.tree.text(file).ok().map(|text| {
                manifest::parse(&text)
                    .map(|documents| {
                        documents.iter().map(|node| node.to_value()).collect::<Vec<_>>()
                    })
                    .map_err(|_| text)
            })
        };
        let has_new_content = |file: &String| {
            change.diff.touches(file)
                && change
                    .diff
                    .old_name(file)
                    .is_none_or(|old| content(change.before, old) != content(change.after, file))
        };
        // An audit has every file in scope, and the proof of one of its fixes only the file that it edits.
        let is_in_scope = |file: &String| change.files.binary_search(file).is_ok();
        change.is_audit() && self.files.iter().chain([&self.file]).any(is_in_scope)
            || self.files.iter().any(has_new_content)
            || change.diff.touches(&self.file)
                && self.earlier(change).is_none_or(|old| old.value != self.value)
    }

    /// The entry with the text of the files that it names.
    pub fn text(&self, snapshot: &Snapshot) -> String {
        self.files
            .iter()
            .filter_map(|file| snapshot.tree.text(file).ok())
            .fold(self.value.to_string(), |all, text| all + &text)
    }

    pub fn users<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Arc<Application>> {
        snapshot
            .applications()
            .iter()
            .filter(|application| application.kustomizations().contains(&self.file))
            .collect()
    }

    /// `item` is this entry, or a list item inside it.
    pub fn render_without(
        &self,
        change: &Change,
        snapshot: &Snapshot,
        application: &Application,
        item: &FieldPath,
    ) -> Option<Arc<Render>> {
        let mut kustomization = Value::clone(&self.kustomization);
        let (Some(Step::Index(index)), Value::Array(list)) =
            (item.0.last(), item.parent()?.get_mut(&mut kustomization)?)
        else {
            return None;
        };
        list.remove(*index);
        Some((change.what_if)(snapshot, application, &self.file, &kustomization.to_string()))
            .filter(|render| render.is_complete())
    }
}
