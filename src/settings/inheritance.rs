//! What a repository's settings take over from those of its organisation and its companions.

use std::collections::BTreeMap;

use super::{Cluster, Settings};
use crate::git::Tree;

impl Settings {
    /// Lists are joined, and otherwise the repository's own entry holds. `tree` is its own.
    pub fn extending(self, organisation: Self, tree: &Tree) -> Self {
        let is_wanted =
            |path: &str| tree.exists(path) && self.entry_points.iter().all(|own| own.path != path);
        let mut inherited = organisation.entry_points;
        inherited.retain(|point| is_wanted(&point.path));
        Self {
            entry_points: [self.entry_points, inherited].concat(),
            roots: [self.roots, organisation.roots].concat(),
            exclude: [self.exclude, organisation.exclude].concat(),
            companions: [self.companions, organisation.companions].concat(),
            mirrors: over(self.mirrors, organisation.mirrors),
            clusters: over(self.clusters, organisation.clusters),
            diff_mode: self.diff_mode.or(organisation.diff_mode),
            plugins: over(self.plugins, organisation.plugins),
            // The organisation's are files of its own repository, and are read there.
            policies: self.policies,
            schema_locations: self.schema_locations.or(organisation.schema_locations),
            rules: over(self.rules, organisation.rules),
            fail_on: self.fail_on.or(organisation.fail_on),
            strict: self.strict.or(organisation.strict),
        }
    }

    /// Only what describes its clusters and its controllers.
    pub fn learn_from(&mut self, companion: &Self) {
        for (name, cluster) in &companion.clusters {
            let without_paths = || Cluster { paths: Vec::new(), ..cluster.clone() };
            self.clusters.entry(name.clone()).or_insert_with(without_paths);
        }
        self.plugins = over(std::mem::take(&mut self.plugins), companion.plugins.clone());
    }
}

fn over<K: Ord, V>(own: BTreeMap<K, V>, under: BTreeMap<K, V>) -> BTreeMap<K, V> {
    under.into_iter().chain(own).collect()
}
