//! Keeps plans between reviews, by the hash of each tree that they hold for.

use std::sync::{Arc, Mutex};

use super::Survey;
use super::argo::Installation;
use super::plans::Plans;
use crate::git::Tree;
use crate::locks::lock;
use crate::render::{Cache, PLANS, key_of};

pub struct Archive {
    cache: Cache,
    /// The programs and settings.
    circumstances: String,
    recalls: bool,
    /// By the key of a tree.
    noted: Mutex<Vec<(String, Arc<Plans>)>>,
}

impl Archive {
    pub fn new(cache: &Cache, circumstances: String, recalls: bool) -> Self {
        Self { cache: cache.clone(), circumstances, recalls, noted: Mutex::default() }
    }

    /// A partial clone may show less of the same tree, and companions add to the installation.
    pub(super) fn key_of(
        &self,
        tree: &Tree,
        survey: &Survey,
        installation: &Installation,
    ) -> String {
        let all = (tree.id(""), &survey.unread, installation, &self.circumstances);
        key_of(format!("{all:?}").as_bytes())
    }

    /// A tree's entry only names a text, which most changes leave as it is.
    pub(super) fn plans_for(&self, key: &str) -> Option<Plans> {
        let name = self.cache.text(PLANS, key).filter(|_| self.recalls)?;
        let text = self.cache.text(PLANS, &name)?;
        Some(Plans::read(name, text))
    }

    pub(super) fn note(&self, key: String, plans: &Arc<Plans>) {
        lock(&self.noted).push((key, plans.clone()));
    }

    pub fn save(&self) {
        let noted = lock(&self.noted);
        for sharing in noted.chunk_by(|(_, one), (_, other)| Arc::ptr_eq(one, other)) {
            let plans = &sharing[0].1;
            let store = || {
                let text = plans.write().ok().filter(|text| !text.is_empty())?;
                let name = key_of(text.as_bytes());
                self.cache.put(PLANS, &name, text.as_bytes());
                Some(name)
            };
            let Some(name) = plans.stored_as().map(String::from).or_else(store) else { continue };
            sharing.iter().for_each(|(key, _)| self.cache.put(PLANS, key, name.as_bytes()));
        }
    }
}
