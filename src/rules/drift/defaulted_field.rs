use crate::discover::Controller;
use crate::manifest::{FieldPath, Value};
use crate::model::Placed;
use crate::predict::Cause;
use crate::rules::prediction::Prediction;
use crate::rules::{Change, Edit, Finding, Outcome, Rule};

pub const RULE: Rule =
    Rule::new("drift/defaulted-field", include_str!("defaulted_field.md"), check);

const MOST_LISTED: usize = 8;

fn check(change: &Change) -> Vec<Finding> {
    change.judge_predictions(omitted_defaults)
}

/// One finding for the resource: a route with ten rules has one fault, not thirty.
fn omitted_defaults(placed: Placed, prediction: &Prediction) -> Option<Finding> {
    let (run, omitted, first) = prediction.synced().find_map(|run| {
        let added = run.differences.iter().filter(|difference| {
            matches!(difference.cause, Cause::Defaulted | Cause::Serialized | Cause::Converted)
        });
        let omitted: Vec<(&FieldPath, &Value)> = added
            .filter_map(|added| Some((&added.path, added.path.get(&run.admission.stored)?)))
            .collect();
        let (first, _) = *omitted
            .iter()
            .find(|(field, _)| !run.earlier_differences.contains(&field.identity(placed.body())))?;
        Some((run, omitted, first))
    })?;
    let mut settings: Vec<String> = Vec::new();
    for (field, value) in &omitted {
        let setting = format!("`{}: {value}`", field.last_key().unwrap_or_default());
        if !settings.contains(&setting) && settings.len() < MOST_LISTED {
            settings.push(setting);
        }
    }
    let parent = first.parent().unwrap_or_default();
    let elsewhere = omitted.iter().any(|(field, _)| field.parent().as_ref() != Some(&parent));
    let in_sight = placed.application.controller == Controller::Argo;
    let message = format!(
        "{}. The {} adds {} to `{parent}`{} of {}, and {} Argo CD counts that as a difference. Write {} in git, or turn on server-side diff.",
        placed.will_drift(prediction.is_sure_to_drift()),
        prediction.authority(first),
        settings.join(", "),
        if elsewhere { " and other list items" } else { "" },
        placed.title(),
        run.mode(placed.application),
        if omitted.len() == 1 { "it" } else { "them" },
    );
    let edits: Vec<_> = omitted
        .iter()
        .map(|(field, value)| Edit::Set((*field).clone(), (*value).clone()))
        .collect();
    Some(
        placed
            .finding(
                prediction.severity(first, in_sight),
                Outcome::OutOfSync,
                first.clone(),
                message,
            )
            .fix(edits),
    )
}
