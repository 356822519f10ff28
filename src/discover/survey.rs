//! What each file of a tree is, at a glance. It is remembered, so a review reads only new files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::facts::{Facts, GitSource, examine};
use crate::git::{Tree, path};
use crate::render::SURVEYS;
use crate::render::{self, Cache};
use crate::settings::{self, Settings};

#[derive(Clone, Debug, Default)]
pub struct Survey {
    files: BTreeMap<String, Arc<Facts>>,
    /// For each file or folder, the folders of the kustomizations that name it.
    includers: HashMap<String, Vec<String>>,
    pub kustomize_folders: BTreeSet<String>,
    pub chart_folders: BTreeSet<String>,
    /// Named like examples, and yet applications like their neighbours.
    pub(super) real_folders: BTreeSet<String>,
    /// Those that the settings name as policies for reviews, which need not be deployed.
    pub(super) policy_files: BTreeSet<String>,
    /// Those that could not be read, and so have no facts.
    pub(super) unread: Vec<String>,
}

impl Survey {
    pub fn facts(&self, file: &str) -> Option<&Facts> {
        self.files.get(file).map(Arc::as_ref)
    }

    /// Whether this survey of `earlier` is also that of `tree`.
    pub fn holds_after(&self, earlier: &Tree, tree: &Tree) -> bool {
        let is_as_before = |file: &str| {
            !is_surveyed(file)
                || tree.text(file).is_ok_and(|text| self.facts(file) == Some(&examine(file, &text)))
        };
        let Some(edited) = tree.files_edited_since(earlier) else { return false };
        tree.read_ahead(edited.iter().copied());
        edited.into_par_iter().all(is_as_before)
    }

    pub fn files_where(&self, wanted: impl Fn(&Facts) -> bool) -> Vec<&str> {
        self.files
            .iter()
            .filter(|(_, facts)| wanted(facts))
            .map(|(file, _)| file.as_str())
            .collect()
    }

    pub fn files_in<'a>(
        &'a self,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Facts)> + use<'a> {
        let prefix = path::child(folder, "");
        let below = self
            .files
            .range(prefix.clone()..)
            .take_while(move |(file, _)| file.starts_with(&prefix));
        below.map(|(file, facts)| (file.as_str(), facts.as_ref()))
    }

    pub fn sources(&self) -> impl Iterator<Item = &GitSource> {
        self.files
            .iter()
            .filter(|(file, facts)| !facts.sources.is_empty() && !self.is_example(file))
            .flat_map(|(_, facts)| &facts.sources)
    }

    pub fn names_in_declarations(&self, file_name: &str) -> bool {
        self.files
            .values()
            .flat_map(|facts| &facts.parameter_files)
            .any(|named| named == file_name || named.contains("{{"))
    }

    pub fn is_included(&self, path: &str) -> bool {
        self.includers.contains_key(path)
    }

    /// Whether a kustomization includes another that is under this folder.
    pub fn has_included_folder_in(&self, folder: &str) -> bool {
        self.kustomize_folders
            .range(folder.to_owned()..)
            .take_while(|inner| inner.starts_with(folder))
            .any(|inner| path::within(inner, folder).is_some() && self.is_included(inner))
    }

    /// The folders of all kustomizations that include `path`, directly or through others.
    pub fn includers_of(&self, path: &str) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<_> = self.includers.get(path).into_iter().flatten().collect();
        while let Some(next) = waiting.pop() {
            if found.insert(next.as_str()) {
                waiting.extend(self.includers.get(next).into_iter().flatten());
            }
        }
        found
    }

    /// The nearest folder above `path` that has a kustomization.
    pub fn kustomization_above<'a>(&self, path: &'a str) -> Option<&'a str> {
        path::ancestors(path).find(|folder| self.kustomize_folders.contains(*folder))
    }

    /// The outermost chart that `path` is in.
    pub fn chart_above<'a>(&self, path: &'a str) -> Option<&'a str> {
        path::ancestors(path).filter(|folder| self.chart_folders.contains(*folder)).last()
    }

    pub fn is_component(&self, folder: &str) -> bool {
        ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|name| {
            self.facts(&path::child(folder, name)).is_some_and(|facts| facts.is_component)
        })
    }
}

fn is_surveyed(file: &str) -> bool {
    path::is_manifest(file) || render::is_kustomization(file) || file.ends_with(".tpl")
}

/// By path: the content that was seen there, and its facts.
type Known = HashMap<String, (String, Arc<Facts>)>;

pub struct Surveyor {
    cache: Cache,
    key: String,
    known: Known,
    has_learnt: bool,
}

impl Surveyor {
    pub fn new(cache: &Cache, repository: &str) -> Self {
        let key = render::key_of(format!("{repository} {:?}", render::own_identity()).as_bytes());
        let known = cache
            .get(SURVEYS, &key)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        Self { cache: cache.clone(), key, known, has_learnt: false }
    }

    /// With `remember`, this tree's facts replace those known so far.
    pub fn survey(&mut self, tree: &Tree, settings: &Settings, remember: bool) -> Arc<Survey> {
        let mut files = tree.files_with_ids("");
        files.retain(|(file, _)| is_surveyed(file) && !settings::covers(&settings.exclude, file));
        let recalled = |file: &str, id: &str| {
            self.known.get(file).filter(|(known, _)| known == id).map(|(_, facts)| facts.clone())
        };
        let mut facts: Vec<_> = files.iter().map(|(file, id)| recalled(file, id)).collect();
        let rows = files.iter().map(|(file, _)| *file).zip(&mut facts);
        let mut unknown: Vec<_> = rows.filter(|(_, facts)| facts.is_none()).collect();
        tree.read_ahead(unknown.iter().map(|(file, _)| *file));
        unknown.par_iter_mut().for_each(|(file, facts)| {
            **facts = tree.text(file).ok().map(|text| Arc::new(examine(file, &text)));
        });
        let has_learnt = remember && unknown.iter().any(|(_, facts)| facts.is_some());
        let folders_with = |is_it: fn(&str) -> bool| {
            files
                .iter()
                .filter(|(file, _)| is_it(file))
                .map(|(file, _)| path::parent(file).into())
                .collect()
        };
        let mut survey = Survey {
            kustomize_folders: folders_with(render::is_kustomization),
            chart_folders: folders_with(|file| path::name(file) == "Chart.yaml"),
            ..Survey::default()
        };
        let mut noteworthy = Vec::with_capacity(files.len());
        let mut known = Known::default();
        for ((file, id), facts) in files.into_iter().zip(facts) {
            survey.policy_files.extend(settings.is_policy_file(file).then(|| file.into()));
            let Some(facts) = facts else {
                survey.unread.push(file.into());
                continue;
            };
            for target in &facts.references {
                survey.includers.entry(target.clone()).or_default().push(path::parent(file).into());
            }
            if has_learnt {
                known.insert(file.into(), (id.into(), facts.clone()));
            }
            noteworthy.push((file.to_owned(), facts));
        }
        survey.files = noteworthy.into_iter().collect();
        survey.real_folders = survey.find_real_folders(tree);
        if has_learnt {
            (self.known, self.has_learnt) = (known, true);
        }
        Arc::new(survey)
    }

    pub fn save(&self) {
        if self.has_learnt {
            self.cache.put(
                SURVEYS,
                &self.key,
                &serde_json::to_vec(&self.known).unwrap_or_default(),
            );
        }
    }
}
