//! The one account of what a review saw. The headline, the check, the exit status and "Fixed" all rest on it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::unread::{self, is_never_deployed};
use crate::discover::{Application, Deployment};
use crate::git::{Tree, path};
use crate::render::{Gap, Location, Render, Renderer, Source};
use crate::settings::{self, Settings};

/// How much of an application was seen.
pub enum Seen<'a> {
    Whole,
    Partly(&'a [Gap]),
    /// Nothing, for these reasons.
    Failed(Vec<Gap>),
}

impl<'a> Seen<'a> {
    pub fn of(render: &'a Render) -> Self {
        match &render.failure {
            Some(failure) => Self::Failed(vec![Gap::RenderFails(failure.cause.clone())]),
            None if render.gaps.is_empty() => Self::Whole,
            None if render.resources.is_empty() => Self::Failed(render.gaps.clone()),
            None => Self::Partly(&render.gaps),
        }
    }

    pub fn gaps(&self) -> &[Gap] {
        match self {
            Self::Whole => &[],
            Self::Partly(gaps) => gaps,
            Self::Failed(gaps) => gaps,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileStatus {
    /// Every application that reads it was rendered in full.
    Read,
    PartlyRead,
    NotDeployed,
    Unseen,
}

/// What a gap hides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// By its key.
    Application(String),
    File(String),
    /// `group/Kind`.
    Kind(String),
    /// `group/Kind/name`.
    Resource(String),
}

/// The tree that a file is in, and what that deploys.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// The change deletes the file, so this is its base.
    pub is_base: bool,
    pub tree: &'a Tree,
    pub deployment: &'a Deployment,
    pub renderer: &'a Renderer,
    pub settings: &'a Settings,
}

#[derive(Default)]
pub struct Coverage {
    /// Every changed or deleted file, with the gaps that bear on it.
    files: BTreeMap<String, (FileStatus, BTreeSet<Gap>)>,
    gaps: BTreeSet<(Subject, Gap)>,
}

impl Coverage {
    pub fn is_complete(&self) -> bool {
        self.gaps.iter().all(|(_, gap)| gap.is_minor())
    }

    pub fn gaps(&self) -> impl Iterator<Item = &(Subject, Gap)> {
        self.gaps.iter()
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, FileStatus, &BTreeSet<Gap>)> {
        self.files.iter().map(|(file, (status, gaps))| (file.as_str(), *status, gaps))
    }

    pub fn add_application(&mut self, key: &str, seen: &Seen) {
        self.gaps
            .extend(seen.gaps().iter().map(|gap| (Subject::Application(key.into()), gap.clone())));
    }

    /// `files` are those that the resources of that kind come from.
    pub fn add_kind<'a>(&mut self, kind: String, gap: Gap, files: impl Iterator<Item = &'a str>) {
        for file in files {
            self.files.get_mut(file).map(|(_, gaps)| gaps.insert(gap.clone()));
        }
        self.gaps.insert((Subject::Kind(kind), gap));
    }

    /// A rule gave up on it. `file` is where it is written.
    pub fn add_unjudged(&mut self, subject: Subject, file: Option<&str>, gap: Gap) {
        if let Some((_, gaps)) = file.and_then(|file| self.files.get_mut(file)) {
            gaps.insert(gap.clone());
        }
        self.gaps.insert((subject, gap));
    }

    fn add_unseen_file(&mut self, file: &str, gap: Gap) {
        self.gaps.insert((Subject::File(file.into()), gap.clone()));
        self.files.insert(file.into(), (FileStatus::Unseen, [gap].into()));
    }

    pub fn add_inert_file(&mut self, file: &str) {
        self.files.insert(file.into(), (FileStatus::NotDeployed, BTreeSet::new()));
    }

    /// `readers` says how much was seen of each affected application that reads it, or did.
    pub fn add_file(&mut self, side: Side, file: &str, readers: &[Seen]) {
        let Side { tree, deployment, .. } = side;
        let is_barren =
            |reader: &&Arc<Application>| reader.render.barren.iter().any(|own| own == file);
        let direct = deployment.readers_of(file);
        let gives_nothing = !direct.is_empty() && direct.iter().all(is_barren);
        if settings::covers(&side.settings.exclude, file) && readers.is_empty() {
            return self.add_inert_file(file);
        }
        if deployment.consulted.contains(file) && readers.is_empty() {
            return drop(self.files.insert(file.into(), (FileStatus::Read, BTreeSet::new())));
        }
        if readers.is_empty() || gives_nothing && !deployment.consulted.contains(file) {
            let is_left_out = |application: &Arc<Application>| {
                side.renderer.leaves_out(tree, &application.recipe, file)
            };
            let gap = (!is_never_deployed(&deployment.survey, file))
                .then(|| unread::gap_of(tree, &deployment.survey, file));
            match gap.flatten().filter(|_| !deployment.applications.iter().any(is_left_out)) {
                Some(Gap::Unlisted { .. }) if side.is_base => return self.add_inert_file(file),
                Some(gap) => return self.add_unseen_file(file, pin_of(side, file).unwrap_or(gap)),
                None if readers.is_empty() => return self.add_inert_file(file),
                None => {}
            }
        }
        let gaps: BTreeSet<_> = readers.iter().flat_map(Seen::gaps).cloned().collect();
        // A chart is rendered with whatever git holds, be that only a pointer.
        if let Some(gap) = unread::unreadable(tree, file).filter(|gap| !gaps.contains(gap)) {
            return self.add_unseen_file(file, gap);
        }
        let status = match readers.iter().all(|seen| matches!(seen, Seen::Failed(_))) {
            true => FileStatus::Unseen,
            false if gaps.is_empty() => FileStatus::Read,
            false => FileStatus::PartlyRead,
        };
        self.files.insert(file.into(), (status, gaps));
    }
}

fn pin_of(side: Side, file: &str) -> Option<Gap> {
    let sources =
        side.deployment.applications.iter().flat_map(|application| &application.recipe.sources);
    sources.filter_map(Source::location).find_map(|location| match location {
        Location::Git { url, revision, path }
            if path::within(file, path).is_some() && side.renderer.trees.home.is_at(url) =>
        {
            Some(Gap::Pinned(revision.clone()))
        }
        _ => None,
    })
}
