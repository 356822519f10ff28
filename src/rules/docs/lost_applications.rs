//! The applications that a change removes, and how a list of what runs here names one.

use std::collections::{BTreeSet, HashSet};

use super::lost_objects::Lost;
use super::owner::is_telling;
use super::search::Mention;
use crate::git::path;
use crate::rules::Change;

/// By the names of their declarations and folders, where nothing bears that name any more.
pub fn of<'a>(change: &Change<'a>, lost: &[Lost<'a>]) -> Vec<&'a str> {
    let mut names = BTreeSet::new();
    for Lost { placed, .. } in lost.iter().filter(|own| own.successor.is_none()) {
        let resource = placed.resource;
        let is_a_declaration =
            ["Application", "HelmRelease", "Kustomization"].contains(&&*resource.id.kind);
        names.extend(is_a_declaration.then_some(resource.id.name.as_str()));
        let folder = resource.origin.file.as_deref().map(path::parent);
        names.extend(
            folder
                .filter(|own| change.before.has_folder(own) && !change.after.has_path(own))
                .map(path::name),
        );
    }
    if names.is_empty() {
        return Vec::new();
    }
    let after = change.after;
    let living: HashSet<_> = (after.applications().iter().map(|own| own.name.as_str()))
        .chain(after.folders().into_iter().map(path::name))
        .collect();
    let is_gone = |name: &&str| !living.contains(name) && after.named(name, |_| true).is_empty();
    names.into_iter().filter(|name| is_telling(name)).filter(is_gone).collect()
}

pub fn spellings(name: &str) -> Vec<String> {
    vec![name.to_lowercase(), name.to_lowercase().replace('-', " ")]
}

/// An entry opens with the name, in a link, in bold or in a cell.
pub fn is_listed(mention: &Mention<&str>) -> bool {
    let [before, _, rest] = mention.parts();
    let is_a_cell = mention.statement().columns.is_some() && rest.trim_start().starts_with('|');
    let is_marked = !before.is_empty() && rest.starts_with([']', '*', '`']);
    before.chars().all(|sign| "[*`| ".contains(sign)) && (is_a_cell || is_marked)
}
