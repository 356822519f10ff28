//! What an expression of a template may stand for, whatever the values are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::paths::{Names, Segment};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    /// The object that holds `.Values`, of the chart whose values lie at this path.
    Top(Vec<Segment>),
    /// A part of the values, without the keys that were omitted from it.
    Given(Vec<Segment>, Names),
    Text(Arc<str>),
    Position(usize),
    Dict(BTreeMap<Arc<str>, Things>),
    /// With a single entry, that stands for every item.
    List(Vec<Things>),
    /// What `.Files.Glob` gives.
    MatchedFiles,
    /// The name of one of these.
    MatchedFile,
    Other,
}

pub type Things = BTreeSet<Thing>;

impl Thing {
    pub fn given(path: Vec<Segment>) -> Self {
        Self::Given(path, Names::new())
    }

    pub fn members(&self) -> Vec<&Things> {
        match self {
            Self::Dict(entries) => entries.values().collect(),
            Self::List(items) => items.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn text(&self) -> Option<&Arc<str>> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

pub fn weight(things: &Things) -> usize {
    things.iter().map(|thing| 1 + thing.members().into_iter().map(weight).sum::<usize>()).sum()
}

pub fn depth(things: &Things) -> usize {
    1 + things.iter().flat_map(Thing::members).map(depth).max().unwrap_or(0)
}

pub fn holds_top(things: &Things) -> bool {
    things
        .iter()
        .any(|own| matches!(own, Thing::Top(_)) || own.members().into_iter().any(holds_top))
}

pub fn other() -> Things {
    [Thing::Other].into()
}

pub fn any_of<'a>(all: impl IntoIterator<Item = &'a Things>) -> Things {
    all.into_iter().flatten().cloned().collect()
}
