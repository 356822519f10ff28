//! What orders applications: their parents, and Flux's `dependsOn`.

use std::collections::HashSet;
use std::sync::Arc;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::identity::{Namespace, ObjectKey};
use super::kinds::{self, Role};
use super::references::Reference;
use super::snapshot::{Placed, Snapshot};
use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, ValueExt};

pub struct Dependencies<'a> {
    pub entries: Vec<Reference<'a>>,
    graph: DiGraphMap<ObjectKey<'a>, ()>,
}

pub struct Cycle<'a> {
    pub entry: Reference<'a>,
    /// From the entry's dependant back to that.
    pub members: Vec<ObjectKey<'a>>,
    /// A member that waits for the next by another field than `dependsOn`, and that field.
    pub waiter: Option<(ObjectKey<'a>, &'static str)>,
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

    /// Directly or not.
    pub fn leads(&self, from: ObjectKey<'a>, to: ObjectKey<'a>) -> bool {
        Dfs::new(&self.graph, node(from)).iter(&self.graph).skip(1).any(|key| key == node(to))
    }

    /// The shortest cycle through each entry that is on one. A parent that waits for its children
    /// to be ready is a link too.
    pub fn cycles(&self, snapshot: &'a Snapshot) -> Vec<Cycle<'a>> {
        // With an expression of its own, a dependant may not wait for readiness at all.
        let plain = self.entries.iter().filter(|entry| entry.beside("readyExpr").1.is_null());
        let edge = |entry: &Reference<'a>| (node(entry.from.key()), node(entry.to));
        let is_check =
            |own: &&Reference| own.field.starts_with(&FieldPath::of("spec.healthChecks"));
        let mut graph: DiGraphMap<_, Option<&str>> = plain.clone().map(edge).collect();
        for parent in
            snapshot.synced_by(Controller::FluxKustomization).filter(|_| !self.entries.is_empty())
        {
            let Some(declared) = snapshot.declaration_of(parent) else { continue };
            let (field, awaited): (_, Vec<_>) = match declared.body().is_true_at("spec.wait") {
                true => ("wait", snapshot.declared_in(parent).map(|own| own.key()).collect()),
                false => (
                    "healthChecks",
                    declared.references().iter().filter(is_check).map(|own| own.to).collect(),
                ),
            };
            let from = node(declared.key());
            for to in awaited.into_iter().map(node).filter(|to| *to != from) {
                if matches!(to.kind, "Kustomization" | "HelmRelease")
                    && !graph.contains_edge(from, to)
                {
                    graph.add_edge(from, to, Some(field));
                }
            }
        }
        let looped: HashSet<_> = petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(|own| own.len() > 1)
            .flatten()
            .collect();
        let cycle = |entry: &Reference<'a>| {
            let (start, next) =
                Some(edge(entry)).filter(|(from, to)| from == to || looped.contains(from))?;
            let (_, way) = petgraph::algo::astar(&graph, next, |at| at == start, |_| 1, |_| 0)?;
            let mut links = way
                .windows(2)
                .filter_map(|link| Some((link[0], (*graph.edge_weight(link[0], link[1])?)?)));
            Some(Cycle {
                entry: entry.clone(),
                waiter: links.next(),
                members: [vec![start], way].concat(),
            })
        };
        plain.filter_map(cycle).collect()
    }
}

impl Snapshot {
    /// Its resources, or none if it is a draft, which declares nothing.
    fn declared_in<'a>(&'a self, parent: &'a Arc<Application>) -> impl Iterator<Item = Placed<'a>> {
        let all = parent.render.known().resources.iter();
        all.map(move |resource| Placed { snapshot: self, application: parent, resource })
    }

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
