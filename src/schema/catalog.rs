//! Finds the schema of a kind in a cluster. Nothing is read or parsed before it is asked for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use serde_json::Value;

use super::{Basis, Crd, Node, Published, Schema, Source, Type, openapi, releases, types};
use crate::discover::unqualified;
use crate::locks::lock;
use crate::manifest::{Resource, ValueExt, holds_unknown};
use crate::render::{Gap, group_defined_by};
use crate::spelling;

/// Cheap to clone, and clones share what is parsed.
#[derive(Clone)]
pub struct Schemas {
    /// In order of precedence.
    by_group: Arc<HashMap<String, Vec<Shelf>>>,
    versions: BTreeMap<String, String>,
    published: Arc<Published>,
}

/// The CRDs of one group from one place. They are loaded on first use, which may take a render.
pub struct Shelf {
    group: String,
    cluster: Option<String>,
    rank: u8,
    entries: LazyLock<Vec<Entry>, Box<dyn FnOnce() -> Vec<Entry> + Send>>,
}

struct Entry {
    crd: Crd,
    parsed: Mutex<HashMap<String, Arc<Schema>>>,
}

/// Why a cluster does not serve a resource's `apiVersion` and `kind`.
#[derive(Debug, PartialEq, Eq)]
pub enum Unserved {
    ByCrd {
        basis: Basis,
        served: Vec<String>,
    },
    /// `cluster` is its minor version, if that is known.
    Removed {
        in_minor: u32,
        cluster: Option<u32>,
        successor: Option<&'static str>,
    },
    NotYet {
        in_minor: u32,
        cluster: u32,
    },
    /// No Kubernetes has it; this is what was meant.
    Never {
        api_version: &'static str,
        kind: &'static str,
    },
}

struct Bundled {
    kind: &'static types::Kind,
    schema: OnceLock<Arc<Schema>>,
}

static BUNDLED: LazyLock<HashMap<&str, Vec<Bundled>>> = LazyLock::new(|| {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for kind in types::kinds() {
        by_name.entry(kind.name).or_default().push(Bundled { kind, schema: OnceLock::new() });
    }
    by_name
});

pub fn is_built_in_group(group: &str) -> bool {
    static GROUPS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        BUNDLED.values().flatten().filter(|own| own.kind.built_in).map(Bundled::group).collect()
    });
    !group.contains('.') || GROUPS.contains(group)
}

impl Schemas {
    /// `versions` has the Kubernetes version, such as `1.34`, of each cluster for which it is known.
    pub fn new(crds: Vec<Crd>, versions: BTreeMap<String, String>) -> Self {
        Self::of_shelves(crds.into_iter().map(Shelf::of).collect(), versions)
    }

    pub fn of_shelves(mut shelves: Vec<Shelf>, versions: BTreeMap<String, String>) -> Self {
        shelves.sort_by_key(|shelf| (shelf.rank, shelf.cluster.is_none()));
        let mut by_group: HashMap<String, Vec<_>> = HashMap::new();
        for shelf in shelves {
            by_group.entry(shelf.group.clone()).or_default().push(shelf);
        }
        Self { by_group: Arc::new(by_group), versions, published: Arc::default() }
    }

    pub fn with_catalogs(self, published: Arc<Published>) -> Self {
        Self { published, ..self }
    }

    /// Whether a catalog could add to what is known of it.
    pub fn lacks_crd(&self, cluster: &str, resource: &Resource) -> bool {
        bundled_for(resource).is_none_or(|own| !own.kind.built_in)
            && self.entry(cluster, &resource.id.group, &resource.id.kind).is_none()
    }

    pub fn in_catalog(&self, cluster: &str, resource: &Resource) -> Option<Arc<Schema>> {
        self.lacks_crd(cluster, resource).then(|| self.published.of(resource).ok()?)?
    }

    /// `None` if more than its metadata can be checked.
    pub fn gap_for(&self, cluster: &str, resource: &Resource) -> Option<Gap> {
        let published = (!self.knows(cluster, resource)).then(|| self.published.of(resource))?;
        published.map_or_else(
            |fault| Some(Gap::Catalog(fault)),
            |own| own.is_none().then_some(Gap::NoSchema),
        )
    }

    /// `None` if nothing says.
    pub fn is_cluster_scoped(&self, cluster: &str, group: &str, kind: &str) -> Option<bool> {
        match bundled(kind).find(|known| known.group() == group) {
            Some(known) => Some(!known.kind.namespaced),
            None => {
                self.entry(cluster, group, kind).map(|entry| entry.spec()["scope"] == "Cluster")
            }
        }
    }

    /// Whether its schema is known without a catalog.
    pub fn knows(&self, cluster: &str, resource: &Resource) -> bool {
        self.entry(cluster, &resource.id.group, &resource.id.kind).is_some()
            || bundled_for(resource).is_some()
    }

    pub fn of(&self, cluster: &str, resource: &Resource) -> Arc<Schema> {
        static METADATA_ONLY: LazyLock<Arc<Schema>> = LazyLock::new(|| {
            let root = Node {
                holds: Type::Object,
                open: true,
                metadata: Some(types::object_metadata()),
                ..Node::default()
            };
            Arc::new(Schema { root, basis: Basis::None, namespaced: None, has_status: false })
        });
        let from_crd = self
            .entry(cluster, &resource.id.group, &resource.id.kind)
            .and_then(|entry| entry.schema(&resource.version));
        from_crd
            .or_else(|| bundled_for(resource).map(Bundled::schema))
            .or_else(|| self.in_catalog(cluster, resource))
            .unwrap_or_else(|| METADATA_ONLY.clone())
    }

    /// Equal where `of` gives the same schema, and cheaper.
    pub fn fingerprint(&self, cluster: &str, resource: &Resource) -> Option<(u64, bool)> {
        let crd = &self.entry(cluster, &resource.id.group, &resource.id.kind)?.crd;
        Some((crd.resource.digest, matches!(crd.source, Source::File(_))))
    }

    /// The 34 of Kubernetes 1.34, if anything says.
    pub fn minor_of(&self, cluster: &str) -> Option<u32> {
        releases::minor(self.versions.get(cluster).or(self.versions.get(unqualified(cluster)))?)
    }

    pub fn unserved(&self, cluster: &str, resource: &Resource) -> Option<Unserved> {
        let (group, kind) = (resource.id.group.as_str(), resource.id.kind.as_str());
        if let Some(entry) = self.entry(cluster, group, kind) {
            let served = entry
                .spec()
                .items_at("versions")
                .iter()
                .filter(|version| version["served"] != false);
            let names: Vec<_> = served.map(|version| &version["name"]).collect();
            let absent =
                !names.iter().any(|name| **name == resource.version || holds_unknown(name))
                    && entry.spec()["versions"].is_array();
            let served = names
                .iter()
                .filter_map(|name| Some(format!("{group}/{}", name.as_str()?)))
                .collect();
            return absent
                .then(|| Unserved::ByCrd { basis: Basis::Crd(entry.crd.source.clone()), served });
        }
        let built_in = |kind| bundled(kind).map(|known| known.kind).filter(|kind| kind.built_in);
        let api_version = if group.is_empty() {
            resource.version.clone()
        } else {
            format!("{group}/{}", resource.version)
        };
        match (releases::serving(&api_version, kind), self.minor_of(cluster)) {
            (Some(releases), Some(cluster)) if cluster < releases.start => {
                Some(Unserved::NotYet { in_minor: releases.start, cluster })
            }
            (Some(releases), cluster) => (releases::is_removed(&releases)
                && cluster.is_none_or(|cluster| cluster >= releases.end))
            .then(|| Unserved::Removed {
                in_minor: releases.end,
                cluster,
                successor: built_in(kind).last().map(|kind| kind.api_version),
            }),
            // Alpha and beta APIs come and go, and a group with a dot in it may be a CRD's.
            _ if bundled_for(resource).is_some()
                || resource.version.contains("alpha")
                || resource.version.contains("beta") =>
            {
                None
            }
            _ if group.contains('.')
                && !built_in(kind)
                    .any(|known| known.api_version.starts_with(&format!("{group}/"))) =>
            {
                None
            }
            _ => {
                let in_group = types::kinds()
                    .iter()
                    .filter(|known| known.api_version == api_version)
                    .map(|known| known.name);
                let meant = built_in(kind).last().or_else(|| {
                    built_in(spelling::nearest(kind, in_group)?)
                        .find(|known| known.api_version == api_version)
                })?;
                Some(Unserved::Never { api_version: meant.api_version, kind: meant.name })
            }
        }
    }

    fn entry(&self, cluster: &str, group: &str, kind: &str) -> Option<&Entry> {
        let shelves = self.by_group.get(group)?.iter().filter(|shelf| {
            shelf.cluster.as_deref().is_none_or(|own| own == cluster || own == unqualified(cluster))
        });
        let entries = shelves.flat_map(|shelf| shelf.entries.iter());
        let defines = |entry: &&Entry| entry.spec()["names"]["kind"] == kind;
        // The plural nearly always starts as the kind does, which spares reading the group's other CRDs.
        let stem = kind.get(..kind.len().saturating_sub(1)).unwrap_or_default().to_lowercase();
        entries
            .clone()
            .filter(|entry| entry.crd.resource.id.name.starts_with(&stem))
            .find(defines)
            .or_else(|| entries.clone().find(defines))
    }
}

impl Shelf {
    pub fn of(crd: Crd) -> Self {
        let (resource, source) = (crd.resource.clone(), crd.source.clone());
        Self::later(group_defined_by(&resource.id.name), crd.cluster.clone(), &source, || vec![crd])
    }

    /// `source` says how they rank.
    pub fn later(
        group: &str,
        cluster: Option<String>,
        source: &Source,
        load: impl FnOnce() -> Vec<Crd> + Send + 'static,
    ) -> Self {
        let rank = match source {
            Source::Rendered(_) => 0,
            Source::Offered(_) => 1,
            Source::Supplied(_) => 2,
            Source::Kept(_) => 3,
            Source::File(_) => 4,
        };
        let entries =
            || load().into_iter().map(|crd| Entry { crd, parsed: Mutex::default() }).collect();
        Self { group: group.into(), cluster, rank, entries: LazyLock::new(Box::new(entries)) }
    }
}

impl Entry {
    fn spec(&self) -> &Value {
        &self.crd.resource.body()["spec"]
    }

    fn schema(&self, version: &str) -> Option<Arc<Schema>> {
        let mut parsed = lock(&self.parsed);
        if let Some(schema) = parsed.get(version) {
            return Some(schema.clone());
        }
        let spec = self.spec();
        let declared = spec
            .items_at("versions")
            .iter()
            .find(|declared| declared["name"] == version && declared["served"] != false)?;
        let mut root = match declared.at("schema.openAPIV3Schema") {
            // Such a CRD neither prunes nor defaults, and its schema need not be structural.
            _ if spec["preserveUnknownFields"] == true || self.crd.resource.version != "v1" => {
                openapi::parse(&Value::Null)
            }
            schema => openapi::parse(schema),
        };
        (root.holds, root.metadata) = (Type::Object, Some(types::object_metadata()));
        let schema = Arc::new(Schema {
            root,
            basis: Basis::Crd(self.crd.source.clone()),
            namespaced: Some(spec["scope"] != "Cluster"),
            has_status: declared.at("subresources.status").is_object(),
        });
        parsed.insert(version.into(), schema.clone());
        Some(schema)
    }
}

impl Bundled {
    fn group(&self) -> &str {
        self.kind.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    fn schema(&self) -> Arc<Schema> {
        let kind = self.kind;
        let basis = if kind.built_in { Basis::BuiltIn } else { Basis::Listed };
        self.schema
            .get_or_init(|| {
                Arc::new(Schema {
                    root: kind.root(),
                    basis,
                    namespaced: Some(kind.namespaced),
                    has_status: true,
                })
            })
            .clone()
    }
}

fn bundled(kind: &str) -> impl Iterator<Item = &'static Bundled> + use<> {
    BUNDLED.get(kind).into_iter().flatten()
}

fn bundled_for(resource: &Resource) -> Option<&'static Bundled> {
    bundled(&resource.id.kind).find(|known| {
        known.group() == resource.id.group
            && known.kind.api_version.rsplit('/').next() == Some(&resource.version)
    })
}
