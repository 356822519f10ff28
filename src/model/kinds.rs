//! What `kinds.yaml` says of each kind. Its keys are described here.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::fields::Fields;
use crate::manifest::{FieldPath, Step};

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("kinds.yaml")).expect("a test reads kinds.yaml")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// Lists of names that several kinds have.
    pub shapes: IndexMap<String, Vec<Name>>,
    /// For each core kind, how the keys of a field that names one usually end, in lower case.
    pub conventions: IndexMap<String, Vec<String>>,
    /// What controllers write in the pod spec of any workload.
    pub written_in_pods: Vec<Written>,
    /// By group and kind.
    kinds: IndexMap<String, IndexMap<String, Kind>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kind {
    /// For a custom kind, whose CRD may be out of sight.
    pub cluster_wide: bool,
    /// Published charts do not make it.
    pub outside_charts: bool,
    /// The names that a cluster has without git, as globs.
    pub built_in: Vec<String>,
    /// Its operator makes more than `supplies` lists, as that of an unlisted kind may.
    pub makes_more: bool,
    /// It holds text or templates for others, so no name or address is guessed from it.
    pub templates: bool,
    /// What follows when something that it names is missing, after its title.
    pub without: Option<String>,
    /// That is a sync which fails.
    pub stops_sync: bool,
    /// The field with the image that its operator runs.
    pub image: Option<Fields>,
    /// Where its pod template is.
    pub pods: Option<String>,
    pub names: Vec<Name>,
    pub selects: Option<Selects>,
    pub supplies: Vec<Supplied>,
    pub scales: Option<Scales>,
    /// The fields that controllers write, whatever git says.
    pub written: Vec<Written>,
    /// The fields that have it deleted some time after it has finished.
    pub expires: Vec<String>,
    /// What is deleted with it, if that is data, and the field that must say `Delete` for that.
    pub holds: Option<String>,
    pub holds_by: Option<String>,
}

/// A field that names another object. If the field is `name`, those beside it are read too:
/// `kind`, and `group`, `apiGroup` or `apiVersion`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Name {
    pub field: Fields,
    /// In place of the rest: the field is a map with the names of this shape.
    pub shape: Option<String>,
    /// The kinds that it may name, the default first.
    pub to: Vec<GroupKind>,
    /// A field beside it that, when set, makes this one mean nothing.
    pub unless: Option<String>,
    /// In place of its kind's.
    pub without: Option<String>,
    /// It is harmless to leave behind, unless the object was renamed.
    pub lenient: bool,
    /// It is needed only when the object is created.
    pub once: bool,
    /// Whether a `namespace` beside it is read.
    pub across: bool,
    pub form: Form,
    pub role: Role,
    /// The field beside it that names a key of the object.
    pub key: Option<String>,
    /// The fields beside it that name a port. The first that is there counts.
    pub port: Vec<String>,
    /// A number there is the pods' port, not the Service's.
    pub port_of_pods: bool,
    /// Set if Argo CD takes the object for healthy only once the other exists.
    pub waits: Option<Waits>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    #[default]
    Name,
    /// `NAME` or `NAME.NAMESPACE.svc.cluster.local`.
    Host,
    /// `NAME` or `NAMESPACE/NAME`.
    Namespaced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Plain,
    /// Read once, when a container starts.
    Environment,
    Volume,
    /// A mount that the kubelet never updates.
    SubPath,
    /// The kubelet tries the pull without it.
    ImagePull,
    /// Flux waits for it.
    Dependency,
    /// What an autoscaler sets the replicas or requests of.
    Scaled,
    /// The Gateway of a route.
    Parent,
    /// In another namespace it needs a ReferenceGrant.
    Granted,
    /// A secret store, which may be for some namespaces only.
    Store,
    /// The table has none of the rest. This is the resource's own Namespace.
    Home,
    /// Only its key says that the field is a name.
    Guessed,
    /// `NAME.NAMESPACE.svc`, in any text.
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waits {
    Surely,
    /// The health check is a bundled script, which depends on a controller's status.
    Likely,
}

/// What its `spec.selector` picks.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selects {
    /// In place of `spec.selector`.
    pub by: Option<String>,
    /// Services, and otherwise pods.
    pub services: bool,
    /// The selector is a plain map of labels.
    pub plain: bool,
    /// It has a `namespaceSelector`.
    pub across: bool,
    /// The fields that name a port of what it picks.
    pub ports: Option<Fields>,
    /// What follows when it picks nothing, if that does harm, and when a port is missing.
    pub without: Option<String>,
    pub without_port: Option<String>,
}

/// An object that a controller makes for this one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Supplied {
    pub kind: GroupKind,
    /// Where its name is, if it is not this object's own.
    pub field: Option<Fields>,
    /// Without a value there, it has this object's name.
    #[serde(default)]
    pub or_own: bool,
    /// `{}` stands for that name, `{own}` for this object's, and `*` for any text.
    #[serde(default = "unaltered")]
    pub named: Vec<String>,
    /// It is made only if an annotation starts like one of these.
    #[serde(default)]
    pub if_annotated: Vec<String>,
    /// It may be made in any namespace.
    #[serde(default)]
    pub anywhere: bool,
    /// What becomes of the data if git has such a Secret too.
    pub overwrites: Option<Overwrites>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Writer {
    pub name: String,
    /// Words in the names under which it manages fields.
    pub managers: Vec<String>,
}

/// A field that a controller writes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    pub field: Fields,
    pub by: Writer,
    pub when: When,
    /// What it does to the field, after its name.
    pub does: Option<String>,
    /// The value that it writes, which git may have too.
    pub to: Option<String>,
    /// It writes the field only where that is an empty string.
    #[serde(default)]
    pub if_blank: bool,
    /// Where upstream says so.
    #[serde(rename = "source")]
    _source: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// The cluster is one.
    Openshift,
    /// The field is an image that a Kyverno policy verifies.
    Verified,
    /// One of these labels or annotations is there, and not `false`.
    #[serde(untagged)]
    Marked(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overwrites {
    pub by: Writer,
    /// The keys that it always writes. It leaves the others.
    #[serde(default)]
    pub keys: Vec<String>,
    /// Without those: it removes all keys but its own, unless this field says otherwise.
    pub policy: Option<String>,
    /// The policies under which it writes nothing, and those under which it leaves other keys.
    #[serde(default)]
    pub idle: Vec<String>,
    #[serde(default)]
    pub merging: Vec<String>,
    /// Where its own keys are then, as a map or as names. The first that is there counts.
    #[serde(default)]
    pub merged: Vec<Fields>,
    #[serde(rename = "source")]
    _source: String,
}

fn unaltered() -> Vec<String> {
    vec!["{}".into()]
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scales {
    /// The fields for the least and the most replicas, with their defaults.
    pub bounds: IndexMap<String, i64>,
    /// Annotations.
    #[serde(default)]
    pub paused_by: Vec<String>,
    #[serde(default)]
    pub wakes_from_zero: bool,
}

/// `group/Kind`, or `Kind` in the core group.
#[derive(Deserialize)]
pub struct GroupKind(String);

impl GroupKind {
    pub fn parts(&self) -> (&str, &str) {
        self.0.split_once('/').unwrap_or(("", &self.0))
    }
}

/// Empty for a kind that the table lacks.
pub fn of(group: &str, kind: &str) -> &'static Kind {
    static UNLISTED: LazyLock<Kind> = LazyLock::new(Kind::default);
    TABLE.kinds.get(group).and_then(|kinds| kinds.get(kind)).unwrap_or(&UNLISTED)
}

pub fn is_listed(group: &str, kind: &str) -> bool {
    TABLE.kinds.get(group).is_some_and(|kinds| kinds.contains_key(kind))
}

/// Each with its group and name, in the table's order.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static Kind)> {
    TABLE.kinds.iter().flat_map(|(group, kinds)| {
        kinds.iter().map(move |(name, kind)| (group.as_str(), name.as_str(), kind))
    })
}

impl Kind {
    /// Its names, those of its pods and shapes included.
    pub fn all_names(&'static self) -> Vec<&'static Name> {
        let of_pods = self.pods.iter().flat_map(|_| shape("pod"));
        let mut all: Vec<_> = self.names.iter().chain(of_pods).collect();
        while let Some(index) = all.iter().position(|name| name.shape.is_some()) {
            let shaped = all.swap_remove(index);
            all.extend(shaped.shape.iter().flat_map(|name| shape(name)));
        }
        all
    }
}

pub fn shape(name: &str) -> &'static [Name] {
    TABLE.shapes.get(name).map_or(&[], Vec::as_slice)
}

/// A field of the map that holds `name`. `../` leads to the map above that.
pub fn beside(name: &FieldPath, dotted: &str) -> FieldPath {
    let holder = name.parent().unwrap_or_default();
    match dotted.strip_prefix("../") {
        Some(above) => {
            let last_key = holder.0.iter().rposition(|step| matches!(step, Step::Key(_)));
            FieldPath(holder.0[..last_key.unwrap_or_default()].to_vec()).join(above)
        }
        // Only an annotation has a slash.
        None if dotted.contains('/') => holder.key(dotted),
        None => holder.join(dotted),
    }
}
