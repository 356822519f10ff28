//! What the names of folders usually mean.

use crate::settings::{self, Settings};

pub const DEFAULT_CLUSTER: &str = "in-cluster";

/// Kept to be read or tested, not to be applied.
pub fn is_example(path: &str) -> bool {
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

/// Whether a folder is by its name a piece for others to include.
pub fn is_part(folder: &str) -> bool {
    let meaningful = folder.rsplit('/').find(|name| {
        matches!(
            *name,
            "base"
                | "bases"
                | "components"
                | "bundles"
                | "common"
                | "overlays"
                | "overlay"
                | "clusters"
        )
    });
    meaningful.is_some_and(|name| !matches!(name, "overlays" | "overlay" | "clusters"))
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
