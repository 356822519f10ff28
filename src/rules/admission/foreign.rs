use std::collections::{BTreeMap, BTreeSet};

use super::comparison::{Clusters, Spaces, Write};
use crate::locks::on_threads;
use crate::predict::admission::{Engine, Foreign, Pod, Request};
use crate::rules::Change;

/// The names of Kyverno's and Gatekeeper's policies that match what the change writes.
pub fn policies_not_run(change: &Change) -> BTreeMap<&'static str, BTreeSet<String>> {
    let (clusters, mut by_engine) = (Clusters::of(change), BTreeMap::<_, BTreeSet<_>>::new());
    // Each cluster has its own policies to render.
    let all = on_threads(&Vec::from_iter(&clusters), |both| Foreign::all_in(&both.after));
    for (both, mut foreign) in clusters.iter().zip(all) {
        foreign.retain(|own| own.engine != Engine::Kubernetes);
        if foreign.is_empty() {
            continue;
        }
        for own in both.in_each(&both.namespaces, |spaces| matching(spaces, &foreign)) {
            let engine = if own.engine == Engine::Kyverno { "Kyverno" } else { "Gatekeeper" };
            by_engine.entry(engine).or_default().insert(own.placed.id.name.clone());
        }
    }
    by_engine
}

fn matching<'a>(spaces: &Spaces<'a>, foreign: &[Foreign<'a>]) -> Vec<Foreign<'a>> {
    let (space, mut rest, mut found) = (&spaces.after, foreign.to_vec(), Vec::new());
    for placed in spaces.in_scope(space, |own| spaces.is_written(*own)) {
        let live =
            if let Write::Update(live) = spaces.write_of(placed) { Some(live) } else { None };
        let of_pods = Pod::as_sent(placed).map(|pod| Request::creating(space, &pod));
        for request in of_pods.into_iter().chain([Request::writing(space, placed, live)]) {
            found.extend(rest.extract_if(.., |own| !own.parts_about(&request).is_empty()));
        }
    }
    found
}
