//! Which entries the declarations of other entries deploy. Those are no starting points.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::pending::declarations_in;
use super::walk::{Walk, plan};
use super::{Application, Scene};
use crate::git::path;
use crate::render::{Directory, Source};

pub struct Claims {
    folders: HashMap<String, Vec<Claim>>,
    /// The entries that deploy a folder with other entries in it.
    pub claimants: HashSet<String>,
}

/// An entry that deploys a folder.
struct Claim {
    key: String,
    place: String,
    /// With all that is below it.
    is_deep: bool,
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
            let claims = |application: Application| {
                let is_deep =
                    application.recipe.sources.iter().any(|source| is_deep(scene, source));
                let folders = application.recipe.folders().into_iter();
                folders.map(move |folder| {
                    (folder, Claim { key: entry.key.clone(), place: entry.place().into(), is_deep })
                })
            };
            planned.flat_map(claims).collect()
        };
        let mut claims = Self { folders: HashMap::new(), claimants: HashSet::new() };
        for (folder, claim) in candidates.par_iter().flat_map_iter(claims_of).collect::<Vec<_>>() {
            claims.folders.entry(folder).or_default().push(claim);
        }
        let holding: HashSet<_> =
            candidates.iter().flat_map(|entry| path::with_ancestors(entry.place())).collect();
        claims.claimants = claims
            .folders
            .iter()
            .filter(|(folder, _)| holding.contains(folder.as_str()))
            .flat_map(|(_, claims)| claims)
            .map(|claim| claim.key.clone())
            .collect();
        claims
    }

    pub fn covers(&self, entry: &Application) -> bool {
        self.covering(entry).next().is_some()
    }

    /// The keys of the other entries that deploy this one.
    pub fn covering<'a>(&'a self, entry: &'a Application) -> impl Iterator<Item = &'a str> {
        let place = entry.place();
        let own_folder =
            if !entry.recipe.folders().is_empty() { place } else { path::parent(place) };
        let claiming = move |folder: &'a str| {
            let claims = self.folders.get(folder).into_iter().flatten();
            claims.filter(move |claim| {
                claim.place != place && (claim.is_deep || folder == own_folder)
            })
        };
        path::with_ancestors(place).flat_map(claiming).map(|claim| claim.key.as_str())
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
