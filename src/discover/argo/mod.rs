//! Argo CD Applications.

mod exclusions;
mod installation;
mod settings;
mod source;
mod value_patterns;
mod variables;

use std::sync::Arc;

pub use installation::{Installation, KnownCluster};
pub use settings::apply_settings;
pub use source::{image_entry, sources_of};

use super::Scene;
use super::generated::Generated;
use super::implied::Target;
use super::layout::DEFAULT_CLUSTER;
pub use super::layout::OWN_SERVER;
use super::pending::Pending;
use super::planned::Planned;
use crate::git::path;
use crate::manifest::{Value, ValueExt, holds_unknown};
use crate::render::Recipe;

/// The folders and values files of this repository that an Application names.
pub fn targets_of(scene: &Scene, manifest: &Value) -> Vec<Target> {
    let is_here = |source: &Value| {
        source.get("chart").is_none()
            && (holds_unknown(&source["repoURL"])
                || source.str_at("repoURL").is_some_and(|url| scene.home().is_at(url)))
    };
    let (sources, mut targets) = (sources_of(manifest), Vec::new());
    for source in sources {
        let folder = source.str_at("path").filter(|_| is_here(source));
        targets.extend(folder.and_then(|folder| path::join("", folder)).map(Target::Folder));
        let file = |entry: &str| match entry.strip_prefix('$').and_then(|rest| rest.split_once('/'))
        {
            Some((name, file)) => sources
                .iter()
                .find(|lender| lender["ref"] == name && is_here(lender))
                .and(path::join("", file)),
            None => path::join(
                folder.map(|folder| if entry.starts_with('/') { "" } else { folder })?,
                entry,
            ),
        };
        targets.extend(
            source
                .strings_at("helm.valueFiles")
                .into_iter()
                .map(source::without_decryption)
                .filter_map(file)
                .map(Target::File),
        );
    }
    targets
}

/// `generated` is the Application, if `pending` is the ApplicationSet that generated it.
pub fn plan(scene: &Scene, pending: &Pending, generated: Option<&Value>) -> Planned {
    let manifest = generated.unwrap_or_else(|| pending.resource.body());
    let name = manifest.text_at("metadata.name").unwrap_or_default();
    let cluster = destination(scene, pending, manifest);
    let sources = source::all(scene, manifest, &cluster, pending.is_applied_by_hand);
    Planned {
        key: format!("argo {} {} {name}", pending.cluster, pending.namespace),
        name,
        cluster,
        namespace: manifest.text_at("spec.destination.namespace"),
        generated: generated.map(|own| Arc::new(Generated::new(own))),
        inference: None,
        sync_options: manifest
            .strings_at("spec.syncPolicy.syncOptions")
            .into_iter()
            .map(String::from)
            .collect(),
        server_side_diff: asks_for_server_side_diff(manifest),
        recipe: Arc::new(Recipe::of_all(sources)),
    }
}

pub fn asks_for_server_side_diff(manifest: &Value) -> Option<bool> {
    let options =
        manifest["metadata"]["annotations"]["argocd.argoproj.io/compare-options"].as_str()?;
    let asks = |wanted: &bool| {
        options.split(',').any(|given| given.trim() == format!("ServerSideDiff={wanted}"))
    };
    [false, true].into_iter().find(asks)
}

fn destination(scene: &Scene, pending: &Pending, manifest: &Value) -> String {
    let (name, server) =
        (manifest.str_at("spec.destination.name"), manifest.str_at("spec.destination.server"));
    let is_named = |cluster: &&KnownCluster| {
        Some(cluster.name.as_str()) == name
            || !cluster.server.is_empty() && Some(cluster.server.as_str()) == server
    };
    let known = scene.installation.clusters.iter().find(is_named);
    let server = known.map(|cluster| cluster.server.as_str()).or(server);
    let is_own = server.is_some_and(|server| server.starts_with(OWN_SERVER))
        || name == Some(DEFAULT_CLUSTER)
        || name.or(server).is_none();
    if is_own {
        return scene.installation.own_cluster(&pending.cluster).into();
    }
    known
        .map(|cluster| cluster.name.as_str())
        .or(name)
        .or(server)
        .unwrap_or_default()
        .trim_start_matches("https://")
        .trim_end_matches('/')
        .into()
}
