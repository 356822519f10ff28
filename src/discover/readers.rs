//! Which applications read which file.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use super::{Application, Survey};
use crate::git::path;
use crate::render::Gap;

/// Positions of applications, by path.
#[derive(Clone, Debug, Default)]
pub struct Readers {
    files: HashMap<String, SmallVec<[usize; 2]>>,
    folders: HashMap<String, SmallVec<[usize; 2]>>,
}

impl Readers {
    /// It knows only the paths that are wanted.
    pub fn of<'a>(
        applications: impl Iterator<Item = &'a Application>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Self {
        let mut readers = Self::default();
        let mut add = |place: &str, whole: bool, index| {
            let by_path = if whole { &mut readers.folders } else { &mut readers.files };
            match is_wanted(place).then(|| by_path.get_mut(place)) {
                Some(Some(known)) => known.push(index),
                Some(None) => drop(by_path.insert(place.into(), smallvec![index])),
                None => {}
            }
        };
        for (index, application) in applications.enumerate() {
            let known = application.render.known();
            let present = known.inputs.iter().filter(|input| input.id.is_some());
            present.for_each(|input| add(&input.path, input.whole, index));
            // A submodule is one file to git, and what is read is somewhere inside it.
            for gap in &known.gaps {
                let Gap::Unreadable { file, .. } = gap else { continue };
                path::with_ancestors(file).for_each(|place| add(place, false, index));
            }
        }
        readers
    }

    /// An environment's values lie in their chart, but only those that are given them read them.
    pub fn find(&self, survey: &Survey, file: &str) -> BTreeSet<usize> {
        let above =
            path::with_ancestors(file).filter(|folder| !survey.is_environment_of(folder, file));
        let whole = above.filter_map(|folder| self.folders.get(folder));
        self.files.get(file).into_iter().chain(whole).flatten().copied().collect()
    }

    /// Those that rest on the file in any way, if only by listing a folder above it.
    pub fn touched_by<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a usize> {
        path::with_ancestors(file)
            .flat_map(|own| [self.files.get(own), self.folders.get(own)])
            .flatten()
            .flatten()
    }
}

/// Most questions are about the files that a change touches, and an index of those is small.
#[derive(Clone, Debug, Default)]
pub struct Indexes {
    changed: HashSet<String>,
    of_changed: OnceLock<Readers>,
    of_all: OnceLock<Readers>,
}

impl Indexes {
    pub fn expecting(files: &[&str]) -> Self {
        let changed =
            files.iter().flat_map(|file| path::with_ancestors(file)).map(String::from).collect();
        Self { changed, ..Self::default() }
    }

    pub fn about(&self, file: &str, applications: &[Arc<Application>]) -> &Readers {
        let all = applications.iter().map(Arc::as_ref);
        match self.changed.contains(file) {
            true => {
                self.of_changed.get_or_init(|| Readers::of(all, |own| self.changed.contains(own)))
            }
            false => self.of_all.get_or_init(|| Readers::of(all, |_| true)),
        }
    }
}
