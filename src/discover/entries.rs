//! Where a walk starts: the declarations that someone applies by hand, and roots that nothing declares.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::layout::{ENVIRONMENTS, is_part};
use super::roots::{inferred_root, root};
use super::{Application, Scene, Survey, installs};
use crate::git::path;
use crate::settings::EntryPoint;

pub type Candidate = (EntryPoint, Application);

/// What the settings declare, and every other file, kustomization or chart that holds declarations
/// and that no kustomization includes.
pub fn declared_and_other_places<'a>(scene: &Scene<'a>) -> (Vec<Candidate>, BTreeSet<&'a str>) {
    let mut places = declaring_places(scene);
    let declared = &scene.context.settings.entry_points;
    let holds_declarations = |point: &EntryPoint| {
        let holds = |place: &&str| path::within(place, &point.path).is_some();
        places.iter().any(holds)
    };
    let found = declared
        .iter()
        .map(|point| {
            (
                point.clone(),
                Application { is_entry_file: holds_declarations(point), ..root(scene, point) },
            )
        })
        .collect();
    places.retain(|place| {
        let file =
            if scene.tree.is_file(place) { place.to_string() } else { path::child(place, "_") };
        !scene.survey.is_example(&file) && declared.iter().all(|point| point.path != *place)
    });
    (found, places)
}

/// Not rendered yet, though a chart may be tried to learn how it is installed.
pub fn at<'a>(scene: &Scene, places: impl IntoIterator<Item = &'a str>) -> Vec<Candidate> {
    let points = Vec::from_iter(places).into_par_iter().flat_map_iter(|place| {
        match is_chart(scene.survey, place) {
            true => installs::of(scene, place),
            false => vec![EntryPoint::at(place)],
        }
    });
    let with_entry = |point| {
        let entry = Application { is_entry_file: true, ..inferred_root(scene, &point) };
        (point, entry)
    };
    points.map(with_entry).collect()
}

pub fn is_chart(survey: &Survey, folder: &str) -> bool {
    survey.chart_folders.contains(folder) && !survey.kustomize_folders.contains(folder)
}

fn declaring_places<'a>(scene: &Scene<'a>) -> BTreeSet<&'a str> {
    let survey = scene.survey;
    let mut places = BTreeSet::new();
    for file in survey.files_where(|facts| facts.declares) {
        let includers = survey.includers_of(file);
        match survey.chart_above(file).filter(|_| file.contains("templates/")) {
            Some(chart) => drop(places.insert(chart)),
            None if includers.is_empty() && is_template(survey, file) => {}
            None if includers.is_empty() => drop(places.insert(file)),
            None => places.extend(
                includers
                    .into_iter()
                    .filter(|folder| !survey.is_included(folder) && !survey.is_component(folder)),
            ),
        }
    }
    let in_values = survey.files_where(|facts| facts.declares_in_values).into_iter();
    places.extend(
        in_values
            .filter_map(|file| survey.chart_above(file))
            .filter(|chart| !survey.is_included(chart)),
    );
    // A kustomization that no longer parses seems to declare nothing.
    let earlier = scene.earlier_entries().map(|entry| entry.point.path.as_str());
    places.extend(earlier.filter(|place| {
        (survey.kustomize_folders.contains(*place) || survey.chart_folders.contains(*place))
            && !survey.is_included(place)
    }));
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
    places
}

/// Another tool fills it in before anything applies it.
fn is_template(survey: &Survey, file: &str) -> bool {
    survey.facts(file).is_some_and(|facts| facts.is_template)
        || path::ancestors(file).any(|folder| path::name(folder) == "templates")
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
        survey.chart_above(folder).is_none()
            && !survey.is_included(folder)
            && !is_library(scene, folder)
    });
    let loose = survey.files_where(|facts| facts.objects && !facts.declares);
    let plain = loose.into_iter().filter(|file| {
        !survey.is_example(file)
            && !is_template(survey, file)
            && !survey.is_included(file)
            && survey.kustomization_above(file).is_none()
            && survey.chart_above(file).is_none()
    });
    let folders: BTreeSet<_> = kustomized
        .chain(charts)
        .chain(plain.map(path::parent))
        .filter(|folder| !survey.is_example_folder(folder))
        .collect();
    folders.into_iter().flat_map(|folder| roots_at(scene, folder)).collect()
}

/// A chart is a root once for each of its environments, unless the settings say how it is installed.
fn roots_at(scene: &Scene, folder: &str) -> Vec<Application> {
    if scene.context.settings.entry_points.iter().any(|point| point.path == folder) {
        return Vec::new();
    }
    points_at(scene.survey, folder).iter().map(|point| inferred_root(scene, point)).collect()
}

pub fn points_at(survey: &Survey, folder: &str) -> Vec<EntryPoint> {
    let environments =
        if is_chart(survey, folder) { survey.environments_of(folder) } else { Vec::new() };
    if environments.is_empty() { vec![EntryPoint::at(folder)] } else { environments }
}

pub fn is_library(scene: &Scene, chart: &str) -> bool {
    scene
        .tree
        .text(&path::child(chart, "Chart.yaml"))
        .is_ok_and(|text| text.contains("type: library"))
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
    folders.flat_map(|folder| roots_at(scene, folder)).collect()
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
