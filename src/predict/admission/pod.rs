//! The pod that a workload's controller makes, as validating admission sees it.

use serde_json::json;

use super::amounts::{self, Amount, LIMITS, REQUESTS};
use super::{Space, limit_range};
use crate::manifest::{FieldPath, Origin, Resource, UNKNOWN, Value, ValueExt, merge};
use crate::model::workload::Workload;
use crate::model::{Placed, kinds};
use crate::predict::server::stored;

const TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub struct Pod<'a> {
    pub maker: Placed<'a>,
    pub object: Value,
    template: FieldPath,
}

impl<'a> Pod<'a> {
    /// `None` for what makes no pods, or does not show their containers.
    pub fn of(space: &Space, maker: Placed<'a>) -> Option<Self> {
        let mut pod = Self::as_sent(maker)?;
        pod.fill_resources(space);
        pod.add_account(space);
        pod.add_scheduling(space);
        Some(pod)
    }

    /// Before the API server adds to its `spec`, for which other objects must be looked up.
    pub fn as_sent(maker: Placed<'a>) -> Option<Self> {
        let workload = Workload::of(maker)?;
        let template = workload.template();
        template.items_at("spec.containers").first()?;
        let metadata = Some(&template["metadata"]).filter(|own| own.is_object());
        let manifest = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": metadata.unwrap_or(&json!({})), "spec": template["spec"],
        });
        let resource = Resource::new(manifest, Origin::default())?;
        let object =
            stored(&maker.snapshot.schemas.of(maker.cluster(), &resource), resource.body());
        let mut pod = Self { maker, object, template: workload.spec_field().parent()? };
        pod.object.get("spec").filter(|spec| spec.is_object())?;
        pod.add_controllers_parts();
        Some(pod)
    }

    /// Whether git writes the pod itself.
    pub fn is_bare(&self) -> bool {
        self.template.is_root()
    }

    /// Where a field of the pod stands in what makes it.
    pub fn written_at(&self, field: &FieldPath) -> FieldPath {
        FieldPath([&self.template.0[..], &field.0].concat())
    }

    /// How many there are at least, once all is up. A DaemonSet has one node for sure.
    pub fn replicas(&self, space: &Space) -> i64 {
        let spec = &self.maker.body()["spec"];
        let written = if spec["suspend"] == true { 0 } else { count(&spec["replicas"], 1) };
        self.scaled_to_at_least(space).unwrap_or(written).max(0)
    }

    /// Whether git asks for none, and nothing scales it up.
    pub fn is_parked(&self, space: &Space) -> bool {
        let spec = &self.maker.body()["spec"];
        (spec["suspend"] == true || spec["replicas"] == 0)
            && self.scaled_to_at_least(space).is_none()
    }

    fn scaled_to_at_least(&self, space: &Space) -> Option<i64> {
        let scales_it = |scaler: &Placed| {
            let (target, id) = (scaler.body().at("spec.scaleTargetRef"), &self.maker.id);
            target["name"] == id.name && target.str_at("kind").unwrap_or("Deployment") == id.kind
        };
        let least = kinds::all().filter_map(|(group, kind, about)| {
            let (field, default) = about.scales.as_ref()?.bounds.first()?;
            let scaler = space.of_kind(group, kind).into_iter().find(scales_it)?;
            Some(count(scaler.body().at(field), *default))
        });
        least.min()
    }

    fn add_controllers_parts(&mut self) {
        let (name, kind) = (self.maker.id.name.as_str(), self.maker.id.kind.as_str());
        let labels: &[&str] = match kind {
            "Pod" => return,
            "Deployment" => &["pod-template-hash"],
            "Rollout" => &["rollouts-pod-template-hash"],
            "DaemonSet" => &["controller-revision-hash", "pod-template-generation"],
            "StatefulSet" => &[
                "controller-revision-hash",
                "statefulset.kubernetes.io/pod-name",
                "apps.kubernetes.io/pod-index",
            ],
            "Job" | "CronJob" => &[
                "job-name",
                "controller-uid",
                "batch.kubernetes.io/job-name",
                "batch.kubernetes.io/controller-uid",
            ],
            _ => &[],
        };
        let owner = match kind {
            "Deployment" | "Rollout" => "ReplicaSet",
            "CronJob" => "Job",
            "DeploymentConfig" => "ReplicationController",
            own => own,
        };
        let owner = json!({"apiVersion": UNKNOWN, "kind": owner, "name": UNKNOWN, "uid": UNKNOWN, "controller": true, "blockOwnerDeletion": true});
        let made = json!({"name": format!("{name}-{UNKNOWN}"), "generateName": UNKNOWN, "ownerReferences": [owner], "finalizers": UNKNOWN});
        merge(&mut self.object["metadata"], &made);
        if !self.object["metadata"]["labels"].is_string() {
            labels.iter().for_each(|label| {
                merge(&mut self.object["metadata"]["labels"], &json!({*label: UNKNOWN}))
            });
        }
        let spec = &mut self.object["spec"];
        match kind {
            "DaemonSet" => {
                merge(spec, &json!({"tolerations": UNKNOWN, "affinity": {"nodeAffinity": UNKNOWN}}))
            }
            "StatefulSet" => merge(spec, &json!({"hostname": UNKNOWN, "subdomain": UNKNOWN})),
            _ => {}
        }
        for claim in self.maker.body().items_at("spec.volumeClaimTemplates") {
            let name = claim.at("metadata.name");
            let volume = json!({"name": name, "persistentVolumeClaim": {"claimName": UNKNOWN}});
            match spec["volumes"]
                .as_array_mut()
                .and_then(|all| all.iter_mut().find(|own| own["name"] == *name))
            {
                Some(replaced) => *replaced = volume,
                None => push(&mut spec["volumes"], volume),
            }
        }
    }

    /// Limits stand in for requests before any LimitRange is asked.
    fn fill_resources(&mut self, space: &Space) {
        let spec = &mut self.object["spec"];
        let stand_in = |holder: &mut Value| {
            for (resource, limit) in holder.at("resources.limits").clone().entries_at("") {
                amounts::fill(holder, REQUESTS, resource, limit);
            }
        };
        for container in containers_mut(spec) {
            stand_in(container);
            if container.at("resources.limits").is_string()
                && container.at("resources.requests").is_null()
            {
                container["resources"][REQUESTS] = UNKNOWN.into();
            }
        }
        for resource in ["cpu", "memory"] {
            let sum = match Amount::of_containers(spec, REQUESTS, resource) {
                _ if !spec.at("resources.limits").is_object() => continue,
                Amount::Unset => continue,
                Amount::Unknown => UNKNOWN.into(),
                Amount::Known(sum) => sum.to_string(),
            };
            amounts::fill(spec, REQUESTS, resource, &sum.into());
        }
        stand_in(spec);
        let defaults = limit_range::defaults(&space.limit_ranges);
        let is_open = space.limit_ranges.iter().any(|range| {
            let limits = range.body().at("spec.limits");
            let has_open_map = |item: &Value| {
                item.entries_at("").iter().any(|(key, value)| *key != "type" && value.is_string())
            };
            limits.is_string() || limits.items_at("").iter().any(has_open_map)
        });
        for container in containers_mut(spec) {
            for ((side, resource), (.., amount)) in &defaults {
                amounts::fill(container, side, resource, amount);
            }
            for resource in ["cpu", "memory"].into_iter().filter(|_| is_open) {
                [REQUESTS, LIMITS]
                    .iter()
                    .for_each(|side| amounts::fill(container, side, resource, &UNKNOWN.into()));
            }
        }
    }

    fn add_account(&mut self, space: &Space) {
        let spec = &mut self.object["spec"];
        let name = spec.text_at("serviceAccountName").unwrap_or("default".into());
        let mut accounts = space.of_kind("", "ServiceAccount").into_iter();
        let account = accounts.find(|own| own.id.name == name).map(|own| own.body());
        merge(spec, &json!({"serviceAccountName": name, "serviceAccount": name}));
        let secrets =
            account.map_or(Some(UNKNOWN.into()), |own| own.get("imagePullSecrets").cloned());
        if let Some(secrets) = secrets.filter(|_| spec["imagePullSecrets"].is_null()) {
            spec["imagePullSecrets"] = secrets;
        }
        let wishes = [Some(&*spec), account].map(|own| own?.get("automountServiceAccountToken"));
        if wishes.into_iter().flatten().next().is_some_and(|own| own == false) {
            return;
        }
        let (name, mut is_mounted) = (format!("kube-api-access-{UNKNOWN}"), false);
        for container in containers_mut(spec) {
            if !container
                .items_at("volumeMounts")
                .iter()
                .any(|own| own["mountPath"] == TOKEN_FOLDER)
            {
                push(
                    &mut container["volumeMounts"],
                    json!({"name": name, "mountPath": TOKEN_FOLDER, "readOnly": true}),
                );
                is_mounted = true;
            }
        }
        if is_mounted {
            push(
                &mut spec["volumes"],
                json!({"name": name, "projected": {"defaultMode": 420, "sources": UNKNOWN}}),
            );
        }
    }

    fn add_scheduling(&mut self, space: &Space) {
        let spec = &mut self.object["spec"];
        for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
            let covers = |own: &Value| {
                own.text_at("key").is_none_or(|key| key == taint)
                    && own.text_at("effect").is_none_or(|effect| effect == "NoExecute")
            };
            if !spec.items_at("tolerations").iter().any(covers) {
                push(
                    &mut spec["tolerations"],
                    json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}),
                );
            }
        }
        if let Some(class) =
            space.cluster.default_priority().filter(|_| spec["priorityClassName"].is_null())
        {
            spec["priorityClassName"] = class.into();
        }
        merge(spec, &json!({"priority": UNKNOWN, "preemptionPolicy": UNKNOWN}));
        if spec["enableServiceLinks"].is_null() {
            spec["enableServiceLinks"] = true.into();
        }
        if !spec["runtimeClassName"].is_null() {
            merge(
                spec,
                &json!({"overhead": UNKNOWN, "nodeSelector": UNKNOWN, "tolerations": UNKNOWN}),
            );
        }
    }
}

fn containers_mut(spec: &mut Value) -> impl Iterator<Item = &mut Value> {
    let fields = spec.as_object_mut().into_iter().flatten();
    let lists = fields.filter(|(key, _)| matches!(key.as_str(), "containers" | "initContainers"));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().filter(|own| own.is_object())
}

/// A list that is unknown stays so.
fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        Value::Null => *list = json!([item]),
        _ => {}
    }
}

/// An unknown one may be zero.
fn count(value: &Value, default: i64) -> i64 {
    value.as_i64().unwrap_or(if value.is_null() { default } else { 0 })
}
