//! Flux Kustomizations and HelmReleases.

mod release;
mod source;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::json;

use super::walk::{Pending, Walk};
use super::{Application, Controller, Declaration, Scene};
use crate::manifest::{Map, Resource, UNKNOWN, Value, ValueExt, scalar_text};
use crate::render::{Kustomize, Recipe, Source, Variables};

/// A declaration, with what has been rendered before it.
struct Reading<'a> {
    scene: &'a Scene<'a>,
    walk: &'a Walk,
    pending: &'a Pending,
    spec: &'a Value,
}

pub fn may_be_referenced(resource: &Resource) -> bool {
    resource.id.group == "source.toolkit.fluxcd.io"
        || resource.is("", "ConfigMap")
        || resource.is("", "Secret")
}

/// Splits off the declarations that can be followed now. One that reads a ConfigMap, Secret or
/// source waits for as long as another Kustomization might still bring it.
pub fn ready_first(walk: &Walk, waiting: Vec<Pending>) -> (Vec<Pending>, Vec<Pending>) {
    let (ready, later): (Vec<_>, Vec<_>) = waiting.into_iter().partition(|pending| {
        references(&pending.resource.body()["spec"])
            .all(|reference| find(walk, pending, reference).is_some())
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
        let lacks_data =
            data_references(spec).any(|reference| find(walk, pending, reference).is_none());
        let is_waiting = |other: &Value| {
            names.contains(&(pending.cluster.clone(), other.text_at("name").unwrap_or_default()))
        };
        (!is_release(pending)).then(|| {
            std::cmp::Reverse((lacks_data, spec.items_at("dependsOn").iter().any(is_waiting)))
        })
    };
    let best = later.iter().map(rank).max();
    later.into_iter().partition(|pending| Some(rank(pending)) == best)
}

fn references(spec: &Value) -> impl Iterator<Item = &Value> {
    let sources =
        ["sourceRef", "chartRef", "chart.spec.sourceRef"].into_iter().map(|field| spec.at(field));
    sources.filter(|source| source.is_object()).chain(data_references(spec))
}

fn data_references(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.items_at("postBuild.substituteFrom").iter().chain(spec.items_at("valuesFrom"))
}

fn find<'a>(walk: &'a Walk, pending: &Pending, reference: &Value) -> Option<&'a Arc<Resource>> {
    walk.find(
        &pending.cluster,
        reference.str_at("kind")?,
        reference.str_at("namespace").unwrap_or(&pending.namespace),
        reference.str_at("name")?,
    )
}

pub fn plan(scene: &Scene, walk: &Walk, pending: &Pending) -> Option<Application> {
    let body = pending.resource.body();
    let generated = match pending.resource.id.kind.as_str() {
        "FluxInstance" => {
            Some(Arc::new(synced_by_operator(body["spec"].get("sync")?, &pending.namespace)))
        }
        _ => None,
    };
    let manifest = generated.as_deref().unwrap_or(body);
    let reading = Reading { scene, walk, pending, spec: &manifest["spec"] };
    let name = manifest.str_at("metadata.name")?;
    let key =
        format!("{} {} {} {name}", manifest.str_at("kind")?, pending.cluster, pending.namespace);
    let cluster = reading
        .spec
        .text_at("kubeConfig.secretRef.name")
        .map_or_else(|| pending.cluster.clone(), |secret| format!("{}/{secret}", pending.cluster));
    let target = reading.spec.text_at("targetNamespace");
    let (controller, recipe, namespace) = if pending.resource.id.kind == "HelmRelease" {
        let namespace =
            target.or_else(|| Some(pending.namespace.clone()).filter(|own| !own.is_empty()));
        (
            Controller::FluxHelmRelease,
            Recipe {
                sources: release::sources(&reading, namespace.clone(), &cluster),
                variables: None,
            },
            namespace,
        )
    } else {
        (Controller::FluxKustomization, reading.kustomization(), target)
    };
    let declaration = Some(Declaration { generated: generated.clone(), ..pending.declaration() });
    Some(Application {
        namespace,
        declaration,
        ..Application::new(key, name, controller, &cluster, recipe)
    })
}

/// The Kustomization that the Flux Operator makes from a FluxInstance.
fn synced_by_operator(sync: &Value, namespace: &str) -> Value {
    let name = sync.str_at("name").unwrap_or(namespace);
    json!({"kind": "Kustomization", "metadata": {"name": name}, "spec": {"path": sync["path"], "prune": true, "sourceRef": {"kind": sync["kind"], "name": name}}})
}

impl Reading<'_> {
    fn find(&self, reference: &Value) -> Option<&Arc<Resource>> {
        find(self.walk, self.pending, reference)
    }

    fn kustomization(&self) -> Recipe {
        let located = source::folder(
            self,
            &self.spec["sourceRef"],
            self.spec.str_at("path").unwrap_or_default(),
        );
        let source = located.map_or_else(Source::stopped, |at| {
            Source::Kustomize(Kustomize { at, generate: true, edits: kustomize_edits(self.spec) })
        });
        Recipe { sources: vec![source], variables: self.variables() }
    }

    fn variables(&self) -> Option<Variables> {
        let mut variables = Variables::default();
        for reference in self.spec.items_at("postBuild.substituteFrom") {
            let Some(source) = self.find(reference) else {
                variables.open = true;
                continue;
            };
            for (name, value) in
                [source.body().entries_at("data"), source.body().entries_at("stringData")].concat()
            {
                // A Secret's values would otherwise show in the objects that they are put into.
                let value = if source.id.kind == "Secret" {
                    UNKNOWN.into()
                } else {
                    scalar_text(value).unwrap_or_default().replace('\n', "")
                };
                variables.defined.insert(name.into(), value);
            }
        }
        variables.defined.extend(
            self.spec
                .entries_at("postBuild.substitute")
                .into_iter()
                .map(|(name, value)| (name.into(), scalar_text(value).unwrap_or_default())),
        );
        (variables.open || !variables.defined.is_empty()).then_some(variables)
    }
}

/// The fields of a Kustomization, or of a post-renderer, that go into a kustomization file.
fn kustomize_edits(spec: &Value) -> Map<String, Value> {
    let copied = ["patches", "patchesJson6902", "images", "components", "namePrefix", "nameSuffix"]
        .map(|key| (key, key));
    let renamed =
        [("namespace", "targetNamespace"), ("commonAnnotations", "commonMetadata.annotations")];
    let given = copied
        .into_iter()
        .chain(renamed)
        .map(|(key, field)| (key.to_owned(), spec.at(field).clone()));
    let mut edits: Map<_, _> = given.filter(|(_, value)| !value.is_null()).collect();
    // Flux sets these on the objects alone, and kustomize would put annotations on pod templates too.
    let metadata: Map<_, _> = [
        ("labels", spec.at("commonMetadata.labels").clone()),
        ("annotations", edits.shift_remove("commonAnnotations").unwrap_or_default()),
    ]
    .into_iter()
    .filter(|(_, value)| value.is_object())
    .map(|(key, value)| (key.to_owned(), value))
    .collect();
    let mut patches: Vec<_> = spec
        .items_at("patchesStrategicMerge")
        .iter()
        .map(|patch| json!({"patch": patch.to_string()}))
        .collect();
    if !metadata.is_empty() {
        let mut patch = json!({"apiVersion": "v1", "kind": "Any", "metadata": metadata});
        patch["metadata"]["name"] = "any".into();
        patches.push(json!({"target": {"name": ".*"}, "patch": patch.to_string()}));
    }
    if !patches.is_empty() {
        edits.insert(
            "patches".into(),
            spec.items_at("patches").iter().cloned().chain(patches).collect(),
        );
    }
    if let Some(Value::Array(legacy)) = edits.get_mut("patchesJson6902") {
        legacy
            .iter_mut()
            .filter_map(|entry| entry.get_mut("patch"))
            .filter(|patch| patch.is_array())
            .for_each(|patch| *patch = patch.to_string().into());
    }
    edits
}
