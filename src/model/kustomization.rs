//! A kustomization as it is written: its patches, generators and images, and its list of resources.

use std::sync::Arc;

use super::Snapshot;
use crate::discover::Application;
use crate::git::path;
use crate::manifest::{self, FieldPath, Node, Step, Value, ValueExt};

const LISTS: [&str; 6] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "configMapGenerator",
    "secretGenerator",
    "images",
];

pub struct Kustomization<'a> {
    pub snapshot: &'a Snapshot,
    pub file: String,
    text: String,
    root: Option<Node>,
}

/// A patch, a generator or an image.
#[derive(Clone)]
pub struct Entry<'a> {
    pub of: Arc<Kustomization<'a>>,
    pub list: &'static str,
    pub field: FieldPath,
    pub value: Value,
    /// The files that it names.
    pub files: Vec<String>,
}

impl Snapshot {
    /// Whether its kustomizations, or its declaration, add these to every name.
    pub fn renames_with(&self, application: &Application, prefix: &str, suffix: &str) -> bool {
        let files = application.kustomizations().iter().filter_map(|file| self.kustomization(file));
        let spec = &application.manifest()["spec"];
        let mut all: Vec<_> = files.filter_map(|own| Some(own.root.as_ref()?.to_value())).collect();
        all.extend([spec.clone(), spec.at("source.kustomize").clone()]);
        let is_added = |key, affix: &str| {
            affix.is_empty()
                || all.iter().filter_map(|own| own.text_at(key)).any(|own| affix.contains(&own))
        };
        is_added("namePrefix", prefix) && is_added("nameSuffix", suffix)
    }

    /// `None` if it cannot be read.
    pub fn kustomization(&self, file: &str) -> Option<Arc<Kustomization<'_>>> {
        let text = self.tree.text(file).ok()?;
        let root = manifest::parse(&text).ok()?.into_iter().next();
        Some(Arc::new(Kustomization { snapshot: self, file: file.into(), text, root }))
    }
}

impl<'a> Kustomization<'a> {
    pub fn entries(self: Arc<Self>) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        for list in LISTS {
            let items = self.root.iter().flat_map(|root| root.child(list)).flat_map(Node::items);
            for (index, value) in items.map(Node::to_value).enumerate() {
                let (field, files) = (FieldPath::of(list).index(index), self.files_named(&value));
                entries.push(Entry { of: self.clone(), list, field, value, files });
            }
        }
        entries
    }

    fn files_named(&self, entry: &Value) -> Vec<String> {
        let named = entry.strings_at("files").into_iter().chain(entry.strings_at("envs"));
        named
            .chain(entry.str_at("path").or(entry.as_str()))
            .filter_map(|name| path::join(path::parent(&self.file), name.rsplit('=').next()?))
            .filter(|name| self.snapshot.tree.is_file(name))
            .collect()
    }

    /// Of the charts that it inflates.
    pub fn values_files(&self) -> Vec<String> {
        let whole = self.root.as_ref().map(Node::to_value).unwrap_or_default();
        let named = whole.items_at("helmCharts").iter().flat_map(|chart| {
            chart.str_at("valuesFile").into_iter().chain(chart.strings_at("additionalValuesFiles"))
        });
        named.filter_map(|name| path::join(path::parent(&self.file), name)).collect()
    }

    pub fn line_of(&self, field: &FieldPath) -> usize {
        self.root.as_ref().map_or(1, |root| root.span_of(field).line)
    }

    pub fn has_in_a_comment(&self, text: &str) -> bool {
        manifest::comments(&self.text).iter().any(|comment| comment.text.contains(text))
    }

    /// The number and text of its line, if each resource has a line of its own.
    pub fn last_resource(&self) -> Option<(usize, &str)> {
        let number = self.root.as_ref()?.child("resources")?.items().last()?.span.line;
        let line = self.text.lines().nth(number.checked_sub(1)?)?;
        line.trim_start().starts_with('-').then_some((number, line))
    }

    /// Its text without an item of one of its lists.
    pub fn without(&self, item: &FieldPath) -> Option<String> {
        let mut whole = self.root.as_ref()?.to_value();
        let Some(Step::Index(index)) = item.0.last() else { return None };
        let list = item.parent()?.get_mut(&mut whole)?.as_array_mut()?;
        (*index < list.len()).then(|| list.remove(*index))?;
        Some(whole.to_string())
    }
}

impl<'a> Entry<'a> {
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

    /// Tells whether a value of the entry, or a file that it names, passes a test.
    pub fn search(&self) -> impl Fn(&dyn Fn(&str) -> bool) -> bool {
        let tree = &self.of.snapshot.tree;
        let texts: Vec<_> = self.files.iter().filter_map(|file| tree.text(file).ok()).collect();
        move |is_it| self.value.has_text(is_it) || texts.iter().any(|text| is_it(text))
    }

    pub fn users(&self) -> Vec<&'a Arc<Application>> {
        let applications = self.of.snapshot.applications().iter();
        applications.filter(|user| user.kustomizations().contains(&self.of.file)).collect()
    }

    /// What its users render.
    pub fn resources(&self) -> impl Iterator<Item = &'a manifest::Resource> + Clone + use<'a> {
        self.users().into_iter().flat_map(|user| user.resources()).map(Arc::as_ref)
    }
}
