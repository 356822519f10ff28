//! Follows declarations from the entries down, rendering each application on the way.

use std::hash::BuildHasher;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::pending::{Pending, declarations_in, is_bootstrap, may_bootstrap};
use super::planned::Planned;
use super::plans::Plan;
use super::{Application, Controller, Scene, appset, argo, flux};
use crate::git::path;
use crate::limits;
use crate::locks::{LIGHT_ITEMS, lock};
use crate::manifest::{ValueExt, holds_unknown};
use crate::render::{Outline, Rendering, Source};

/// Real trees are a few levels deep. A chart that names a new child each time has no end.
const DEPTH: usize = 32;
/// So many changed files say which applications to draft first. More would put too many first.
const EARLY_FILES: usize = 64;
/// So many Kustomizations are rendered before their turn. They are planned anew in each round.
const AHEAD_OF_TURN: usize = 8;

/// The applications found so far.
#[derive(Default)]
pub struct Walk {
    pub applications: Vec<Application>,
    by_key: HashMap<String, usize>,
    named: flux::Named,
    /// The files whose declarations and projects declared applications render.
    read: HashSet<String>,
    /// The same for the folders that are entries.
    read_by_hand: HashSet<String>,
    deployed: Mutex<Deployed>,
}

/// What the first so many applications deploy, if they are declared. Few walks have to ask.
#[derive(Default)]
struct Deployed {
    count: usize,
    folders: Folders,
    /// The folders of the kustomizations that they build.
    kustomized: Folders,
}

impl Deployed {
    fn catch_up(&mut self, applications: &[Application]) {
        let new = &applications[std::mem::replace(&mut self.count, applications.len())..];
        for Application { recipe, render, .. } in new.iter().filter(|own| own.declaration.is_some())
        {
            recipe.folders().iter().for_each(|own| self.folders.add(own, render));
            for file in &render.known().kustomizations {
                self.kustomized.add(path::parent(file), render);
            }
        }
    }
}

/// Each with the renders that name it. It counts only if one of these does not fail.
#[derive(Default)]
struct Folders(HashMap<String, SmallVec<[Rendering; 1]>>);

impl Folders {
    fn add(&mut self, folder: &str, render: &Rendering) {
        self.0.entry(folder.into()).or_default().push(render.clone());
    }

    fn contains(&self, folder: &str) -> bool {
        self.0.get(folder).into_iter().flatten().any(|render| render.failure.is_none())
    }
}

pub fn rendered(scene: &Scene, mut applications: Vec<Application>) -> Vec<Application> {
    let is_needed = |outline: &Outline| {
        // Schemas are promised by their groups.
        may_bootstrap(outline) || outline.defines.listed().is_none()
    };
    let some = scene.context.changed.iter().take(EARLY_FILES);
    let changed: HashSet<_> = some.flat_map(|file| path::ancestors(file)).collect();
    let holds_change = |own: &Application| {
        let mut places = own.recipe.sources.iter().filter_map(|own| own.location()?.here());
        places.any(|folder| changed.contains(folder))
    };
    // Clusters list the same recipes in the same order. A thread that follows another through them
    // catches up, and from then on the two do the same work.
    let run = (applications.len() / 64).clamp(1, 16);
    let mut shuffled = Vec::from_iter(applications.chunks_mut(run));
    shuffled.sort_by_cached_key(|own| {
        // What the change is in is rendered again, and that may as well start early.
        (!own.iter().any(holds_change), FixedState::default().hash_one(&own[0].key))
    });
    shuffled.into_par_iter().with_max_len(1).flatten_iter().for_each(|application| {
        application.render = scene.rendering(&application.recipe);
        (scene.context.on_rendered)(application);
    });
    let mut needed = Vec::from_iter(applications.iter_mut().map(|own| &mut own.render));
    needed.retain(|own| own.outline().is_some_and(is_needed));
    Rendering::finish_all(needed.iter().map(|own| &**own));
    needed.into_iter().for_each(|own| *own = own.settled());
    applications
}

pub fn plan(scene: &Scene, walk: &Walk, pending: &Pending) -> Vec<Application> {
    let mut planned = match pending.resource.id.kind.as_str() {
        "Application" => recalled(scene, pending, |scene| vec![argo::plan(scene, pending, None)]),
        "ApplicationSet" => recalled(scene, pending, |scene| appset::plan(scene, pending)),
        _ => flux::plan(scene, &walk.named, pending),
    };
    for application in &mut planned {
        application.root.clone_from(&pending.root);
        application.companion = pending.companion;
        application.inferences.splice(..0, pending.inferences.iter().cloned());
    }
    planned
}

fn recalled(
    scene: &Scene,
    pending: &Pending,
    make: impl FnOnce(&Scene) -> Vec<Planned>,
) -> Vec<Application> {
    let plan = scene.plans.recall(scene.tree, pending, || {
        let own = Scene::on(scene.context, scene.tree, scene.survey, scene.installation.clone());
        let (misses, applications) = (scene.tree.misses(), make(&own));
        let with_id = |file: &String| (file.clone(), scene.tree.id(file).map(String::from));
        let consulted = lock(&own.consulted).iter().map(with_id).collect();
        let is_volatile = own.has_looked_elsewhere.into_inner() || scene.tree.misses() != misses;
        Plan { applications, consulted, is_volatile, ..Plan::default() }
    });
    plan.consulted.iter().for_each(|(file, _)| scene.consult(file));
    plan.applications
        .par_iter()
        .with_min_len(LIGHT_ITEMS)
        .map(|own| own.declared_by(pending))
        .collect()
}

impl Walk {
    /// Adds rendered roots and all that they declare.
    pub fn follow(&mut self, scene: &Scene, roots: Vec<Application>) -> Result<()> {
        let waiting = self.add(roots.into_iter().map(|root| (root, 0)));
        // A Flux root that deploys its own folder gives the rest of it their variables and patches.
        let manages_itself = |pending: &Pending| {
            flux::manages(pending, self.applications[self.by_key[&pending.parent]].place())
        };
        let (own, others): (Vec<_>, Vec<_>) = waiting.into_iter().partition(manages_itself);
        let managed: HashSet<_> = own.iter().map(|pending| pending.parent.clone()).collect();
        let (mut deferred, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|pending| managed.contains(&pending.parent));
        // It may read a ConfigMap that it deploys itself, which was applied by hand the first time.
        let lacking = own.iter().filter(|pending| flux::lacks_data(&self.named, pending));
        let trials =
            rendered(scene, lacking.flat_map(|pending| plan(scene, self, pending)).collect());
        trials.iter().for_each(|trial| self.named.add_all_of(trial, true));
        let own: Vec<_> =
            own.into_par_iter().map(|pending| self.as_it_applies_itself(scene, pending)).collect();
        self.descend(scene, own.into_iter().chain(others).collect())?;
        deferred.retain(|pending| {
            pending.resource.origin.file.as_ref().is_none_or(|file| !self.read.contains(file))
        });
        self.descend(scene, deferred)
    }

    /// A root substitutes in its own declaration too, and goes by that from then on.
    fn as_it_applies_itself(&self, scene: &Scene, pending: Pending) -> Pending {
        if !pending.resource.body()["spec"].has_text(&|text| text.contains("${")) {
            return pending;
        }
        let Ok([first]) = <[_; 1]>::try_from(plan(scene, self, &pending)) else { return pending };
        let render = scene.render(&first.recipe);
        let own = render.resources.iter().find(|own| own.id == pending.resource.id);
        match own.filter(|own| !holds_unknown(&own.body()["spec"])) {
            Some(own) => Pending { resource: own.clone(), ..pending },
            None => pending,
        }
    }

    fn descend(&mut self, scene: &Scene, mut waiting: Vec<Pending>) -> Result<()> {
        while !waiting.is_empty() {
            let (ready, later) = flux::ready_first(&self.named, waiting);
            let planned: Vec<_> = ready
                .par_iter()
                .flat_map_iter(|pending| {
                    plan(scene, self, pending).into_iter().map(|planned| (planned, pending.depth))
                })
                .collect();
            ensure!(
                self.applications.len() + planned.len() <= limits::APPLICATIONS,
                "the repository declares more than the limit of {} applications",
                limits::APPLICATIONS
            );
            ensure!(
                planned.iter().all(|(_, depth)| *depth <= DEPTH),
                "applications nest past the limit of {DEPTH} levels"
            );
            let (mut new, depths): (Vec<_>, Vec<_>) = planned
                .into_iter()
                .filter_map(|(planned, depth)| Some((self.unless_known(planned)?, depth)))
                .unzip();
            // These have no depth, so they are only rendered. The renderer remembers them.
            new.extend(self.ahead_of_turn(scene, &later));
            waiting = later;
            waiting.extend(self.add(rendered(scene, new).into_iter().zip(depths)));
        }
        Ok(())
    }

    /// One that has its variables and waits for its source is seldom planned differently later. If
    /// each waited for its turn, a chain of `dependsOn` would be rendered on one core.
    fn ahead_of_turn(&self, scene: &Scene, later: &[Pending]) -> Vec<Application> {
        if !scene.context.on_demand {
            return Vec::new();
        }
        // What a guess consults must not count as read.
        let own = Scene::on(scene.context, scene.tree, scene.survey, scene.installation.clone());
        let kustomizations = later.iter().filter(|own| own.resource.id.kind == "Kustomization");
        let supplied = kustomizations.filter(|pending| !flux::lacks_data(&self.named, pending));
        supplied.take(AHEAD_OF_TURN).flat_map(|pending| plan(&own, self, pending)).collect()
    }

    /// An application that is declared again by the same file closes a cycle.
    fn unless_known(&mut self, planned: Application) -> Option<Application> {
        let Some(&known) = self.by_key.get(&planned.key) else { return Some(planned) };
        // Of two repositories that declare one application, either may hold only a sample.
        if self.applications[known].companion != planned.companion {
            return None;
        }
        let (old, new) =
            (self.applications[known].declaration.as_ref()?, planned.declaration.as_ref()?);
        if old.resource.origin.file != new.resource.origin.file {
            return Some(planned);
        }
        // It was applied by hand once, and is managed from then on.
        if self
            .by_key
            .get(&old.parent)
            .is_some_and(|parent| self.applications[*parent].is_entry_file)
        {
            self.applications[known].declaration = planned.declaration;
        }
        None
    }

    fn add(&mut self, applications: impl Iterator<Item = (Application, usize)>) -> Vec<Pending> {
        let mut waiting = Vec::new();
        self.applications.reserve(applications.size_hint().0);
        self.by_key.reserve(applications.size_hint().0);
        for (mut application, depth) in applications {
            if self.by_key.contains_key(&application.key) {
                // Two declarations of one name: both are kept, for a rule to report.
                let Some(declared) = &application.declaration else { continue };
                application.key = format!(
                    "{} {:?} {}",
                    application.key,
                    declared.resource.origin.file,
                    application.recipe.key()
                );
                if self.by_key.contains_key(&application.key) {
                    continue;
                }
            }
            // The Applications in a stray root would be taken for those of a real cluster.
            let is_followed = |pending: &Pending| {
                !application.is_stray() || pending.resource.id.kind == "HelmRelease"
            };
            waiting.extend(declarations_in(&application, depth + 1).filter(is_followed));
            if application.controller != Controller::Argo {
                self.named.add_all_of(&application, application.declaration.is_none());
            }
            if application.declaration.is_some()
                || depth == 0 && !application.recipe.folders().is_empty()
            {
                let render = application.render.known();
                let declaring = render
                    .resources
                    .iter()
                    .filter(|resource| is_bootstrap(resource))
                    .filter_map(|resource| resource.origin.file.clone());
                match application.declaration {
                    Some(_) => self.read.extend(declaring),
                    None => self.read_by_hand.extend(declaring),
                }
            }
            self.by_key.insert(application.key.clone(), self.applications.len());
            self.applications.push(application);
        }
        waiting
    }

    /// Whether what has been followed renders all the declarations of this entry.
    pub fn reads(&self, entry: &Application) -> bool {
        self.manages(entry)
            || entry.recipe.folders().is_empty() && self.read_by_hand.contains(entry.place())
    }

    /// Whether declared applications do.
    fn manages(&self, entry: &Application) -> bool {
        let declarations =
            entry.render.known().resources.iter().filter(|resource| is_bootstrap(resource));
        let files: Vec<_> =
            declarations.filter_map(|resource| resource.origin.file.as_ref()).collect();
        let mut deployed = lock(&self.deployed);
        deployed.catch_up(&self.applications);
        let is_a_folder = deployed.folders.contains(entry.place());
        match entry.recipe.sources.first() {
            // Overlays share their files, and each is still an entry of its own.
            Some(Source::Kustomize(_) | Source::Helm(_)) if is_a_folder => true,
            Some(Source::Kustomize(_)) => deployed.kustomized.contains(entry.place()),
            _ => !files.is_empty() && files.iter().all(|file| self.read.contains(*file)),
        }
    }

    /// Whether an application that failed to render would have deployed this entry.
    pub fn is_blind_to(&self, entry: &Application) -> bool {
        let holds_it = |folder: &String| path::within(entry.place(), folder).is_some();
        self.applications.iter().any(|application| {
            application.declaration.is_some()
                && application.recipe.folders().iter().any(holds_it)
                && application.render.failure.is_some()
        })
    }

    /// Keeps an entry that turned out to be deployed from counting twice.
    pub fn drop_deployed_entries(&mut self) {
        let parents: HashSet<_> = self
            .applications
            .iter()
            .filter_map(|application| Some(application.declaration.as_ref()?.parent.as_str()))
            .collect();
        let is_deployed = |entry: &&Application| {
            entry.is_entry_file
                && entry.companion.is_none()
                && !parents.contains(entry.key.as_str())
                && self.manages(entry)
        };
        let dropped: HashSet<_> =
            self.applications.iter().filter(is_deployed).map(|entry| entry.key.clone()).collect();
        if !dropped.is_empty() {
            self.applications.retain(|application| !dropped.contains(&application.key));
            self.deployed = Mutex::default();
            self.by_key = self
                .applications
                .iter()
                .enumerate()
                .map(|(index, application)| (application.key.clone(), index))
                .collect();
        }
    }
}
