use super::refused_by_flux;
use crate::discover::Controller;
use crate::manifest::{FieldPath, Value};
use crate::model::{Placed, is_marked_for_flux};
use crate::predict::{Ground, Meant, Refusal, unknown_fields};
use crate::rules::prediction::{Prediction, Refused};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("apply/invalid", include_str!("invalid.md"), check);

const GROUNDS: [Ground; 5] =
    [Ground::Invalid, Ground::Unmergeable, Ground::Emptied, Ground::NextSync, Ground::Unreadable];

fn check(change: &Change) -> Vec<Finding> {
    [refused_by_flux::findings(change), change.judge_predictions(by_server)].concat()
}

fn by_server(placed: Placed, prediction: &Prediction) -> Vec<Finding> {
    let (mut findings, mut told) = (Vec::new(), Vec::new());
    for refused @ Refused { refusal, run, .. } in prediction.refusals(&GROUNDS) {
        let field = as_written(placed, &refusal.path);
        // One bad label is copied to the selector and the template, and one renamed volume breaks each mount.
        let is_repeat =
            told.contains(&(&refusal.problem, refusal.path.last_key())) && refusal.shows_value;
        let mut unknown = unknown_fields(&prediction.schema.root, placed.body(), &run.admission);
        if !is_repeat
            && !is_placeholder(placed, &field)
            && !unknown.any(|unknown| unknown.explains(refusal))
        {
            told.push((&refusal.problem, refusal.path.last_key()));
            findings.push(finding(placed, prediction, refused, field));
        }
    }
    let ratcheted = prediction.runs.first().into_iter().flat_map(|run| &run.admission.ratcheted);
    findings.extend(ratcheted.map(|refusal| on_a_rebuild(placed, prediction, refusal)));
    findings.extend(not_checked(placed, prediction));
    let passed = prediction.runs.iter().flat_map(|run| [run.admission.passed, run.passed]);
    let whole = || placed.place(FieldPath::default());
    findings.extend(passed.flatten().map(|bound| Finding::unjudged(whole(), bound)));
    findings
}

/// The server checks a Secret after it has folded `stringData` into `data`.
fn as_written(placed: Placed, field: &FieldPath) -> FieldPath {
    let plain = field.last_key().map(|key| FieldPath::of("stringData").key(key));
    let is_data = placed.is("", "Secret") && field.parent() == Some(FieldPath::of("data"));
    plain
        .filter(|plain| is_data && plain.get(placed.body()).is_some())
        .unwrap_or_else(|| field.clone())
}

/// With no controller in sight, something unseen may still substitute it.
fn is_placeholder(placed: Placed, field: &FieldPath) -> bool {
    let marks = |text: &str| {
        text.contains("${")
            || text.contains("{{")
            || text.starts_with('$')
            || text.starts_with('<') && text.ends_with('>')
    };
    placed.application.controller == Controller::Unknown
        && field.get(placed.body()).and_then(Value::as_str).is_some_and(marks)
}

/// With `ssa: Merge` a manifest may be only a part of an object, and lack what the live one has.
fn may_be_given_by_others(placed: Placed, field: &FieldPath) -> bool {
    placed.application.controller == Controller::FluxKustomization
        && is_marked_for_flux(&placed, "ssa", "Merge")
        && field.get(placed.body()).is_none_or(|own| own.as_array().is_some_and(Vec::is_empty))
}

fn finding(placed: Placed, prediction: &Prediction, refused: Refused, field: FieldPath) -> Finding {
    let Refused { refusal, run, in_every_mode } = refused;
    let is_fragment = may_be_given_by_others(placed, &field);
    let most = match refusal.ground {
        _ if is_fragment => Severity::Notice,
        Ground::Emptied => Severity::Warning,
        _ => Severity::Error,
    };
    let severity = prediction.severity(&field, in_every_mode).min(most);
    let (mode, is_null) =
        (run.mode(placed.application), field.get(placed.body()).is_some_and(Value::is_null));
    let who = match refusal.ground {
        Ground::Unmergeable | Ground::Emptied => {
            format!("{} the API server", mode.replacen("with", "With", 1))
        }
        Ground::Unreadable => "Argo CD".to_owned(),
        _ => "The API server".to_owned(),
    };
    let (remedy, edit) = match &refusal.instead {
        Some(Meant::Text) => (String::new(), Some(Edit::Quote(field.clone()))),
        Some(Meant::Value(value)) => {
            (format!(" Write `{value}`."), Some(Edit::Set(field.clone(), value.clone())))
        }
        None if is_fragment => {
            (" That does no harm if it patches an object that the cluster has.".to_owned(), None)
        }
        None if matches!(refusal.ground, Ground::Emptied | Ground::NextSync) => {
            (" Remove the key itself.".to_owned(), Some(Edit::Remove(field.clone())))
        }
        None if refusal.ground == Ground::Unmergeable && is_null => {
            (" Give it a value or remove it.".to_owned(), Some(Edit::Remove(field.clone())))
        }
        None if refusal.ground == Ground::Unmergeable => (" Keep one of the two.".to_owned(), None),
        None => (String::new(), None),
    };
    let subject = if field.is_root() { "it".to_owned() } else { format!("`{field}`") };
    let message = format!(
        "{}. {who} refuses {}, going by the {}: {subject} {}.{remedy}",
        placed.will_fail(severity == Severity::Error),
        placed.title(),
        prediction.authority(&field),
        refusal.problem,
    );
    let finding = placed.finding(severity, Outcome::SyncFails, field, message);
    match edit {
        Some(edit @ (Edit::Set(..) | Edit::Quote(_))) => finding.fix([edit]),
        Some(edit) => finding.unsafe_fix([edit]),
        None => finding,
    }
}

fn not_checked(placed: Placed, prediction: &Prediction) -> Option<Finding> {
    let count =
        prediction.synced().next().map(|run| run.admission.unchecked).filter(|count| *count > 0)?;
    let message = format!(
        "{} was not checked against {count} of the CEL rules of the {}: they could not be evaluated here. `kubectl apply --dry-run=server` checks them all.",
        placed.title(),
        prediction.schema.basis,
    );
    Some(placed.notice(Outcome::SyncFails, FieldPath::of("kind"), message).about("not checked"))
}

fn on_a_rebuild(placed: Placed, prediction: &Prediction, refusal: &Refusal) -> Finding {
    let message = format!(
        "{} could not be created again. By the {}, `{}` {}. The API server lets that pass only while the live value stays as it is.",
        placed.title(),
        prediction.authority(&refusal.path),
        refusal.path,
        refusal.problem,
    );
    placed.notice(Outcome::SyncFails, refusal.path.clone(), message)
}
