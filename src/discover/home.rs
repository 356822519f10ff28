//! Works out how manifests name the repository and branch under review.

use std::collections::BTreeMap;

use super::facts::GitSource;
use crate::git::{Address, Tree, path};
use crate::render::Home;

/// `branch` is the one that the change merges into, and `default_branch` the repository's.
pub fn home<'a>(
    tree: &Tree,
    sources: impl Iterator<Item = &'a GitSource>,
    url: Option<&str>,
    branch: Option<&str>,
    default_branch: Option<&str>,
) -> Home {
    let mut by_url: BTreeMap<&str, Vec<&GitSource>> = BTreeMap::new();
    sources.for_each(|source| by_url.entry(&source.url).or_default().push(source));
    let mut home =
        Home { addresses: url.map(Address::new).into_iter().collect(), branches: Vec::new() };
    if !by_url.keys().any(|url| home.is_at(url)) {
        // After a rename, in a fork or without a remote: the address whose paths are here.
        let found = by_url.iter().filter(|(_, sources)| points_into(tree, sources));
        home.addresses.extend(found.map(|(url, _)| Address::new(url)));
    }
    // Applications that follow the default branch get the change in the end, unless this branch has followers of its own.
    let has_followers = branch.is_some_and(|branch| {
        by_url.iter().any(|(url, sources)| {
            sources.iter().any(|source| source.revision == branch) && home.is_at(url)
        })
    });
    home.branches.extend(branch.map(String::from));
    if !has_followers || default_branch.is_none_or(|default| branch == Some(default)) {
        let usual = ["main", "master"];
        let is_known =
            branch.is_some_and(|branch| default_branch.is_some() || usual.contains(&branch));
        let guesses = usual.into_iter().filter(|_| !is_known);
        home.branches.extend(guesses.chain(default_branch).chain(["HEAD"]).map(String::from));
    }
    home.branches.sort();
    home.branches.dedup();
    home
}

fn points_into(tree: &Tree, sources: &[&GitSource]) -> bool {
    let is_flux_bootstrap = sources.iter().any(|source| source.path == ".")
        && tree.folders().iter().any(|folder| path::name(folder) == "flux-system");
    let fixed_part = |source: &&GitSource| {
        path::join("", source.path.split(['*', '{']).next()?).filter(|folder| !folder.is_empty())
    };
    let folders: Vec<_> = sources.iter().filter_map(fixed_part).collect();
    is_flux_bootstrap
        || 2 * folders.iter().filter(|folder| tree.is_folder(folder)).count() > folders.len()
}
