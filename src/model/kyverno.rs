//! How Kyverno reads what a rule matches.

use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::{Placed, Snapshot};

pub fn policies(snapshot: &Snapshot) -> impl Iterator<Item = Placed<'_>> {
    ["ClusterPolicy", "Policy"].into_iter().flat_map(|kind| snapshot.of_kind("kyverno.io", kind))
}

/// `Kind`, `version/Kind` or `group/version/Kind`, perhaps with a subresource. Each part is a pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KindSelector<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub subresource: &'a str,
}

impl<'a> KindSelector<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts: Vec<&str> = text.split('/').collect();
        if let Some((kind, subresource)) = parts.last()?.split_once('.') {
            parts.pop();
            parts.extend([kind, subresource]);
        }
        let is_version = |part: &str| {
            part == "*"
                || part
                    .strip_prefix('v')
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let (group, version, kind, subresource) = match *parts.as_slice() {
            [kind] => ("*", "*", kind, ""),
            ["*", subresource] if subresource.to_lowercase() == subresource => {
                ("*", "*", "*", subresource)
            }
            [version, kind] if is_version(version) => ("*", version, kind, ""),
            [kind, subresource] => ("*", "*", kind, subresource),
            [group, version, kind] if is_version(version) => (group, version, kind, ""),
            [version, kind, subresource] => ("*", version, kind, subresource),
            [group, version, kind, subresource] => (group, version, kind, subresource),
            _ => return None,
        };
        Some(Self { group, version, kind, subresource })
    }
}

/// One entry of a `kinds` list in a rule's `match`.
pub struct MatchedKind<'a> {
    pub field: FieldPath,
    pub selector: KindSelector<'a>,
    /// The `resources` block that lists it.
    pub resources: &'a Value,
}

pub fn matched_kinds<'a>(rule: &'a Value, field: &FieldPath) -> Vec<MatchedKind<'a>> {
    let (matching, field) = (&rule["match"], field.key("match"));
    let mut blocks = vec![(field.clone(), matching)];
    for list in ["any", "all"] {
        let items = matching.items_at(list).iter().enumerate();
        blocks.extend(items.map(|(index, block)| (field.key(list).index(index), block)));
    }
    let kinds_of = |(field, block): (FieldPath, &'a Value)| {
        let resources = &block["resources"];
        resources.items_at("kinds").iter().enumerate().filter_map(move |(index, kind)| {
            let selector = KindSelector::parse(kind.as_str()?)?;
            Some(MatchedKind {
                field: field.join("resources.kinds").index(index),
                selector,
                resources,
            })
        })
    };
    blocks.into_iter().flat_map(kinds_of).collect()
}

/// Kyverno's wildcards: `*` for any text and `?` for one character.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['*', '?']) || pattern == "*" {
        return pattern == "*" || pattern == text;
    }
    let expression = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    crate::patterns::regex(&format!("^{expression}$")).is_ok_and(|own| own.regex.is_match(text))
}

/// Whether the reports controller applies the rule to existing resources.
pub fn scans_in_background(policy: Placed, rule: &Value) -> bool {
    policy.body().at("spec.background") != false
        && (rule.get("validate").is_some() || rule.get("verifyImages").is_some())
}
