use crate::discover::Controller;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::Placed;
use crate::predict::{Alteration, Cause};
use crate::rules::prediction::{Prediction, Run};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/normalized-value", include_str!("normalized_value.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let by_server = change.judge_predictions(by_server).into_iter();
    let applications = change.resources().filter(|own| {
        own.is("argoproj.io", "Application") && own.application.controller == Controller::Argo
    });
    by_server.chain(applications.flat_map(by_argo)).collect()
}

fn by_server(placed: Placed, prediction: &Prediction) -> Vec<Finding> {
    // An unknown field stops Argo CD from normalising anything else in the object, and is the one fault then.
    let runs = prediction
        .synced()
        .filter(|run| run.differences.iter().all(|difference| difference.cause != Cause::Unknown));
    let mut told = Vec::new();
    let all = runs.flat_map(|run| run.differences.iter().map(move |difference| (run, difference)));
    let rewritten = all.filter(|(_, difference)| {
        matches!(difference.cause, Cause::Null | Cause::Empty | Cause::Canonical | Cause::Rewritten)
    });
    let mut findings = Vec::new();
    for (run, difference) in rewritten {
        // A generated CRD repeats the same empty value all over its schema.
        if !told.contains(&difference.path.last_key()) {
            told.push(difference.path.last_key());
            findings.push(finding(placed, prediction, run, difference));
        }
    }
    findings
}

fn finding(placed: Placed, prediction: &Prediction, run: &Run, difference: &Alteration) -> Finding {
    let Alteration { path, cause } = difference;
    let is_secret = placed.is("", "Secret");
    let stored = path.get(&run.admission.stored).filter(|_| !is_secret);
    let written = path.get(placed.body()).filter(|_| !is_secret).unwrap_or(&Value::Null);
    let (what, remedy, edit) = match stored {
        Some(stored) if stored != written => (
            format!("stores `{stored}`"),
            format!("Write `{stored}`."),
            Edit::Set(path.clone(), stored.clone()),
        ),
        _ if *cause == Cause::Null => (
            "does not keep a null".to_owned(),
            "Give it a value or remove it.".to_owned(),
            Edit::Remove(path.clone()),
        ),
        _ => (
            "takes that as not set".to_owned(),
            "Remove it.".to_owned(),
            Edit::Remove(path.clone()),
        ),
    };
    let in_sight = placed.application.controller == Controller::Argo;
    let message = format!(
        "{}. `{path}` of {} is `{written}`, but the API server {what}, and {} Argo CD counts that as a difference. {remedy}",
        placed.will_drift(prediction.is_sure_to_drift()),
        placed.title(),
        run.mode(placed.application),
    );
    let finding = placed.finding(
        prediction.severity(path, in_sight),
        Outcome::OutOfSync,
        path.clone(),
        message,
    );
    if *cause == Cause::Null { finding.unsafe_fix([edit]) } else { finding.fix([edit]) }
}

/// Argo CD's controller removes the sections of an Application that hold only zero values, in every diff mode.
fn by_argo(placed: Placed) -> Vec<Finding> {
    let manifest = placed.body();
    let single_source = manifest.items_at("spec.sources").is_empty();
    let sections =
        ["spec.source.directory", "spec.source.helm", "spec.source.kustomize", "spec.syncPolicy"];
    let emptied = sections
        .into_iter()
        .filter(|section| single_source || *section == "spec.syncPolicy")
        .filter(|section| {
            let value = manifest.at(section);
            // These two mean something even when they are empty.
            value.is_object()
                && is_zero(value)
                && value["automated"].is_null()
                && value["retry"].is_null()
                && value["managedNamespaceMetadata"].is_null()
                && value["valuesObject"].is_null()
        });
    let finding = |section: &str| {
        let whole = FieldPath::of(section);
        let field = manifest
            .entries_at(section)
            .first()
            .map_or_else(|| whole.clone(), |(key, _)| whole.key(key));
        let message = format!(
            "{}. Argo CD removes `{section}` from {}, because `{}` says no more than its absence, and git keeps putting it back. Remove it.",
            placed.will_drift(true),
            placed.title(),
            manifest.at(section),
        );
        let finding = placed
            .finding(Severity::Error, Outcome::OutOfSync, field, message)
            .fix([Edit::Remove(whole.clone())]);
        let ignored = placed.ignored(&[manifest]);
        placed.unjudged(&ignored).or((!ignored.covers(&whole)).then_some(finding))
    };
    emptied.filter_map(finding).collect()
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_zero),
        Value::Array(items) => items.is_empty(),
        _ => value.is_null() || value == false || value == "",
    }
}
