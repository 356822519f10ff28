//! Which entries the declarations of other entries deploy. Those are no starting points.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::entries::place_of;
use super::walk::{Walk, declarations_in, plan};
use super::{Application, Scene};
use crate::git::path;
use crate::render::{Directory, Source};

pub struct Claims {
    /// By folder: who deploys it, and whether with all that is below it.
    folders: HashMap<String, Vec<(String, bool)>>,
    /// The entries that deploy a folder with other entries in it.
    pub claimants: HashSet<String>,
}

impl Claims {
    pub fn of(scene: &Scene, candidates: &[Application]) -> Self {
        if candidates.len() < 2 {
            return Self { folders: HashMap::new(), claimants: HashSet::new() };
        }
        let nothing = Walk::default();
        let claims_of = |entry: &Application| -> Vec<_> {
            let planned =
                declarations_in(entry, 0).flat_map(|pending| plan(scene, &nothing, &pending));
            let claim = |source: &Source| {
                Some((source.folder()?.to_owned(), (entry.key.clone(), is_deep(scene, source))))
            };
            planned
                .flat_map(|application| {
                    application.recipe.sources.iter().filter_map(claim).collect::<Vec<_>>()
                })
                .collect()
        };
        let mut claims = Self { folders: HashMap::new(), claimants: HashSet::new() };
        for (folder, claim) in candidates.par_iter().flat_map_iter(claims_of).collect::<Vec<_>>() {
            claims.folders.entry(folder).or_default().push(claim);
        }
        let holding: HashSet<_> = candidates
            .iter()
            .flat_map(|entry| path::ancestors(place_of(entry)).chain([place_of(entry)]))
            .collect();
        claims.claimants = claims
            .folders
            .iter()
            .filter(|(folder, _)| holding.contains(folder.as_str()))
            .flat_map(|(_, claims)| claims)
            .map(|(key, _)| key.clone())
            .collect();
        claims
    }

    pub fn covers(&self, entry: &Application) -> bool {
        let place = place_of(entry);
        let own_folder = if entry.recipe.sources.iter().any(|source| source.folder().is_some()) {
            place
        } else {
            path::parent(place)
        };
        let claimed = |folder: &str| {
            self.folders
                .get(folder)
                .into_iter()
                .flatten()
                .any(|(key, is_deep)| *key != entry.key && (*is_deep || folder == own_folder))
        };
        path::ancestors(place).chain([place]).any(claimed)
    }
}

fn is_deep(scene: &Scene, source: &Source) -> bool {
    match source {
        Source::Directory(Directory { recurse, .. }) => *recurse,
        Source::Kustomize(kustomize) => {
            !scene.survey.kustomize_folders.contains(kustomize.at.path())
        }
        _ => false,
    }
}
