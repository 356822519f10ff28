//! What an update may not change in a built-in kind.

use serde_json::Value;

use super::super::Method;
use super::super::refusal::{Ground, Refusals};
use super::super::update::Update;
use super::{Quantity, Spot};
use crate::manifest::{Step, holds_unknown, is_unknown};

pub(in super::super) fn validate_update(update: &Update, stored: &Value, refusals: &mut Refusals) {
    let (new, old) = (Spot::new(stored, &[]), Spot::new(&update.live, &[]));
    let mut pair = Pair { new: &new, old: &old, refusals };
    match new.key("kind").text().unwrap_or_default() {
        "Deployment" => {
            pair.fixed(&["spec.selector"]);
            leftover_rolling_update(update, pair.refusals);
        }
        "DaemonSet" | "ReplicaSet" => pair.fixed(&["spec.selector"]),
        "StatefulSet" => pair.fixed(&[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.volumeClaimTemplates",
        ]),
        "Job" => job(&mut pair),
        "Pod" => pod(&mut pair),
        "Service" => service(&mut pair),
        "PersistentVolumeClaim" => claim(&mut pair),
        "PersistentVolume" => volume(&mut pair),
        kind @ ("ConfigMap" | "Secret") => {
            pair.fixed(if kind == "Secret" { &["type"] } else { &[] });
            pair.fixed(if old.value["immutable"] == true {
                &["data", "binaryData", "immutable"]
            } else {
                &[]
            });
        }
        "RoleBinding" | "ClusterRoleBinding" => pair.fixed(&["roleRef"]),
        "StorageClass" => {
            pair.fixed(&["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"])
        }
        "VolumeAttributesClass" => pair.fixed(&["driverName", "parameters"]),
        "CSIDriver" => pair.fixed(&["spec.attachRequired"]),
        "PriorityClass" => pair.fixed(&["value", "preemptionPolicy"]),
        "IngressClass" => pair.fixed(&["spec.controller"]),
        "RuntimeClass" => pair.fixed(&["handler"]),
        "EndpointSlice" => pair.fixed(&["addressType"]),
        "ResourceQuota" => pair.fixed(&["spec.scopes"]),
        "CustomResourceDefinition" => definition(&mut pair),
        _ => {}
    }
}

struct Pair<'a, 'r> {
    new: &'a Spot<'a>,
    old: &'a Spot<'a>,
    refusals: &'r mut Refusals,
}

impl Pair<'_, '_> {
    fn fixed(&mut self, fields: &[&str]) {
        fields.iter().for_each(|field| self.compare(field, Ground::Immutable, &[]));
    }

    /// Refuses the first difference below `field`, leaving out keys named in `free`.
    fn compare(&mut self, field: &str, ground: Ground, free: &[&str]) {
        let whole = self.new.get(field);
        if let Some(changed) = first_difference(&whole, self.old.get(field).value, free) {
            let problem = if changed.path == whole.path {
                "cannot be updated".to_owned()
            } else {
                format!("changes `{field}`, which cannot be updated")
            };
            self.refusals.push(ground, &changed.path, problem);
        }
    }
}

fn first_difference<'a>(new: &Spot<'a>, old: &Value, free: &[&str]) -> Option<Spot<'a>> {
    match (new.value, old) {
        _ if is_unknown(new.value) || is_unknown(old) => None,
        (Value::Object(now), Value::Object(before)) => now
            .keys()
            .chain(before.keys())
            .filter(|key| !free.contains(&key.as_str()))
            .find_map(|key| first_difference(&new.key(key), &old[key], free)),
        (Value::Array(now), Value::Array(before)) => {
            let items = new.items();
            let changed = items
                .iter()
                .enumerate()
                .find_map(|(index, item)| first_difference(item, &old[index], free));
            changed.or_else(|| (now.len() < before.len()).then(|| new.clone()))
        }
        _ => (new.value != old && !is_same_quantity(new, old)).then(|| new.clone()),
    }
}

/// `1Gi` and `1073741824` are stored as written, and compared by value.
fn is_same_quantity(new: &Spot, old: &Value) -> bool {
    let in_resources =
        new.path.iter().any(|step| matches!(step, Step::Key(key) if key == "resources"));
    in_resources
        && Quantity::of(new.value)
            .zip(Quantity::of(old))
            .is_some_and(|(new, old)| new.nanos == old.nanos)
}

fn job(pair: &mut Pair) {
    let spec = &pair.old.value["spec"];
    // A finished Job with a time to live is deleted, and then the new one is simply created.
    let ground = if spec["ttlSecondsAfterFinished"].is_null() {
        Ground::Immutable
    } else {
        Ground::LikelyImmutable
    };
    let while_suspended =
        ["nodeSelector", "affinity", "tolerations", "schedulingGates", "metadata", "resources"];
    let mut free = if spec["suspend"] == true { while_suspended.to_vec() } else { Vec::new() };
    // The live object's `serviceAccount` brings a removed name back.
    if pair.new.get("spec.template.spec.serviceAccountName").is_missing() {
        free.extend(["serviceAccountName", "serviceAccount"]);
    }
    pair.compare("spec.template", ground, &free);
    for field in [
        "spec.podFailurePolicy",
        "spec.backoffLimitPerIndex",
        "spec.successPolicy",
        "spec.managedBy",
    ] {
        pair.compare(field, ground, &[]);
    }
    pair.compare("spec.completionMode", ground, &[]);
    if spec["completionMode"] != "Indexed" {
        pair.compare("spec.completions", ground, &[]);
    }
}

fn pod(pair: &mut Pair) {
    pair.compare(
        "spec",
        Ground::Immutable,
        &[
            "image",
            "activeDeadlineSeconds",
            "tolerations",
            "terminationGracePeriodSeconds",
            "schedulingGates",
            "imagePullPolicy",
        ],
    );
}

fn service(pair: &mut Pair) {
    let (new, old) = (pair.new.key("spec"), pair.old.key("spec"));
    if new.key("type").is("ExternalName") || old.key("type").is("ExternalName") {
        return;
    }
    // An address that git leaves out stays as it is, and one that git adds may be the one it has.
    if new.key("clusterIP").is("None")
        || new.key("clusterIP").is_given() && old.key("clusterIP").is_given()
    {
        pair.fixed(&["spec.clusterIP"]);
    }
    if new.key("type").is("LoadBalancer") && old.key("type").is("LoadBalancer") {
        // A cloud's webhook may have set the class already.
        let ground = if old.key("loadBalancerClass").is_missing() {
            Ground::LikelyImmutable
        } else {
            Ground::Immutable
        };
        pair.compare("spec.loadBalancerClass", ground, &[]);
    }
}

fn claim(pair: &mut Pair) {
    pair.fixed(&["spec.accessModes", "spec.volumeMode", "spec.selector"]);
    // The server copies each of these to the other.
    let source = |claim: &Spot| {
        ["spec.dataSourceRef", "spec.dataSource"]
            .into_iter()
            .find(|field| !claim.get(field).is_missing())
    };
    match (source(pair.new), source(pair.old)) {
        (Some(new), Some(old)) if new != old => {}
        (new, old) => pair.fixed(new.or(old).as_slice()),
    }
    // Where git left these out the cluster chose, and git may now be naming its choice.
    for field in ["spec.storageClassName", "spec.volumeName"] {
        if !pair.old.get(field).value.is_null() {
            pair.fixed(&[field]);
        }
    }
    let size = |claim: &Spot| Quantity::of(claim.get("spec.resources.requests.storage").value);
    if let Some((_, old)) =
        size(pair.new).zip(size(pair.old)).filter(|(new, old)| new.nanos < old.nanos)
    {
        pair.refusals.push(
            Ground::Immutable,
            &pair.new.get("spec.resources.requests.storage").path,
            format!("cannot shrink from {old}"),
        );
    }
}

fn volume(pair: &mut Pair) {
    for source in ["csi", "nfs", "hostPath", "local", "iscsi", "fc", "cephfs", "rbd", "volumeMode"]
    {
        pair.compare(&format!("spec.{source}"), Ground::Immutable, &["controllerExpandSecretRef"]);
    }
    if pair.old.get("spec.nodeAffinity").is_given() {
        pair.fixed(&["spec.nodeAffinity"]);
    }
}

fn definition(pair: &mut Pair) {
    pair.fixed(&["spec.scope", "spec.names.kind"]);
    let versions = pair.new.get("spec.versions");
    let names: Vec<_> = versions.items().iter().map(|version| version.key("name").value).collect();
    let was_stored = pair
        .old
        .get("spec.versions")
        .items()
        .into_iter()
        .find(|version| version.value["storage"] == true);
    if let Some(name) = was_stored.and_then(|version| version.key("name").text())
        && !is_unknown(versions.value)
        && !names.iter().any(|kept| *kept == name || holds_unknown(kept))
    {
        let problem = format!(
            "drops `{name}`, in which objects are stored: a version must stay until it has left `status.storedVersions`"
        );
        pair.refusals.push(Ground::Immutable, &versions.path, problem);
    }
}

/// Server-side apply removes only what it once set, so the defaults of a rolling update outlive the strategy.
fn leftover_rolling_update(update: &Update, refusals: &mut Refusals) {
    let strategy = |object| Spot::new(object, &[]).get("spec.strategy");
    let (new, previous) = (strategy(update.manifest), strategy(update.previous));
    if update.method == Method::ServerSide
        && new.key("type").is("Recreate")
        && strategy(&update.live).key("type").is("RollingUpdate")
        && previous.key("rollingUpdate").is_missing()
    {
        let problem = "cannot become `Recreate` by server-side apply, which leaves the live object's defaulted `rollingUpdate` in place";
        refusals.push(Ground::Immutable, &new.key("type").path, problem);
    }
}
