//! What git deploys to one cluster, arranged for admission. Each part is gathered on first use.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, OnceLock};

use crate::discover::Application;
use crate::locks::lock;
use crate::manifest::ValueExt;
use crate::model::{Namespace, Placed, Snapshot, Sought};
use crate::predict::Delivery;

/// Where an object is admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address<'a> {
    pub cluster: &'a str,
    /// The key of an application that nothing in sight deploys. It meets no other's rules, nor they its.
    pub stray: Option<&'a str>,
    pub namespace: Namespace<'a>,
}

impl<'a> Address<'a> {
    pub fn in_cluster_of(application: &'a Application, namespace: Namespace<'a>) -> Self {
        let stray = application.is_stray().then_some(application.key.as_str());
        Self { cluster: &application.cluster, stray, namespace }
    }

    pub fn whole_cluster(self) -> Self {
        Self { namespace: Namespace::ClusterScoped, ..self }
    }
}

pub struct Cluster<'a> {
    pub snapshot: &'a Snapshot,
    pub address: Address<'a>,
    applications: OnceLock<HashMap<&'a str, Vec<&'a Application>>>,
    contents: OnceLock<BTreeMap<Namespace<'a>, Vec<Placed<'a>>>>,
    of_engines: OnceLock<Vec<Placed<'a>>>,
    default_priority: OnceLock<Option<&'a str>>,
    plurals: Mutex<HashMap<(String, String), String>>,
}

impl<'a> Cluster<'a> {
    pub fn new(snapshot: &'a Snapshot, address: Address<'a>) -> Self {
        Self {
            snapshot,
            address: address.whole_cluster(),
            applications: OnceLock::new(),
            contents: OnceLock::new(),
            of_engines: OnceLock::new(),
            default_priority: OnceLock::new(),
            plurals: Mutex::default(),
        }
    }

    /// Those that have this namespace for their own.
    pub fn applications_in(&self, namespace: &str) -> &[&'a Application] {
        let by_namespace = self.applications.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::new();
            for own in self.snapshot.applications().iter().filter(|own| self.has(own)) {
                all.entry(own.namespace.as_deref().unwrap_or_default()).or_default().push(&**own);
            }
            all
        });
        by_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has(&self, application: &Application) -> bool {
        application.cluster == self.address.cluster
            && Address::in_cluster_of(application, Namespace::ClusterScoped) == self.address
    }

    /// Those that have anything, whether it is applied or not.
    pub fn namespaces(&self) -> impl Iterator<Item = Namespace<'a>> {
        let all = self.snapshot.contents_of(self.address.cluster);
        all.filter(|own| self.has(own.application)).map(|own| own.key().namespace)
    }

    /// No body is read for this.
    pub(super) fn contents(&self, namespace: Namespace<'a>) -> Vec<Placed<'a>> {
        let rendered = self.contents.get_or_init(|| {
            let mut contents = BTreeMap::<_, Vec<_>>::new();
            for placed in
                self.snapshot.around(&[], |_| true).filter(|own| self.has(own.application))
            {
                contents.entry(placed.key().namespace).or_default().push(placed);
            }
            contents
        });
        let mut all = rendered.get(&namespace).cloned().unwrap_or_default();
        all.extend(
            self.snapshot.in_drafts(Sought::default().at((self.address.cluster, namespace.name()))),
        );
        all.sort_by_cached_key(|own| self.snapshot.position_of(&own.application.key));
        all
    }

    /// What belongs to Kyverno, to Gatekeeper, or to the server's own admission.
    pub(super) fn of_engines(&self) -> &[Placed<'a>] {
        const GROUPS: [&str; 3] = ["kyverno.io", "gatekeeper.sh", "admissionregistration.k8s.io"];
        self.of_engines.get_or_init(|| {
            let whole = Sought::default().in_cluster(self.address.cluster);
            let is_engine = |group: &str| GROUPS.iter().any(|own| group.ends_with(own));
            self.applied(self.snapshot.around(&[whole], is_engine).collect())
        })
    }

    /// In any namespace.
    pub fn of_kind(&self, group: &str, kind: &str) -> Vec<Placed<'a>> {
        self.applied(self.snapshot.in_cluster(self.address.cluster, group, kind))
    }

    /// Those that a controller applies here, each once.
    pub(super) fn applied(&self, mut all: Vec<Placed<'a>>) -> Vec<Placed<'a>> {
        all.retain(|own| self.has(own.application) && !Delivery::of(*own, false).is_empty());
        all.sort_by_cached_key(Placed::key);
        all.dedup_by_key(|own| own.key());
        all
    }

    /// The class of the pods that name none.
    pub fn default_priority(&self) -> Option<&'a str> {
        *self.default_priority.get_or_init(|| {
            let mut classes = self.of_kind("scheduling.k8s.io", "PriorityClass").into_iter();
            classes
                .find(|class| class.body().is_true_at("globalDefault"))
                .map(|class| class.key().name)
        })
    }

    pub fn plural(&self, placed: &Placed) -> String {
        let (group, kind) = (&placed.id.group, &placed.id.kind);
        let mut known = lock(&self.plurals);
        let plural = known.entry((group.clone(), kind.clone()));
        plural.or_insert_with(|| self.snapshot.plural_of(group, kind)).clone()
    }
}
