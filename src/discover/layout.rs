//! What the names of folders usually mean.

use crate::settings::{self, Settings};

pub const DEFAULT_CLUSTER: &str = "in-cluster";
pub const OWN_SERVER: &str = "https://kubernetes.default.svc";

/// The folders whose subfolders are named after clusters.
pub const ENVIRONMENTS: [&str; 6] =
    ["clusters", "overlays", "overlay", "envs", "environments", "env"];

/// `name@label` is one of several clusters that would all be called `name`.
pub fn qualified(cluster: &str, label: &str) -> String {
    format!("{cluster}@{label}")
}

/// What the settings and the store call a cluster, unless they name it in full.
pub fn unqualified(cluster: &str) -> &str {
    cluster.split('@').next().unwrap_or(cluster)
}

pub fn is_part_name(name: &str) -> bool {
    matches!(name, "base" | "bases" | "components" | "bundles" | "common" | "_base" | "shared")
}

/// Whether a folder is by its name a piece for others to include.
pub fn is_part(folder: &str) -> bool {
    let is_whole = |name: &str| matches!(name, "overlays" | "overlay" | "clusters");
    folder.rsplit('/').find(|name| is_part_name(name) || is_whole(name)).is_some_and(is_part_name)
}

/// The cluster that a folder is for, if the settings or its path say.
pub fn cluster_of(settings: &Settings, folder: &str, parents: &[&str]) -> Option<String> {
    let configured = settings
        .clusters
        .iter()
        .find(|(_, cluster)| settings::covers(&cluster.paths, folder))
        .map(|(name, _)| name.as_str());
    let by_path = || folder.split('/').skip_while(|name| !parents.contains(name)).nth(1);
    configured.or_else(by_path).map(String::from)
}
