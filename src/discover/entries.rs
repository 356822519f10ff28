//! Where a walk starts: the declarations that someone applies by hand, and roots that nothing declares.

use std::collections::BTreeSet;

use super::layout::{DEFAULT_CLUSTER, cluster_of, is_example, is_part};
use super::{Application, Controller, Scene, Survey};
use crate::git::path;
use crate::render::{Chart, Directory, Helm, Kustomize, Location, Recipe, Source};

const ENVIRONMENTS: [&str; 6] = ["clusters", "overlays", "overlay", "envs", "environments", "env"];

/// Every file, kustomization or chart that holds declarations and that no kustomization includes.
pub fn candidates(scene: &Scene) -> Vec<Application> {
    let survey = scene.survey;
    let mut places = BTreeSet::new();
    for file in survey.files_where(|facts| facts.declares) {
        let includers = survey.includers_of(file);
        match survey.chart_above(file).filter(|_| file.contains("templates/")) {
            Some(chart) => drop(places.insert(chart)),
            None if includers.is_empty() => drop(places.insert(file)),
            None => places.extend(
                includers
                    .into_iter()
                    .filter(|folder| !survey.is_included(folder) && !survey.is_component(folder)),
            ),
        }
    }
    // Whatever applies a loose Flux Kustomization applies the sources and ConfigMaps beside it too.
    let loose = survey
        .files_where(|facts| facts.declares_for_flux)
        .into_iter()
        .filter(|file| places.contains(file));
    let folders: BTreeSet<_> = loose
        .map(path::parent)
        .filter(|folder| !survey.kustomize_folders.contains(*folder))
        .collect();
    if !folders.is_empty() {
        places.extend(
            survey
                .files_where(|facts| facts.objects)
                .into_iter()
                .filter(|file| folders.contains(path::parent(file)) && !survey.is_included(file)),
        );
    }
    let is_real = |place: &&str| {
        !is_example(&if scene.tree.is_file(place) {
            place.to_string()
        } else {
            path::child(place, "_")
        })
    };
    places
        .into_iter()
        .filter(is_real)
        .map(|place| Application { is_entry_file: true, ..root(scene, place) })
        .collect()
}

/// Whether an entry looks left out of the kustomization that lists its neighbours.
pub fn looks_parked(survey: &Survey, place: &str, declaring_folders: &BTreeSet<&str>) -> bool {
    let is_overlay = place.split('/').any(|name| ENVIRONMENTS.contains(&name))
        && survey.kustomize_folders.contains(place);
    !is_overlay
        && survey
            .kustomization_above(place)
            .is_some_and(|folder| declaring_folders.contains(folder))
}

/// The roots of a repository in which nothing says what is deployed.
pub fn bare_roots(scene: &Scene) -> Vec<Application> {
    let survey = scene.survey;
    let kustomized = survey.kustomize_folders.iter().map(String::as_str).filter(|folder| {
        !survey.is_included(folder) && !survey.is_component(folder) && !is_forgotten(survey, folder)
    });
    let charts = survey.chart_folders.iter().map(String::as_str).filter(|folder| {
        let is_library = || {
            scene
                .tree
                .text(&path::child(folder, "Chart.yaml"))
                .is_ok_and(|chart| chart.contains("type: library"))
        };
        survey.chart_above(folder).is_none() && !survey.is_included(folder) && !is_library()
    });
    let loose = survey.files_where(|facts| facts.objects && !facts.declares);
    let plain = loose.into_iter().filter(|file| {
        !is_example(file)
            && !survey.is_included(file)
            && survey.kustomization_above(file).is_none()
            && survey.chart_above(file).is_none()
    });
    let folders: BTreeSet<_> = kustomized
        .chain(charts)
        .chain(plain.map(path::parent))
        .filter(|folder| !is_example(&path::child(folder, "_")))
        .collect();
    folders.into_iter().map(|folder| root(scene, folder)).collect()
}

pub fn configured_roots(scene: &Scene) -> Vec<Application> {
    let patterns = &scene.context.settings.roots;
    if patterns.is_empty() {
        return Vec::new();
    }
    let folders = scene
        .tree
        .folders()
        .into_iter()
        .filter(|folder| patterns.iter().any(|pattern| pattern.matches(folder)));
    folders.map(|folder| root(scene, folder)).collect()
}

/// A kustomization that nothing includes, in a place where its neighbours are included.
fn is_forgotten(survey: &Survey, folder: &str) -> bool {
    let among_parts = path::ancestors(folder)
        .take_while(|above| is_part(above))
        .any(|above| survey.has_included_folder_in(above));
    let is_overlay = ENVIRONMENTS.contains(&path::name(path::parent(folder)));
    let builds_on_it = |above: &str| survey.includers_of(above).contains(folder);
    among_parts
        || !is_overlay
            && survey
                .kustomization_above(folder)
                .is_some_and(|above| !above.is_empty() && !builds_on_it(above))
}

fn root(scene: &Scene, place: &str) -> Application {
    let (settings, survey) = (scene.context.settings, scene.survey);
    let at = Location::Here(place.into());
    let (source, cluster) = if scene.tree.is_file(place) {
        (Source::File(place.into()), cluster_of(settings, path::parent(place), &["clusters"]))
    } else {
        let cluster = cluster_of(settings, place, &ENVIRONMENTS);
        let source = if survey.kustomize_folders.contains(place) {
            Source::Kustomize(Kustomize::new(at))
        } else if survey.chart_folders.contains(place) {
            let kube_version =
                scene.kubernetes_version(cluster.as_deref().unwrap_or(DEFAULT_CLUSTER));
            Source::Helm(Box::new(Helm {
                values_unseen: true,
                kube_version,
                ..Helm::new(Chart::Folder(at), "release")
            }))
        } else {
            Source::Directory(Directory { at, recurse: false, include: None, exclude: None })
        };
        (source, cluster)
    };
    let name = if place.is_empty() { "." } else { place };
    Application::new(
        format!("root {place}"),
        name,
        Controller::Unknown,
        cluster.as_deref().unwrap_or(DEFAULT_CLUSTER),
        Recipe::of(source),
    )
}

/// The file or folder of an application that `root` made.
pub fn place_of(root: &Application) -> &str {
    root.key.strip_prefix("root ").unwrap_or_default()
}
