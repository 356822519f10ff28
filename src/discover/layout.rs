//! What the names of folders usually mean.

use crate::settings::{self, Settings};

pub const DEFAULT_CLUSTER: &str = "in-cluster";

/// The folders whose subfolders are named after clusters.
pub const ENVIRONMENTS: [&str; 6] =
    ["clusters", "overlays", "overlay", "envs", "environments", "env"];
/// Of the names for examples, those that an application may have too.
pub const ALSO_APPLICATIONS: [&str; 7] =
    ["docs", "doc", "example", "sample", "archive", "e2e", "vendor"];

/// `name@label` is one of several clusters that would all be called `name`.
pub fn qualified(cluster: &str, label: &str) -> String {
    format!("{cluster}@{label}")
}

/// What the settings and the store call a cluster, unless they name it in full.
pub fn unqualified(cluster: &str) -> &str {
    cluster.split('@').next().unwrap_or(cluster)
}

/// By its names, kept to be read or tested and not to be applied. `Survey::is_example` knows better.
pub fn is_named_as_example(path: &str) -> bool {
    const FOLDERS: [&str; 16] = [
        "example",
        "examples",
        "sample",
        "samples",
        "docs",
        "doc",
        "tests",
        "testdata",
        "fixtures",
        "e2e",
        "archive",
        "archived",
        "deprecated",
        "disabled",
        "node_modules",
        "vendor",
    ];
    let lower = path.to_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    let is_hidden = |folder: &str| {
        folder.strip_prefix('.').is_some_and(|name| {
            !["argo", "deploy", "flux", "gitops", "k8s", "kube"]
                .iter()
                .any(|start| name.starts_with(start))
        })
    };
    let mut folders = folders.split('/');
    folders.any(|folder| FOLDERS.contains(&folder.trim_start_matches('_')) || is_hidden(folder))
        || name.starts_with('.')
        || name
            .split('.')
            .skip(1)
            .any(|word| matches!(word, "example" | "sample" | "tmpl" | "disabled"))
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
