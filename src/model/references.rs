//! The objects that a resource names, by `kinds.yaml`.

use super::identity::{Namespace, ObjectKey};
use super::kinds::{self, Form, Name, Role};
use super::snapshot::Placed;
use super::workload::{Workload, items};
use crate::manifest::{FieldPath, UNKNOWN, Value, ValueExt, holds_unknown};

#[derive(Clone)]
pub struct Reference<'a> {
    pub from: Placed<'a>,
    /// Where the name is written.
    pub field: FieldPath,
    pub to: ObjectKey<'a>,
    pub role: Role,
    /// `None` for all of the object's keys.
    pub key: Option<&'a str>,
    /// Where the key is written, if beside the name.
    pub key_field: Option<FieldPath>,
    pub entry: &'static Name,
}

impl<'a> Reference<'a> {
    pub fn beside(&self, dotted: &str) -> (FieldPath, &'a Value) {
        let field = kinds::beside(&self.field, dotted);
        let value = field.get(self.from.body()).unwrap_or(&Value::Null);
        (field, value)
    }

    pub fn is_required(&self) -> bool {
        *self.beside("optional").1 != true
    }

    /// Equal for two that ask the same at the same place.
    pub fn need(&self) -> (FieldPath, ObjectKey<'a>, Option<&'a str>, bool) {
        (self.field.clone(), self.to, self.key, self.is_required())
    }

    pub fn port(&self) -> Option<(FieldPath, &'a Value)> {
        self.entry.port.iter().map(|field| self.beside(field)).find(|(_, port)| !port.is_null())
    }
}

impl<'a> Placed<'a> {
    /// Names that git does not show are left out.
    pub fn references(self) -> Vec<Reference<'a>> {
        let mut found = self.named(&self.kind().names, &FieldPath::default());
        if let Some(workload) = Workload::of(self) {
            let of_pods = self.named(kinds::shape("pod"), &workload.spec_field());
            found.extend(of_pods.into_iter().flat_map(|named| as_mounted(workload, named)));
        }
        found
    }

    pub fn references_as(self, role: Role) -> impl Iterator<Item = Reference<'a>> {
        self.references().into_iter().filter(move |reference| reference.role == role)
    }

    fn named(self, entries: &'static [Name], at: &FieldPath) -> Vec<Reference<'a>> {
        let mut found = Vec::new();
        for entry in entries {
            for (field, _) in entry.field.below(self.body(), at) {
                match &entry.shape {
                    Some(shape) => found.extend(self.named(kinds::shape(shape), &field)),
                    None => found.extend(self.reference(entry, field)),
                }
            }
        }
        found
    }

    fn reference(self, entry: &'static Name, field: FieldPath) -> Option<Reference<'a>> {
        let (written, holder) = (field.get(self.body())?.as_str()?, field.parent()?);
        let is_set = |other: &String| {
            let value = kinds::beside(&field, other).get(self.body());
            value.is_some_and(|value| !value.is_null() && value != false && value != "")
        };
        if entry.unless.as_ref().is_some_and(is_set) {
            return None;
        }
        let beside = holder.get(self.body())?;
        let (name, namespace) = match entry.form {
            Form::Name => (written, beside.str_at("namespace").filter(|_| entry.across)),
            Form::Namespaced => match written.split_once('/') {
                Some((namespace, name)) => (name, Some(namespace).filter(|own| *own != ".")),
                None => (Some(written).filter(|name| !name.contains('.'))?, None),
            },
            Form::Host => match written.strip_suffix(".svc.cluster.local") {
                Some(short) => short.split_once('.').map(|(name, own)| (name, Some(own)))?,
                None => (Some(written).filter(|host| !host.contains('.'))?, None),
            },
        };
        let overrides = if field.last_key() == Some("name") { beside } else { &Value::Null };
        let (group, kind) = kind_named(entry, overrides)?;
        let namespace = match namespace.filter(|namespace| !namespace.is_empty()) {
            _ if self.snapshot.is_cluster_wide(self.cluster(), group, kind) => {
                Namespace::ClusterScoped
            }
            Some(namespace) => Namespace::Named(namespace),
            None if self.key().namespace == Namespace::ClusterScoped => return None,
            None => self.key().namespace,
        };
        let key_field = entry.key.as_ref().map(|key| holder.key(key));
        (!name.is_empty() && !name.contains(UNKNOWN) && !holds_unknown(&beside["namespace"])).then(
            || Reference {
                from: self,
                field,
                to: ObjectKey { cluster: self.cluster(), group, kind, namespace, name },
                role: entry.role,
                key: key_field.as_ref().and_then(|key| key.get(self.body())?.as_str()),
                key_field,
                entry,
            },
        )
    }
}

/// The group and kind, which fields beside the name may override.
fn kind_named<'a>(entry: &'static Name, beside: &'a Value) -> Option<(&'a str, &'a str)> {
    let mut listed = entry.to.iter().map(|kind| kind.parts());
    let by_version = beside.str_at("apiVersion").and_then(|version| version.split_once('/'));
    let group = beside.str_at("group").or(beside.str_at("apiGroup")).or(by_version.unzip().0);
    let kind = beside
        .str_at("kind")
        .filter(|kind| !kind.is_empty())
        .or_else(|| Some(listed.clone().next()?.1))?;
    let usual = listed.find(|(_, listed)| *listed == kind).map(|(group, _)| group);
    Some((group.filter(|group| !group.is_empty()).or(usual)?, kind))
}

/// A volume's source, then the keys that it picks, then those that are mounted with `subPath`.
fn as_mounted<'a>(workload: Workload<'a>, named: Reference<'a>) -> Vec<Reference<'a>> {
    if named.role != Role::Volume {
        return vec![named];
    }
    let depth = workload.spec_field().0.len() + 2;
    let volume = FieldPath(named.field.0.iter().take(depth).cloned().collect()).key("name");
    let volume = volume.get(named.from.body()).unwrap_or(&Value::Null);
    let containers = workload.containers().into_iter();
    let mounts = containers.flat_map(|(_, container)| container.items_at("volumeMounts"));
    let mounts: Vec<_> = mounts.filter(|mount| mount["name"] == *volume).collect();
    // The kubelet passes over a volume that no container mounts.
    if mounts.is_empty() {
        return Vec::new();
    }
    let (list, chosen) = named.beside("items");
    let picked = items(chosen, &list, "").into_iter().filter_map(|(field, item)| {
        let (key, key_field) = (Some(item.str_at("key")?), Some(field.key("key")));
        Some(Reference { key, key_field, ..named.clone() })
    });
    let by_sub_path = mounts.iter().filter_map(|mount| {
        let path = mount.str_at("subPath").filter(|path| !path.is_empty())?;
        let key = match chosen.items_at("") {
            [] => path,
            chosen => chosen.iter().find(|item| item["path"] == path)?.str_at("key")?,
        };
        Some(Reference { key: Some(key), role: Role::SubPath, ..named.clone() })
    });
    [named.clone()].into_iter().chain(picked).chain(by_sub_path).collect()
}
