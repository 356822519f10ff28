//! How Kyverno reads what a rule matches.

use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::{Placed, Snapshot};

const GROUP: &str = "kyverno.io";
const POLICIES: [&str; 2] = ["ClusterPolicy", "Policy"];

pub fn is_policy(placed: &Placed) -> bool {
    POLICIES.iter().any(|kind| placed.is(GROUP, kind))
}

pub fn policies<'a>(snapshot: &'a Snapshot, cluster: &'a str) -> impl Iterator<Item = Placed<'a>> {
    POLICIES.into_iter().flat_map(move |kind| snapshot.in_cluster(cluster, GROUP, kind))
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

/// The policy that surely has Kyverno append a digest to this image of a workload.
pub fn pinning<'a>(workload: Placed<'a>, image: &str) -> Option<Placed<'a>> {
    let is_filtered = ["kube-system", "kube-public", "kyverno"].contains(&workload.namespace());
    let fits = |patterns: Vec<&str>| {
        let forms = [image.to_owned(), format!("docker.io/{image}")];
        let is_short = image.split_once('/').is_none_or(|(first, _)| !first.contains(['.', ':']));
        let forms = &forms[..1 + usize::from(is_short)];
        patterns.iter().any(|pattern| forms.iter().any(|form| wildcard(pattern, form)))
    };
    let pins = |policy: &Placed, check: &Value| {
        // Kyverno refuses a policy that only audits and would write digests.
        let action =
            check.str_at("failureAction").or(policy.body().str_at("spec.validationFailureAction"));
        check["mutateDigest"] != false
            && action.is_some_and(|own| own.eq_ignore_ascii_case("enforce"))
            && fits(
                check
                    .strings_at("imageReferences")
                    .into_iter()
                    .chain(check.str_at("image"))
                    .collect(),
            )
            && !fits(check.strings_at("skipImageReferences"))
    };
    let has_exception = |policy: &Placed| {
        let all = workload.snapshot.in_cluster(workload.cluster(), GROUP, "PolicyException");
        all.iter().any(|own| own.body().has_text(&|text| text.ends_with(&policy.id.name)))
    };
    (!is_filtered && !image.contains('@')).then_some(())?;
    policies(workload.snapshot, workload.cluster()).find(|policy| {
        (policy.id.kind == "ClusterPolicy" || policy.namespace() == workload.namespace())
            && policy.body().at("spec.admission") != false
            && policy.body().items_at("spec.rules").iter().any(|rule| {
                rule.items_at("verifyImages").iter().any(|check| pins(policy, check))
                    && surely_applies(*policy, rule, workload)
            })
            && !has_exception(policy)
    })
}

/// False also for a rule that asks for more than kinds and namespaces.
fn surely_applies(policy: Placed, rule: &Value, workload: Placed) -> bool {
    let kind = workload.id.kind.as_str();
    let generated = policy.annotation("pod-policies.kyverno.io/autogen-controllers");
    let generated = generated.filter(|own| *own != "all");
    let generated = generated.unwrap_or("DaemonSet,Deployment,Job,StatefulSet,ReplicaSet,CronJob");
    let is_generated = generated.split(',').any(|own| own.trim() == kind);
    // `None` if it cannot be told.
    let holds = |block: &Value| {
        let (resources, kinds) = (&block["resources"], block.strings_at("resources.kinds"));
        let is_plain = |key: &str| ["kinds", "namespaces", "operations"].contains(&key);
        let is_plain = block.entries_at("").len() == 1
            && resources.entries_at("").iter().all(|(key, _)| is_plain(key));
        let has_kind = kinds.iter().filter_map(|own| KindSelector::parse(own)).any(|own| {
            wildcard(own.kind, kind) || own.kind == "Pod" && kinds.len() == 1 && is_generated
        });
        let namespaces = resources.strings_at("namespaces");
        let is_there = namespaces.iter().any(|own| wildcard(own, workload.namespace()));
        is_plain.then_some((kinds.is_empty() || has_kind) && (namespaces.is_empty() || is_there))
    };
    let verdicts = |side: &Value| -> Vec<_> {
        let listed = [side.items_at("any"), side.items_at("all")].into_iter().flatten();
        listed.chain(side.get("resources").map(|_| side)).map(holds).collect()
    };
    let matched = verdicts(&rule["match"]);
    rule["preconditions"].is_null()
        && matched.contains(&Some(true))
        && (rule.at("match.all").is_null() || matched.iter().all(|own| *own == Some(true)))
        && verdicts(&rule["exclude"]).iter().all(|own| *own == Some(false))
}
