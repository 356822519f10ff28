//! Argo CD ApplicationSets.

mod generators;
mod sprig;
mod template;

use std::sync::Arc;

use generators::Generating;
use rayon::prelude::*;
use template::Syntax;

use super::walk::Pending;
use super::{Application, Controller, Scene, argo};
use crate::git::path;
use crate::manifest::{self, Value, ValueExt};
use crate::render::{Recipe, Source, Stop};

pub fn plan(scene: &Scene, pending: &Pending) -> Vec<Application> {
    let spec = &pending.resource.body()["spec"];
    let generating = Generating { scene, syntax: Syntax::of(spec) };
    let mut applications = Vec::new();
    let mut stops = Vec::new();
    for generator in spec.items_at("generators") {
        match generate(&generating, spec, generator) {
            Ok(manifests) => applications.extend(
                manifests
                    .into_par_iter()
                    .map(|manifest| argo::plan(scene, pending, Some(Arc::new(manifest))))
                    .collect::<Vec<_>>(),
            ),
            Err(stop) => stops.push(Source::Stopped { stop, folder: likely_folder(scene, spec) }),
        }
    }
    // The set itself stands for the Applications that could not be generated.
    if !stops.is_empty() {
        let name = &pending.resource.id.name;
        let key = format!("set {} {} {name}", pending.cluster, pending.namespace);
        let set = Application::new(
            key,
            name,
            Controller::Argo,
            &pending.cluster,
            Recipe { sources: stops, variables: None },
        );
        applications.push(Application { declaration: Some(pending.declaration()), ..set });
    }
    applications
}

fn generate(generating: &Generating, spec: &Value, generator: &Value) -> Result<Vec<Value>, Stop> {
    let mut template = spec["template"].clone();
    for (_, options) in generator.entries_at("") {
        options.get("template").into_iter().for_each(|own| merge_set_fields(&mut template, own));
    }
    let application = |parameters: Value| {
        let mut manifest =
            serde_json::json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
        merge_set_fields(&mut manifest, &generating.syntax.fill(&template, &parameters)?);
        if let Some(patch) = spec.str_at("templatePatch") {
            let patch = generating.syntax.fill_text(patch, &parameters)?;
            let patch = manifest::parse_value(&patch).map_err(|error| {
                Stop::declared("", format!("`templatePatch` does not give YAML: {error}"))
            })?;
            patch.is_object().then(|| manifest::merge(&mut manifest, &patch));
        }
        Ok(manifest)
    };
    generating.parameters(generator)?.into_par_iter().map(application).collect()
}

/// A generator's template must name fields that it does not mean to set, so empty ones do not count.
fn merge_set_fields(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => over.iter().for_each(|(key, value)| {
            merge_set_fields(under.entry(key).or_insert(Value::Null), value)
        }),
        (under, over) if under.is_null() || !over.is_null() && *over != "" => *under = over.clone(),
        _ => {}
    }
}

/// The part of the template's path that is the same for every Application.
fn likely_folder(scene: &Scene, spec: &Value) -> Option<String> {
    let source = argo::sources_of(&spec["template"]).iter().find(|source| {
        source.str_at("repoURL").is_some_and(|url| scene.context.renderer.home.is_at(url))
    })?;
    let written = source.str_at("path").unwrap_or_default();
    path::join("", written.split_once("{{").map_or(written, |(fixed, _)| path::parent(fixed)))
}
