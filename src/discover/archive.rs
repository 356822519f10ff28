//! Keeps plans between reviews, by the hash of each tree that they hold for.

use std::sync::{Arc, Mutex};

use super::plans::Plans;
use crate::git::Tree;
use crate::locks::lock;
use crate::render::{Cache, PLANS, key_of};

pub struct Archive {
    cache: Cache,
    /// All that a plan rests on beside its tree.
    circumstances: String,
    recalls: bool,
    /// By the key of a tree.
    noted: Mutex<Vec<(String, Arc<Plans>)>>,
}

impl Archive {
    pub fn new(cache: &Cache, circumstances: String, recalls: bool) -> Self {
        Self { cache: cache.clone(), circumstances, recalls, noted: Mutex::default() }
    }

    fn key_of(&self, tree: &Tree) -> String {
        key_of(format!("{:?} {}", tree.id(""), self.circumstances).as_bytes())
    }

    /// A tree's entry only names a text, which most changes leave as it is.
    pub(super) fn plans_for(&self, tree: &Tree) -> Option<Plans> {
        let name = self.cache.text(PLANS, &self.key_of(tree)).filter(|_| self.recalls)?;
        let text = self.cache.text(PLANS, &name)?;
        Some(Plans::read(name, &text))
    }

    pub(super) fn note(&self, tree: &Tree, plans: &Arc<Plans>) {
        lock(&self.noted).push((self.key_of(tree), plans.clone()));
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
