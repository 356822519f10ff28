//! Everything that one tree deploys, and which application reads which file.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::crd_upgrades::EarlierCrds;
use super::groundwork::Groundwork;
use super::{Application, Survey};
use crate::git::path;
use crate::manifest::Resource;
use crate::render::Gap;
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
    pub(super) readers: OnceLock<Readers>,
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

/// Positions of applications, by path.
#[derive(Clone, Debug, Default)]
pub struct Readers {
    files: HashMap<String, Vec<usize>>,
    folders: HashMap<String, Vec<usize>>,
}

impl Readers {
    pub(super) fn of<'a>(applications: impl Iterator<Item = &'a Application>) -> Self {
        let mut readers = Self::default();
        for (index, application) in applications.enumerate() {
            for input in application.render.known().inputs.iter().filter(|input| input.id.is_some())
            {
                let by_path = if input.whole { &mut readers.folders } else { &mut readers.files };
                by_path.entry(input.path.clone()).or_default().push(index);
            }
            // A submodule is one file to git, and what is read is somewhere inside it.
            for gap in &application.render.known().gaps {
                let Gap::Unreadable { file, .. } = gap else { continue };
                for place in path::ancestors(file).chain([file.as_str()]) {
                    readers.files.entry(place.into()).or_default().push(index);
                }
            }
        }
        readers
    }

    /// An environment's values lie in their chart, but only those that are given them read them.
    pub(super) fn find(&self, survey: &Survey, file: &str) -> BTreeSet<usize> {
        let above = path::ancestors(file).chain([file]);
        let above = above.filter(|folder| !survey.is_environment_of(folder, file));
        let whole = above.filter_map(|folder| self.folders.get(folder));
        self.files.get(file).into_iter().chain(whole).flatten().copied().collect()
    }
}

impl Deployment {
    pub fn readers_of(&self, file: &str) -> Vec<&Arc<Application>> {
        let readers =
            self.readers.get_or_init(|| Readers::of(self.applications.iter().map(Arc::as_ref)));
        readers
            .find(&self.survey, file)
            .into_iter()
            .map(|index| &self.applications[index])
            .collect()
    }

    /// Whether something that is known to be applied reads the file.
    pub fn deploys(&self, file: &str) -> bool {
        self.readers_of(file).iter().any(|reader| !reader.is_stray())
    }
}
