//! How something outside git installs a chart of Applications: once for each environment, and
//! with a value for each blank that the Applications' paths rest on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::implied::{self, Binding, Target};
use super::pending::is_declaration;
use super::roots::{expects_values, root};
use super::{Scene, argo};
use crate::git::path;
use crate::manifest::{self, FieldPath, Map, UNKNOWN, Value, ValueExt};
use crate::patterns::fixed;
use crate::settings::EntryPoint;

static VALUE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"\.Values\.([[:word:][:^ascii:]]+(?:\.[[:word:][:^ascii:]]+){0,8})"));
/// Where a template builds a path, keeps a value for later or insists on one.
static TELLING: LazyLock<Regex> = LazyLock::new(|| fixed(r"path:|\.ya?ml\b|:=|\brequired\b"));

pub fn of(scene: &Scene, chart: &str) -> Vec<EntryPoint> {
    let earlier: Vec<_> = scene
        .earlier_entries()
        .map(|entry| &entry.point)
        .filter(|point| point.path == chart)
        .collect();
    let mut points = environments(scene, chart);
    if points.is_empty() {
        points.push(switched_on(scene, chart, &earlier));
    }
    // A value that the change starts to read is not taken for one that the installer gives.
    let blanks = match earlier.first() {
        Some(point) => names_in(point),
        None => blanks(scene, chart, &points),
    };
    let filled = |point: &EntryPoint| {
        let as_before = || {
            let same = earlier
                .iter()
                .filter(|old| old.value_files == point.value_files && !old.values.is_empty());
            let same: Vec<_> = same.map(|old| filled_with(point, old.values.clone())).collect();
            if same.is_empty() { vec![point.clone()] } else { same }
        };
        let is_needed = !blanks.is_empty() && (!earlier.is_empty() || !is_sound(scene, point));
        is_needed
            .then(|| with_blanks_filled(scene, point, &blanks))
            .flatten()
            .unwrap_or_else(as_before)
    };
    points.par_iter().flat_map_iter(filled).collect()
}

/// Whether it is plain, before any render, that its values would have to be guessed.
pub fn are_guessed(scene: &Scene, chart: &str) -> bool {
    !environments(scene, chart).is_empty() || expects_values(scene, chart)
}

fn environments(scene: &Scene, chart: &str) -> Vec<EntryPoint> {
    let own = scene.survey.environments_of(chart);
    if own.is_empty() { scene.survey.environments_beside(chart) } else { own }
}

/// A chart that declares nothing on its defaults is there to have its Applications switched on.
fn switched_on(scene: &Scene, chart: &str, earlier: &[&EntryPoint]) -> EntryPoint {
    let plain = EntryPoint::at(chart);
    let is_idle = match earlier.first() {
        Some(old) => old.has_switches(),
        None => Some(scene.render(&root(scene, &plain).recipe)).is_some_and(|render| {
            render.is_complete()
                && !render.resources.iter().any(|resource| is_declaration(resource))
        }),
    };
    let text = is_idle.then(|| scene.tree.text(&path::child(chart, "values.yaml")).ok()).flatten();
    let defaults = manifest::parse_value(&text.unwrap_or_default()).unwrap_or_default();
    EntryPoint { values: switches(&defaults, false), ..plain }
}

/// Each value that is false and is called, or stands under a key that is called, `enabled` or the like.
fn switches(values: &Value, are_switches: bool) -> Map<String, Value> {
    let turned_on = |(key, value): (&str, &Value)| {
        let is_switch = are_switches
            || ["enable", "install", "deploy"].iter().any(|verb| key.starts_with(verb));
        let inner = switches(value, is_switch);
        match *value == false && is_switch {
            true => Some((key.to_owned(), true.into())),
            false => (!inner.is_empty()).then(|| (key.to_owned(), inner.into())),
        }
    };
    values.entries_at("").into_iter().filter_map(turned_on).collect()
}

fn names_in(point: &EntryPoint) -> Vec<String> {
    FieldPath::leaves(&Value::Object(point.values.clone()))
        .into_iter()
        .filter(|(_, value)| value.is_string())
        .map(|(field, _)| field.to_string())
        .collect()
}

/// The values that matter to a path, and that neither the defaults nor any environment sets.
fn blanks(scene: &Scene, chart: &str, points: &[EntryPoint]) -> Vec<String> {
    let mut names = BTreeSet::new();
    for (file, _) in scene.survey.files_in(&path::child(chart, "templates")) {
        let text = scene.tree.text(file).unwrap_or_default();
        let lines = text.lines().filter(|line| TELLING.is_match(line) && !line.contains("default"));
        names.extend(
            lines.flat_map(|line| VALUE.captures_iter(line)).map(|found| found[1].to_owned()),
        );
    }
    for file in points.iter().flat_map(EntryPoint::files).chain([path::child(chart, "values.yaml")])
    {
        if names.is_empty() {
            break;
        }
        let text = scene.tree.text(&file).unwrap_or_default();
        let values = manifest::parse_value(&text).unwrap_or_default();
        names.retain(|name| values.at(name).is_null() || values.at(name) == "");
    }
    let is_map = |name: &String| names.iter().any(|other| other.starts_with(&format!("{name}.")));
    names.iter().filter(|name| !is_map(name)).cloned().collect()
}

/// What its Applications need of this repository; `None` if it does not render.
fn targets(scene: &Scene, point: &EntryPoint) -> Option<BTreeSet<Target>> {
    let render = scene.render(&root(scene, point).recipe);
    let is_rendered =
        render.failure.is_none() && (render.gaps.is_empty() || !render.resources.is_empty());
    let applications =
        render.resources.iter().filter(|resource| resource.is("argoproj.io", "Application"));
    is_rendered.then(|| {
        applications.flat_map(|declared| argo::targets_of(scene, declared.body())).collect()
    })
}

fn is_sound(scene: &Scene, point: &EntryPoint) -> bool {
    // A blank folder name leaves the path of the folder above, which exists but holds no manifests.
    let is_there = |target: &Target| match target {
        Target::File(file) => scene.tree.is_file(file),
        Target::Folder(folder) => {
            scene.survey.files_in(folder).any(|(file, _)| path::parent(file) == folder)
        }
    };
    targets(scene, point).is_some_and(|targets| targets.iter().all(is_there))
}

fn with_blanks_filled(
    scene: &Scene,
    point: &EntryPoint,
    blanks: &[String],
) -> Option<Vec<EntryPoint>> {
    let values = |value_of: &dyn Fn(usize) -> Option<String>| {
        let mut all = Value::Object(point.values.clone());
        for (number, name) in blanks.iter().enumerate() {
            let Some(value) = value_of(number) else { continue };
            let nested = name
                .rsplit('.')
                .fold(Value::from(value), |inner, key| [(key, inner)].into_iter().collect());
            manifest::merge(&mut all, &nested);
        }
        all.as_object().cloned().unwrap_or_default()
    };
    // Not an unknown value: a chart is rendered twice to blur those.
    let stand_in = |number| implied::hole(number).replace(UNKNOWN, STAND_IN);
    let probe = EntryPoint { values: values(&|number| Some(stand_in(number))), ..point.clone() };
    let as_hole = |target: Target| match target {
        Target::File(file) => Target::File(file.replace(STAND_IN, UNKNOWN)),
        Target::Folder(folder) => Target::Folder(folder.replace(STAND_IN, UNKNOWN)),
    };
    let wanted: BTreeSet<_> = targets(scene, &probe)?.into_iter().map(as_hole).collect();
    let in_paths: BTreeSet<_> =
        wanted.iter().flat_map(|target| implied::holes_in(target.path())).collect();
    let mut bindings = implied::bindings(scene, &wanted);
    if bindings.is_empty() {
        bindings.push(Binding::new());
    }
    let installed = |binding: &Binding| {
        let known = filled_with(point, values(&|number| binding.get(&number).cloned()));
        if in_paths.iter().all(|hole| binding.contains_key(hole))
            && targets(scene, &known).is_some()
        {
            return known;
        }
        filled_with(
            point,
            values(&|number| Some(binding.get(&number).map_or(UNKNOWN, String::as_str).into())),
        )
    };
    Some(bindings.iter().map(installed).collect())
}

const STAND_IN: &str = "presync-blank";

/// Each set of values is an installation in a cluster of its own.
fn filled_with(point: &EntryPoint, values: Map<String, Value>) -> EntryPoint {
    let all = Value::Object(values.clone());
    let known = FieldPath::leaves(&all).into_iter().filter_map(|(_, value)| value.as_str());
    let known = known.filter(|value| !value.is_empty() && *value != UNKNOWN);
    let name: Vec<_> = point.cluster.as_deref().into_iter().chain(known).collect();
    EntryPoint { cluster: (!name.is_empty()).then(|| name.join("-")), values, ..point.clone() }
}
