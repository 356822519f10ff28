//! The rendered objects that Flux's declarations can refer to.

use std::collections::HashMap;
use std::sync::Arc;

use crate::discover::Application;
use crate::discover::pending::{Pending, namespace_in};
use crate::manifest::{Resource, Value, ValueExt};
use crate::render::Shape;

#[derive(Default)]
pub struct Named {
    /// By cluster, kind and name.
    objects: HashMap<[String; 3], Vec<Object>>,
    drafts: Vec<(Rank, Application)>,
    added: usize,
}

/// Of namesakes the lowest counts: what a controller applies, and then what came first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_applied_by_hand: bool,
    position: usize,
}

struct Object {
    namespace: String,
    resource: Arc<Resource>,
    rank: Rank,
}

impl Named {
    pub fn add_all_of(&mut self, application: &Application, is_applied_by_hand: bool) {
        let rank = Rank { is_applied_by_hand, position: self.added };
        self.added += 1;
        if !application.render.is_finished() {
            return self.drafts.push((rank, application.clone()));
        }
        for resource in &application.render.resources {
            for (kind, name) in names_of(resource) {
                let namespace = namespace_in(application, resource).into();
                let object = Object { namespace, resource: resource.clone(), rank };
                let key = [application.cluster.clone(), kind.into(), name];
                self.objects.entry(key).or_default().push(object);
            }
        }
    }

    pub fn find(&self, pending: &Pending, reference: &Value) -> Option<&Arc<Resource>> {
        let (kind, name) = (reference.str_at("kind")?, reference.str_at("name")?);
        let namespace = reference.str_at("namespace").unwrap_or(&pending.namespace);
        let fits = |own: &str| own == namespace || own.is_empty() || namespace.is_empty();
        let may_hold = |draft: &Application| {
            let is_near = |shape: &&Shape| {
                shape.namespaces.has(namespace)
                    || shape.namespaces.has("")
                        && fits(draft.namespace.as_deref().unwrap_or_default())
                    || namespace.is_empty()
            };
            let shapes = draft.render.outline().into_iter().flat_map(|outline| &outline.shapes);
            shapes.filter(is_near).any(|shape| may_be_named(shape, kind, name))
        };
        let within = |cluster: &str| {
            let known =
                self.objects.get(&[cluster, kind, name].map(String::from)).into_iter().flatten();
            let known =
                known.filter(|own| fits(&own.namespace)).map(|own| (own.rank, &own.resource));
            let best = known.min_by_key(|(rank, _)| *rank);
            let rivals = self.drafts.iter().filter(|(rank, draft)| {
                best.is_none_or(|(best, _)| *rank < best)
                    && draft.cluster == cluster
                    && may_hold(draft)
            });
            let rendered = rivals.flat_map(|(rank, draft)| {
                let is_it = |own: &&Arc<Resource>| {
                    names_of(own).contains(&(kind, name.into())) && fits(namespace_in(draft, own))
                };
                draft.render.resources.iter().find(is_it).map(|own| (*rank, own))
            });
            rendered.chain(best).min_by_key(|(rank, _)| *rank)
        };
        let own = Some(pending.cluster.as_str());
        let mut wider = std::iter::successors(own, |cluster| Some(cluster.rsplit_once('@')?.0));
        wider.find_map(within).map(|(_, resource)| resource)
    }
}

/// Whether `names_of` could give these for an object of the shape.
fn may_be_named(shape: &Shape, kind: &str, name: &str) -> bool {
    const GROUPS: [&str; 4] =
        ["", "source.toolkit.fluxcd.io", "source.extensions.fluxcd.io", "fluxcd.controlplane.io"];
    let is_one = shape.kinds.has(kind) && shape.names.has(name);
    GROUPS.iter().any(|group| shape.groups.has(group))
        && (is_one || kind == "ExternalArtifact" && shape.kinds.has("ArtifactGenerator"))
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
