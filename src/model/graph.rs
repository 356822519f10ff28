//! What orders applications: their parents, and Flux's `dependsOn`.

use std::collections::HashSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::identity::{Namespace, ObjectKey};
use super::kinds::{self, Role};
use super::references::Reference;
use super::snapshot::Snapshot;
use crate::discover::Application;

pub struct Dependencies<'a> {
    pub entries: Vec<Reference<'a>>,
    graph: DiGraphMap<ObjectKey<'a>, ()>,
}

/// Flux's objects that name no namespace are taken to share one.
fn node(key: ObjectKey<'_>) -> ObjectKey<'_> {
    ObjectKey { namespace: Namespace::Named(key.namespace.name()), ..key }
}

impl<'a> Dependencies<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let waiting = kinds::all()
            .filter(|(.., about)| about.names.iter().any(|name| name.role == Role::Dependency))
            .flat_map(|(group, kind, _)| snapshot.of_kind(group, kind));
        let entries: Vec<_> = waiting.flat_map(|own| own.references_as(Role::Dependency)).collect();
        let graph = entries.iter().map(|entry| (node(entry.from.key()), node(entry.to))).collect();
        Self { entries, graph }
    }

    pub fn has(&self, entry: &Reference<'a>) -> bool {
        self.graph.contains_edge(node(entry.from.key()), node(entry.to))
    }

    /// Directly or not.
    pub fn leads(&self, from: ObjectKey<'a>, to: ObjectKey<'a>) -> bool {
        Dfs::new(&self.graph, node(from)).iter(&self.graph).skip(1).any(|key| key == node(to))
    }

    /// The shortest cycle through this entry, from its dependant back to that.
    pub fn cycle(&self, entry: &Reference<'a>) -> Option<Vec<ObjectKey<'a>>> {
        let start = node(entry.from.key());
        let (_, way) =
            petgraph::algo::astar(&self.graph, node(entry.to), |at| at == start, |_| 1, |_| 0)?;
        Some([vec![start], way].concat())
    }
}

impl Snapshot {
    /// The application, then the one that declares it, and so on up.
    pub fn lineage<'a>(&'a self, application: &'a Application) -> Vec<&'a Application> {
        let parent =
            |child: &&Application| Some(&**self.application(&child.declaration.as_ref()?.parent)?);
        // A root may deploy itself.
        let mut seen = HashSet::new();
        std::iter::successors(Some(application), parent)
            .take_while(|above| seen.insert(&above.key))
            .collect()
    }
}
