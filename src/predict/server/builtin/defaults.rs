//! The defaults of built-in kinds that depend on other fields, or that are whole objects.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use super::super::Cause;
use crate::manifest::is_unknown;

type Fields = Map<String, Value>;

/// Fields to set in a value of this type. Null removes a field, and keeps its usual default away.
pub(in super::super) fn dependent_defaults(
    type_name: &str,
    fields: &Fields,
) -> Vec<(&'static str, Value, Cause)> {
    let get = |key: &str| fields.get(key).unwrap_or(&Value::Null);
    let unset = |defaults: Vec<(&'static str, Value)>, cause| {
        defaults
            .into_iter()
            .filter(|(key, _)| !fields.contains_key(*key))
            .map(|(key, value)| (key, value, cause))
            .collect::<Vec<_>>()
    };
    match type_name {
        "core.v1.Secret" => merge_string_data(fields),
        "core.v1.PersistentVolumeClaim" => unset(
            vec![("apiVersion", json!("v1")), ("kind", json!("PersistentVolumeClaim"))],
            Cause::Converted,
        ),
        "core.v1.ServicePort"
            if get("targetPort").is_null() || get("targetPort") == 0 || get("targetPort") == "" =>
        {
            vec![("targetPort", get("port").clone(), Cause::Defaulted)]
        }
        "batch.v1.Job" => job_defaults(get("spec"))
            .map(|spec| ("spec", spec, Cause::Defaulted))
            .into_iter()
            .collect(),
        "core.v1.PodSpec" => {
            let mut defaults = unset(
                vec![
                    ("securityContext", json!({})),
                    ("serviceAccountName", get("serviceAccount").clone()),
                ],
                Cause::Defaulted,
            );
            let cause = if fields.contains_key("serviceAccount") {
                Cause::Rewritten
            } else {
                Cause::Defaulted
            };
            defaults.extend(
                fields
                    .get("serviceAccountName")
                    .map(|name| ("serviceAccount", name.clone(), cause)),
            );
            defaults
        }
        _ => unset(when_unset(type_name, fields), Cause::Defaulted),
    }
}

fn when_unset(type_name: &str, fields: &Fields) -> Vec<(&'static str, Value)> {
    let get = |key: &str| fields.get(key).unwrap_or(&Value::Null);
    let only_if = |holds: bool, value: Value| if holds { value } else { Value::Null };
    let rolls = || get("type").is_null() || get("type") == "RollingUpdate";
    match type_name {
        "core.v1.Container" if is_unknown(get("image")) => {
            vec![("imagePullPolicy", get("image").clone())]
        }
        "core.v1.Container" if get("image").as_str().is_some_and(is_latest) => {
            vec![("imagePullPolicy", json!("Always"))]
        }
        "core.v1.Volume" if fields.keys().all(|key| key == "name") => vec![("emptyDir", json!({}))],
        "apps.v1.DeploymentStrategy" | "apps.v1.DaemonSetUpdateStrategy" if rolls() => {
            vec![("rollingUpdate", json!({}))]
        }
        "apps.v1.StatefulSetUpdateStrategy" if get("type").is_null() => {
            vec![("rollingUpdate", json!({}))]
        }
        "apps.v1.StatefulSetSpec" => vec![("persistentVolumeClaimRetentionPolicy", json!({}))],
        "core.v1.ServiceSpec" => {
            let balanced = get("type") == "LoadBalancer";
            let external = balanced
                || get("type") == "NodePort"
                || get("type") != "ExternalName" && get("externalIPs").is_array();
            vec![
                ("externalTrafficPolicy", only_if(external, json!("Cluster"))),
                ("internalTrafficPolicy", only_if(get("type") != "ExternalName", json!("Cluster"))),
                ("allocateLoadBalancerNodePorts", only_if(balanced, json!(true))),
                (
                    "sessionAffinityConfig",
                    only_if(
                        get("sessionAffinity") == "ClientIP",
                        json!({"clientIP": {"timeoutSeconds": 10800}}),
                    ),
                ),
            ]
        }
        "core.v1.PersistentVolumeSpec" => vec![
            ("persistentVolumeReclaimPolicy", json!("Retain")),
            ("volumeMode", json!("Filesystem")),
        ],
        "networking.v1.NetworkPolicySpec" if get("egress").is_array() => {
            vec![("policyTypes", json!(["Ingress", "Egress"]))]
        }
        "networking.v1.NetworkPolicySpec" => vec![("policyTypes", json!(["Ingress"]))],
        "rbac.v1.Subject" if get("kind") == "User" || get("kind") == "Group" => {
            vec![("apiGroup", json!("rbac.authorization.k8s.io"))]
        }
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => {
            vec![(
                "metrics",
                json!([{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}]),
            )]
        }
        "admissionregistration.v1.MutatingWebhook"
        | "admissionregistration.v1.ValidatingWebhook"
        | "admissionregistration.v1.MatchResources" => {
            vec![("namespaceSelector", json!({})), ("objectSelector", json!({}))]
        }
        "apiextensions.v1.CustomResourceDefinitionSpec" => {
            vec![("conversion", json!({"strategy": "None"}))]
        }
        "apiextensions.v1.CustomResourceDefinitionNames" => match get("kind").as_str() {
            Some(kind) => vec![
                ("singular", json!(kind.to_lowercase())),
                ("listKind", json!(format!("{kind}List"))),
            ],
            None => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// A CronJob's template has the same type, and gets none of these.
fn job_defaults(spec: &Value) -> Option<Value> {
    let mut spec = spec.as_object()?.clone();
    let runs_once = !spec.contains_key("completions") && !spec.contains_key("parallelism");
    let replaces =
        if spec.contains_key("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" };
    let retries = if spec.contains_key("backoffLimitPerIndex") { i32::MAX } else { 6 };
    let defaults = [
        ("parallelism", json!(1)),
        ("backoffLimit", json!(retries)),
        ("completionMode", json!("NonIndexed")),
        ("suspend", json!(false)),
        ("manualSelector", json!(false)),
        ("podReplacementPolicy", json!(replaces)),
    ];
    for (key, value) in defaults.into_iter().chain(runs_once.then(|| ("completions", json!(1)))) {
        spec.entry(key).or_insert(value);
    }
    Some(spec.into())
}

fn is_latest(image: &str) -> bool {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, tag)) => tag == "latest",
        None => digest.is_empty(),
    }
}

fn merge_string_data(fields: &Fields) -> Vec<(&'static str, Value, Cause)> {
    let Some(plain) = fields.get("stringData") else { return Vec::new() };
    let mut data = fields.get("data").cloned().unwrap_or_else(|| json!({}));
    match (data.as_object_mut(), plain.as_object()) {
        (Some(data), Some(plain)) => {
            let encode = |value: &Value| {
                value
                    .as_str()
                    .filter(|_| !is_unknown(value))
                    .map_or_else(|| value.clone(), |text| STANDARD.encode(text).into())
            };
            data.extend(plain.iter().map(|(key, value)| (key.clone(), encode(value))));
        }
        (Some(_), None) => data = plain.clone(),
        _ => {}
    }
    vec![("data", data, Cause::Defaulted), ("stringData", Value::Null, Cause::Defaulted)]
}
