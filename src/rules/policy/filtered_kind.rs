use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::filters::Filters;
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::model::Placed;
use crate::model::kyverno::{self, MatchedKind};
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("policy/filtered-kind", include_str!("filtered_kind.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let has_policy = change.resources().any(|own| own.id.group == "kyverno.io");
    if !has_policy && !change.applications().any(|own| Filters::may_come_from(change.after, own)) {
        return Vec::new();
    }
    let clusters: BTreeSet<_> = change.applications().map(|own| own.cluster.as_str()).collect();
    clusters.into_iter().flat_map(|cluster| hidden_in(change, cluster)).collect()
}

fn hidden_in(change: &Change, cluster: &str) -> Vec<Finding> {
    let filters = LazyCell::new(|| Filters::of(change.after, cluster));
    let mut findings = Vec::new();
    for policy in kyverno::policies(change.after, cluster) {
        let Some(filters) = &*filters else { break };
        // A change to the filters alone can hide a policy that it does not touch.
        let in_scope = [&policy.application.key, &filters.application.key]
            .iter()
            .any(|key| change.scope.contains(*key));
        if in_scope && *policy.body().at("spec.admission") != false {
            let rules = policy.body().items_at("spec.rules").iter().enumerate();
            findings.extend(rules.filter_map(|(index, rule)| hidden(policy, index, rule, filters)));
        }
    }
    findings
}

fn hidden(policy: Placed, index: usize, rule: &Value, filters: &Filters) -> Option<Finding> {
    let kinds = kyverno::matched_kinds(rule, &FieldPath::of("spec.rules").index(index));
    let hidden: Vec<_> = kinds
        .iter()
        .filter_map(|kind| Some((kind, entry_hiding(policy, kind, filters)?)))
        .collect();
    let (kind, entry) = hidden.first()?;
    let severity = if is_only_an_audit(policy, rule) {
        Severity::Notice
    } else if filters.rendered && hidden.len() == kinds.len() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let origin = if filters.rendered { "" } else { ", by its chart's defaults and values," };
    let message = format!(
        "Rule `{}` will not see any {} at admission: the `resourceFilters` of `{}`{origin} hold `{entry}`, \
         and Kyverno drops those requests before it looks at a policy. Take that entry out, in \
         the chart with `config.resourceFiltersExclude`.",
        rule.str_at("name").unwrap_or_default(),
        kind.selector.kind,
        filters.application.name,
    );
    Some(policy.finding(severity, Outcome::NoEffect, kind.field.clone(), message))
}

fn entry_hiding<'a>(policy: Placed, kind: &MatchedKind, filters: &'a Filters) -> Option<&'a str> {
    if kind.selector.kind.contains(['*', '?']) || holds_unknown(kind.resources) {
        return None;
    }
    let listed = |key| {
        Some(kind.resources.strings_at(key)).filter(|list| !list.is_empty()).unwrap_or(vec!["*"])
    };
    let namespaces =
        if policy.id.kind == "Policy" { vec![policy.namespace()] } else { listed("namespaces") };
    let mut entry = None;
    for namespace in namespaces {
        for name in listed("names") {
            entry = Some(filters.hiding(kind.selector, namespace, name)?);
        }
    }
    entry
}

/// Background scans pass over the filters, so such a rule still reports what it finds.
fn is_only_an_audit(policy: Placed, rule: &Value) -> bool {
    let spec = policy.body().at("spec");
    let action = rule.str_at("validate.failureAction").or(spec.str_at("validationFailureAction"));
    !rule["validate"].is_null()
        && spec["background"] != false
        && action.is_none_or(|action| action.eq_ignore_ascii_case("audit"))
}
