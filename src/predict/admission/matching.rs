//! Whether a policy, a binding or a webhook is about a request. `None` where git does not show that.

use serde_json::json;

use super::Request;
use crate::discover::selects;
use crate::manifest::{UNKNOWN, Value, ValueExt, holds_unknown, is_unknown};

/// False if any is, and otherwise unknown if any is.
pub fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut verdict = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            Some(true) => {}
            None => verdict = None,
        }
    }
    verdict
}

fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    not(all(answers.into_iter().map(not)))
}

fn not(answer: Option<bool>) -> Option<bool> {
    answer.map(|holds| !holds)
}

/// `terms` is a policy's `matchConstraints`, a binding's `matchResources`, or a webhook.
pub fn matches(terms: &Value, request: &Request) -> Option<bool> {
    if is_unknown(terms) {
        return None;
    }
    let rules = terms.get("resourceRules").unwrap_or(&terms["rules"]);
    let is_listed = || match rules.items_at("") {
        [] => (!is_unknown(rules)).then_some(true),
        rules => any(rules.iter().map(|rule| covers(rule, request, terms))),
    };
    let excluded = &terms["excludeResourceRules"];
    let is_spared = || {
        let answers = excluded.items_at("").iter().map(|rule| covers(rule, request, terms));
        not(any(answers)).filter(|_| !is_unknown(excluded))
    };
    let by_labels = || match &terms["objectSelector"] {
        Value::Null => Some(true),
        selector => {
            let objects = request.objects().iter().filter(|object| !object.is_null());
            any(objects.map(|object| picks(selector, object.at("metadata.labels"), false)))
        }
    };
    let tests: [&dyn Fn() -> Option<bool>; 4] = [
        &is_listed,
        &is_spared,
        &|| in_namespace(&terms["namespaceSelector"], request),
        &by_labels,
    ];
    all(tests.iter().map(|test| test()))
}

pub fn in_namespace(selector: &Value, request: &Request) -> Option<bool> {
    match request.space {
        _ if selector.is_null() => Some(true),
        _ if request.is_of_a_namespace() => {
            let own = request.objects().iter().find(|object| !object.is_null())?;
            picks(selector, own.at("metadata.labels"), false)
        }
        _ if !request.is_namespaced() => Some(true),
        space => picks(selector, space.labels(), space.writers.is_empty()),
    }
}

/// Whether a rule lists the kind, whatever else it asks.
pub fn lists(rule: &Value, group: &str, plural: impl FnOnce() -> String) -> bool {
    let has = |key, wanted: &str| {
        let mut listed = rule.strings_at(key).into_iter().map(|own| own.trim_end_matches("/*"));
        listed.any(|own| own == "*" || own == wanted)
    };
    has("apiGroups", group) && has("resources", &plural())
}

fn covers(rule: &Value, request: &Request, terms: &Value) -> Option<bool> {
    let has = |key, wanted| rule.strings_at(key).iter().any(|own| *own == "*" || *own == wanted);
    let names = rule.strings_at("resourceNames");
    let scope = if request.is_namespaced() { "Namespaced" } else { "Cluster" };
    let is_covered = lists(rule, request.group, || request.plural.clone())
        && has("operations", request.operation.name())
        && rule.str_at("scope").is_none_or(|own| own == "*" || own == scope);
    // A generated name is known up to its random part.
    let is_named = match request.name.split_once(UNKNOWN) {
        _ if names.is_empty() => Some(true),
        Some((start, _)) => names.iter().all(|name| !name.starts_with(start)).then_some(false),
        None => Some(names.contains(&request.name.as_str())),
    };
    // Under another version the policy sees a converted object, if the server has that version.
    let has_version = match has("apiVersions", request.version) {
        false if terms["matchPolicy"] != "Exact" => None,
        has_it => Some(has_it),
    };
    all([Some(is_covered), has_version, is_named]).filter(|holds| *holds || !holds_unknown(rule))
}

/// `is_open` if there may be more labels than these.
pub fn picks(selector: &Value, labels: &Value, is_open: bool) -> Option<bool> {
    if holds_unknown(selector) {
        return None;
    }
    let is_open = is_open
        || is_unknown(labels)
        || labels.entries_at("").iter().any(|(key, _)| key.contains(UNKNOWN));
    let equal = selector.entries_at("matchLabels").into_iter();
    let equal = equal.map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
    let holds = |term: Value| {
        let is_known = match &labels[term.str_at("key")?] {
            Value::Null => !is_open,
            value => !is_unknown(value) || term.items_at("values").is_empty(),
        };
        selects(&json!({"matchExpressions": [term]}), labels).filter(|_| is_known)
    };
    all(equal.chain(selector.items_at("matchExpressions").iter().cloned()).map(holds))
}
