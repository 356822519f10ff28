//! The Kubernetes releases that serve each built-in API, where that is not all of them.

use std::ops::Range;

const NEVER: u32 = u32::MAX;
/// The oldest minor version that a large provider still supports, for a fee.
pub const OLDEST_SUPPORTED: u32 = 30;

/// API versions, kinds, and the minor versions of Kubernetes 1 that serve them. The API server's binary forgets an
/// API when it drops it, so this table is not generated.
const APIS: [(&str, &str, Range<u32>); 30] = [
    (
        "extensions/v1beta1",
        "Deployment DaemonSet ReplicaSet NetworkPolicy PodSecurityPolicy",
        0..16,
    ),
    ("apps/v1beta1 apps/v1beta2", "Deployment DaemonSet ReplicaSet StatefulSet", 0..16),
    ("extensions/v1beta1 networking.k8s.io/v1beta1", "Ingress IngressClass", 0..22),
    (
        "admissionregistration.k8s.io/v1beta1",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        0..22,
    ),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 0..22),
    ("apiregistration.k8s.io/v1beta1", "APIService", 0..22),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 0..22),
    ("coordination.k8s.io/v1beta1", "Lease", 0..22),
    ("rbac.authorization.k8s.io/v1beta1", "Role RoleBinding ClusterRole ClusterRoleBinding", 0..22),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 0..22),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", 0..22),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler", 0..25),
    ("batch/v1beta1", "CronJob", 0..25),
    ("discovery.k8s.io/v1beta1", "EndpointSlice", 0..25),
    ("events.k8s.io/v1beta1", "Event", 0..25),
    ("node.k8s.io/v1beta1", "RuntimeClass", 0..25),
    ("policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy", 0..25),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler", 0..26),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", 20..26),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 21..27),
    ("flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", 23..29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema PriorityLevelConfiguration", 26..32),
    (
        "batch/v1 discovery.k8s.io/v1 policy/v1",
        "CronJob EndpointSlice PodDisruptionBudget",
        21..NEVER,
    ),
    ("autoscaling/v2", "HorizontalPodAutoscaler", 23..NEVER),
    ("storage.k8s.io/v1", "CSIStorageCapacity", 24..NEVER),
    ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration", 29..NEVER),
    (
        "admissionregistration.k8s.io/v1",
        "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
        30..NEVER,
    ),
    ("networking.k8s.io/v1", "IPAddress ServiceCIDR", 33..NEVER),
    (
        "resource.k8s.io/v1",
        "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
        34..NEVER,
    ),
    ("storage.k8s.io/v1", "VolumeAttributesClass", 34..NEVER),
];

pub(super) fn serving(api_version: &str, kind: &str) -> Option<Range<u32>> {
    let names = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    APIS.into_iter()
        .find(|(versions, kinds, _)| names(versions, api_version) && names(kinds, kind))
        .map(|(.., releases)| releases)
}

pub(super) fn is_removed(releases: &Range<u32>) -> bool {
    releases.end != NEVER
}

/// The minor version in `1.34`, `v1.34.3` or `1.34+`.
pub(super) fn minor(version: &str) -> Option<u32> {
    version
        .trim_start_matches('v')
        .strip_prefix("1.")?
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
