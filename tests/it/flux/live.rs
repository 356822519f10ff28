//! What the test cluster holds, and the little that must be done in place of Kubernetes' controllers.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value, json};

use crate::engine::cluster::Cluster;

const FLUX: [(&str, &str, &str); 5] = [
    ("apis/kustomize.toolkit.fluxcd.io/v1", "kustomizations", "Kustomization"),
    ("apis/helm.toolkit.fluxcd.io/v2", "helmreleases", "HelmRelease"),
    ("apis/source.toolkit.fluxcd.io/v1", "gitrepositories", "GitRepository"),
    ("apis/source.toolkit.fluxcd.io/v1", "helmrepositories", "HelmRepository"),
    ("apis/source.toolkit.fluxcd.io/v1", "helmcharts", "HelmChart"),
];
const WORKING: [(&str, &str, &str); 2] = [
    ("apis/apps/v1", "deployments", "Deployment"),
    ("api/v1", "persistentvolumeclaims", "PersistentVolumeClaim"),
];
const OTHERS: [(&str, &str, &str); 10] = [
    ("api/v1", "namespaces", "Namespace"),
    ("api/v1", "configmaps", "ConfigMap"),
    ("api/v1", "secrets", "Secret"),
    ("api/v1", "services", "Service"),
    ("api/v1", "serviceaccounts", "ServiceAccount"),
    ("apis/batch/v1", "cronjobs", "CronJob"),
    ("apis/networking.k8s.io/v1", "ingresses", "Ingress"),
    ("apis/rbac.authorization.k8s.io/v1", "roles", "Role"),
    ("apis/rbac.authorization.k8s.io/v1", "rolebindings", "RoleBinding"),
    ("apis/apiextensions.k8s.io/v1", "customresourcedefinitions", "CustomResourceDefinition"),
];

#[derive(Clone)]
pub struct Object {
    pub kind: &'static str,
    path: String,
    pub body: Value,
}

impl Object {
    pub fn name(&self) -> &str {
        self.body["metadata"]["name"].as_str().unwrap()
    }

    fn namespace(&self) -> Option<&str> {
        self.body["metadata"]["namespace"].as_str()
    }

    /// `Kind/namespace/name`, or `Kind/name`.
    pub fn id(&self) -> String {
        let parts = [Some(self.kind), self.namespace(), Some(self.name())];
        parts.into_iter().flatten().collect::<Vec<_>>().join("/")
    }

    /// A change's name is a word of its namespaces and of its cluster-wide objects.
    pub fn belongs_to(&self, change: &str) -> bool {
        self.namespace().unwrap_or(self.name()).split(['-', '.']).any(|word| word == change)
    }

    pub fn is_terminating(&self) -> bool {
        !self.body["metadata"]["deletionTimestamp"].is_null()
    }

    pub fn is_suspended(&self) -> bool {
        self.body["spec"]["suspend"] == true
    }

    pub fn ready(&self) -> &Value {
        let mut conditions = self.body["status"]["conditions"].as_array().into_iter().flatten();
        conditions.find(|condition| condition["type"] == "Ready").unwrap_or(&Value::Null)
    }

    /// What a manifest can set, less the marks by which Flux and Helm know their own.
    pub fn content(&self) -> Value {
        const OWNERS: [&str; 3] = ["toolkit.fluxcd.io/name", "meta.helm.sh/", "/managed-by"];
        let mut content = self.body.clone();
        let metadata = content["metadata"].take();
        content["status"].take();
        let marks = ["labels", "annotations"].map(|key| {
            let mut own = metadata[key].as_object().cloned().unwrap_or_default();
            own.retain(|key, _| !OWNERS.iter().any(|owner| key.contains(owner)));
            own
        });
        json!([marks, content])
    }

    /// It may be gone by now, which the next look shows.
    pub fn patch(&self, cluster: &Cluster, part: &str, patch: &Value) {
        let path = format!("{}{part}?fieldManager=recorder", self.path);
        let _ = cluster.send(Method::PATCH, &path, "application/merge-patch+json", patch);
    }

    pub fn delete(&self, cluster: &Cluster) {
        let _ = cluster.send(Method::DELETE, &self.path, "", &Value::Null);
    }
}

fn list(cluster: &Cluster, kinds: &[(&str, &str, &'static str)]) -> Vec<Object> {
    let mut found = Vec::new();
    for (api, plural, kind) in kinds {
        let only = if *kind == "Secret" { "?labelSelector=owner!=helm" } else { "" };
        let all = cluster.get(&format!("/{api}/{plural}{only}")).unwrap();
        for body in all["items"].as_array().unwrap() {
            let (name, within) = (&body["metadata"]["name"], &body["metadata"]["namespace"]);
            let within = within.as_str().map(|name| format!("/namespaces/{name}"));
            let path =
                format!("/{api}{}/{plural}/{}", within.unwrap_or_default(), name.as_str().unwrap());
            found.push(Object { kind, path, body: body.clone() });
        }
    }
    found
}

pub fn flux_objects(cluster: &Cluster) -> Vec<Object> {
    list(cluster, &FLUX)
}

/// By their ids.
pub fn deployed_objects(cluster: &Cluster) -> BTreeMap<String, Object> {
    let all = list(cluster, &[&WORKING[..], &OTHERS].concat()).into_iter();
    all.filter(|own| !own.is_terminating()).map(|own| (own.id(), own)).collect()
}

/// Makes every Deployment available and every claim bound, since Flux and Helm wait for that.
pub fn report_health(cluster: &Cluster) {
    for object in list(cluster, &WORKING) {
        let Object { kind, body, .. } = &object;
        let (count, generation) = (&body["spec"]["replicas"], &body["metadata"]["generation"]);
        let status = match *kind {
            "Deployment" if body["status"]["observedGeneration"] != *generation => json!({
                "observedGeneration": generation, "replicas": count, "updatedReplicas": count,
                "readyReplicas": count, "availableReplicas": count, "conditions": [
                    {"type": "Available", "status": "True"},
                    {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}),
            "PersistentVolumeClaim" if body["status"]["phase"] != "Bound" => {
                json!({"phase": "Bound"})
            }
            _ => continue,
        };
        object.patch(cluster, "/status", &json!({ "status": status }));
    }
}

/// The Namespaces that the changes delete are empty, so nothing is to be done first.
pub fn finish_deletions(cluster: &Cluster) {
    let path = "/api/v1/namespaces";
    let all = cluster.get(&format!("{path}?fieldSelector=status.phase=Terminating")).unwrap();
    for mut namespace in all["items"].as_array().unwrap().clone() {
        namespace["spec"] = json!({});
        let path = format!("{path}/{}/finalize", namespace["metadata"]["name"].as_str().unwrap());
        let _ = cluster.send(Method::PUT, &path, "application/json", &namespace);
    }
}

/// Applies a Flux object as `flux bootstrap` does.
pub fn bootstrap(cluster: &Cluster, object: &Value) {
    let (api, plural, _) = FLUX.iter().find(|(.., kind)| object["kind"] == *kind).unwrap();
    let [namespace, name] =
        ["namespace", "name"].map(|key| object["metadata"][key].as_str().unwrap());
    let path =
        format!("/{api}/namespaces/{namespace}/{plural}/{name}?fieldManager=kustomize-controller");
    cluster.send(Method::PATCH, &path, "application/apply-patch+yaml", object).unwrap();
}
