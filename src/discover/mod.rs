//! What deploys what.

mod across;
mod application;
mod appset;
mod archive;
mod argo;
mod claims;
mod companions;
mod crd_upgrades;
mod deployment;
mod edited;
mod entries;
mod environments;
mod examples;
mod facts;
mod flux;
mod generated;
mod groundwork;
mod home;
mod implied;
mod inference;
mod installs;
mod layout;
mod pending;
mod planned;
mod plans;
mod readers;
mod roots;
mod scene;
mod selector;
mod stand_ins;
mod start;
mod strays;
mod survey;
mod trees;
mod walk;

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

pub use application::{Application, ArgoSettings, Controller, Declaration};
pub use archive::Archive;
pub use argo::{image_entry, sources_of};
pub use companions::unread as unread_companion;
pub use crd_upgrades::CrdPolicy;
pub use deployment::Deployment;
pub use edited::after_edits;
pub use facts::{GitSource, examine};
use foldhash::HashMap;
use groundwork::Groundwork;
pub use home::home;
pub use inference::{AssumedCluster, Inference};
pub use layout::{DEFAULT_CLUSTER, OWN_SERVER, unqualified};
pub use pending::is_bootstrap;
use rayon::prelude::*;
use readers::Indexes;
use scene::Scene;
pub use scene::{Companion, Context, Live, crd_serves, is_crd};
pub use selector::{has_labels, selects};
pub use survey::{Survey, Surveyor};

use crate::git::Tree;
use crate::locks::LIGHT_ITEMS;
use crate::render::Rendering;
use crate::settings::{DiffMode, EntryPoint};

pub fn discover(
    context: &Context,
    tree: &Tree,
    mut survey: Arc<Survey>,
    earlier: Option<&Deployment>,
) -> anyhow::Result<Deployment> {
    let mut scene = scene_of(context, tree, &survey, earlier);
    let crd_files: Vec<_> = scene
        .read_files(survey.files_where(|facts| facts.crds))
        .into_iter()
        .filter(|resource| is_crd(resource))
        .collect();
    scene.crds.clone_from(&crd_files);
    let (mut applications, mut start) = start::everything(&scene)?;

    // A chart may ask for a CRD that only another chart brings.
    scene.deployed = with_crds(applications.iter());
    let asked: BTreeSet<_> = applications
        .iter()
        .flat_map(|application| &application.render.known().capabilities)
        .collect();
    if asked.into_iter().any(|(api, answer)| !answer && scene.serves(api)) {
        (applications, start) = start::everything(&scene)?;
    }

    earlier.iter().for_each(|earlier| render_what_differs(&earlier.applications, &applications));
    let applications = settle(&scene, applications);
    let Scene { consulted, installation, plans, .. } = scene;
    let consulted = consulted.into_inner().unwrap_or_else(PoisonError::into_inner);
    let groundwork =
        Some(Groundwork { tree: tree.clone(), survey: survey.clone(), installation, plans });
    // A folder that a declaration deploys is no example, whatever its name.
    let declared = applications
        .par_iter()
        .with_min_len(LIGHT_ITEMS)
        .filter(|application| application.declaration.is_some());
    let deployed = declared.flat_map_iter(|application| application.recipe.folders());
    let real: Vec<_> = deployed.filter(|folder| survey.is_example_folder(folder)).collect();
    if !real.is_empty() {
        Arc::make_mut(&mut survey).real_folders.extend(real);
    }
    let earlier_crds = earlier
        .map(|earlier| earlier.earlier_crds.after(&earlier.applications, &applications))
        .unwrap_or_default();
    Ok(Deployment {
        applications,
        crd_files,
        earlier_crds,
        survey,
        start,
        consulted,
        groundwork,
        readers: Indexes::expecting(context.changed),
    })
}

/// With all that it can take over, from the tree before or from an earlier review.
fn scene_of<'a>(
    context: &'a Context,
    tree: &'a Tree,
    survey: &'a Arc<Survey>,
    earlier: Option<&'a Deployment>,
) -> Scene<'a> {
    let laid = earlier.and_then(|earlier| Some((earlier, earlier.groundwork.as_ref()?)));
    let laid = laid.filter(|(_, own)| own.holds_for(tree, survey));
    let mut scene = match laid {
        Some((earlier, own)) => {
            let edited = tree.files_edited_since(&own.tree);
            Scene {
                plans: own.plans.clone(),
                drafts: edited.map(|files| earlier.drafts_apart_from(&files)).unwrap_or_default(),
                ..Scene::on(context, tree, survey, own.installation.clone())
            }
        }
        None => Scene::new(context, tree, survey),
    };
    if let Some(archive) = context.archive {
        let key = archive.key_of(tree, survey, &scene.installation);
        if laid.is_none() {
            scene.plans = Arc::new(archive.plans_for(&key).unwrap_or_default());
        }
        archive.note(key, &scene.plans);
    }
    Scene { earlier, ..scene }
}

/// The entries of a companion that lead to declarations. `context` is its own.
pub fn entries_of(context: &Context, companion: &Companion) -> anyhow::Result<Vec<Application>> {
    let (walk, _) = start::from_entries(&Scene::new(context, &companion.tree, &companion.survey))?;
    let entries = walk.applications.iter().filter(|own| own.is_entry_file);
    Ok(entries.map(|entry| companions::lent(companion, entry)).collect())
}

/// The roots that would read those of these files that no application does.
pub fn strays(
    context: &Context,
    tree: &Tree,
    deployment: &Deployment,
    files: &[&str],
) -> Vec<EntryPoint> {
    let scene = Scene::on(context, tree, &deployment.survey, Arc::default());
    strays::around(&scene, deployment, files)
}

pub fn with_strays(
    context: &Context,
    tree: &Tree,
    mut deployment: Deployment,
    strays: &[EntryPoint],
) -> anyhow::Result<Deployment> {
    if strays.is_empty() {
        return Ok(deployment);
    }
    let scene = Scene {
        crds: deployment.crd_files.clone(),
        deployed: with_crds(deployment.applications.iter().map(Arc::as_ref)),
        ..Scene::new(context, tree, &deployment.survey)
    };
    let added = settle(&scene, strays::follow(&scene, &deployment, strays)?);
    Rendering::finish_all(added.iter().map(|own| &own.render));
    deployment.applications.extend(added);
    deployment.start.strays = strays.into();
    deployment.readers = Indexes::expecting(context.changed);
    Ok(deployment)
}

/// The renders that have CRDs, or may have.
fn with_crds<'a>(applications: impl Iterator<Item = &'a Application>) -> Vec<Rendering> {
    let has_any = |render: &&Rendering| match render.outline() {
        Some(outline) => outline.defines.may_pass(|_| true),
        None => render.resources.iter().any(|resource| is_crd(resource)),
    };
    applications.map(|application| &application.render).filter(has_any).cloned().collect()
}

/// So a draft that is left is the same on both sides of the change.
fn render_what_differs(earlier: &[Arc<Application>], later: &[Application]) {
    let mut old: HashMap<_, _> = earlier.iter().map(|own| (&own.key, &own.render)).collect();
    let mut differing = Vec::new();
    for new in later {
        match old.remove(&new.key) {
            Some(old) if old.is_same_as(&new.render) => {}
            old => differing.extend(old.into_iter().chain([&new.render])),
        }
    }
    Rendering::finish_all(differing.into_iter().chain(old.into_values()));
}

fn assume_mode(application: &mut Application, mode: Option<DiffMode>) {
    let Some(mode) = mode
        .filter(|_| application.controller == Controller::Unknown && !application.is_entry_file)
    else {
        return;
    };
    application.controller =
        if mode == DiffMode::Flux { Controller::FluxKustomization } else { Controller::Argo };
    application.server_side_diff = Some(mode == DiffMode::ServerSideDiff);
    if matches!(mode, DiffMode::ServerSideApply | DiffMode::ServerSideDiff) {
        application.sync_options.push("ServerSideApply=true".into());
    }
}

/// Gives the applications their controllers' settings.
fn settle(scene: &Scene, mut applications: Vec<Application>) -> Vec<Arc<Application>> {
    for application in &mut applications {
        assume_mode(application, scene.context.settings.diff_mode);
    }
    argo::apply_settings(scene, &mut applications);
    companions::mark_foreign(&mut applications);
    applications.into_iter().map(Arc::new).collect()
}
