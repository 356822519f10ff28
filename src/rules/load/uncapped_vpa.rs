use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::model::{Placed, Role, Sought};
use crate::rules::{Change, Finding, Outcome, Rule};

pub const RULE: Rule = Rule::new("load/uncapped-vpa", include_str!("uncapped_vpa.md"), check);

const MODE: &str = "spec.updatePolicy.updateMode";
const POLICIES: &str = "spec.resourcePolicy.containerPolicies";

fn check(change: &Change) -> Vec<Finding> {
    let is_autoscaler = |placed: &Placed| placed.is("autoscaling.k8s.io", "VerticalPodAutoscaler");
    change.resources().filter(is_autoscaler).filter_map(|vpa| uncapped(change, vpa)).collect()
}

fn uncapped(change: &Change, vpa: Placed) -> Option<Finding> {
    let body = vpa.body();
    if is_off(body.at(MODE))
        || holds_unknown(body.at(MODE))
        || holds_unknown(body.at("spec.resourcePolicy"))
    {
        return None;
    }
    let policies = body.items_at(POLICIES);
    let position = |name: &str| policies.iter().position(|policy| policy["containerName"] == name);
    let (name, index) = containers(vpa).into_iter().find_map(|(name, container)| {
        // A container's own policy replaces the wildcard; the two are not merged.
        let index = position(name).or_else(|| position("*"));
        let policy = index.and_then(|index| policies.get(index)).unwrap_or(&Value::Null);
        grows_freely(policy, container).then_some((name, index))
    })?;
    if is_capped_elsewhere(vpa) {
        return None;
    }
    let was_off = change.earlier(vpa).is_some_and(|old| is_off(old.body().at(MODE)));
    let field = match index {
        Some(index) if !was_off => FieldPath::of(POLICIES).index(index).key("maxAllowed"),
        _ => FieldPath::of(MODE),
    };
    let target = body.str_at("spec.targetRef.name").unwrap_or(&vpa.id.name);
    let whose = if name == "*" { String::new() } else { format!(" for container `{name}`") };
    let message = format!(
        "The CPU request of `{target}` can grow without limit: this autoscaler applies its own \
         recommendations, so a busy loop is given ever more CPU, and nodes are added to fit it. \
         Set `maxAllowed.cpu`{whose} in `resourcePolicy.containerPolicies`."
    );
    Some(vpa.warning(Outcome::Runtime, field, message))
}

/// Without quotes, `Off` is a boolean.
fn is_off(mode: &Value) -> bool {
    *mode == "Off" || *mode == false
}

/// The target's containers; if git does not render it, those that the policies name.
fn containers(vpa: Placed<'_>) -> Vec<(&str, &Value)> {
    let rendered = target(vpa)
        .map_or(&[][..], |target| target.body().items_at("spec.template.spec.containers"));
    let named =
        rendered.iter().filter_map(|container| Some((container.str_at("name")?, container)));
    let policies = vpa.body().items_at(POLICIES).iter();
    let mut containers: Vec<_> = match rendered {
        [] => policies
            .filter_map(|policy| Some((policy.str_at("containerName")?, &Value::Null)))
            .collect(),
        _ => named.collect(),
    };
    if containers.is_empty() {
        containers.push(("*", &Value::Null));
    }
    containers
}

fn target(vpa: Placed<'_>) -> Option<Placed<'_>> {
    let key = vpa.references_as(Role::Scaled).next()?.to;
    vpa.snapshot.in_sight(key)
}

fn grows_freely(policy: &Value, container: &Value) -> bool {
    let controls_cpu = policy["controlledResources"].is_null()
        || policy.strings_at("controlledResources").contains(&"cpu");
    // A request never passes a limit that the autoscaler leaves alone.
    let held_by_limit = policy["controlledValues"] == "RequestsOnly"
        && !container.at("resources.limits.cpu").is_null();
    controls_cpu
        && !is_off(&policy["mode"])
        && !held_by_limit
        && policy.at("maxAllowed.cpu").is_null()
}

fn is_capped_elsewhere(vpa: Placed) -> bool {
    let (snapshot, cluster) = (vpa.snapshot, vpa.cluster());
    let limits_cpu = |range: &Placed| {
        range.body().items_at("spec.limits").iter().any(|limit| !limit.at("max.cpu").is_null())
    };
    let caps_every_recommendation = |deployment: &Placed| {
        deployment.body().has_text(&|text| text.contains("recommendation-max-allowed-cpu"))
    };
    let deployments = Sought::kind("apps", "Deployment").in_cluster(cluster);
    snapshot.in_namespace(cluster, "", "LimitRange", vpa.namespace()).iter().any(limits_cpu)
        || snapshot
            .named_like(deployments, |name| name.contains("recommender"))
            .iter()
            .any(caps_every_recommendation)
}
