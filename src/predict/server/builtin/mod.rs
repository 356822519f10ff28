//! What the server does to built-in kinds in code, where no schema shows it.

mod checks;
mod container;
mod data;
mod defaults;
mod extension;
mod immutable;
mod metadata;
mod names;
mod network;
mod pod;
mod rbac;
mod schedule;
mod workload;

use serde_json::Value;

use self::checks::{exactly_one_of, not_negative, one_word_of, positive, unique, within};
pub(super) use self::defaults::dependent_defaults;
pub(super) use self::immutable::validate_update;
use super::quantity::Quantity;
use super::refusal::{Problem, Refusals};
use super::spot::Spot;
use super::walk;
use crate::schema::Schema;

type Check = fn(&Spot, &mut Refusals);

pub(super) fn validate(schema: &Schema, object: &Value, refusals: &mut Refusals) {
    metadata::object(schema, &Spot::new(object, &[]), refusals);
    walk(&schema.root, object, &mut Vec::new(), &mut |node, value, path| {
        if let Some(check) = node.type_name().and_then(check_for).filter(|_| value.is_object()) {
            check(&Spot::new(value, path), refusals);
        }
    });
}

fn check_for(type_name: &str) -> Option<Check> {
    Some(match type_name {
        "meta.v1.LabelSelector" => metadata::selector,
        "core.v1.PodTemplateSpec" => metadata::template,
        "core.v1.Pod" => pod::pod,
        "core.v1.PodSpec" => pod::spec,
        "core.v1.Volume" => pod::volume,
        "core.v1.KeyToPath" => pod::projected_key,
        "core.v1.Toleration" => pod::toleration,
        "core.v1.NodeSelector" => pod::node_selector,
        "core.v1.NodeSelectorRequirement" => pod::node_requirement,
        "core.v1.PreferredSchedulingTerm" | "core.v1.WeightedPodAffinityTerm" => pod::weighted_term,
        "core.v1.Container" => container::container,
        "core.v1.EnvVar" => container::variable,
        "core.v1.EnvFromSource" => container::variable_source,
        "core.v1.Probe" => container::probe,
        "core.v1.ResourceRequirements" => container::resources,
        "core.v1.SecurityContext" => container::security,
        "apps.v1.DeploymentSpec" => workload::deployment,
        "apps.v1.StatefulSetSpec" => workload::stateful_set,
        "apps.v1.DaemonSetSpec" => workload::daemon_set,
        "apps.v1.ReplicaSetSpec" => workload::replicated,
        "batch.v1.JobSpec" => workload::job,
        "batch.v1.CronJobSpec" => schedule::cron_job,
        "autoscaling.v1.HorizontalPodAutoscalerSpec"
        | "autoscaling.v2.HorizontalPodAutoscalerSpec" => workload::autoscaler,
        "autoscaling.v2.MetricSpec" => workload::metric,
        "policy.v1.PodDisruptionBudgetSpec" => workload::budget,
        "scheduling.v1.PriorityClass" => workload::priority_class,
        "core.v1.ServiceSpec" => network::service,
        "networking.v1.IngressSpec" => network::ingress,
        "networking.v1.IngressBackend" => network::backend,
        "networking.v1.NetworkPolicySpec" => network::policy,
        "networking.v1.NetworkPolicyPeer" => network::peer,
        "networking.v1.NetworkPolicyPort" => network::policy_port,
        "core.v1.ConfigMap" => data::config_map,
        "core.v1.Secret" => data::secret,
        "core.v1.PersistentVolumeClaimSpec" => data::claim,
        "core.v1.PersistentVolumeSpec" => data::volume,
        "rbac.v1.Role" | "rbac.v1.ClusterRole" => rbac::role,
        "rbac.v1.RoleBinding" | "rbac.v1.ClusterRoleBinding" => rbac::binding,
        "apiextensions.v1.CustomResourceDefinition" => extension::definition,
        "admissionregistration.v1.MutatingWebhook"
        | "admissionregistration.v1.ValidatingWebhook" => extension::webhook,
        _ => return None,
    })
}
