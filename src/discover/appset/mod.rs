//! Argo CD ApplicationSets.

mod clusters;
mod generators;
mod go_template;
mod refuted;
mod sprig;
mod template;

use std::sync::Arc;

use clusters::Assumptions;
use generators::Generating;
use go_template::Unfilled;
use rayon::prelude::*;
pub use refuted::drop_refuted;
pub use template::Filler;

use super::implied::{self, Target};
use super::layout::{DEFAULT_CLUSTER, qualified};
use super::pending::Pending;
use super::planned::Planned;
use super::{AssumedCluster, Inference, Scene, argo};
use crate::manifest::{self, Value, ValueExt, holds_unknown};
use crate::render::{Gap, Recipe, Source, Stop};

/// An Application, and the mark of the cluster that it is for if git does not show that.
type Generated = (Value, Option<String>);

pub fn plan(scene: &Scene, pending: &Pending) -> Vec<Planned> {
    let spec = &pending.resource.body()["spec"];
    let mut generating =
        Generating { scene, filler: Filler::of(spec), assumptions: Assumptions::of(spec) };
    let run = |generating: &Generating| -> Vec<_> {
        spec.items_at("generators")
            .iter()
            .map(|generator| generate(generating, spec, generator))
            .collect()
    };
    let mut results = run(&generating);
    if generating.filler.budget.check().is_ok() && generating.assumptions.bind(scene) {
        generating.filler = Filler::of(spec);
        results = run(&generating);
    }
    let (mut generated, mut stops) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(more) => generated.extend(more),
            Err(stop) => stops.push(stopped(scene, spec, stop)),
        }
    }
    let assumed = |mark: &Option<String>| generating.assumptions.cluster(mark.as_ref()?);
    let has_assumed = generated.iter().any(|(_, mark)| assumed(mark).is_some());
    let application = |(manifest, mark): Generated| match (assumed(&mark), mark.as_deref()) {
        (Some(cluster), _) => Some(for_assumed(scene, pending, manifest, cluster)),
        // Where others have folders and it has none, a Secret has given it another name.
        (None, Some(clusters::OWN)) if has_assumed && !has_its_folders(scene, &manifest) => None,
        (None, Some(clusters::OWN) | None) => Some(argo::plan(scene, pending, Some(&manifest))),
        (None, Some(_)) => None,
    };
    let mut applications: Vec<_> = generated.into_par_iter().filter_map(application).collect();
    // The set itself stands for the Applications that could not be generated.
    if !stops.is_empty() {
        let name = pending.resource.id.name.clone();
        applications.push(Planned {
            key: format!("set {} {} {name}", pending.cluster, pending.namespace),
            name,
            cluster: pending.cluster.clone(),
            server_side_diff: argo::asks_for_server_side_diff(pending.resource.body()),
            recipe: Arc::new(Recipe::of_all(stops)),
            ..Planned::default()
        });
    }
    applications
}

fn generate(
    generating: &Generating,
    spec: &Value,
    generator: &Value,
) -> Result<Vec<Generated>, Stop> {
    let filler = &generating.filler;
    filler.keep(&spec["template"])?;
    let mut template = spec["template"].clone();
    for (_, options) in generator.entries_at("") {
        options
            .get("template")
            .into_iter()
            .for_each(|own| merge_set_fields(&mut template, own.clone()));
    }
    let application = |parameters: &Value| -> Result<Value, Stop> {
        let mut manifest =
            serde_json::json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
        merge_set_fields(&mut manifest, filler.fill(&template, parameters)?);
        if let Some(patch) = filler.fill(&spec["templatePatch"], parameters)?.as_str() {
            filler.budget.spend(patch.len() / 8)?;
            let patch = manifest::parse_value(patch).map_err(|error| {
                Stop::declared("", format!("`templatePatch` does not give YAML: {error}"))
            })?;
            patch.is_object().then(|| manifest::merge(&mut manifest, &patch));
        }
        filler.keep(&manifest)?;
        Ok(manifest)
    };
    let generated = |parameters: Value| {
        let (manifest, mark) =
            (application(&parameters)?, parameters[clusters::MARK].as_str().map(String::from));
        mark.as_ref().inspect(|_| {
            generating.assumptions.want(argo::targets_of(generating.scene, &manifest))
        });
        Ok((manifest, mark))
    };
    // All are tried, so that the same fault or limit counts on every run.
    let all: Vec<_> = generating.parameters(generator)?.into_par_iter().map(generated).collect();
    filler.budget.check()?;
    all.into_iter().collect()
}

impl From<Unfilled> for Stop {
    fn from(unfilled: Unfilled) -> Self {
        match unfilled {
            Unfilled::Missing { key, text } => Self::declared(
                &text,
                format!("the template uses `{key}`, which a generator does not give"),
            ),
            Unfilled::Past(bound) => bound.into(),
            Unfilled::Broken(cause) => Gap::Template { cause, folder: String::new() }.into(),
        }
    }
}

fn has_its_folders(scene: &Scene, manifest: &Value) -> bool {
    let is_there = |target: &Target| scene.tree.exists(target.path());
    let is_optional = argo::sources_of(manifest)
        .iter()
        .any(|source| source.is_true_at("helm.ignoreMissingValueFiles"));
    argo::targets_of(scene, manifest)
        .iter()
        .all(|target| is_there(target) || is_optional && matches!(target, Target::File(_)))
}

fn for_assumed(
    scene: &Scene,
    pending: &Pending,
    mut manifest: Value,
    assumed: AssumedCluster,
) -> Planned {
    let home = scene.home();
    let name = manifest.str_at("metadata.name").unwrap_or_default();
    manifest["metadata"]["name"] = implied::fill(name, |_| Some("any".into())).into();
    // A repository that only the cluster's annotations name is taken for this one.
    let sources = match manifest["spec"]
        .as_object_mut()
        .into_iter()
        .flatten()
        .find(|(key, _)| key.starts_with("source"))
    {
        Some((_, Value::Array(several))) => several.iter_mut().collect(),
        one => Vec::from_iter(one.map(|(_, source)| source)),
    };
    for source in
        sources.into_iter().filter(|source| source.is_object() && source.get("chart").is_none())
    {
        if let Some(address) = home.addresses.first().filter(|_| holds_unknown(&source["repoURL"]))
        {
            source["repoURL"] = format!("https://{}", address.as_str()).into();
        }
        if let Some(branch) =
            home.branches.first().filter(|_| holds_unknown(&source["targetRevision"]))
        {
            source["targetRevision"] = branch.as_str().into();
        }
    }
    let destination = &manifest["spec"]["destination"];
    let goes_there = ["name", "server"].iter().any(|key| {
        holds_unknown(&destination[key])
            || assumed.name.as_deref().is_some_and(|name| destination[key] == name)
    });
    // Another Argo CD may know another cluster by the same name.
    let cluster = match pending.cluster.rsplit('@').next() {
        Some(hub) if hub != DEFAULT_CLUSTER => qualified(&assumed.title(), hub),
        _ => assumed.title(),
    };
    let planned = argo::plan(scene, pending, Some(&manifest));
    Planned {
        key: format!("{} {cluster}", planned.key),
        cluster: if goes_there { cluster } else { planned.cluster.clone() },
        inference: Some(Arc::new(Inference::Cluster(assumed))),
        ..planned
    }
}

fn stopped(scene: &Scene, spec: &Value, mut stop: Stop) -> Source {
    let likely = likely_folder(scene, spec);
    if let Stop::Gap(Gap::Generator { folder, .. } | Gap::Template { folder, .. }) = &mut stop {
        *folder = likely.clone().unwrap_or_default();
    }
    Source::Stopped { stop, folder: likely }
}

/// A generator's template must name fields that it does not mean to set, so empty ones do not count.
fn merge_set_fields(under: &mut Value, over: Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => over.into_iter().for_each(|(key, value)| {
            merge_set_fields(under.entry(key).or_insert(Value::Null), value)
        }),
        (under, over) if under.is_null() || !over.is_null() && over != "" => *under = over,
        _ => {}
    }
}

/// The part of the template's path that is the same for every Application.
fn likely_folder(scene: &Scene, spec: &Value) -> Option<String> {
    let source = argo::sources_of(&spec["template"])
        .iter()
        .find(|source| source.str_at("repoURL").is_some_and(|url| scene.home().is_at(url)))?;
    Some(implied::fixed_folder(source.str_at("path").unwrap_or_default()))
}
