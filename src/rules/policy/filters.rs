//! The `resourceFilters` in force in a cluster.

use crate::discover::Application;
use crate::manifest::{Value, ValueExt, holds_unknown};
use crate::model::kyverno::{KindSelector, wildcard};
use crate::model::{Placed, Snapshot};

/// Those of the chart's defaults that hide more than Kyverno's own objects.
const CHART_DEFAULTS: [&str; 12] = [
    "[Event,*,*]",
    "[*/*,kube-system,*]",
    "[*/*,kube-public,*]",
    "[*/*,kube-node-lease,*]",
    "[Node,*,*]",
    "[APIService,*,*]",
    "[TokenReview,*,*]",
    "[SubjectAccessReview,*,*]",
    "[SelfSubjectAccessReview,*,*]",
    "[Binding,*,*]",
    "[Pod/binding,*,*]",
    "[ReplicaSet,*,*]",
];

pub struct Filters<'a> {
    /// The application that installs Kyverno.
    pub application: &'a Application,
    /// False if the chart was out of reach, and its defaults stand in for it.
    pub rendered: bool,
    entries: Vec<String>,
}

impl<'a> Filters<'a> {
    pub fn may_come_from(snapshot: &Snapshot, application: &Application) -> bool {
        snapshot.resources_in(&application.key).any(|own| is_kyvernos(&own))
            || snapshot.chart_values(application, "kyverno", "resourceFilters").is_some()
    }

    pub fn of(snapshot: &'a Snapshot, cluster: &str) -> Option<Self> {
        let maps = snapshot.in_cluster(cluster, "", "ConfigMap").into_iter();
        let mut maps = maps.filter(is_kyvernos);
        if let Some((map, text)) =
            maps.find_map(|map| Some((map, map.body().str_at("data.resourceFilters")?)))
        {
            let entries =
                text.split('[').filter_map(|rest| Some(format!("[{}]", rest.split_once(']')?.0)));
            return Some(Self {
                application: map.application,
                rendered: true,
                entries: entries.collect(),
            });
        }
        let unseen = snapshot.not_seen_whole(|own| own.cluster == cluster);
        unseen.into_iter().filter(|own| !own.gaps().is_empty()).find_map(|application| {
            let config = snapshot
                .chart_values(application, "kyverno", "resourceFilters")?
                .at("config")
                .clone();
            let known = !holds_unknown(&config) && config["create"] != false;
            known.then(|| Self { application, rendered: false, entries: chart_entries(&config) })
        })
    }

    /// The entry that hides every object of the kind with this namespace and name, which may be `*`.
    pub fn hiding(&self, kind: KindSelector, namespace: &str, name: &str) -> Option<&str> {
        let hides = |entry: &&String| {
            let parts: Vec<&str> = entry.trim_matches(['[', ']']).split(',').collect();
            let [selector, namespaces, names] = *parts.as_slice() else { return false };
            KindSelector::parse(selector).is_some_and(|filter| {
                [
                    (filter.kind, kind.kind),
                    (filter.subresource, kind.subresource),
                    (filter.group, kind.group),
                    (filter.version, kind.version),
                    (namespaces, namespace),
                    (names, name),
                ]
                .into_iter()
                .all(|(pattern, text)| wildcard(pattern, text))
            })
        };
        self.entries.iter().find(hides).map(String::as_str)
    }
}

fn chart_entries(config: &Value) -> Vec<String> {
    let mut entries = match config["resourceFilters"] {
        Value::Null => CHART_DEFAULTS.to_vec(),
        _ => config.strings_at("resourceFilters"),
    };
    let (excluded, namespaces) = (
        config.strings_at("resourceFiltersExclude"),
        config.strings_at("resourceFiltersExcludeNamespaces"),
    );
    entries.retain(|entry| {
        !excluded.contains(entry)
            && !namespaces.iter().any(|namespace| entry.contains(&format!(",{namespace},")))
    });
    entries.extend(config.strings_at("resourceFiltersInclude"));
    entries.into_iter().map(String::from).collect()
}

fn is_kyvernos(map: &Placed) -> bool {
    map.is("", "ConfigMap")
        && (map.id.name.contains("kyverno") || map.namespace().contains("kyverno"))
}
