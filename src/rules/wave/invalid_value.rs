use crate::manifest::{FieldPath, Value, is_unknown, scalar_text};
use crate::model::Placed;
use crate::predict::WAVE;
use crate::rules::{Change, Edit, Finding, Outcome, Rule};

pub const RULE: Rule = Rule::new("wave/invalid-value", include_str!("invalid_value.md"), check)
    .superseding(&["apply/invalid"]);

fn check(change: &Change) -> Vec<Finding> {
    change
        .resources()
        .filter(|placed| !placed.application.is_flux())
        .filter_map(invalid_wave)
        .collect()
}

fn invalid_wave(placed: Placed) -> Option<Finding> {
    let field = FieldPath::of("metadata.annotations").key(WAVE);
    let value = field.get(placed.body()).filter(|value| !is_unknown(value) && !value.is_null())?;
    let subject = placed.title();
    let text = scalar_text(value).unwrap_or_default();
    let digits = text.trim().trim_matches(['"', '\'']);
    let finding = match value {
        Value::String(text) if text.parse::<i64>().is_ok() => return None,
        Value::String(_) => {
            let severity = placed.severity_under_argo();
            let message = format!(
                "{subject} syncs in wave 0: Argo CD reads the wave as a decimal integer, and passes over `{text}` in silence. Write a whole number in quotes."
            );
            placed.finding(severity, Outcome::NoEffect, field.clone(), message)
        }
        _ => {
            let message = format!(
                "`{}` will not sync: the wave of {subject} is not a string, and an annotation must be one. Write a whole number in quotes.",
                placed.application.name,
            );
            placed.error(Outcome::SyncFails, field.clone(), message)
        }
    };
    Some(match value {
        _ if digits.parse::<i64>().is_err() => finding,
        Value::String(_) => finding.fix([Edit::Set(field, digits.into())]),
        _ => finding.fix([Edit::Quote(field)]),
    })
}
