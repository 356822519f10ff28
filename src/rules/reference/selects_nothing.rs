use super::selection::{self, selected_by};
use crate::manifest::ValueExt;
use crate::model::Placed;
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
    selection::selecting(change)
        .into_iter()
        .filter_map(|placed| lost_its_objects(change, placed))
        .collect()
}

fn lost_its_objects(change: &Change, placed: Placed) -> Option<Finding> {
    let selector = placed.body().at("spec.selector");
    let old = selected_by(placed).filter(Vec::is_empty).and_then(|_| change.earlier(placed))?;
    let former = *selected_by(old)?.first()?;
    let survivor = change.after.find(
        &former.application.cluster,
        &former.id.group,
        &former.id.kind,
        former.namespace(),
        &former.id.name,
    );
    let is_edited = old.body().at("spec.selector") != selector;
    let home = change.after.application(&former.application.key);
    // With both gone at once it was pointed at something new, which an operator or a chart may create.
    if is_edited && survivor.is_none()
        || ADDED_LATER.iter().any(|label| selector.to_string().contains(label))
        || survivor.is_none() && home.is_some_and(|home| !home.is_seen_whole())
    {
        return None;
    }
    let consequence = match placed.id.kind.as_str() {
        "Service" => "will have no endpoints",
        "PodDisruptionBudget" => "will protect nothing",
        _ => "will scrape nothing",
    };
    let cause = match survivor {
        None => {
            "which this change removes or renames. Remove this too, or point it at the successor"
        }
        Some(_) if is_edited => "whose labels do not fit the new selector. Change both together",
        Some(_) => "whose labels this change edits. Change both together",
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
    Some(Finding::new(severity, Outcome::Runtime, placed.place(selection::field()), message))
}
