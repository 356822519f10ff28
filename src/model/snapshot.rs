//! One tree with all that it deploys, and look-ups across applications.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::identity::{Namespace, ObjectKey};
use super::kinds;
use crate::discover::{Application, Controller, Deployment};
use crate::git::Tree;
use crate::locks::Done;
use crate::manifest::{Resource, Value, ValueExt};
use crate::schema::{Schemas, is_built_in_group};

pub struct Snapshot {
    pub tree: Tree,
    pub deployment: Deployment,
    pub schemas: Schemas,
    by_key: HashMap<String, usize>,
    by_kind: OnceLock<HashMap<String, Kind>>,
    /// For each application, the positions of its resources in the order of their names.
    by_name: Vec<OnceLock<Vec<usize>>>,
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
struct Kind {
    all: Vec<Position>,
    by_namespace: OnceLock<Vec<Position>>,
    by_name: OnceLock<Vec<Position>>,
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
            by_name: vec![OnceLock::new(); deployment.applications.len()],
            tree,
            deployment,
            schemas,
            by_key,
            by_kind: OnceLock::new(),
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
        self.applications().get(*self.by_key.get(key)?)
    }

    pub fn resources_of<'a>(
        &'a self,
        application: &'a Arc<Application>,
    ) -> impl Iterator<Item = Placed<'a>> {
        let placed = move |resource| Placed { snapshot: self, application, resource };
        application.resources().iter().map(placed)
    }

    /// Those of one application that have this name, whatever their kind.
    pub fn named_in<'a>(&'a self, key: &str, name: &str) -> Vec<Placed<'a>> {
        let Some(&outer) = self.by_key.get(key) else { return Vec::new() };
        let resources = self.applications()[outer].resources();
        let all = || Vec::from_iter(0..resources.len());
        let found =
            equal_in(&self.by_name[outer], all, |inner| resources[*inner].id.name.as_str(), name);
        found.iter().map(|inner| self.placed((outer, *inner))).collect()
    }

    /// Those with this identity, in any application. The namespace goes by its name alone.
    pub fn copies_of<'a>(&'a self, key: ObjectKey) -> Vec<Placed<'a>> {
        let Some(kind) = self.kind(key.kind) else { return Vec::new() };
        let address = |position: &Position| {
            let own = self.placed(*position).key();
            (own.name, own.namespace.name(), own.cluster, own.group)
        };
        let wanted = (key.name, key.namespace.name(), key.cluster, key.group);
        let found = equal_in(&kind.by_name, || kind.all.clone(), address, wanted);
        found.iter().map(|position| self.placed(*position)).collect()
    }

    /// Of every application.
    pub fn resources(&self) -> impl Iterator<Item = Placed<'_>> {
        self.applications().iter().flat_map(|application| self.resources_of(application))
    }

    pub(super) fn placed(&self, (outer, inner): Position) -> Placed<'_> {
        let application = &self.applications()[outer];
        Placed { snapshot: self, application, resource: &application.render.resources[inner] }
    }

    fn kind(&self, kind: &str) -> Option<&Kind> {
        let index = self.by_kind.get_or_init(|| {
            let mut index: HashMap<&str, Kind> = HashMap::new();
            for (outer, application) in self.applications().iter().enumerate() {
                for (inner, resource) in application.render.resources.iter().enumerate() {
                    index.entry(&resource.id.kind).or_default().all.push((outer, inner));
                }
            }
            index.into_iter().map(|(name, kind)| (name.into(), kind)).collect()
        });
        index.get(kind)
    }

    /// The resources of a kind in every application and cluster.
    pub fn of_kind<'a>(&'a self, group: &str, kind: &str) -> Vec<Placed<'a>> {
        let all = self.kind(kind).into_iter().flat_map(|kind| &kind.all);
        all.map(|position| self.placed(*position))
            .filter(|placed| placed.id.group == group)
            .collect()
    }

    pub fn in_cluster<'a>(&'a self, cluster: &str, group: &str, kind: &str) -> Vec<Placed<'a>> {
        self.of_kind(group, kind).into_iter().filter(|own| own.cluster() == cluster).collect()
    }

    /// `namespace` is empty for a cluster-scoped kind.
    pub fn in_namespace<'a>(
        &'a self,
        cluster: &str,
        group: &str,
        kind: &str,
        namespace: &str,
    ) -> Vec<Placed<'a>> {
        let positions = self.positions(cluster, group, kind, Some(namespace));
        positions.into_iter().map(|position| self.placed(position)).collect()
    }

    /// Without a namespace, those of the whole cluster.
    pub(super) fn positions(
        &self,
        cluster: &str,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Vec<Position> {
        let Some(kind) = self.kind(kind) else { return Vec::new() };
        let Some(namespace) = namespace else {
            let is_it = |own: Placed| own.cluster() == cluster && own.id.group == group;
            return kind.all.iter().copied().filter(|own| is_it(self.placed(*own))).collect();
        };
        let address = |position: &Position| {
            let key = self.placed(*position).key();
            (key.namespace.name(), key.cluster, key.group)
        };
        equal_in(&kind.by_namespace, || kind.all.clone(), address, (namespace, cluster, group))
            .into()
    }

    /// The CRDs of a kind, in every cluster.
    pub fn definitions_of<'a>(&'a self, group: &str, kind: &str) -> Vec<Placed<'a>> {
        let mut found = self.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
        found.retain(|crd| {
            crd.id.name.split_once('.').is_some_and(|(_, own)| own == group)
                && crd.body().at("spec.names.kind") == kind
        });
        found
    }

    /// The kind's name in RBAC and webhook rules: from its CRD, or else as English has it.
    pub fn plural_of(&self, group: &str, kind: &str) -> String {
        let definitions = self.definitions_of(group, kind);
        let defined = definitions.first().and_then(|crd| crd.body().text_at("spec.names.plural"));
        let kind = kind.to_lowercase();
        defined.unwrap_or_else(|| {
            match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
                Some(stem) => format!("{stem}ies"),
                None if kind == "endpoints" => kind,
                None if kind.ends_with(['s', 'x']) || kind.ends_with("ch") => format!("{kind}es"),
                None => format!("{kind}s"),
            }
        })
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

/// The items that have the wanted key, in their first order. `index` is sorted on first use.
fn equal_in<T, K: Ord>(
    index: &OnceLock<Vec<T>>,
    items: impl FnOnce() -> Vec<T>,
    key: impl Fn(&T) -> K,
    wanted: K,
) -> &[T] {
    let sorted = index.get_or_init(|| {
        let mut all = items();
        all.sort_by_cached_key(&key);
        all
    });
    let from_first = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    &from_first[..from_first.partition_point(|item| key(item) == wanted)]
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

    /// The CRDs of its kind that are rendered into its cluster.
    pub fn definitions(&self) -> Vec<Placed<'a>> {
        let all = self.snapshot.definitions_of(&self.id.group, &self.id.kind).into_iter();
        all.filter(|crd| crd.cluster() == self.cluster()).collect()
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
