//! A chart of Applications is an entry on guessed values, until another entry turns out to deploy it.
//! Then it is rendered as deployed anyway, and that tells better what it claims.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::pending::{declarations_in, is_bootstrap};
use super::walk::{Walk, plan, rendered};
use super::{Application, Inference, Scene};
use crate::git::path;
use crate::render::{Render, Source};

/// The candidates in their order, and the keys of those whose render is not their own.
pub fn for_candidates(
    scene: &Scene,
    candidates: Vec<Application>,
) -> (Vec<Application>, HashSet<String>) {
    let guessed = candidates.iter().filter(|entry| is_guessed(entry));
    let charts = named_elsewhere(scene, &guessed.map(Application::place).collect());
    let is_held = |entry: &Application| charts.contains(entry.place()) && is_guessed(entry);
    let were_held = Vec::from_iter(candidates.iter().map(is_held));
    let (mut held, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_held);
    let others = rendered(scene, others);
    let stood_in = settle(scene, &mut held, &others);
    let (mut held, mut others) = (held.into_iter(), others.into_iter());
    let next = |was_held| if was_held { held.next() } else { others.next() };
    (were_held.into_iter().filter_map(next).collect(), stood_in)
}

/// Level by level, since one such chart may deploy the next. What nothing deploys is rendered as guessed.
fn settle(scene: &Scene, held: &mut [Application], others: &[Application]) -> HashSet<String> {
    let mut waiting = Vec::from_iter(held.chunk_by_mut(|one, other| one.place() == other.place()));
    let (mut deployers, mut stood_in) = (Cow::from(others), HashSet::new());
    while !waiting.is_empty() && !deployers.is_empty() {
        let charts = waiting.iter().map(|entries| entries[0].place()).collect();
        let deployed = deployments_of(scene, &charts, &std::mem::take(&mut deployers));
        waiting.retain_mut(|entries| {
            let place = Some(entries[0].place());
            let real = Vec::from_iter(deployed.iter().filter(|own| chart_of(own) == place));
            let is_seen =
                |own: &&Application| own.render.outline().is_none() && own.render.is_complete();
            let stands_in = !real.is_empty() && real.iter().all(is_seen);
            if stands_in {
                share_out(&real, entries);
                stood_in.extend(entries.iter().map(|entry| entry.key.clone()));
                deployers.to_mut().extend_from_slice(entries);
            }
            !stands_in
        });
    }
    let guessed = rendered(scene, waiting.iter().flat_map(|entries| entries.to_vec()).collect());
    waiting.into_iter().flatten().zip(guessed).for_each(|(entry, own)| *entry = own);
    stood_in
}

fn chart_of(application: &Application) -> Option<&str> {
    match application.recipe.sources.as_slice() {
        [source @ Source::Helm(_)] => source.location()?.here(),
        _ => None,
    }
}

fn is_guessed(entry: &Application) -> bool {
    let is_inferred = |own: &Arc<Inference>| matches!(**own, Inference::Installed(_));
    chart_of(entry).is_some() && entry.inferences.iter().any(is_inferred)
}

/// Only a hint, which decides what is rendered first.
fn named_elsewhere(scene: &Scene, charts: &HashSet<&str>) -> HashSet<String> {
    let files = scene.survey.files_in("").take_while(|_| !charts.is_empty());
    let named = files.flat_map(|(file, facts)| {
        let paths = facts.sources.iter().map(|own| &own.path).chain(&facts.paths_in_template);
        paths.filter_map(|own| path::join("", own).filter(|own| path::within(file, own).is_none()))
    });
    named.filter(|folder| charts.contains(folder.as_str())).collect()
}

/// The applications of these charts that the entries declare to Argo CD, rendered.
fn deployments_of(
    scene: &Scene,
    charts: &HashSet<&str>,
    entries: &[Application],
) -> Vec<Application> {
    let nothing = Walk::default();
    let declared = entries.iter().flat_map(|entry| declarations_in(entry, 0));
    let for_argo = declared.filter(|pending| pending.resource.id.group == "argoproj.io");
    let planned = for_argo.flat_map(|pending| plan(scene, &nothing, &pending));
    rendered(
        scene,
        planned.filter(|own| chart_of(own).is_some_and(|own| charts.contains(own))).collect(),
    )
}

/// Each entry gets at least one of the renders, and each render at least one entry.
fn share_out(real: &[&Application], entries: &mut [Application]) {
    let count = entries.len();
    for (position, entry) in entries.iter_mut().enumerate() {
        let own = real.iter().cycle().take(count.max(real.len())).skip(position).step_by(count);
        let resources = own.flat_map(|own| &own.render.resources).filter(|own| is_bootstrap(own));
        let render = Render { resources: resources.cloned().collect(), ..Render::default() };
        entry.render = Arc::new(render).into();
    }
}
