//! One write, as the server describes it to policies and webhooks.

use std::sync::OnceLock;

use serde_json::json;

use super::space::NAME_LABEL;
use super::{Pod, Space};
use crate::discover::Controller;
use crate::manifest::{UNKNOWN, Value, ValueExt, merge};
use crate::model::{Namespace, Placed};
use crate::predict::server::stored;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

pub struct Request<'s, 'a> {
    pub space: &'s Space<'a>,
    pub operation: Operation,
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub plural: String,
    pub name: String,
    /// The manifests of `object` and `oldObject`.
    manifests: [Option<Placed<'a>>; 2],
    objects: OnceLock<[Value; 2]>,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

impl<'s, 'a> Request<'s, 'a> {
    /// An update if there is a live object.
    pub fn writing(space: &'s Space<'a>, placed: Placed<'a>, live: Option<Placed<'a>>) -> Self {
        let id = &placed.resource.id;
        Self {
            space,
            operation: if live.is_some() { Operation::Update } else { Operation::Create },
            group: &id.group,
            version: &placed.resource.version,
            kind: &id.kind,
            plural: space.cluster.plural(&placed),
            name: id.name.clone(),
            manifests: [Some(placed), live],
            objects: OnceLock::new(),
        }
    }

    pub fn deleting(space: &'s Space<'a>, live: Placed<'a>) -> Self {
        let (operation, manifests) = (Operation::Delete, [None, Some(live)]);
        Self { operation, manifests, ..Self::writing(space, live, None) }
    }

    pub fn creating(space: &'s Space<'a>, pod: &Pod<'a>) -> Self {
        let mut object = pod.object.clone();
        if pod.is_bare() {
            mark(&mut object, pod.maker);
        }
        complete(&mut object, space, true);
        let (name, plural) = (object.text_at("metadata.name").unwrap_or_default(), "pods".into());
        let objects = [object, Value::Null].into();
        Self {
            group: "",
            version: "v1",
            kind: "Pod",
            plural,
            name,
            objects,
            ..Self::writing(space, pod.maker, None)
        }
    }

    pub fn is_namespaced(&self) -> bool {
        self.space.address.namespace != Namespace::ClusterScoped
    }

    pub fn is_of_a_namespace(&self) -> bool {
        (self.group, self.kind) == ("", "Namespace")
    }

    /// `object` and `oldObject`.
    pub fn objects(&self) -> &[Value; 2] {
        self.objects.get_or_init(|| {
            self.manifests.map(|own| own.map_or(Value::Null, |own| self.as_seen(own)))
        })
    }

    fn as_seen(&self, placed: Placed) -> Value {
        let schema = placed.snapshot.schemas.of(placed.cluster(), &placed);
        let mut object = stored(&schema, placed.body());
        mark(&mut object, placed);
        complete(&mut object, self.space, schema.has_status || !schema.is_built_in());
        let assigned = match (self.group, self.kind) {
            ("", "Namespace") => {
                json!({"metadata": {"labels": {NAME_LABEL: self.name}}, "spec": UNKNOWN})
            }
            ("", "Service") => {
                json!({"spec": {"clusterIP": UNKNOWN, "clusterIPs": UNKNOWN, "ipFamilies": UNKNOWN, "ipFamilyPolicy": UNKNOWN}})
            }
            ("", "PersistentVolumeClaim") => {
                json!({"spec": {"storageClassName": UNKNOWN, "volumeName": UNKNOWN}})
            }
            ("networking.k8s.io", "Ingress") => json!({"spec": {"ingressClassName": UNKNOWN}}),
            ("batch", "Job") => {
                json!({"spec": {"selector": UNKNOWN, "template": {"metadata": {"labels": {"job-name": self.name}}}}})
            }
            _ => json!({}),
        };
        fill(&mut object, assigned);
        object
    }

    /// `request` in CEL. Who sends it is not in git.
    pub(super) fn attributes(&self) -> Value {
        let kind = json!({"group": self.group, "version": self.version, "kind": self.kind});
        let resource =
            json!({"group": self.group, "version": self.version, "resource": self.plural});
        let mut all = json!({
            "operation": self.operation.name(), "name": self.name,
            "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
            "userInfo": UNKNOWN, "dryRun": UNKNOWN, "options": UNKNOWN, "uid": UNKNOWN,
        });
        if self.is_namespaced() || self.is_of_a_namespace() {
            all["namespace"] = known_name(self.space).into();
        }
        all
    }

    /// `namespaceObject` in CEL.
    pub(super) fn namespace(&self) -> Value {
        if !self.is_namespaced() {
            return Value::Null;
        }
        let mut metadata = self.space.metadata.clone();
        let open = json!({UNKNOWN: UNKNOWN});
        match self.space.writers.as_slice() {
            [] => fill(&mut metadata, json!({"labels": open, "annotations": open})),
            writers => {
                let mut object = json!({"metadata": metadata});
                writers.iter().for_each(|(writer, _)| mark(&mut object, *writer));
                metadata = object["metadata"].take();
            }
        }
        metadata["name"] = known_name(self.space).into();
        let mut object = json!({"metadata": metadata, "spec": UNKNOWN, "status": UNKNOWN});
        fill(&mut object, assigned_metadata());
        object
    }
}

fn known_name<'a>(space: &Space<'a>) -> &'a str {
    Some(space.name()).filter(|name| !name.is_empty()).unwrap_or(UNKNOWN)
}

fn assigned_metadata() -> Value {
    let keys = [
        "uid",
        "creationTimestamp",
        "generation",
        "resourceVersion",
        "managedFields",
        "finalizers",
    ];
    json!({"metadata": Value::from_iter(keys.map(|key| (key, UNKNOWN)))})
}

/// Adds what the server writes into every object.
fn complete(object: &mut Value, space: &Space, has_status: bool) {
    fill(object, assigned_metadata());
    fill(object, json!({"metadata": {"name": UNKNOWN}}));
    if space.address.namespace != Namespace::ClusterScoped {
        merge(object, &json!({"metadata": {"namespace": known_name(space)}}));
    }
    if has_status {
        fill(object, json!({"status": UNKNOWN}));
    }
}

/// Adds the labels and annotations by which the controller knows its own.
fn mark(object: &mut Value, placed: Placed) {
    let config = &placed.application.argo.config;
    let (labels, annotations) = match placed.application.controller {
        Controller::FluxKustomization => (
            vec!["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"],
            vec![],
        ),
        Controller::FluxHelmRelease => (
            vec![
                "helm.toolkit.fluxcd.io/name",
                "helm.toolkit.fluxcd.io/namespace",
                "app.kubernetes.io/managed-by",
            ],
            vec!["meta.helm.sh/release-name", "meta.helm.sh/release-namespace"],
        ),
        Controller::Argo | Controller::Unknown => {
            let by_label = config
                .get("application.resourceTrackingMethod")
                .filter(|own| own.contains("label"));
            let label = config.get("application.instanceLabelKey").map(String::as_str);
            (
                Vec::from_iter(label.or(by_label.map(|_| "app.kubernetes.io/instance"))),
                vec![
                    "argocd.argoproj.io/tracking-id",
                    "kubectl.kubernetes.io/last-applied-configuration",
                ],
            )
        }
    };
    for (map, keys) in [("labels", labels), ("annotations", annotations)] {
        keys.into_iter().for_each(|key| fill(object, json!({"metadata": {map: {key: UNKNOWN}}})));
    }
}

/// Gives `object` those of the fields that it lacks.
fn fill(object: &mut Value, mut fields: Value) {
    merge(&mut fields, object);
    *object = fields;
}
