//! Controllers of pods, and what scales and protects them.

use super::names::Name;
use super::{Refusals, Spot, not_negative, one_word_of, pod, positive, within};
use crate::manifest::holds_unknown;

pub(super) fn replicated(spec: &Spot, refusals: &mut Refusals) {
    not_negative(spec, &["replicas", "minReadySeconds"], refusals);
    pod::template_mounts(spec, refusals);
    one_word_of(&spec.get("template.spec.restartPolicy"), &["Always"], refusals);
    if spec.get("template.spec.activeDeadlineSeconds").is_given() {
        refusals.invalid(
            &spec.get("template.spec.activeDeadlineSeconds"),
            "can only be set on pods that end, such as a Job's",
        );
    }
    let (selector, labels) = (spec.key("selector"), spec.get("template.metadata.labels"));
    if selector.key("matchLabels").is_missing() && selector.key("matchExpressions").is_missing() {
        refusals.invalid(&selector, "is required, and must name at least one label");
    }
    if holds_unknown(labels.value) {
        return;
    }
    for (key, wanted) in selector.key("matchLabels").entries() {
        if let Some(wanted) = wanted
            .value
            .as_str()
            .filter(|text| !holds_unknown(wanted.value) && labels.value[key] != *text)
        {
            refusals.invalid(
                &labels.key(key),
                format!(
                    "must be `{wanted}`: the selector has to match the labels of the pod template"
                ),
            );
        }
    }
    for requirement in selector
        .key("matchExpressions")
        .items()
        .iter()
        .filter(|requirement| !holds_unknown(requirement.value))
    {
        let label = requirement.key("key").text().and_then(|key| labels.value.get(key));
        let listed =
            requirement.key("values").items().iter().any(|value| Some(value.value) == label);
        let holds = match requirement.key("operator").text() {
            Some("In") => listed,
            Some("NotIn") => !listed,
            Some("Exists") => label.is_some(),
            _ => label.is_none(),
        };
        if !holds {
            refusals.invalid(requirement, "does not match the labels of the pod template");
        }
    }
}

pub(super) fn deployment(spec: &Spot, refusals: &mut Refusals) {
    replicated(spec, refusals);
    strategy(&spec.key("strategy"), "Recreate", refusals);
    not_negative(spec, &["revisionHistoryLimit"], refusals);
    let deadline = spec.key("progressDeadlineSeconds");
    if deadline
        .int()
        .is_some_and(|deadline| deadline <= spec.key("minReadySeconds").int().unwrap_or(0))
    {
        refusals.expected(&deadline, "above `minReadySeconds`");
    }
}

pub(super) fn stateful_set(spec: &Spot, refusals: &mut Refusals) {
    replicated(spec, refusals);
    strategy(&spec.key("updateStrategy"), "OnDelete", refusals);
    for (_, policy) in spec.key("persistentVolumeClaimRetentionPolicy").entries() {
        one_word_of(&policy, &["Retain", "Delete"], refusals);
    }
}

pub(super) fn daemon_set(spec: &Spot, refusals: &mut Refusals) {
    replicated(spec, refusals);
    let strategy = spec.key("updateStrategy");
    one_word_of(&strategy.key("type"), &["RollingUpdate", "OnDelete"], refusals);
    let (surge, unavailable) =
        (strategy.get("rollingUpdate.maxSurge"), strategy.get("rollingUpdate.maxUnavailable"));
    if strategy.key("type").is("RollingUpdate")
        && surge.is_given()
        && unavailable.is_given()
        && is_zero(&surge) == is_zero(&unavailable)
    {
        refusals.invalid(
            &strategy.key("rollingUpdate"),
            "must have exactly one of `maxSurge` and `maxUnavailable` (1 by default) above 0",
        );
    }
}

fn strategy(strategy: &Spot, other: &str, refusals: &mut Refusals) {
    let rolling = strategy.key("rollingUpdate");
    // Newer versions let a StatefulSet be recreated too.
    if !strategy.key("type").is("Recreate") {
        one_word_of(&strategy.key("type"), &["RollingUpdate", other], refusals);
    }
    if strategy.key("type").is(other) && rolling.is_given() {
        refusals.invalid(&rolling, format!("cannot be set with `type: {other}`"));
    }
    if other == "Recreate" {
        let (surge, unavailable) = (rolling.key("maxSurge"), rolling.key("maxUnavailable"));
        count_or_share(&surge, i64::MAX, refusals);
        count_or_share(&unavailable, 100, refusals);
        if is_zero(&surge) && is_zero(&unavailable) {
            refusals.invalid(&unavailable, "cannot be 0 when `maxSurge` is 0");
        }
    }
}

fn is_zero(spot: &Spot) -> bool {
    spot.int() == Some(0) || spot.is("0%")
}

fn count_or_share(spot: &Spot, most_percent: i64, refusals: &mut Refusals) {
    let is_share = |text: &str| {
        text.strip_suffix('%')
            .and_then(|share| share.parse().ok())
            .is_some_and(|share| (0..=most_percent).contains(&share))
    };
    if spot.int().is_some_and(i64::is_negative) || spot.text().is_some_and(|text| !is_share(text)) {
        refusals.expected(spot, "a count without quotes, or a share such as `25%`");
    }
}

pub(super) fn job(spec: &Spot, refusals: &mut Refusals) {
    not_negative(
        spec,
        &[
            "parallelism",
            "completions",
            "backoffLimit",
            "activeDeadlineSeconds",
            "ttlSecondsAfterFinished",
        ],
        refusals,
    );
    pod::template_mounts(spec, refusals);
    let policy = spec.get("template.spec.restartPolicy");
    if policy.is("Always") {
        refusals.invalid(
            &policy,
            "must be `Never` or `OnFailure` in a Job, and is `Always` unless it is set",
        );
    } else if spec.key("podFailurePolicy").is_given() {
        one_word_of(&policy, &["Never"], refusals);
    }
}

pub(super) fn autoscaler(spec: &Spot, refusals: &mut Refusals) {
    let (least, most) = (spec.key("minReplicas").int(), spec.key("maxReplicas"));
    not_negative(spec, &["minReplicas"], refusals);
    if let Some(least) = least.filter(|least| most.int().is_some_and(|most| most < *least)) {
        refusals.expected(&most, &format!("at least `minReplicas`, which is {least}"));
    }
    if spec.get("scaleTargetRef.kind").is_not(&["ReplicationController"]) {
        refusals.require(&spec.get("scaleTargetRef.apiVersion"));
    }
    for key in ["scaleTargetRef.kind", "scaleTargetRef.name"] {
        Name::PathSegment.check(&spec.get(key), refusals);
    }
    for rules in ["behavior.scaleUp", "behavior.scaleDown"].map(|key| spec.get(key)) {
        within(&rules.key("stabilizationWindowSeconds"), 0, 3600, refusals);
        one_word_of(&rules.key("selectPolicy"), &["Max", "Min", "Disabled"], refusals);
        for policy in rules.key("policies").items() {
            one_word_of(&policy.key("type"), &["Pods", "Percent"], refusals);
            within(&policy.key("periodSeconds"), 1, 1800, refusals);
        }
    }
}

pub(super) fn metric(metric: &Spot, refusals: &mut Refusals) {
    let types = ["Resource", "ContainerResource", "Pods", "Object", "External"];
    let fields = ["resource", "containerResource", "pods", "object", "external"];
    one_word_of(&metric.key("type"), &types, refusals);
    if let Some((_, field)) = types.iter().zip(fields).find(|(name, _)| metric.key("type").is(name))
    {
        let target = metric.key(field).key("target");
        refusals.require(&metric.key(field));
        if metric.key(field).is_given() && field.ends_with("esource") {
            refusals.require(&metric.key(field).key("name"));
        }
        positive(&target.key("averageUtilization"), refusals);
        one_word_of(&target.key("type"), &["Utilization", "AverageValue", "Value"], refusals);
        if target.is_given()
            && ["averageUtilization", "averageValue", "value"]
                .iter()
                .all(|key| target.key(key).is_missing())
        {
            refusals.invalid(&target, "needs `averageUtilization`, `averageValue` or `value`");
        }
    }
}

pub(super) fn budget(spec: &Spot, refusals: &mut Refusals) {
    if let [first, second] = spec.given(&["minAvailable", "maxUnavailable"])[..] {
        refusals.invalid(&spec.key(second), format!("cannot be set together with `{first}`"));
    }
    count_or_share(&spec.key("minAvailable"), 100, refusals);
    count_or_share(&spec.key("maxUnavailable"), 100, refusals);
}

pub(super) fn priority_class(class: &Spot, refusals: &mut Refusals) {
    if class.get("metadata.name").text().is_some_and(|name| !name.starts_with("system-")) {
        within(&class.key("value"), i32::MIN.into(), 1_000_000_000, refusals);
    }
}
