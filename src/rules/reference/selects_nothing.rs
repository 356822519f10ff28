use crate::manifest::{FieldPath, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Lookup, Placed};
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("reference/selects-nothing", include_str!("selects_nothing.md"), check);

/// Labels that controllers put on the pods that they create.
const ADDED_LATER: [&str; 6] = [
    "statefulset.kubernetes.io/",
    "apps.kubernetes.io/",
    "pod-template-hash",
    "job-name",
    "cnpg.io/",
    "controller-revision-hash",
];

fn check(change: &Change) -> Vec<Finding> {
    let labels = |own: Placed| {
        let of_service = || own.is("", "Service").then(|| own.body().at("metadata.labels"));
        Workload::of(own).map(|own| own.labels()).or_else(of_service).map(ToString::to_string)
    };
    let selecting = match change.alters(labels) {
        true => change.after.selecting(&change.namespaces()),
        false => change.edited().collect(),
    };
    selecting.into_iter().filter_map(|placed| lost_its_objects(change, placed)).collect()
}

fn lost_its_objects(change: &Change, placed: Placed) -> Option<Finding> {
    let consequence = placed.kind().selects.as_ref()?.without.as_ref()?;
    let selector = placed.body().at("spec.selector");
    let old =
        change.earlier(placed).filter(|_| placed.selected().is_some_and(|all| all.is_empty()))?;
    let former = *old.selected()?.first()?;
    let is_edited = old.body().at("spec.selector") != selector;
    if selector.has_text(&|text| ADDED_LATER.iter().any(|label| text.contains(label))) {
        return None;
    }
    let cause = match change.after.counterpart(former) {
        Lookup::Found(_) if is_edited => {
            "whose labels do not fit the new selector. Change both together"
        }
        Lookup::Found(_) => "whose labels this change edits. Change both together",
        Lookup::Absent if !is_edited => {
            "which this change removes or renames. Remove this too, or point it at the successor"
        }
        // With both gone at once it was pointed at something new, which an operator or a chart may create.
        Lookup::Absent | Lookup::Unseen(_) => return None,
    };
    let severity = if placed.application.is_seen_whole() || !is_edited {
        Severity::Warning
    } else {
        Severity::Notice
    };
    let message = format!(
        "{} {consequence}: its selector matches nothing that git renders. It used to match {}, {cause}.",
        placed.title(),
        former.title()
    );
    Some(placed.finding(severity, Outcome::Runtime, FieldPath::of("spec.selector"), message))
}
