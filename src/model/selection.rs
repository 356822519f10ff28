//! Which rendered objects a selector picks.

use std::collections::BTreeSet;

use super::kinds;
use super::snapshot::{Placed, Snapshot};
use super::sought::Sought;
use super::workload::Workload;
use crate::discover::{has_labels, selects};
use crate::manifest::{Value, ValueExt, holds_unknown};

impl Snapshot {
    /// The resources whose selectors could pick objects in one of these clusters and namespaces.
    pub fn selecting(&self, places: &BTreeSet<(&str, &str)>) -> Vec<Placed<'_>> {
        let clusters: BTreeSet<_> = places.iter().map(|(cluster, _)| *cluster).collect();
        let of = |(group, kind, about): (&str, &str, &kinds::Kind)| match &about.selects {
            None => Vec::new(),
            Some(selects) if selects.across => {
                self.search(clusters.iter().map(|own| Sought::kind(group, kind).in_cluster(own)))
            }
            Some(_) => (places.iter())
                .flat_map(|(cluster, namespace)| self.in_namespace(cluster, group, kind, namespace))
                .collect(),
        };
        kinds::all().flat_map(of).collect()
    }
}

impl<'a> Placed<'a> {
    /// Workloads or Services. `None` if that cannot be known.
    pub fn selected(self) -> Option<Vec<Placed<'a>>> {
        let (about, spec) = (self.kind().selects.as_ref()?, &self.body()["spec"]);
        let selector = self.body().at(about.by.as_deref().unwrap_or("spec.selector"));
        if selector.entries_at("").is_empty()
            || holds_unknown(selector)
            || spec.is_true_at("namespaceSelector.any")
        {
            return None;
        }
        let named = spec.strings_at("namespaceSelector.matchNames");
        let namespaces = if named.is_empty() { vec![self.namespace()] } else { named };
        let labelled = |namespace: &str| -> Vec<(Placed, &Value)> {
            if about.services {
                let all = self.snapshot.in_namespace(self.cluster(), "", "Service", namespace);
                return all
                    .into_iter()
                    .map(|own| (own, own.body().at("metadata.labels")))
                    .collect();
            }
            let all = Workload::in_namespace(self.snapshot, self.cluster(), namespace);
            all.into_iter().map(|workload| (workload.placed, workload.labels())).collect()
        };
        let mut picked = Vec::new();
        for (other, labels) in namespaces.into_iter().flat_map(labelled) {
            if other.namespace().is_empty() && other.key().namespace != self.key().namespace {
                continue;
            }
            let labels = Some(labels).filter(|labels| !holds_unknown(labels))?;
            if if about.plain { has_labels(selector, labels) } else { selects(selector, labels)? } {
                picked.push(other);
            }
        }
        Some(picked)
    }
}
