use std::collections::BTreeSet;

use super::rights::Rights;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::Placed;
use crate::model::kyverno::{is_policy, matched_kinds, policies, scans_in_background};
use crate::model::workload::items;
use crate::rules::{Change, Finding, Outcome, Rule, listed};
use crate::schema::is_built_in_group;

pub const RULE: Rule = Rule::new("policy/missing-rbac", include_str!("missing_rbac.md"), check);

const CLEANUPS: [&str; 2] = ["ClusterCleanupPolicy", "CleanupPolicy"];

/// What a rule has a controller do to a kind.
struct Demand<'a> {
    controller: &'static str,
    verbs: &'static [&'static str],
    group: Option<&'a str>,
    kind: &'a str,
    field: FieldPath,
}

fn check(change: &Change) -> Vec<Finding> {
    // A change to a role concerns every policy of its cluster.
    let old = change.scope.iter().flat_map(|key| change.before.resources_in(key));
    let roles = old.filter(|own| own.is("rbac.authorization.k8s.io", "ClusterRole"));
    let clusters: BTreeSet<_> = roles.map(|own| own.cluster()).collect();
    if clusters.is_empty() && !change.resources().any(|own| own.id.group == "kyverno.io")
        || !may_shift_rights(change)
    {
        return Vec::new();
    }
    let all_in = |cluster| {
        let of_kind = move |kind| change.after.in_cluster(cluster, "kyverno.io", kind);
        policies(change.after, cluster).chain(CLEANUPS.into_iter().flat_map(of_kind))
    };
    let is_cleanup = |own: &Placed| CLEANUPS.iter().any(|kind| own.is("kyverno.io", kind));
    let elsewhere = change.resources().filter(|own| !clusters.contains(own.cluster()));
    let elsewhere = elsewhere.filter(|own| is_policy(own) || is_cleanup(own));
    let concerned = clusters.iter().copied().flat_map(all_in).chain(elsewhere);
    let unmet_of = |policy| demands(policy).into_iter().filter_map(move |own| unmet(policy, &own));
    concerned.flat_map(unmet_of).collect()
}

/// Otherwise the answer is what it was, and it takes all the roles of a cluster to find.
fn may_shift_rights(change: &Change) -> bool {
    const GROUPS: [&str; 3] = ["kyverno.io", "rbac.authorization.k8s.io", "apiextensions.k8s.io"];
    change.alters(|own| GROUPS.contains(&own.id.group.as_str()).then_some(own.digest))
        || change.applications().any(|own| own.lacks_chart("kyverno"))
}

fn demands<'a>(policy: Placed<'a>) -> Vec<Demand<'a>> {
    let written = |verbs, field: FieldPath, target: &'a Value| {
        let group = target
            .str_at("apiVersion")
            .map(|version| version.rsplit_once('/').map_or("", |(group, _)| group));
        Some(Demand {
            controller: "background",
            verbs,
            group,
            kind: target.str_at("kind")?,
            field: field.key("kind"),
        })
    };
    // Only a cleanup policy has its `match` outside a rule.
    let cleaned = matched_kinds(&policy.body()["spec"], &FieldPath::of("spec")).into_iter();
    let mut demands = Vec::from_iter(cleaned.map(|matched| Demand {
        controller: "cleanup",
        verbs: &["list", "delete"],
        group: Some(matched.selector.group).filter(|group| *group != "*"),
        kind: matched.selector.kind,
        field: matched.field,
    }));
    for (field, rule) in items(policy.body(), &FieldPath::default(), "spec.rules") {
        let verbs: &[_] = if rule.is_true_at("generate.synchronize") {
            &["create", "update", "delete"]
        } else {
            &["create"]
        };
        let generated = items(rule, &field, "generate.foreach")
            .into_iter()
            .chain([(field.key("generate"), &rule["generate"])]);
        demands.extend(generated.filter_map(|(field, target)| written(verbs, field, target)));
        demands.extend(
            items(rule, &field, "mutate.targets")
                .into_iter()
                .filter_map(|(field, target)| written(&["update"], field, target)),
        );
        // Built-in kinds are covered by `view`, and a kind without its group could be anything.
        let scanned = matched_kinds(rule, &field).into_iter().filter(|matched| {
            scans_in_background(policy, rule) && !is_built_in_group(matched.selector.group)
        });
        demands.extend(scanned.map(|matched| Demand {
            controller: "reports",
            verbs: &["get", "list", "watch"],
            group: Some(matched.selector.group),
            kind: matched.selector.kind,
            field: matched.field,
        }));
    }
    demands.retain(|demand| {
        demand.kind.chars().all(char::is_alphanumeric)
            && demand
                .group
                .is_none_or(|group| !group.contains(['{', '*']) && !group.ends_with("kyverno.io"))
    });
    demands
}

fn unmet(policy: Placed, demand: &Demand) -> Option<Finding> {
    let Demand { controller, group, kind, .. } = *demand;
    let rights = Rights::of(policy.snapshot, policy.cluster(), controller)?;
    let plural = policy.snapshot.plural_of(group.unwrap_or_default(), kind);
    let lacking: Vec<_> = demand
        .verbs
        .iter()
        .filter(|verb| !rights.allow(verb, group, &plural))
        .map(|verb| format!("`{verb}`"))
        .collect();
    let (outcome, consequence) = match controller {
        "reports" => (Outcome::NoEffect, "will report on no existing resource"),
        _ => (Outcome::SyncFails, "will be refused by Kyverno, or do nothing"),
    };
    let message = format!(
        "{} {consequence}: the {controller} controller needs {} on `{plural}`, and no ClusterRole in this repository grants it that. Add one with the label `rbac.kyverno.io/aggregate-to-{controller}-controller: \"true\"`.",
        policy.title(),
        listed(lacking.iter().cloned())
    );
    (!lacking.is_empty())
        .then(|| policy.warning(outcome, demand.field.clone(), message).about(plural))
}
