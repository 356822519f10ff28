//! A kustomization that only lists files gives just their objects, yet kustomize sets up all its
//! transformers for it. So whatever includes one names the files itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::git::path;
use crate::manifest::{Value, ValueExt};

/// The files of each, by its folder.
#[derive(Default)]
pub struct Lists(HashMap<String, Vec<String>>);

impl Lists {
    /// `resources` are the files that the kustomizations name as such.
    pub fn of(kustomizations: &BTreeMap<String, Value>, resources: &BTreeSet<String>) -> Self {
        let list = |(file, own): (&String, &Value)| {
            let folder = path::parent(file);
            let files = files_of(resources, folder, own)?;
            // kustomize takes a base that lies above its overlay for a cycle.
            let below = path::child(folder, "");
            let all = kustomizations.range(below.clone()..).map(|(other, _)| other);
            let is_alone =
                all.take_while(|other| other.starts_with(&below)).all(|other| other == file);
            is_alone.then(|| (folder.to_owned(), files))
        };
        Self(kustomizations.iter().filter_map(list).collect())
    }

    pub fn has_any_but(&self, root: &str) -> bool {
        self.0.keys().any(|folder| folder != root)
    }

    pub fn spell_out(&self, folder: &str, kustomization: &mut Value) {
        let Some(Value::Array(entries)) = kustomization.get_mut("resources") else { return };
        let spelt_out = |entry: Value| {
            let place = entry.as_str().and_then(|relative| path::join(folder, relative));
            let named = |file: &String| format!("./{}", path::relative(folder, file)).into();
            match place.and_then(|place| self.0.get(&place)) {
                Some(files) => files.iter().map(named).collect(),
                None => vec![entry],
            }
        };
        *entries = std::mem::take(entries).into_iter().flat_map(spelt_out).collect();
    }
}

fn files_of(
    resources: &BTreeSet<String>,
    folder: &str,
    kustomization: &Value,
) -> Option<Vec<String>> {
    let is_inert = |(key, value): &(&str, &Value)| match *key {
        "apiVersion" => *value == "kustomize.config.k8s.io/v1beta1",
        "kind" => *value == "Kustomization",
        other => other == "resources",
    };
    let entries = kustomization["resources"].as_array().filter(|all| !all.is_empty())?;
    kustomization.entries_at("").iter().all(is_inert).then_some(())?;
    let file =
        |entry: &Value| path::join(folder, entry.as_str()?).filter(|file| resources.contains(file));
    entries.iter().map(file).collect()
}
