//! One namespace of a cluster, with what git says of it. Objects without one have a space too.

use serde_json::json;

use super::{Address, Cluster};
use crate::manifest::{FieldPath, UNKNOWN, Value, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Namespace, Placed, Sought};

const MANAGED: &str = "spec.syncPolicy.managedNamespaceMetadata";
pub(super) const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub struct Space<'a> {
    pub cluster: &'a Cluster<'a>,
    pub address: Address<'a>,
    /// What writes the Namespace's metadata, and where. With none, it may have any labels.
    pub writers: Vec<(Placed<'a>, FieldPath)>,
    pub limit_ranges: Vec<Placed<'a>>,
    /// The Namespace's `labels` and `annotations`.
    pub metadata: Value,
}

impl<'a> Space<'a> {
    pub fn new(cluster: &'a Cluster<'a>, namespace: Namespace<'a>) -> Self {
        let (address, metadata) = (Address { namespace, ..cluster.address }, json!({}));
        let mut space = Self { cluster, address, writers: vec![], limit_ranges: vec![], metadata };
        space.limit_ranges = space.of_kind("", "LimitRange");
        let Namespace::Named(name) = namespace else { return space };
        let snapshot = cluster.snapshot;
        let mut manifests =
            snapshot.search([Sought::kind("", "Namespace").at((address.cluster, "")).named(name)]);
        manifests.retain(|own| !cluster.applied(vec![*own]).is_empty());
        for manifest in &manifests {
            space.add(*manifest, FieldPath::of("metadata"), &manifest.body()["metadata"]);
        }
        for application in cluster.applications_in(name) {
            let managed = application.manifest().at(MANAGED);
            // A Namespace among the application's own manifests takes the place of what it manages.
            let is_managed = managed.is_object()
                && application.policy().options.creates_namespace
                && !manifests.iter().any(|own| own.application.key == application.key);
            if let Some(declaration) = snapshot.declaration_of(application).filter(|_| is_managed) {
                let template =
                    if declaration.id.kind == "ApplicationSet" { "spec.template" } else { "" };
                space.add(declaration, FieldPath::of(template).join(MANAGED), managed);
            }
        }
        space.metadata["labels"][NAME_LABEL] = name.into();
        space
    }

    /// Where two writers differ, the last sync wins, and nothing says which that is.
    fn add(&mut self, writer: Placed<'a>, at: FieldPath, metadata: &Value) {
        for map in ["labels", "annotations"] {
            let open = metadata[map].is_string().then_some((UNKNOWN, &metadata[map]));
            for (key, value) in metadata.entries_at(map).into_iter().chain(open) {
                let known = &mut self.metadata[map][key];
                *known =
                    if known.is_null() || known == value { value.clone() } else { UNKNOWN.into() };
            }
        }
        self.writers.push((writer, at));
    }

    pub fn name(&self) -> &'a str {
        self.address.namespace.name()
    }

    pub fn labels(&self) -> &Value {
        &self.metadata["labels"]
    }

    pub fn of_kind(&self, group: &str, kind: &str) -> Vec<Placed<'a>> {
        self.applied(self.cluster.snapshot.in_namespace(
            self.address.cluster,
            group,
            kind,
            self.name(),
        ))
    }

    pub fn workloads(&self) -> Vec<Placed<'a>> {
        let all = Workload::in_namespace(self.cluster.snapshot, self.address.cluster, self.name());
        self.applied(all.into_iter().map(|workload| workload.placed).collect())
    }

    /// `is_wanted` should not read the body.
    pub fn objects(&self, is_wanted: impl Fn(&Placed<'a>) -> bool) -> Vec<Placed<'a>> {
        let all = self.cluster.contents(self.address.namespace).into_iter();
        self.applied(all.filter(is_wanted).collect())
    }

    /// Those of them that are applied here, each once.
    pub fn applied(&self, mut all: Vec<Placed<'a>>) -> Vec<Placed<'a>> {
        all.retain(|own| own.key().namespace == self.address.namespace);
        self.cluster.applied(all)
    }
}
