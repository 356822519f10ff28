//! Patterns in an Application's `valueFiles`.

use crate::discover::Scene;
use crate::git::{Tree, path};
use crate::patterns;
use crate::render::{Chart, Gap, Location, Values, is_glob};

/// Puts the matches of each pattern in its place. One without any stays, as a file that is missing.
pub fn expand(scene: &Scene, chart: &Chart, entries: Vec<Values>) -> Vec<Values> {
    // A file that is named counts where it is named, and any other where it first matches.
    let named = entries.iter().filter_map(|entry| match entry {
        Values::File { at, .. } => Some(at.clone()),
        _ => None,
    });
    let (mut taken, mut expanded) = (named.collect::<Vec<_>>(), Vec::new());
    for entry in entries {
        match &entry {
            Values::File { at, optional } if is_pattern(at) => match matches(scene, chart, at) {
                Ok(found) if found.is_empty() => expanded.push(entry),
                Ok(mut found) => {
                    found.retain(|file| !taken.contains(file));
                    taken.extend(found.clone());
                    let optional = *optional;
                    expanded.extend(found.into_iter().map(|at| Values::File { at, optional }));
                }
                Err(_) => expanded.push(Values::Unseen(at.path().into())),
            },
            _ => expanded.push(entry),
        }
    }
    expanded
}

fn is_pattern(at: &Location) -> bool {
    !matches!(at, Location::Url(_)) && is_glob(at.path())
}

/// A folder's own files come before those of its subfolders.
fn matches(scene: &Scene, chart: &Chart, at: &Location) -> Result<Vec<Location>, Gap> {
    let written = path::join("", at.path()).unwrap_or_default();
    let pattern = patterns::glob(&written, true).map_err(|_| Gap::ValuesFile(written.clone()))?;
    let tree = tree_of(scene, chart, at)?;
    let is_in_archive = matches!(at, Location::InChart(_));
    let mut files: Vec<_> = (tree.files("").into_iter())
        .filter_map(|file| if is_in_archive { Some(file.split_once('/')?.1) } else { Some(file) })
        .filter(|file| pattern.is_match(file))
        .collect();
    files.sort_by_cached_key(|file| {
        (Vec::from_iter(path::parent(file).split_terminator('/')), *file)
    });
    Ok(files.into_iter().map(|file| at.with_path(file.into())).collect())
}

fn tree_of(scene: &Scene, chart: &Chart, at: &Location) -> Result<Tree, Gap> {
    let trees = || scene.other_trees();
    match (at, chart) {
        (Location::Git { url, revision, .. }, _) => trees().tree_at(url, revision),
        (Location::Artifact { url, version, .. }, _) => trees().remote.artifact(url, version),
        (Location::InChart(_), Chart::Published { repository, name, version }) => {
            trees().remote.chart(repository, name, version)
        }
        _ => Ok(scene.tree.clone()),
    }
}
