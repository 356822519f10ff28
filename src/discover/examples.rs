//! What is kept to be read or tested, not to be applied.

use std::collections::BTreeSet;

use super::Survey;
use super::facts::{Facts, GitSource};
use crate::git::{Tree, path};
use crate::render;

/// An application may have one of these names too.
const AMBIGUOUS: [&str; 7] = ["docs", "doc", "example", "sample", "archive", "e2e", "vendor"];
/// These too, but they more often hold kustomizations and charts that are only shown or tested.
const SHELVES: [&str; 3] = ["examples", "samples", "tests"];
const NEVER: [&str; 11] = [
    "testdata",
    "fixtures",
    "archived",
    "deprecated",
    "disabled",
    "node_modules",
    "skeleton",
    "scaffold",
    "template",
    "starters",
    "boilerplate",
];

fn is_named_as_example(path: &str) -> bool {
    let lower = path.to_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    let is_hidden = |folder: &str| {
        folder.strip_prefix('.').is_some_and(|name| {
            !["argo", "deploy", "flux", "gitops", "k8s", "kube"]
                .iter()
                .any(|start| name.starts_with(start))
        })
    };
    let is_listed =
        |folder: &str| AMBIGUOUS.iter().chain(&SHELVES).chain(&NEVER).any(|name| *name == folder);
    folders.split('/').any(|folder| is_listed(folder.trim_start_matches('_')) || is_hidden(folder))
        || name.starts_with('.')
        || name
            .split('.')
            .skip(1)
            .any(|word| matches!(word, "example" | "sample" | "tmpl" | "disabled"))
}

impl Survey {
    pub fn is_example(&self, file: &str) -> bool {
        let real = path::ancestors(file).find(|folder| self.real_folders.contains(*folder));
        is_named_as_example(real.and_then(|folder| path::within(file, folder)).unwrap_or(file))
            || self.policy_files.contains(file)
    }

    pub(super) fn is_example_folder(&self, folder: &str) -> bool {
        self.is_example(&path::child(folder, "_"))
    }

    /// A folder such as `apps/docs` is real if it is laid out like one beside it, or declares an
    /// Application of its own name.
    pub(super) fn find_real_folders(&self, tree: &Tree) -> BTreeSet<String> {
        let is_sound = |source: &GitSource| {
            path::join("", &source.path).is_some_and(|folder| tree.is_folder(&folder))
        };
        let real = |(file, facts): (&str, &Facts)| {
            let is_root = render::is_kustomization(file) || path::name(file) == "Chart.yaml";
            let declares = facts.declares && facts.sources.iter().all(is_sound);
            let may_be_real = |name: &str| {
                AMBIGUOUS.contains(&name) && (is_root || declares)
                    || SHELVES.contains(&name) && declares
            };
            let folder = path::ancestors(file).find(|folder| may_be_real(path::name(folder)))?;
            let (parent, own, tail) =
                (path::parent(folder), path::name(folder), path::within(file, folder)?);
            let is_twin = |(other, _): (&str, &Facts)| {
                let split = path::within(other, parent).and_then(|below| below.split_once('/'));
                split.is_some_and(|(name, rest)| rest == tail || rest == tail.replace(own, name))
                    && !is_named_as_example(other)
            };
            let is_its_namesake =
                declares && facts.sources.iter().any(|source| source.owner == own);
            let is_below_an_example = is_named_as_example(&path::child(parent, "_"));
            (!is_below_an_example && (is_its_namesake || self.files_in(parent).any(is_twin)))
                .then(|| folder.to_owned())
        };
        self.files_in("").filter_map(real).collect()
    }
}
