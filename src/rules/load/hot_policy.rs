use crate::manifest::FieldPath;
use crate::model::Placed;
use crate::model::kyverno::{is_policy, matched_kinds, scans_in_background};
use crate::model::workload::items;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, listed};

pub const RULE: Rule = Rule::new("load/hot-policy", include_str!("hot_policy.md"), check);

/// Kinds that are rewritten every few seconds, or created in floods.
const HOT: [&str; 7] =
    ["Lease", "EndpointSlice", "Endpoints", "Event", "CiliumEndpoint", "EphemeralReport", "*"];

fn check(change: &Change) -> Vec<Finding> {
    change.resources().filter(is_policy).flat_map(hot_rules).collect()
}

fn hot_rules(policy: Placed) -> Vec<Finding> {
    let rules = items(policy.body(), &FieldPath::default(), "spec.rules")
        .into_iter()
        .filter(|(_, rule)| scans_in_background(policy, rule));
    let finding = |(field, rule)| {
        let mut hot = matched_kinds(rule, &field);
        hot.retain(|matched| {
            HOT.contains(&matched.selector.kind) && matched.selector.subresource.is_empty()
        });
        let kinds = listed(hot.iter().map(|matched| {
            if matched.selector.kind == "*" {
                "every kind, Lease and Event included".into()
            } else {
                format!("`{}`", matched.selector.kind)
            }
        }));
        let message = format!(
            "Kyverno's reports controller will never rest: {} is scanned in the background and covers {kinds}, whose objects change all the time, and each change is scanned again. Set `background: false`, or match other kinds.",
            policy.title()
        );
        Some(
            policy
                .warning(Outcome::Runtime, hot.first()?.field.clone(), message)
                .unsafe_fix([Edit::Set(FieldPath::of("spec.background"), false.into())]),
        )
    };
    rules.filter_map(finding).collect()
}
