//! What a chart makes of a key, as far as its text tells.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::edition::Edition;
use super::paths::Paths;
use crate::manifest::{FieldPath, Step};

pub struct ChartKeys {
    pub(super) read: Paths,
    pub(super) declared: Paths,
    /// Every field name and quoted word in its templates.
    pub(super) words: Arc<HashSet<String>>,
    pub edition: Arc<Edition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyUse {
    /// A template spells its path.
    Named,
    /// It lies in something that a template takes as a whole, or entry by entry.
    Covered,
    Unread,
}

impl ChartKeys {
    pub fn use_of(&self, key: &FieldPath) -> KeyUse {
        let (mut places, mut is_covered, mut is_named) = (vec![&self.read], false, true);
        for (depth, step) in key.0.iter().enumerate() {
            is_covered |= places.iter().any(|place| place.takes_unread(step));
            is_named = places.iter().any(|place| place.named(step).is_some());
            let below = Paths::below(&places, step);
            if below.is_empty() {
                // What is only tested, and never taken apart, counts by being there.
                let is_opaque = depth > 0 && places.iter().all(|own| own.names().next().is_none());
                let is_item = matches!(step, Step::Index(_));
                return if is_covered || is_opaque || is_item {
                    KeyUse::Covered
                } else {
                    KeyUse::Unread
                };
            }
            places = below;
        }
        if is_named { KeyUse::Named } else { KeyUse::Covered }
    }

    /// Whether its values or its schema have the key by name.
    pub fn declares(&self, key: &FieldPath) -> bool {
        key.0.split_last().is_some_and(|(last, parent)| {
            self.declared.at(parent).iter().any(|place| place.named(last).is_some())
        })
    }

    pub fn spells(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// The keys that it reads or declares right below this one.
    pub fn below(&self, key: &FieldPath) -> BTreeSet<&str> {
        let places = [self.read.at(&key.0), self.declared.at(&key.0)].concat();
        places.into_iter().flat_map(Paths::names).collect()
    }

    /// All that it reads or declares, outside lists and freely named entries.
    pub fn all(&self) -> BTreeSet<FieldPath> {
        let mut all = BTreeSet::new();
        self.read.list(&FieldPath::default(), &mut all);
        self.declared.list(&FieldPath::default(), &mut all);
        all
    }
}
