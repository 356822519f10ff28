//! Flux Kustomizations and HelmReleases.

mod inputs;
mod named;
mod reading;
mod release;
mod resource_set;
mod source;
mod values;
mod variables;

use std::collections::HashSet;
use std::sync::Arc;

pub use named::Named;
use reading::{Reading, kustomize_edits};
use serde_json::json;

use super::generated::Generated;
use super::implied::{self, Target};
use super::layout::qualified;
use super::pending::Pending;
use super::{Application, Controller, Declaration, Inference, Scene};
use crate::git::path;
use crate::manifest::{Value, ValueExt};
use crate::render::{Kustomize, Listing, Recipe, Source};

/// Whether a Kustomization deploys the file or folder that it is declared in.
pub fn manages(pending: &Pending, place: &str) -> bool {
    let spec = &pending.resource.body()["spec"];
    let written = match pending.resource.id.kind.as_str() {
        "Kustomization" => variables::inline(spec).expand(spec.str_at("path").unwrap_or_default()),
        "FluxInstance" => spec.text_at("sync.path").unwrap_or_default(),
        _ => return false,
    };
    // An artifact may start at any folder above.
    path::join("", &written)
        .is_some_and(|folder| format!("/{place}/").contains(&format!("/{folder}/")))
}

/// Splits off the declarations that can be followed now. One that reads a ConfigMap, Secret or
/// source waits for as long as another Kustomization might still bring it.
pub fn ready_first(named: &Named, waiting: Vec<Pending>) -> (Vec<Pending>, Vec<Pending>) {
    let (ready, later): (Vec<_>, Vec<_>) = waiting.into_iter().partition(|pending| {
        let spec = &pending.resource.body()["spec"];
        let providers: Vec<_> = spec.items_at("inputsFrom").iter().map(inputs::provider).collect();
        references(spec).chain(&providers).all(|reference| named.find(pending, reference).is_some())
    });
    if !ready.is_empty() {
        return (ready, later);
    }
    let is_release = |pending: &Pending| pending.resource.id.kind == "HelmRelease";
    let kustomizations = later.iter().filter(|pending| !is_release(pending));
    let names: HashSet<_> = kustomizations
        .map(|pending| (pending.cluster.clone(), pending.resource.id.name.clone()))
        .collect();
    // Those go first that lose least by it, and are likeliest to bring what the others lack.
    let rank = |pending: &Pending| {
        let spec = &pending.resource.body()["spec"];
        let is_waiting = |other: &Value| {
            names.contains(&(pending.cluster.clone(), other.text_at("name").unwrap_or_default()))
        };
        (!is_release(pending)).then(|| {
            std::cmp::Reverse((
                lacks_data(named, pending),
                spec.items_at("dependsOn").iter().any(is_waiting),
            ))
        })
    };
    let best = later.iter().map(rank).max();
    later.into_iter().partition(|pending| Some(rank(pending)) == best)
}

pub fn lacks_data(named: &Named, pending: &Pending) -> bool {
    data_references(&pending.resource.body()["spec"])
        .any(|reference| named.find(pending, reference).is_none())
}

fn references(spec: &Value) -> impl Iterator<Item = &Value> {
    let sources =
        ["sourceRef", "chartRef", "chart.spec.sourceRef"].into_iter().map(|field| spec.at(field));
    sources.filter(|source| source.is_object()).chain(data_references(spec))
}

fn data_references(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.items_at("postBuild.substituteFrom").iter().chain(spec.items_at("valuesFrom"))
}

pub fn plan(scene: &Scene, named: &Named, pending: &Pending) -> Vec<Application> {
    let (body, kind) = (pending.resource.body(), pending.resource.id.kind.as_str());
    let generated = match (kind, body["spec"].get("sync")) {
        ("FluxInstance", None) => return Vec::new(),
        ("FluxInstance", Some(sync)) => Some(synced_by_operator(sync, &pending.namespace)),
        // What it makes is applied and pruned as by a Kustomization.
        ("ResourceSet", _) => {
            Some(json!({"kind": kind, "metadata": body["metadata"], "spec": {"prune": true}}))
        }
        _ => None,
    };
    let manifest = generated.as_ref().unwrap_or(body);
    let spec = if kind == "ResourceSet" { &body["spec"] } else { &manifest["spec"] };
    let reading = Reading { scene, named, pending, spec };
    let Some((name, own_kind)) = manifest.str_at("metadata.name").zip(manifest.str_at("kind"))
    else {
        return Vec::new();
    };
    let key = format!("{own_kind} {} {} {name}", pending.cluster, pending.namespace);
    let cluster = spec
        .text_at("kubeConfig.secretRef.name")
        .map_or_else(|| pending.cluster.clone(), |secret| format!("{}/{secret}", pending.cluster));
    let target = spec.text_at("targetNamespace");
    let labelled = |recipe| Recipe { common_metadata: spec["commonMetadata"].clone(), ..recipe };
    let application =
        |controller, namespace, (recipe, inference): (Recipe, Option<Inference>)| Application {
            namespace,
            declaration: Some(Declaration {
                generated: generated.as_ref().map(|own| Arc::new(Generated::new(own))),
                ..pending.declaration()
            }),
            inferences: inference.map(Arc::new).into_iter().collect(),
            ..Application::new(key.clone(), name, controller, &cluster, labelled(recipe))
        };
    let kustomization = |written: &str| {
        application(Controller::FluxKustomization, target.clone(), reading.kustomization(written))
    };
    match kind {
        "HelmRelease" => {
            let namespace = target
                .clone()
                .or_else(|| Some(pending.namespace.clone()).filter(|own| !own.is_empty()));
            vec![application(
                Controller::FluxHelmRelease,
                namespace.clone(),
                release::recipe(&reading, namespace, &cluster),
            )]
        }
        "ResourceSet" => {
            vec![application(
                Controller::FluxKustomization,
                None,
                (Recipe::of_all(resource_set::sources(&reading)), None),
            )]
        }
        _ => {
            let written = reading.path();
            let implied = reading.implied_folders(&written);
            if implied.is_empty() {
                return vec![kustomization(&written)];
            }
            let in_its_cluster = |(label, folder): (String, String)| {
                let mut planned = kustomization(&folder);
                planned.inferences.push(Arc::new(Inference::Folder(folder)));
                Application {
                    key: format!("{key} {label}"),
                    cluster: qualified(&cluster, &label),
                    ..planned
                }
            };
            implied.into_iter().map(in_its_cluster).collect()
        }
    }
}

/// The Kustomization that the Flux Operator makes from a FluxInstance.
fn synced_by_operator(sync: &Value, namespace: &str) -> Value {
    let name = sync.str_at("name").unwrap_or(namespace);
    json!({"kind": "Kustomization", "metadata": {"name": name}, "spec": {"path": sync["path"], "prune": true, "sourceRef": {"kind": sync["kind"], "name": name}}})
}

impl Reading<'_> {
    /// Whoever applies a root by hand fills in the variables that it will give itself.
    fn path(&self) -> String {
        let written = self.spec.str_at("path").unwrap_or_default();
        let own = (self.pending.is_applied_by_hand && written.contains("${"))
            .then(|| self.variables())
            .flatten();
        own.map_or_else(|| written.into(), |variables| variables.expand(written))
    }

    /// The folders that a path with unknown variables can mean, each with the values that it gives them.
    fn implied_folders(&self, written: &str) -> Vec<(String, String)> {
        let is_here = || {
            source::folder(self, &self.spec["sourceRef"], "")
                .is_ok_and(|found| found.at.here().is_some())
        };
        let is_unseen = || self.find(&self.spec["sourceRef"]).is_none();
        if !source::is_open(written) || !is_unseen() && !is_here() {
            return Vec::new();
        }
        let pattern = path::join("", &implied::with_holes(written)).unwrap_or_default();
        let bindings = implied::bindings(self.scene, &[Target::Folder(pattern.clone())].into());
        let filled = |binding: implied::Binding| {
            let folder = implied::fill(&pattern, |hole| binding.get(&hole).cloned());
            (binding.into_values().collect::<Vec<_>>().join("-"), folder)
        };
        bindings.into_iter().map(filled).collect()
    }

    fn kustomization(&self, written: &str) -> (Recipe, Option<Inference>) {
        let source::Found { at, artifact, inference } =
            match source::folder(self, &self.spec["sourceRef"], written) {
                Ok(found) => found,
                Err(stop) => return (Recipe::of(Source::stopped(stop)), None),
            };
        let filter = artifact.as_ref().and_then(|artifact| artifact.keeps.as_ref());
        let is_in_sight = filter.is_some_and(|filter| filter.ignore.is_some());
        let source = match self.misnamed_variable() {
            Some(stop) => Source::Stopped { stop, folder: at.here().map(String::from) },
            None => Source::Kustomize(Kustomize {
                at,
                listing: Some(if is_in_sight { Listing::AllYaml } else { Listing::Manifests }),
                edits: kustomize_edits(self.spec),
                optional_components: self.spec.is_true_at("ignoreMissingComponents"),
            }),
        };
        (Recipe { variables: self.variables(), artifact, ..Recipe::of(source) }, inference)
    }
}
