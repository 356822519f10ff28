//! The versions and fields that a CRD loses.

use std::collections::BTreeMap;

use super::point::Point;
use crate::discover::is_crd;
use crate::manifest::{Value, ValueExt};
use crate::report::Topic;
use crate::review::rendered_diff::Difference;

pub fn losses(difference: &Difference) -> Vec<Point> {
    let Some((old, new)) =
        difference.old.zip(difference.new).filter(|_| is_crd(difference.resource()))
    else {
        return Vec::new();
    };
    let kind = new.body().str_at("spec.names.kind").unwrap_or(&new.id.name);
    let (mut points, kept) = (Vec::new(), served(new.body()));
    let mut add = |rank, text| points.push(Point { topic: Topic::Crd, rank, text });
    for (version, before) in served(old.body()) {
        let Some(after) = kept.get(version) else {
            add(0, format!("version `{version}` of `{kind}`"));
            continue;
        };
        for field in removed(before, after) {
            // Nobody writes a status, and a deep field is seldom set.
            let rank = field.len() + if field.last() == Some(&"status") { 100 } else { 0 };
            let field: Vec<_> = field.into_iter().rev().collect();
            add(rank, format!("`{}` of `{kind}`", field.join(".")));
        }
    }
    points
}

/// The schema of each version.
fn served(crd: &Value) -> BTreeMap<&str, &Value> {
    let versions = crd.items_at("spec.versions").iter().filter(|own| own["served"] != false);
    versions
        .filter_map(|own| Some((own.str_at("name")?, own.at("schema.openAPIV3Schema"))))
        .collect()
}

/// The outermost fields that only `before` has, each from its last key to its first.
fn removed<'a>(before: &'a Value, after: &Value) -> Vec<Vec<&'a str>> {
    if !before.is_object() || !after.is_object() {
        return Vec::new();
    }
    let takes_any = after.is_true_at("x-kubernetes-preserve-unknown-fields")
        || after.get("additionalProperties").is_some();
    let mut found = Vec::new();
    for (key, below) in before.entries_at("properties") {
        let lost = match after["properties"].get(key) {
            Some(kept) => removed(below, kept),
            None if takes_any => Vec::new(),
            None => vec![Vec::new()],
        };
        found.extend(lost.into_iter().map(|field| [field, vec![key]].concat()));
    }
    for inner in ["items", "additionalProperties"] {
        found.extend(removed(&before[inner], &after[inner]));
    }
    found
}
