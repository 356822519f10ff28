//! Decides where the walk starts, and in which order.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::claims::Claims;
use super::entries::{self, place_of};
use super::layout::{DEFAULT_CLUSTER, is_part};
use super::walk::{Walk, rendered};
use super::{Application, Controller, Scene, argo};
use crate::manifest::Resource;
use crate::render::{Recipe, Render, Source};

pub fn everything(scene: &Scene) -> Result<Vec<Application>> {
    let candidates = rendered(scene, entries::candidates(scene));
    let claims = Claims::of(scene, &candidates);
    let declaring: BTreeSet<_> = scene
        .survey
        .files_where(|facts| facts.declares)
        .into_iter()
        .flat_map(|file| scene.survey.includers_of(file))
        .collect();
    let is_parked = |entry: &Application| {
        entries::looks_parked(scene.survey, place_of(entry), &declaring)
            && !claims.claimants.contains(&entry.key)
    };
    let has_whole_ones = candidates.iter().any(|entry| !is_part(place_of(entry)));
    let is_loose_part = |entry: &Application| {
        has_whole_ones && is_part(place_of(entry)) && scene.tree.is_folder(place_of(entry))
    };
    let (claimed, free): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .filter(|entry| !is_parked(entry) && !is_loose_part(entry))
        .partition(|entry| claims.covers(entry));

    let mut walk = Walk::default();
    walk.follow(scene, free)?;
    // What is left deploys itself, or others that deploy it in turn.
    for entry in claimed.into_iter().filter(|entry| claims.claimants.contains(&entry.key)) {
        if !walk.reads(&entry) && !walk.is_blind_to(&entry) {
            walk.follow(scene, vec![entry])?;
        }
    }
    walk.drop_deployed_entries();
    walk.follow(scene, live_entry(scene, &walk).into_iter().collect())?;

    let mut roots = entries::configured_roots(scene);
    if !walk.applications.iter().any(deploys_from_here)
        && !scene
            .survey
            .sources()
            .any(|source| scene.context.renderer.home.is_at(&source.url) && !source.path.is_empty())
    {
        roots.extend(entries::bare_roots(scene));
    }
    if roots.is_empty() {
        return Ok(walk.applications);
    }
    let deployed: HashSet<_> = walk
        .applications
        .iter()
        .flat_map(|application| &application.recipe.sources)
        .filter_map(Source::folder)
        .map(String::from)
        .collect();
    roots.retain(|root| !deployed.contains(place_of(root)));
    walk.follow(scene, rendered(scene, roots))?;
    Ok(walk.applications)
}

fn deploys_from_here(application: &Application) -> bool {
    application.declaration.is_some()
        && application.controller != Controller::FluxHelmRelease
        && application.recipe.sources.iter().any(|source| source.folder().is_some())
}

/// Applications that only the cluster knows of, as far as they deploy this repository.
fn live_entry(scene: &Scene, walk: &Walk) -> Option<Application> {
    let is_ours = |live: &&Arc<Resource>| {
        argo::sources_of(live.body()).iter().any(|source| {
            source["repoURL"].as_str().is_some_and(|url| scene.context.renderer.home.is_at(url))
        })
    };
    scene.context.live.applications.first()?;
    let declared: HashSet<_> =
        walk.applications.iter().map(|application| application.name.as_str()).collect();
    let resources: Vec<_> = scene
        .context
        .live
        .applications
        .iter()
        .filter(|live| !declared.contains(live.id.name.as_str()))
        .filter(is_ours)
        .cloned()
        .collect();
    // Where git declares its applications, one that it lacks is being removed.
    (!resources.is_empty() && !walk.applications.iter().any(deploys_from_here)).then(|| {
        let entry = Application::new(
            "live".into(),
            "the cluster's Applications",
            Controller::Unknown,
            DEFAULT_CLUSTER,
            Recipe::default(),
        );
        Application {
            is_entry_file: true,
            render: Arc::new(Render { resources, ..Render::default() }),
            ..entry
        }
    })
}
