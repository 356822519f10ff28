//! The applications that were not rendered when a snapshot was first searched, by what they could hold.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;

use super::sought::Sought;
use crate::discover::Application;
use crate::render::{Choices, Shape};

/// Positions of applications.
pub struct Drafts {
    /// In order.
    all: Vec<usize>,
    by_kind: OnceLock<Index>,
    by_namespace: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    hasher: RandomState,
    /// Sorted. Texts with the same hash only give more candidates.
    by_hash: Vec<(u64, usize)>,
    /// Those that could have any.
    open: Vec<usize>,
}

impl Drafts {
    pub fn of(applications: &[Arc<Application>]) -> Self {
        let all = (0..applications.len()).filter(|at| !applications[*at].render.is_finished());
        Self { all: all.collect(), by_kind: OnceLock::new(), by_namespace: OnceLock::new() }
    }

    pub fn contains(&self, position: usize) -> bool {
        self.all.binary_search(&position).is_ok()
    }

    /// No other can have it.
    pub fn candidates(&self, applications: &[Arc<Application>], sought: &Sought) -> Vec<usize> {
        let drafts = self.all.iter().map(|at| (*at, applications[*at].as_ref()));
        let by_namespace =
            || Index::of(drafts.clone(), |own| &own.namespaces, |own| own.namespace.as_ref());
        let by_kind = || Index::of(drafts.clone(), |own| &own.kinds, |_| None);
        match (sought.namespace.filter(|own| !own.is_empty()), sought.kind) {
            (Some(namespace), _) => self.by_namespace.get_or_init(by_namespace).get(namespace),
            (None, Some(kind)) => self.by_kind.get_or_init(by_kind).get(kind),
            (None, None) => self.all.clone(),
        }
    }
}

impl Index {
    fn of<'a>(
        drafts: impl Iterator<Item = (usize, &'a Application)>,
        of_shape: fn(&Shape) -> &Choices,
        of_application: fn(&Application) -> Option<&String>,
    ) -> Self {
        let mut index = Self::default();
        for (position, draft) in drafts {
            let shapes = draft.render.outline().into_iter().flat_map(|own| &own.shapes);
            let lists = shapes.map(|shape| of_shape(shape).listed());
            if lists.clone().any(|own| own.is_none()) {
                index.open.push(position);
                continue;
            }
            let texts = lists.flatten().flatten().map(|own| own.as_str());
            let mut texts = Vec::from_iter(texts.chain(of_application(draft).map(String::as_str)));
            texts.dedup();
            index
                .by_hash
                .extend(texts.into_iter().map(|text| (index.hasher.hash_one(text), position)));
        }
        index.by_hash.sort_unstable();
        index.by_hash.dedup();
        index
    }

    fn get(&self, text: &str) -> Vec<usize> {
        let hash = self.hasher.hash_one(text);
        let from_first = &self.by_hash[self.by_hash.partition_point(|(own, _)| *own < hash)..];
        let listed = from_first.iter().take_while(|(own, _)| *own == hash);
        listed.map(|(_, position)| position).chain(&self.open).copied().collect()
    }
}
