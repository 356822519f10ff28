//! Roots for changed files that no application reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::entries::{is_library, points_at};
use super::layout::qualified;
use super::roots::{cluster_by_path, root};
use super::walk::{Walk, rendered};
use super::{Application, Deployment, Inference, Scene};
use crate::git::path;
use crate::render::{self, Gap};
use crate::settings::{self, EntryPoint};

/// What a stray root deploys must not be taken for part of a cluster that is in sight.
const CLUSTER: &str = "unknown";

/// The charts and outermost kustomizations that would read these files.
pub fn around(scene: &Scene, deployment: &Deployment, files: &[&str]) -> Vec<EntryPoint> {
    let survey = scene.survey;
    let settings = scene.context.settings;
    let is_read = |file: &str| {
        let reads = |reader: &&Arc<Application>| {
            !reader.render.known().gaps.iter().any(Gap::hides_only_paths)
        };
        deployment.readers_of(file).iter().any(reads) || deployment.consulted.contains(file)
    };
    let is_stray = |file: &&&str| {
        let is_left_out = |application: &Arc<Application>| {
            scene.context.renderer.leaves_out(scene.tree, &application.recipe, file)
        };
        !is_read(file)
            && !survey.is_example(file)
            && !settings::covers(&settings.exclude, file)
            && !deployment.applications.iter().any(is_left_out)
    };
    let is_declared = |folder: &str| settings.entry_points.iter().any(|point| point.path == folder);
    let mut points = Vec::new();
    for file in files.iter().filter(is_stray) {
        let own = render::is_kustomization(file).then(|| path::parent(file));
        let chart = survey
            .chart_above(file)
            .filter(|chart| !file.ends_with(".md") && !is_library(scene, chart));
        let mut folders: BTreeSet<_> = own.into_iter().chain(chart).collect();
        folders.extend(
            own.into_iter()
                .chain(chart)
                .chain([*file])
                .flat_map(|place| survey.includers_of(place)),
        );
        folders.retain(|folder| {
            !survey.is_included(folder)
                && !survey.is_component(folder)
                && !survey.is_example_folder(folder)
                && !is_declared(folder)
        });
        let takes_it = |point: &EntryPoint| {
            !survey.is_environment_of(&point.path, file) || point.files().any(|own| own == *file)
        };
        let around =
            folders.into_iter().flat_map(|folder| points_at(survey, folder)).filter(takes_it);
        for point in
            around.chain(survey.installed_with(file).filter(|point| !is_declared(&point.path)))
        {
            if !points.contains(&point) {
                points.push(point);
            }
        }
    }
    points
}

/// Renders those that this tree has and that are no roots yet, with the releases that they declare.
pub fn follow(
    scene: &Scene,
    deployment: &Deployment,
    points: &[EntryPoint],
) -> Result<Vec<Application>> {
    let exists = |point: &&EntryPoint| {
        (scene.survey.kustomize_folders.contains(&point.path)
            || scene.survey.chart_folders.contains(&point.path))
            && point.files().all(|file| scene.tree.is_file(&file))
    };
    let stray = |point: &EntryPoint| {
        let guess = point.cluster.clone().or_else(|| cluster_by_path(scene, &point.path));
        Application {
            cluster: guess.map_or(CLUSTER.into(), |guess| qualified(&guess, CLUSTER)),
            inferences: vec![Arc::new(Inference::Alone(point.clone()))],
            ..root(scene, point)
        }
    };
    let mut roots: Vec<_> = points.iter().filter(exists).map(stray).collect();
    roots.retain(|root| deployment.applications.iter().all(|known| known.key != root.key));
    let mut walk = Walk::default();
    walk.follow(scene, rendered(scene, roots))?;
    Ok(walk.applications)
}
