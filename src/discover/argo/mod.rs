//! Argo CD Applications.

mod installation;
mod source;

use std::sync::Arc;

pub use installation::{Installation, KnownCluster, apply_settings};

use super::layout::DEFAULT_CLUSTER;
use super::walk::Pending;
use super::{Application, Controller, Declaration, Scene};
use crate::manifest::{Value, ValueExt};
use crate::render::Recipe;

pub const OWN_SERVER: &str = "https://kubernetes.default.svc";

pub fn sources_of(manifest: &Value) -> &[Value] {
    match manifest.items_at("spec.sources") {
        [] => manifest["spec"].get("source").map_or(&[], std::slice::from_ref),
        several => several,
    }
}

/// `generated` is the Application, if `pending` is the ApplicationSet that generated it.
pub fn plan(scene: &Scene, pending: &Pending, generated: Option<Arc<Value>>) -> Application {
    let manifest = generated.as_deref().unwrap_or_else(|| pending.resource.body());
    let name = manifest.text_at("metadata.name").unwrap_or_default();
    let cluster = destination(scene, pending, manifest);
    let sources = source::all(scene, manifest, &cluster);
    let key = format!("argo {} {} {name}", pending.cluster, pending.namespace);
    Application {
        namespace: manifest.text_at("spec.destination.namespace"),
        sync_options: manifest
            .strings_at("spec.syncPolicy.syncOptions")
            .into_iter()
            .map(String::from)
            .collect(),
        declaration: Some(Declaration { generated: generated.clone(), ..pending.declaration() }),
        ..Application::new(
            key,
            &name,
            Controller::Argo,
            &cluster,
            Recipe { sources, variables: None },
        )
    }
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
    let own_name = || {
        scene
            .installation
            .clusters
            .iter()
            .find(|cluster| cluster.server == OWN_SERVER)
            .filter(|_| pending.cluster == DEFAULT_CLUSTER)
            .map_or(&pending.cluster, |cluster| &cluster.name)
    };
    if is_own {
        return own_name().clone();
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
