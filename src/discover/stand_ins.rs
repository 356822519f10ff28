//! A chart of Applications is an entry on guessed values, unless another entry turns out to deploy it.
//! Then it is rendered as deployed anyway, and that tells what it claims without any guess.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::entries::{self, Candidate};
use super::pending::{declarations_in, is_bootstrap};
use super::roots::root;
use super::walk::{Walk, plan, rendered};
use super::{Application, Scene, installs};
use crate::git::path;
use crate::render::{Render, Source};
use crate::settings::EntryPoint;

/// The entries but those with these keys, rendered and in order, and the charts for which one only stands in.
pub fn candidates<'a>(
    scene: &Scene<'a>,
    left_out: &BTreeSet<String>,
) -> (Vec<Candidate>, HashSet<&'a str>) {
    let (declared, places) = entries::declared_and_other_places(scene);
    let mut charts = named_elsewhere(scene, &places);
    charts.retain(|chart| installs::are_guessed(scene, chart));
    let free = places.iter().copied().filter(|place| !charts.contains(place));
    let mut all = rendered_but(scene, [declared, entries::at(scene, free)].concat(), left_out);
    let (mut waiting, mut level) = (charts.clone(), 0);
    // Level by level, since one such chart may deploy the next.
    while !waiting.is_empty() && level < all.len() {
        let deployed = deployments_of(scene, &waiting, &all[level..]);
        level = all.len();
        all.extend(waiting.iter().filter_map(|chart| stand_in(scene, chart, &deployed)));
        all[level..].iter().for_each(|(point, _)| _ = waiting.remove(point.path.as_str()));
    }
    all.extend(rendered_but(scene, entries::at(scene, waiting.iter().copied()), left_out));
    all.sort_by_key(|(point, _)| places.get(point.path.as_str()).copied());
    (all, &charts - &waiting)
}

pub fn rendered_but(
    scene: &Scene,
    candidates: Vec<Candidate>,
    left_out: &BTreeSet<String>,
) -> Vec<Candidate> {
    let wanted = candidates.into_iter().filter(|(_, entry)| !left_out.contains(&entry.key));
    let (points, entries): (Vec<_>, Vec<_>) = wanted.unzip();
    points.into_iter().zip(rendered(scene, entries)).collect()
}

/// It declares all that the chart does wherever it renders.
fn stand_in(scene: &Scene, chart: &str, deployed: &[Application]) -> Option<Candidate> {
    let real = deployed.iter().filter(|own| chart_of(own) == Some(chart)).map(|own| &own.render);
    let seen = Vec::from_iter(real.filter(|own| own.outline().is_none() && own.is_complete()));
    seen.first()?;
    let resources = seen.iter().flat_map(|own| &own.resources).filter(|own| is_bootstrap(own));
    let render = Arc::new(Render { resources: resources.cloned().collect(), ..Render::default() });
    let point = EntryPoint::at(chart);
    let entry = Application { is_entry_file: true, render: render.into(), ..root(scene, &point) };
    Some((point, entry))
}

fn chart_of(application: &Application) -> Option<&str> {
    match application.recipe.sources.as_slice() {
        [source @ Source::Helm(_)] => source.location()?.here(),
        _ => None,
    }
}

/// The charts among them that a declaration may deploy. Only a hint, which decides what is rendered first.
fn named_elsewhere<'a>(scene: &Scene, places: &BTreeSet<&'a str>) -> HashSet<&'a str> {
    let charts = places.iter().copied().filter(|place| entries::is_chart(scene.survey, place));
    let charts: HashSet<_> = charts.collect();
    let files = scene.survey.files_in("").take_while(|_| !charts.is_empty());
    let named = files.flat_map(|(file, facts)| {
        let paths = facts.sources.iter().map(|own| &own.path).chain(&facts.paths_in_template);
        paths.filter_map(|own| path::join("", own).filter(|own| path::within(file, own).is_none()))
    });
    named.filter_map(|folder| charts.get(folder.as_str()).copied()).collect()
}

/// The applications of these charts that the entries declare to Argo CD, rendered.
fn deployments_of(
    scene: &Scene,
    charts: &HashSet<&str>,
    entries: &[Candidate],
) -> Vec<Application> {
    let nothing = Walk::default();
    let declared = entries.iter().flat_map(|(_, entry)| declarations_in(entry, 0));
    let for_argo = declared.filter(|pending| pending.resource.id.group == "argoproj.io");
    let planned = for_argo.flat_map(|pending| plan(scene, &nothing, &pending));
    rendered(
        scene,
        planned.filter(|own| chart_of(own).is_some_and(|own| charts.contains(own))).collect(),
    )
}
