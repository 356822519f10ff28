//! Decides where the walk starts, and in which order.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::claims::Claims;
use super::deployment::{Entry, Start};
use super::layout::{DEFAULT_CLUSTER, is_part};
use super::pending::declarations_in;
use super::walk::{Walk, rendered};
use super::{
    Application, Controller, Scene, across, appset, argo, companions, entries, stand_ins, trees,
};
use crate::git::path;
use crate::manifest::Resource;
use crate::render::{self, Recipe, Render};
use crate::settings::EntryPoint;

/// A walk, and the entries that it has taken so far.
struct Starting<'a> {
    scene: &'a Scene<'a>,
    walk: Walk,
    points: HashMap<String, EntryPoint>,
    /// The keys of the entries that deploy further declarations.
    parents: HashSet<String>,
    /// The charts that have a stand-in in place of their entries.
    stood_in: HashSet<&'a str>,
    taken: Vec<Application>,
    start: Start,
}

/// All that someone applies by hand, and what that deploys.
pub fn from_entries(scene: &Scene) -> Result<(Walk, Start)> {
    let known = scene.earlier.map(|earlier| earlier.start.deployed_across.clone());
    let (walk, start) = from_entries_but(scene, known.unwrap_or_default())?;
    match across::deployed_entries(scene, &walk.applications) {
        more if more.is_empty() => Ok((walk, start)),
        more => from_entries_but(scene, &start.deployed_across | &more),
    }
}

fn from_entries_but(scene: &Scene, deployed: BTreeSet<String>) -> Result<(Walk, Start)> {
    let (candidates, stood_in) = stand_ins::candidates(scene, &deployed);
    let (points, candidates): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
    let claims = Claims::of(scene, &candidates);
    let declaring = candidates.iter().filter(|entry| declarations_in(entry, 0).next().is_some());
    let mut starting = Starting {
        scene,
        walk: Walk::default(),
        points: candidates.iter().map(|entry| entry.key.clone()).zip(points).collect(),
        parents: declaring.flat_map(|entry| claims.covering(entry)).map(String::from).collect(),
        stood_in,
        taken: Vec::new(),
        start: Start { deployed_across: deployed, ..Start::default() },
    };
    companions::follow(scene, &mut starting.walk, &starting.start.deployed_across)?;
    starting.follow_entries(candidates, &claims)?;
    Ok((starting.walk, starting.start))
}

pub fn everything(scene: &Scene) -> Result<(Vec<Application>, Start)> {
    let (mut walk, mut start) = from_entries(scene)?;
    walk.drop_deployed_entries();
    walk.follow(scene, live_entry(scene, &walk).into_iter().collect())?;

    let names_this_repository = || {
        scene
            .survey
            .sources()
            .any(|source| scene.home().is_at(&source.url) && !source.path.is_empty())
    };
    start.has_bare_roots = match scene.earlier.filter(|earlier| !earlier.applications.is_empty()) {
        Some(earlier) => earlier.start.has_bare_roots,
        None => !walk.applications.iter().any(deploys_from_here) && !names_this_repository(),
    };
    let mut roots = entries::configured_roots(scene);
    roots.extend(start.has_bare_roots.then(|| entries::bare_roots(scene)).into_iter().flatten());
    follow_roots(scene, &mut walk, roots)?;
    let mut applications = walk.applications;
    appset::drop_refuted(scene, &mut applications);
    Ok((applications, start))
}

impl Starting<'_> {
    fn follow_entries(&mut self, candidates: Vec<Application>, claims: &Claims) -> Result<()> {
        let scene = self.scene;
        let is_declared = |entry: &Application| {
            scene.context.settings.entry_points.contains(&self.points[&entry.key])
        };
        let (declared, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_declared);
        self.follow(declared)?;

        let (claimed, free): (Vec<_>, Vec<_>) = applied_by_hand(scene, others, claims)
            .into_iter()
            .partition(|entry| claims.covers(entry));
        // Roots go first: through a variable or an artifact they may deploy what looks free.
        let is_root = |entry: &&Application| {
            claims.claimants.contains(&entry.key) || entry.cluster != DEFAULT_CLUSTER
        };
        let of_roots: HashSet<_> =
            free.iter().filter(is_root).map(|entry| folder_of(scene, entry).to_owned()).collect();
        let (roots, rest) =
            free.into_iter().partition(|entry| of_roots.contains(folder_of(scene, entry)));
        self.follow_unread(roots)?;
        self.follow_unread(rest)?;
        // What is left deploys itself, or others that deploy it in turn.
        for entry in claimed.into_iter().filter(|entry| claims.claimants.contains(&entry.key)) {
            if self.walk.is_blind_to(&entry) || self.walk.reads(&entry) {
                continue;
            }
            // One that deploys an entry already taken is the same tree, met from its other end.
            let deployed =
                self.taken.iter().find(|taken| claims.covering(taken).any(|key| key == entry.key));
            let settled = deployed
                .and_then(|taken| self.start.entries.iter().find(|own| own.key == taken.key));
            let (cluster, mut entries) =
                (settled.and_then(|own| own.point.cluster.clone()), self.as_applied(entry));
            match cluster {
                Some(cluster) => {
                    entries.iter_mut().for_each(|own| own.cluster.clone_from(&cluster));
                    self.follow(entries)?
                }
                None => self.follow_unread(entries)?,
            }
        }
        Ok(())
    }

    /// The entry, or those that it stands in for.
    fn as_applied(&mut self, entry: Application) -> Vec<Application> {
        if !self.stood_in.contains(entry.place()) {
            return vec![entry];
        }
        let guessed = entries::at(self.scene, [entry.place()]);
        let (is_parent, mut all) = (self.parents.contains(&entry.key), Vec::new());
        for (point, own) in
            stand_ins::rendered_but(self.scene, guessed, &self.start.deployed_across)
        {
            self.parents.extend(is_parent.then(|| own.key.clone()));
            self.points.insert(own.key.clone(), point);
            all.push(own);
        }
        all
    }

    fn follow_unread(&mut self, mut entries: Vec<Application>) -> Result<()> {
        let scene = self.scene;
        entries.retain(|entry| !self.walk.reads(entry));
        // A file without declarations is an entry only for lying beside one that has some.
        let declares = |entry: &Application| {
            scene.survey.facts(entry.place()).is_none_or(|facts| facts.declares)
        };
        let folders: HashSet<_> = entries
            .iter()
            .filter(|entry| declares(entry))
            .map(|entry| folder_of(scene, entry).to_owned())
            .collect();
        entries.retain(|entry| folders.contains(folder_of(scene, entry)));
        if entries.is_empty() {
            return Ok(());
        }
        let settled: Vec<_> = self.start.entries.iter().chain(scene.earlier_entries()).collect();
        let (earlier, mut all) = (self.taken.len(), self.taken.clone());
        all.extend(entries.iter().cloned());
        trees::keep_apart(scene, &mut all, &self.parents, &settled);
        self.taken.append(&mut entries);
        self.follow(all.split_off(earlier))
    }

    /// Each has its cluster by now.
    fn follow(&mut self, entries: Vec<Application>) -> Result<()> {
        self.start.entries.extend(entries.iter().map(|entry| Entry {
            key: entry.key.clone(),
            point: EntryPoint {
                cluster: Some(entry.cluster.clone()),
                ..self.points[&entry.key].clone()
            },
            declared: trees::declared_by(entry),
        }));
        self.walk.follow(self.scene, entries)
    }
}

fn folder_of<'a>(scene: &Scene, entry: &'a Application) -> &'a str {
    if scene.tree.is_file(entry.place()) { path::parent(entry.place()) } else { entry.place() }
}

/// Less those that are parked, that are pieces of others, or that an application deployed before the change.
fn applied_by_hand(
    scene: &Scene,
    mut candidates: Vec<Application>,
    claims: &Claims,
) -> Vec<Application> {
    let declaring = scene.survey.files_where(|facts| facts.declares).into_iter();
    let declaring: BTreeSet<_> =
        declaring.flat_map(|file| scene.survey.includers_of(file)).collect();
    let is_parked = |entry: &Application| {
        entries::looks_parked(scene.survey, entry.place(), &declaring)
            && !claims.claimants.contains(&entry.key)
    };
    let has_whole_ones = candidates.iter().any(|entry| !is_part(entry.place()));
    let is_loose_part = |entry: &Application| {
        has_whole_ones && is_part(entry.place()) && scene.tree.is_folder(entry.place())
    };
    let old_places: HashMap<_, _> = scene
        .earlier_entries()
        .map(|entry| (entry.key.as_str(), entry.point.path.as_str()))
        .collect();
    let were_entries: HashSet<_> = old_places.values().copied().collect();
    let was_deployed = |entry: &Application| {
        let Some(earlier) = scene.earlier.filter(|_| !were_entries.contains(entry.place())) else {
            return false;
        };
        let head = render::kustomization_in(scene.tree, entry.place())
            .unwrap_or_else(|| entry.place().into());
        let has_its_root = |reader: &&Arc<Application>| {
            old_places.get(reader.root.as_str()).is_some_and(|place| scene.tree.exists(place))
        };
        earlier.readers_of(&head).iter().any(has_its_root)
    };
    candidates.retain(|entry| !is_parked(entry) && !is_loose_part(entry) && !was_deployed(entry));
    candidates
}

/// A root may turn out to hold declarations, and these to deploy the other roots.
fn follow_roots(scene: &Scene, walk: &mut Walk, mut roots: Vec<Application>) -> Result<()> {
    let undeployed = |walk: &Walk, roots: &mut Vec<Application>| {
        let deployed =
            walk.applications.iter().flat_map(|application| application.recipe.folders());
        let deployed: HashSet<_> = deployed.collect();
        roots.retain(|root| !deployed.contains(root.place()));
    };
    if roots.is_empty() {
        return Ok(());
    }
    undeployed(walk, &mut roots);
    let declares = |root: &Application| !trees::declared_by(root).is_empty();
    let (declaring, mut others): (Vec<_>, Vec<_>) =
        rendered(scene, roots).into_iter().partition(declares);
    walk.follow(scene, declaring)?;
    undeployed(walk, &mut others);
    walk.follow(scene, others)
}

fn deploys_from_here(application: &Application) -> bool {
    application.declaration.is_some()
        && application.controller != Controller::FluxHelmRelease
        && !application.recipe.folders().is_empty()
}

/// Applications that only the cluster knows of, as far as they deploy this repository.
fn live_entry(scene: &Scene, walk: &Walk) -> Option<Application> {
    let is_ours = |live: &&Arc<Resource>| {
        argo::sources_of(live.body())
            .iter()
            .any(|source| source["repoURL"].as_str().is_some_and(|url| scene.home().is_at(url)))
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
            render: Arc::new(Render { resources, ..Render::default() }).into(),
            ..entry
        }
    })
}
