//! Which entries only look applied by hand, since another repository's declarations deploy them.

use std::collections::{BTreeSet, HashSet};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::pending::declarations_in;
use super::{Application, Scene};
use crate::git::path;
use crate::render::{Location, Source};

/// Their keys. Of entries that deploy each other in a circle, one is kept.
pub fn deployed_entries(scene: &Scene, applications: &[Application]) -> BTreeSet<String> {
    if applications.iter().all(|application| application.companion.is_none()) {
        return BTreeSet::new();
    }
    let (declared, entries): (Vec<_>, Vec<_>) = applications
        .iter()
        .map(|application| (application, names_declared_by(application)))
        .filter(|(_, names)| !names.is_empty())
        .partition(|(application, _)| application.declaration.is_some());
    let mut graph = DiGraphMap::<&str, ()>::new();
    for (entry, its_names) in &entries {
        for (deployer, names) in &declared {
            if !names.is_disjoint(its_names) && holds(scene, deployer, entry) {
                graph.add_edge(&deployer.root, &entry.key, ());
            }
        }
    }
    let (mut reached, mut deployed) = (HashSet::new(), BTreeSet::new());
    for circle in tarjan_scc(&graph).into_iter().rev() {
        let Some(kept) = circle.into_iter().min().filter(|own| !reached.contains(own)) else {
            continue;
        };
        let below = Vec::from_iter(Dfs::new(&graph, kept).iter(&graph));
        deployed.extend(below.iter().filter(|key| **key != kept).map(|key| key.to_string()));
        reached.extend(below);
    }
    deployed
}

/// Whether a folder that it deploys has the entry in it.
fn holds(scene: &Scene, deployer: &Application, entry: &Application) -> bool {
    let companion = entry.companion.map(|position| &scene.context.companions[position]);
    let is_in_its_repository = |at: &Location| match (at, companion) {
        (Location::Git { url, .. }, Some(companion)) => companion.home.is_at(url),
        (at, companion) => at.here().is_some() && companion.is_none(),
    };
    let mut places = deployer.recipe.sources.iter().filter_map(Source::location);
    places.any(|at| is_in_its_repository(at) && path::within(entry.place(), at.path()).is_some())
}

/// Without namespaces, which whatever deploys them may set.
fn names_declared_by(application: &Application) -> HashSet<(String, String)> {
    let ids = declarations_in(application, 0).map(|pending| pending.resource.id.clone());
    ids.map(|id| (id.kind, id.name)).collect()
}
