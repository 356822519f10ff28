//! Pod templates, and the objects that they name.

use super::{Placed, Snapshot};
use crate::manifest::{FieldPath, Value, ValueExt, is_unknown};

/// The kinds that run pods, and where each keeps its template.
const KINDS: [(&str, &str, &str); 9] = [
    ("apps", "Deployment", "spec.template"),
    ("apps", "StatefulSet", "spec.template"),
    ("apps", "DaemonSet", "spec.template"),
    ("apps", "ReplicaSet", "spec.template"),
    ("argoproj.io", "Rollout", "spec.template"),
    ("apps.openshift.io", "DeploymentConfig", "spec.template"),
    ("batch", "Job", "spec.template"),
    ("batch", "CronJob", "spec.jobTemplate.spec.template"),
    ("", "Pod", ""),
];

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub placed: Placed<'a>,
    at: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Into the environment, once, when a container starts.
    Environment,
    /// Through a `subPath` mount, which the kubelet never updates.
    SubPath,
    /// By the kubelet, which tries the pull without it if it is missing.
    ImagePull,
    Other,
}

/// An object in the workload's namespace, or a cluster-wide class, that its pods need.
pub struct Use<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    /// `None` for all of them.
    pub key: Option<&'a str>,
    pub field: FieldPath,
    /// Where the key is written, if beside the name.
    pub key_field: Option<FieldPath>,
    pub optional: bool,
    pub reading: Reading,
}

impl<'a> Workload<'a> {
    pub fn of(placed: Placed<'a>) -> Option<Self> {
        KINDS
            .iter()
            .find(|(group, kind, _)| placed.is(group, kind))
            .map(|(_, _, at)| Self { placed, at })
    }

    pub fn in_namespace(snapshot: &'a Snapshot, cluster: &str, namespace: &str) -> Vec<Self> {
        KINDS
            .iter()
            .flat_map(|(group, kind, at)| {
                snapshot
                    .in_namespace(cluster, group, kind, namespace)
                    .into_iter()
                    .map(|placed| Self { placed, at })
            })
            .collect()
    }

    pub fn template(&self) -> &'a Value {
        self.placed.body().at(self.at)
    }

    pub fn labels(&self) -> &'a Value {
        self.template().at("metadata.labels")
    }

    /// Whether its pods keep running, as opposed to being made anew for each run.
    pub fn is_lasting(&self) -> bool {
        self.placed.id.group != "batch" && self.placed.id.kind != "Pod"
    }

    pub fn metadata_field(&self) -> FieldPath {
        FieldPath::of(self.at).key("metadata")
    }

    fn spec_field(&self) -> FieldPath {
        FieldPath::of(self.at).key("spec")
    }

    pub fn containers(&self) -> Vec<(FieldPath, &'a Value)> {
        let spec = &self.template()["spec"];
        ["initContainers", "containers"]
            .into_iter()
            .flat_map(|list| items(spec, &self.spec_field(), list))
            .collect()
    }

    pub fn port_names(&self) -> Vec<&'a str> {
        self.containers()
            .into_iter()
            .flat_map(|(_, container)| container.items_at("ports"))
            .filter_map(|port| port.str_at("name"))
            .collect()
    }

    pub fn uses(&self) -> Vec<Use<'a>> {
        let (spec, at) = (&self.template()["spec"], self.spec_field());
        let mut uses = Vec::from_iter(
            [("ServiceAccount", "serviceAccountName"), ("PriorityClass", "priorityClassName")]
                .into_iter()
                .filter_map(|(kind, key)| named(kind, spec, &at, key)),
        );
        for (field, container) in self.containers() {
            for (field, variable) in items(container, &field, "env") {
                for (kind, source) in [
                    ("ConfigMap", "valueFrom.configMapKeyRef"),
                    ("Secret", "valueFrom.secretKeyRef"),
                ] {
                    let (source, field) = (variable.at(source), field.join(source));
                    uses.extend(named(kind, source, &field, "name").map(|found| Use {
                        key: source.str_at("key"),
                        key_field: Some(field.key("key")),
                        reading: Reading::Environment,
                        ..found
                    }));
                }
            }
            for (field, all) in items(container, &field, "envFrom") {
                let sources = [("ConfigMap", "configMapRef"), ("Secret", "secretRef")]
                    .into_iter()
                    .filter_map(|(kind, source)| {
                        named(kind, &all[source], &field.key(source), "name")
                    });
                uses.extend(sources.map(|found| Use { reading: Reading::Environment, ..found }));
            }
        }
        for (field, secret) in items(spec, &at, "imagePullSecrets") {
            let found = named("Secret", secret, &field, "name");
            uses.extend(found.map(|found| Use { reading: Reading::ImagePull, ..found }));
        }
        for (field, volume) in items(spec, &at, "volumes") {
            uses.extend(self.uses_of_volume(volume, &field));
        }
        uses
    }

    fn uses_of_volume(&self, volume: &'a Value, field: &FieldPath) -> Vec<Use<'a>> {
        let mounts = self
            .containers()
            .into_iter()
            .flat_map(|(_, container)| container.items_at("volumeMounts"))
            .filter(|mount| mount["name"] == volume["name"]);
        let sub_paths: Vec<_> = mounts
            .clone()
            .filter_map(|mount| mount.str_at("subPath"))
            .filter(|path| !path.is_empty())
            .collect();
        // The kubelet passes over a volume that no container mounts.
        if mounts.count() == 0 && volume.get("persistentVolumeClaim").is_none() {
            return Vec::new();
        }
        let mut sources = vec![
            (
                "PersistentVolumeClaim",
                "claimName",
                field.key("persistentVolumeClaim"),
                &volume["persistentVolumeClaim"],
            ),
            ("Secret", "secretName", field.key("secret"), &volume["secret"]),
        ];
        let projected = items(volume, field, "projected.sources");
        sources.extend(
            projected
                .iter()
                .map(|(field, source)| ("Secret", "name", field.key("secret"), &source["secret"])),
        );
        sources.extend(projected.iter().chain([&(field.clone(), volume)]).map(
            |(field, source)| ("ConfigMap", "name", field.key("configMap"), &source["configMap"]),
        ));
        let mut uses = Vec::new();
        for (kind, name, field, source) in sources {
            let with = |key, reading| {
                named(kind, source, &field, name).map(|found| Use { key, reading, ..found })
            };
            let chosen = source.items_at("items");
            uses.extend(with(None, Reading::Other));
            uses.extend(items(source, &field, "items").into_iter().filter_map(|(field, item)| {
                let found = with(Some(item.str_at("key")?), Reading::Other)?;
                Some(Use { key_field: Some(field.key("key")), ..found })
            }));
            let key_behind = |path: &'a str| {
                if chosen.is_empty() {
                    Some(path)
                } else {
                    chosen.iter().find(|item| item["path"] == path)?.str_at("key")
                }
            };
            uses.extend(
                sub_paths.iter().filter_map(|path| with(Some(key_behind(path)?), Reading::SubPath)),
            );
        }
        uses
    }
}

fn named<'a>(kind: &'static str, holder: &'a Value, at: &FieldPath, key: &str) -> Option<Use<'a>> {
    let name = holder.str_at(key).filter(|name| !name.is_empty() && !is_unknown(&holder[key]))?;
    Some(Use {
        kind,
        name,
        key: None,
        field: at.key(key),
        key_field: None,
        optional: holder.is_true_at("optional"),
        reading: Reading::Other,
    })
}

/// The items of the list at `dotted` in `holder`, which itself stands at `at`.
pub fn items<'a>(holder: &'a Value, at: &FieldPath, dotted: &str) -> Vec<(FieldPath, &'a Value)> {
    holder
        .items_at(dotted)
        .iter()
        .enumerate()
        .map(|(index, item)| (at.join(dotted).index(index), item))
        .collect()
}
