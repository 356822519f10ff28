//! Follows declarations from the entries down, rendering each application on the way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::entries::place_of;
use super::{Application, Controller, Declaration, Scene, appset, argo, flux};
use crate::git::path;
use crate::limits;
use crate::manifest::Resource;
use crate::render::Source;

/// Real trees are a few levels deep. A chart that names a new child each time has no end.
const DEPTH: usize = 32;

fn is_declaration(resource: &Resource) -> bool {
    matches!(
        (resource.id.kind.as_str(), resource.id.group.as_str()),
        ("Application" | "ApplicationSet", "argoproj.io")
            | ("Kustomization", "kustomize.toolkit.fluxcd.io")
            | ("HelmRelease", "helm.toolkit.fluxcd.io")
            | ("FluxInstance", "fluxcd.controlplane.io")
    )
}

/// What sets a controller to work. Someone must apply it, if no application does.
pub fn is_bootstrap(resource: &Resource) -> bool {
    is_declaration(resource) || resource.is("argoproj.io", "AppProject")
}

/// A declaration that has not been followed yet.
pub struct Pending {
    pub parent: String,
    /// The cluster that the declaration is in, where its controller runs.
    pub cluster: String,
    pub namespace: String,
    pub resource: Arc<Resource>,
    depth: usize,
}

impl Pending {
    pub fn declaration(&self) -> Declaration {
        Declaration {
            parent: self.parent.clone(),
            resource: self.resource.clone(),
            generated: None,
        }
    }
}

/// The applications found so far.
#[derive(Default)]
pub struct Walk {
    pub applications: Vec<Application>,
    by_key: HashMap<String, usize>,
    /// Flux sources, ConfigMaps and Secrets, by cluster, kind and name, each with its namespace.
    named: HashMap<[String; 3], Vec<(String, Arc<Resource>)>>,
    /// The files whose declarations and projects declared applications render.
    read: HashSet<String>,
}

pub fn rendered(scene: &Scene, applications: Vec<Application>) -> Vec<Application> {
    let render = |application: Application| match scene.context.cancel.load(Ordering::Relaxed) {
        true => application,
        false => Application { render: scene.render(&application.recipe), ..application },
    };
    applications.into_par_iter().with_max_len(8).map(render).collect()
}

pub fn declarations_in(application: &Application, depth: usize) -> impl Iterator<Item = Pending> {
    application.render.resources.iter().filter(|resource| is_declaration(resource)).map(
        move |resource| Pending {
            parent: application.key.clone(),
            cluster: application.cluster.clone(),
            namespace: namespace_in(application, resource).into(),
            resource: resource.clone(),
            depth,
        },
    )
}

fn namespace_in<'a>(application: &'a Application, resource: &'a Resource) -> &'a str {
    if resource.id.namespace.is_empty() {
        application.namespace.as_deref().unwrap_or_default()
    } else {
        &resource.id.namespace
    }
}

pub fn plan(scene: &Scene, walk: &Walk, pending: &Pending) -> Vec<Application> {
    match pending.resource.id.kind.as_str() {
        "Application" => vec![argo::plan(scene, pending, None)],
        "ApplicationSet" => appset::plan(scene, pending),
        _ => flux::plan(scene, walk, pending).into_iter().collect(),
    }
}

impl Walk {
    pub fn find(
        &self,
        cluster: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<&Arc<Resource>> {
        let found = self.named.get(&[cluster, kind, name].map(String::from))?;
        found
            .iter()
            .find(|(own, _)| own == namespace || own.is_empty() || namespace.is_empty())
            .map(|(_, resource)| resource)
    }

    /// Adds rendered roots and all that they declare.
    pub fn follow(&mut self, scene: &Scene, roots: Vec<Application>) -> Result<()> {
        let mut waiting = self.add(roots.into_iter().map(|root| (root, 0)));
        while !waiting.is_empty() {
            ensure!(!scene.context.cancel.load(Ordering::Relaxed), "the review was cancelled");
            let (ready, later) = flux::ready_first(self, waiting);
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
            let (new, depths): (Vec<_>, Vec<_>) = planned
                .into_iter()
                .filter_map(|(planned, depth)| Some((self.unless_known(planned)?, depth)))
                .unzip();
            waiting = later;
            waiting.extend(self.add(rendered(scene, new).into_iter().zip(depths)));
        }
        ensure!(!scene.context.cancel.load(Ordering::Relaxed), "the review was cancelled");
        Ok(())
    }

    /// An application that is declared again by the same file closes a cycle.
    fn unless_known(&mut self, planned: Application) -> Option<Application> {
        let Some(&known) = self.by_key.get(&planned.key) else { return Some(planned) };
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
            waiting.extend(declarations_in(&application, depth + 1));
            if application.controller != Controller::Argo {
                for resource in application
                    .render
                    .resources
                    .iter()
                    .filter(|resource| flux::may_be_referenced(resource))
                {
                    let key = [&application.cluster, &resource.id.kind, &resource.id.name]
                        .map(String::clone);
                    self.named
                        .entry(key)
                        .or_default()
                        .push((namespace_in(&application, resource).into(), resource.clone()));
                }
            }
            if application.declaration.is_some() {
                let render = &application.render;
                let declaring = render
                    .resources
                    .iter()
                    .filter(|resource| is_bootstrap(resource))
                    .filter_map(|resource| resource.origin.file.clone());
                self.read.extend(declaring);
            }
            self.by_key.insert(application.key.clone(), self.applications.len());
            self.applications.push(application);
        }
        waiting
    }

    /// Whether declared applications render all the declarations of this entry.
    pub fn reads(&self, entry: &Application) -> bool {
        let mut files = entry
            .render
            .resources
            .iter()
            .filter(|resource| is_bootstrap(resource))
            .map(|resource| &resource.origin.file)
            .peekable();
        files.peek().is_some()
            && files.all(|file| file.as_ref().is_some_and(|file| self.read.contains(file)))
    }

    /// Whether an application that failed to render would have deployed this entry.
    pub fn is_blind_to(&self, entry: &Application) -> bool {
        let blind = self.applications.iter().filter(|application| {
            application.declaration.is_some() && application.render.failure.is_some()
        });
        blind
            .flat_map(|application| &application.recipe.sources)
            .filter_map(Source::folder)
            .any(|folder| path::within(place_of(entry), folder).is_some())
    }

    /// Keeps an entry that turned out to be deployed from counting twice.
    pub fn drop_deployed_entries(&mut self) {
        let parents: HashSet<_> = self
            .applications
            .iter()
            .filter_map(|application| Some(application.declaration.as_ref()?.parent.as_str()))
            .collect();
        let is_deployed = |entry: &&Application| {
            entry.is_entry_file && !parents.contains(entry.key.as_str()) && self.reads(entry)
        };
        let dropped: HashSet<_> =
            self.applications.iter().filter(is_deployed).map(|entry| entry.key.clone()).collect();
        if !dropped.is_empty() {
            self.applications.retain(|application| !dropped.contains(&application.key));
            self.by_key = self
                .applications
                .iter()
                .enumerate()
                .map(|(index, application)| (application.key.clone(), index))
                .collect();
        }
    }
}
