//! Pod templates.

use super::kinds;
use super::snapshot::{Placed, Snapshot};
use crate::manifest::{FieldPath, Value, ValueExt};

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub placed: Placed<'a>,
    at: &'static str,
}

impl<'a> Workload<'a> {
    pub fn of(placed: Placed<'a>) -> Option<Self> {
        placed.kind().pods.as_deref().map(|at| Self { placed, at })
    }

    pub fn in_namespace(snapshot: &'a Snapshot, cluster: &str, namespace: &str) -> Vec<Self> {
        let with_pods = kinds::all().filter(|(.., about)| about.pods.is_some());
        with_pods
            .flat_map(|(group, kind, _)| snapshot.in_namespace(cluster, group, kind, namespace))
            .filter_map(Self::of)
            .collect()
    }

    pub fn template(&self) -> &'a Value {
        self.placed.body().at(self.at)
    }

    pub fn labels(&self) -> &'a Value {
        self.template().at("metadata.labels")
    }

    /// Whether its pods keep running, as opposed to being made anew for each run.
    pub fn is_lasting(&self) -> bool {
        self.placed.id.group != "batch" && self.placed.id.kind != "Pod"
    }

    pub fn metadata_field(&self) -> FieldPath {
        FieldPath::of(self.at).key("metadata")
    }

    pub fn spec_field(&self) -> FieldPath {
        FieldPath::of(self.at).key("spec")
    }

    pub fn containers(&self) -> Vec<(FieldPath, &'a Value)> {
        let spec = &self.template()["spec"];
        ["initContainers", "containers"]
            .into_iter()
            .flat_map(|list| items(spec, &self.spec_field(), list))
            .collect()
    }

    pub fn port_names(&self) -> Vec<&'a str> {
        self.containers()
            .into_iter()
            .flat_map(|(_, container)| container.items_at("ports"))
            .filter_map(|port| port.str_at("name"))
            .collect()
    }
}

/// The items of the list at `dotted` in `holder`, which itself stands at `at`.
pub fn items<'a>(holder: &'a Value, at: &FieldPath, dotted: &str) -> Vec<(FieldPath, &'a Value)> {
    holder
        .items_at(dotted)
        .iter()
        .enumerate()
        .map(|(index, item)| (at.join(dotted).index(index), item))
        .collect()
}
