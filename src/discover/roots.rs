//! An entry point as an application.

use std::sync::Arc;

use super::layout::{DEFAULT_CLUSTER, ENVIRONMENTS, cluster_of};
use super::{Application, Controller, Inference, Scene};
use crate::git::path;
use crate::manifest::{self, Value};
use crate::render::{
    Artifact, Chart, Directory, Filter, Gap, Helm, Kustomize, Listing, Location, Recipe, Source,
    Values, Variables,
};
use crate::settings::EntryPoint;

/// Not rendered yet.
pub fn root(scene: &Scene, point: &EntryPoint) -> Application {
    let place = point.path.as_str();
    let cluster = point.cluster.clone().or_else(|| cluster_by_path(scene, place));
    let cluster = cluster.as_deref().unwrap_or(DEFAULT_CLUSTER);
    let variant: Vec<_> =
        point.cluster.iter().chain(&point.release_name).chain(point.value_files.last()).collect();
    let key = variant.into_iter().fold(format!("root {place}"), |key, part| key + " " + part);
    let name = if place.is_empty() { "." } else { place };
    Application {
        place: Some(place.into()),
        namespace: point.namespace.clone(),
        ..Application::new(key, name, Controller::Unknown, cluster, recipe(scene, point, cluster))
    }
}

/// The same, where the entry point is presync's own guess at a chart's values.
pub fn inferred_root(scene: &Scene, point: &EntryPoint) -> Application {
    let is_guess = !point.value_files.is_empty()
        || !point.values.is_empty()
        || expects_values(scene, &point.path);
    let inference = is_guess.then(|| Arc::new(Inference::Installed(point.clone())));
    Application { inferences: inference.into_iter().collect(), ..root(scene, point) }
}

/// Whether a chart of Applications has no defaults, or reads a value that they leave blank.
pub fn expects_values(scene: &Scene, chart: &str) -> bool {
    let templates =
        || scene.survey.files_in(&path::child(chart, "templates")).map(|(_, facts)| facts);
    if !scene.survey.chart_folders.contains(chart) || !templates().any(|facts| facts.declares) {
        return false;
    }
    let text = scene.tree.text(&path::child(chart, "values.yaml")).unwrap_or_default();
    let defaults = manifest::parse_value(&text).unwrap_or_default();
    defaults.is_null()
        || templates()
            .flat_map(|facts| &facts.values)
            .any(|name| defaults[name].is_null() || defaults[name] == "")
}

pub fn cluster_by_path(scene: &Scene, place: &str) -> Option<String> {
    match scene.tree.is_file(place) {
        true => cluster_of(scene.context.settings, path::parent(place), &["clusters"]),
        false => cluster_of(scene.context.settings, place, &ENVIRONMENTS),
    }
}

fn recipe(scene: &Scene, point: &EntryPoint, cluster: &str) -> Recipe {
    let (place, survey) = (point.path.as_str(), scene.survey);
    let at = Location::Here(place.into());
    let has_variables = !point.variables.is_empty();
    let is_for_flux =
        || has_variables || survey.files_in(place).any(|(_, facts)| facts.declares_for_flux);
    let mut artifact = None;
    let source = if !scene.tree.exists(place) {
        Source::stopped(Gap::EntryPointGone(place.into()))
    } else if scene.tree.is_file(place) {
        Source::File(place.into())
    } else if survey.kustomize_folders.contains(place) && point.value_files.is_empty() {
        Source::Kustomize(Kustomize::new(at))
    } else if survey.chart_folders.contains(place) {
        Source::Helm(Box::new(helm(scene, point, cluster)))
    } else if scene.context.settings.entry_points.contains(point) && is_for_flux() {
        artifact = Some(Artifact { keeps: Some(Filter::default()), copies: Vec::new() });
        Source::Kustomize(Kustomize { listing: Some(Listing::Manifests), ..Kustomize::new(at) })
    } else {
        Source::Directory(Directory::new(at))
    };
    // The settings need name only the variables that pick paths.
    let variables = has_variables.then(|| Variables {
        defined: point.variables.clone(),
        open: true,
        ..Variables::default()
    });
    Recipe { variables, artifact, ..Recipe::of(source) }
}

fn helm(scene: &Scene, point: &EntryPoint, cluster: &str) -> Helm {
    let file = |file| Values::File { at: Location::Here(file), optional: false };
    let inline =
        (!point.values.is_empty()).then(|| Values::Inline(Value::Object(point.values.clone())));
    let values: Vec<_> = point.files().map(file).chain(inline).collect();
    let chart = Chart::Folder(Location::Here(point.path.clone()));
    Helm {
        values_unseen: values.is_empty() && !scene.context.settings.entry_points.contains(point),
        values,
        namespace: point.namespace.clone(),
        kube_version: scene.kubernetes_version(cluster),
        ..Helm::new(chart, point.release_name.as_deref().unwrap_or("release"))
    }
}
