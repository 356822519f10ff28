//! Everything that one tree deploys, and which application reads which file.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::crd_upgrades::EarlierCrds;
use super::groundwork::Groundwork;
use super::readers::Indexes;
use super::{Application, Survey};
use crate::manifest::Resource;
use crate::render::{Recipe, Rendering};
use crate::settings::EntryPoint;

#[derive(Clone, Debug, Default)]
pub struct Deployment {
    /// Parents before their children.
    pub applications: Vec<Arc<Application>>,
    /// CRDs in files anywhere in the repository, deployed or not.
    pub crd_files: Vec<Arc<Resource>>,
    pub earlier_crds: EarlierCrds,
    pub survey: Arc<Survey>,
    pub start: Start,
    /// Files that no render reads, but that decide what is rendered, such as a generator's.
    pub consulted: BTreeSet<String>,
    pub(super) groundwork: Option<Groundwork>,
    pub(super) readers: Indexes,
}

/// Where the walk started. The head of a change keeps to the choices made for its base, or one
/// broken file could make every application look new.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub entries: Vec<Entry>,
    pub(super) has_bare_roots: bool,
    /// The keys of the entries that were left out, since another repository deploys them.
    pub(super) deployed_across: BTreeSet<String>,
    /// The roots that were added for a change.
    pub strays: Vec<EntryPoint>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    /// With the cluster that it was given.
    pub point: EntryPoint,
    /// What it declares, by which it is known again after a move.
    pub(super) declared: BTreeSet<String>,
}

/// By the address of the recipe, which an edited tree takes over with the plans.
#[derive(Default)]
pub struct KeptDrafts<'a>(HashMap<usize, &'a Rendering>);

impl KeptDrafts<'_> {
    pub fn of(&self, recipe: &Arc<Recipe>) -> Option<Rendering> {
        self.0.get(&Arc::as_ptr(recipe).addr()).copied().cloned()
    }
}

impl Deployment {
    pub fn readers_of(&self, file: &str) -> Vec<&Arc<Application>> {
        let found = self.readers.about(file, &self.applications).find(&self.survey, file);
        found.into_iter().map(|index| &self.applications[index]).collect()
    }

    /// The positions of the applications that rest on any of these files, or on a folder above one.
    pub(super) fn touched_by(&self, files: &[&str]) -> BTreeSet<usize> {
        let index = |file| self.readers.about(file, &self.applications);
        files.iter().flat_map(|file| index(file).touched_by(file)).copied().collect()
    }

    /// The drafts that rest on the tree alone, and are not touched by these files.
    pub(super) fn drafts_apart_from(&self, files: &[&str]) -> KeptDrafts<'_> {
        let touched = self.touched_by(files);
        let is_apart = |(position, own): &(usize, &Arc<Application>)| {
            let known = own.render.known();
            known.outline.is_some()
                && own.recipe.artifact.is_none()
                && known.capabilities.is_empty()
                && known.not_in_clone.is_empty()
                && !touched.contains(position)
        };
        let apart = self.applications.iter().enumerate().filter(is_apart);
        KeptDrafts(apart.map(|(_, own)| (Arc::as_ptr(&own.recipe).addr(), &own.render)).collect())
    }

    /// Whether something that is known to be applied reads the file.
    pub fn deploys(&self, file: &str) -> bool {
        self.readers_of(file).iter().any(|reader| !reader.is_stray())
    }
}
