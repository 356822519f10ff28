//! One tree with all that it deploys.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::drafts::Drafts;
use super::identity::{Namespace, ObjectKey};
use super::kinds;
use crate::discover::{Application, Controller, Deployment};
use crate::git::Tree;
use crate::locks::Done;
use crate::manifest::{Resource, Value};
use crate::schema::{Schemas, is_built_in_group};

pub struct Snapshot {
    pub tree: Tree,
    pub deployment: Deployment,
    pub schemas: Schemas,
    by_key: foldhash::HashMap<String, usize>,
    pub(super) docs: OnceLock<Vec<String>>,
    pub(super) drafts: OnceLock<Drafts>,
    pub(super) rendered: OnceLock<Vec<Position>>,
    pub(super) by_kind: OnceLock<HashMap<String, Kind>>,
    pub(super) by_name: OnceLock<Vec<Position>>,
    /// For each application, the positions of its resources in the order of their names.
    pub(super) names_within: Vec<OnceLock<Vec<usize>>>,
    /// By cluster, kind and namespace.
    pub(super) supplied: Done<Arc<Names>>,
    /// By cluster.
    pub(super) flux: Done<Flux>,
    pub(super) openshift: Done<bool>,
}

/// Of an application, and of a resource in its render.
pub(super) type Position = (usize, usize);

/// The resources that supply objects of one kind, by the name of each object.
#[derive(Default)]
pub(super) struct Names {
    pub fixed: BTreeMap<String, Vec<Position>>,
    /// With `*` in them.
    pub open: Vec<(String, Position)>,
}

#[derive(Clone, Copy, Default)]
pub struct Flux {
    /// The 9 of Flux 2.9.
    pub minor: Option<u32>,
    /// An undefined variable fails the build. `None` if nothing says.
    pub is_strict: Option<bool>,
    /// It installs new releases with server-side apply.
    pub installs_server_side: bool,
}

#[derive(Default)]
pub(super) struct Kind {
    pub all: Vec<Position>,
    pub by_namespace: OnceLock<Vec<Position>>,
    pub by_name: OnceLock<Vec<Position>>,
    pub by_key: OnceLock<Vec<Position>>,
}

/// A resource in the application that deploys it.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub snapshot: &'a Snapshot,
    pub application: &'a Arc<Application>,
    pub resource: &'a Arc<Resource>,
}

impl Snapshot {
    pub fn new(tree: Tree, deployment: Deployment, schemas: Schemas) -> Self {
        let keys = deployment.applications.iter().map(|application| application.key.clone());
        let by_key = keys.zip(0..).collect();
        Self {
            names_within: vec![OnceLock::new(); deployment.applications.len()],
            tree,
            deployment,
            schemas,
            by_key,
            docs: OnceLock::new(),
            drafts: OnceLock::new(),
            rendered: OnceLock::new(),
            by_kind: OnceLock::new(),
            by_name: OnceLock::new(),
            supplied: Done::default(),
            flux: Done::default(),
            openshift: Done::default(),
        }
    }

    pub fn applications(&self) -> &[Arc<Application>] {
        &self.deployment.applications
    }

    pub fn synced_by(&self, controller: Controller) -> impl Iterator<Item = &Arc<Application>> {
        self.applications().iter().filter(move |own| own.controller == controller)
    }

    pub fn application(&self, key: &str) -> Option<&Arc<Application>> {
        self.applications().get(self.position_of(key)?)
    }

    pub fn position_of(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    pub fn resources_of<'a>(
        &'a self,
        application: &'a Arc<Application>,
    ) -> impl Iterator<Item = Placed<'a>> {
        let placed = move |resource| Placed { snapshot: self, application, resource };
        application.resources().iter().map(placed)
    }

    pub(super) fn placed(&self, (outer, inner): Position) -> Placed<'_> {
        let application = &self.applications()[outer];
        Placed { snapshot: self, application, resource: &application.render.resources[inner] }
    }

    /// The Application, ApplicationSet, Kustomization or HelmRelease that declares `application`.
    pub fn declaration_of<'a>(&'a self, application: &'a Application) -> Option<Placed<'a>> {
        let declared = application.declaration.as_ref()?;
        Some(Placed {
            snapshot: self,
            application: self.application(&declared.parent)?,
            resource: &declared.resource,
        })
    }

    pub fn is_cluster_wide(&self, cluster: &str, group: &str, kind: &str) -> bool {
        let by_schema = self.schemas.is_cluster_scoped(cluster, group, kind);
        by_schema.unwrap_or_else(|| kinds::of(group, kind).cluster_wide)
    }
}

impl<'a> Placed<'a> {
    pub fn key(&self) -> ObjectKey<'a> {
        let (id, cluster) = (&self.resource.id, self.cluster());
        let written = Some(id.namespace.as_str()).filter(|written| !written.is_empty());
        let namespace = match written.or(self.application.namespace.as_deref()) {
            _ if self.snapshot.is_cluster_wide(cluster, &id.group, &id.kind) => {
                Namespace::ClusterScoped
            }
            Some(name) => Namespace::Named(name),
            None => Namespace::OfApplication(&self.application.key),
        };
        ObjectKey { cluster, group: &id.group, kind: &id.kind, namespace, name: &id.name }
    }

    pub fn cluster(&self) -> &'a str {
        &self.application.cluster
    }

    /// Where it will live: empty for a cluster-scoped kind, or when nothing says.
    pub fn namespace(&self) -> &'a str {
        self.key().namespace.name()
    }

    pub fn is_custom(&self) -> bool {
        !is_built_in_group(&self.id.group)
    }

    pub fn kind(&self) -> &'static kinds::Kind {
        kinds::of(&self.id.group, &self.id.kind)
    }

    pub fn body(&self) -> &'a Value {
        self.resource.body()
    }
}

impl Deref for Placed<'_> {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        self.resource
    }
}
