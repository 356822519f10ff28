//! The rendered objects that Flux's declarations can refer to.

use std::collections::HashMap;
use std::sync::Arc;

use crate::discover::Application;
use crate::discover::pending::{Pending, namespace_in};
use crate::manifest::{Resource, Value, ValueExt};

/// By cluster, kind and name.
#[derive(Default)]
pub struct Named(HashMap<[String; 3], Vec<Object>>);

struct Object {
    namespace: String,
    resource: Arc<Resource>,
    is_applied_by_hand: bool,
}

impl Named {
    pub fn add_all_of(&mut self, application: &Application, is_applied_by_hand: bool) {
        for resource in &application.render.resources {
            for (kind, name) in names_of(resource) {
                let namespace = namespace_in(application, resource).into();
                let object = Object { namespace, resource: resource.clone(), is_applied_by_hand };
                let key = [application.cluster.clone(), kind.into(), name];
                self.0.entry(key).or_default().push(object);
            }
        }
    }

    pub fn find(&self, pending: &Pending, reference: &Value) -> Option<&Arc<Resource>> {
        let (kind, name) = (reference.str_at("kind")?, reference.str_at("name")?);
        let namespace = reference.str_at("namespace").unwrap_or(&pending.namespace);
        let fits = |object: &&Object| {
            object.namespace == namespace || object.namespace.is_empty() || namespace.is_empty()
        };
        let within = |cluster: &str| {
            let found = self.0.get(&[cluster, kind, name].map(String::from))?;
            found.iter().filter(fits).min_by_key(|object| object.is_applied_by_hand)
        };
        let own = Some(pending.cluster.as_str());
        let mut wider = std::iter::successors(own, |cluster| Some(cluster.rsplit_once('@')?.0));
        wider.find_map(within).map(|object| &object.resource)
    }
}

/// The kinds and names by which declarations can refer to a resource.
fn names_of(resource: &Resource) -> Vec<(&str, String)> {
    match (resource.id.group.as_str(), resource.id.kind.as_str()) {
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
            let artifacts = resource.body().items_at("spec.artifacts").iter();
            artifacts
                .filter_map(|artifact| Some(("ExternalArtifact", artifact.text_at("name")?)))
                .collect()
        }
        ("source.toolkit.fluxcd.io", kind)
        | ("", kind @ ("ConfigMap" | "Secret"))
        | ("fluxcd.controlplane.io", kind @ "ResourceSetInputProvider") => {
            vec![(kind, resource.id.name.clone())]
        }
        _ => Vec::new(),
    }
}
