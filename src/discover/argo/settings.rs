//! Which Argo CD each file of settings is for, and what follows for its applications.
//!
//! An installation is known by the cluster that it runs in, which is where its Applications are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::exclusions::Exclusion;
use super::installation::SERVER_SIDE_DIFF;
use super::{Installation, OWN_SERVER};
use crate::discover::readers::Readers;
use crate::discover::{Application, ArgoSettings, Controller, DEFAULT_CLUSTER, Scene, unqualified};
use crate::git::path;
use crate::manifest::{Resource, ValueExt};
use crate::render::Render;

/// Some settings, and the clusters that they are deployed to.
struct Given {
    settings: ArgoSettings,
    clusters: BTreeSet<String>,
    is_rendered: bool,
}

struct Installed {
    settings: Arc<ArgoSettings>,
    exclusions: Vec<Exclusion>,
    server_side_diff: Option<bool>,
}

/// The names of the applications that each installation syncs.
type Hubs<'a> = BTreeMap<&'a str, HashSet<&'a str>>;

pub fn apply_settings(scene: &Scene, applications: &mut [Application]) {
    let mut hubs = Hubs::new();
    for application in applications.iter().filter(|application| is_declared_to_argo(application)) {
        hubs.entry(hub_of(scene, application)).or_default().insert(&application.name);
    }
    let given = all_given(scene, applications, &hubs);
    let wanted: HashSet<_> =
        applications.iter().map(|application| hub_of(scene, application)).collect();
    let installed: HashMap<_, _> = wanted
        .into_iter()
        .map(|hub| (hub.to_owned(), installed(scene, hub, &given, &hubs)))
        .collect();
    for application in applications {
        let installed = &installed[hub_of(scene, application)];
        application.argo = installed.settings.clone();
        if is_declared_to_argo(application) {
            application.server_side_diff =
                application.server_side_diff.or(installed.server_side_diff);
        }
        if application.controller == Controller::Argo && !installed.exclusions.is_empty() {
            leave_out_excluded(scene, application, &installed.exclusions);
        }
    }
}

fn is_declared_to_argo(application: &Application) -> bool {
    application.controller == Controller::Argo && application.declaration.is_some()
}

fn hub_of<'a>(scene: &'a Scene, application: &'a Application) -> &'a str {
    let declared = application.declaration.as_ref();
    scene
        .installation
        .own_cluster(declared.map_or(&application.cluster, |declared| &declared.cluster))
}

/// The most widely shared first, so that an overlay wins over its base, and what is rendered last.
fn all_given(scene: &Scene, applications: &[Application], hubs: &Hubs) -> Vec<Given> {
    let files = &scene.installation.files;
    let places: HashSet<_> =
        files.iter().flat_map(|(file, _)| path::with_ancestors(file)).collect();
    let all = applications.iter().take_while(|_| !files.is_empty());
    let readers = Readers::of(all, |own| places.contains(own));
    let cluster =
        |application: &Application| scene.installation.own_cluster(&application.cluster).to_owned();
    let of_file = |(file, settings): &(String, ArgoSettings)| {
        let readers = readers.find(scene.survey, file).into_iter();
        let mut clusters: BTreeSet<_> =
            readers.map(|index| cluster(&applications[index])).collect();
        if clusters.is_empty() {
            clusters =
                hubs.keys().filter(|hub| names(file, hub)).map(|hub| hub.to_string()).collect();
        }
        let rank = (std::cmp::Reverse(clusters.len()), !file.ends_with("/values.yaml"));
        (rank, Given { settings: settings.clone(), clusters, is_rendered: false })
    };
    let mut ranked: Vec<_> = files.iter().map(of_file).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut given: Vec<_> = ranked.into_iter().map(|(_, given)| given).collect();
    for application in applications {
        let is_settings = |resource: &&Arc<Resource>| {
            resource.id.kind == "ConfigMap" && resource.id.name.starts_with("argocd-cm")
        };
        // What may configure Argo CD is never a draft.
        given.extend(application.render.known().resources.iter().filter(is_settings).map(
            |resource| Given {
                settings: Installation::settings_in(resource.body()),
                clusters: [cluster(application)].into(),
                is_rendered: true,
            },
        ));
    }
    given
}

/// Whether a path has the cluster's name in it, as a folder or as in `values-prod.yaml`.
fn names(file: &str, cluster: &str) -> bool {
    let name = cluster.rsplit('@').next().unwrap_or(cluster);
    file.split(['/', '.']).any(|word| {
        word.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with(['-', '_']))
    })
}

fn installed(scene: &Scene, hub: &str, given: &[Given], hubs: &Hubs) -> Installed {
    let is_own = |given: &&Given| given.clusters.contains(hub);
    // Two trees are only presumed to be two clusters, unless they have an application in common.
    let may_be_the_same = |other: &String| match (hubs.get(hub), hubs.get(other.as_str())) {
        (Some(own), Some(theirs)) => {
            unqualified(other) == unqualified(hub) && own.is_disjoint(theirs)
        }
        (Some(_), None) => {
            [DEFAULT_CLUSTER, unqualified(hub)].contains(&other.as_str()) || hubs.len() == 1
        }
        (None, _) => true,
    };
    let has_own = given.iter().any(|given| is_own(&given));
    let may_be_own = |given: &&Given| {
        given.clusters.is_empty() || !has_own && given.clusters.iter().any(may_be_the_same)
    };
    let possible: Vec<_> = given.iter().filter(may_be_own).collect();
    let own: Vec<_> = given.iter().filter(is_own).collect();

    let mut settings = scene.context.live.argo.clone();
    for given in possible.iter().chain(&own) {
        settings.config.extend(given.settings.config.clone());
        settings.params.extend(given.settings.params.clone());
    }
    let mode = |settings: &ArgoSettings| {
        settings.params.get(SERVER_SIDE_DIFF).map(|value| value == "true")
    };
    let says = |given: &&&Given| mode(&given.settings).is_some();
    let has_rendered = possible.iter().filter(says).any(|given| given.is_rendered);
    let rivals = possible.iter().filter(|given| given.is_rendered == has_rendered);
    let rivals: BTreeSet<_> = rivals.filter_map(|given| mode(&given.settings)).collect();
    let is_settled = rivals.len() < 2 || own.iter().any(|given| says(&given));
    Installed {
        exclusions: Exclusion::all_of(&settings),
        server_side_diff: is_settled.then(|| mode(&settings).unwrap_or(false)),
        settings: Arc::new(settings),
    }
}

fn leave_out_excluded(scene: &Scene, application: &mut Application, exclusions: &[Exclusion]) {
    let may_be_excluded = |shape| exclusions.iter().any(|own| own.may_cover(shape));
    if application.render.outline().is_some_and(|own| !own.shapes.iter().any(may_be_excluded)) {
        return;
    }
    let known = scene.installation.clusters.iter().find(|known| known.name == application.cluster);
    let is_own = hub_of(scene, application) == application.cluster;
    let server = application.manifest().str_at("spec.destination.server");
    let server = server.or(known.map(|known| known.server.as_str())).unwrap_or(if is_own {
        OWN_SERVER
    } else {
        ""
    });
    let is_excluded = |resource: &Arc<Resource>| {
        exclusions.iter().any(|exclusion| exclusion.covers(resource, server))
    };
    if application.render.resources.iter().any(is_excluded) {
        let mut render = Render::clone(&application.render);
        render.resources.retain(|resource| !is_excluded(resource));
        application.render = Arc::new(render).into();
    }
}
