use crate::discover::Controller;
use crate::manifest::{FieldPath, Value};
use crate::model::Placed;
use crate::predict::{Ground, Intent, UnknownField, admit, unknown_fields};
use crate::rules::prediction::Prediction;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};
use crate::schema::{Basis, Source};

pub const RULE: Rule = Rule::new("drift/pruned-field", include_str!("pruned_field.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    change.judge_predictions(|placed, prediction| {
        let run = prediction.runs.iter().take(1);
        let unknown = run
            .flat_map(|run| unknown_fields(&prediction.schema.root, placed.body(), &run.admission));
        let findings = unknown.filter_map(|unknown| finding(placed, prediction, unknown));
        findings.chain(new_in_its_crd(change, placed, prediction)).collect::<Vec<_>>()
    })
}

/// A field that only the chart's new CRD has, where Flux may leave the old one in place.
fn new_in_its_crd(change: &Change, placed: Placed, prediction: &Prediction) -> Option<Finding> {
    let Basis::Crd(Source::Offered(release)) = &prediction.schema.basis else { return None };
    let (run, manifest) = (prediction.runs.first()?, placed.body());
    let old = change.before.schemas.of(placed.cluster(), &placed);
    let admission = admit(&old, manifest, None, run.delivery.method);
    let is_new = |own: &UnknownField| {
        own.path.get(manifest).is_some_and(|value| !value.is_null())
            && run.admission.alterations.iter().all(|other| other.path != *own.path)
    };
    let field = unknown_fields(&old.root, manifest, &admission).find(is_new)?.path;
    let message = format!(
        "`{field}` of {} may be dropped or refused. Only the new CRD in the chart of `{release}` has it, and under `upgrade.crds: Create` it depends on Flux's version whether that replaces the old one. Set `upgrade.crds: CreateReplace`.",
        placed.title()
    );
    Some(placed.notice(Outcome::NoEffect, field.clone(), message))
}

fn finding(placed: Placed, prediction: &Prediction, unknown: UnknownField) -> Option<Finding> {
    let run = prediction.runs.first()?;
    let (manifest, mode, title) = (placed.body(), run.mode(placed.application), placed.title());
    let (field, refusals) = (unknown.path, &run.admission.refusals);
    let is_refused = refusals
        .iter()
        .any(|refusal| refusal.ground == Ground::UnknownField && refusal.path == *field);
    let missed = refusals.iter().find(|refusal| unknown.explains(refusal));
    let differs = run.differences.iter().any(|difference| difference.path == *field);
    let says_nothing = field.get(manifest).is_none_or(Value::is_null)
        || field.starts_with(&FieldPath::of("status"));

    let mut severity = prediction.severity(field, true);
    let is_kept = matches!(prediction.schema.basis, Basis::Crd(Source::Kept(_)));
    let is_published = prediction.schema.is_from_catalog() && severity < Severity::Error;
    let is_sure = !is_kept
        && !is_published
        && !matches!(prediction.schema.basis, Basis::Crd(Source::Offered(_)));
    let may_be_older = placed.application.is_flux() && prediction.runs.len() > 1;
    let (outcome, consequence, effect) = if is_refused && may_be_older {
        if says_nothing {
            severity = Severity::Notice;
        }
        (
            Outcome::SyncFails,
            placed.will_fail(false),
            format!(
                "and {mode} an unknown field is refused. A release that was installed before Flux 2.8 drops it instead"
            ),
        )
    } else if is_refused {
        (
            Outcome::SyncFails,
            placed.will_fail(is_sure),
            format!("and {mode} an unknown field is refused"),
        )
    } else if let Some(missed) = missed {
        (
            Outcome::SyncFails,
            placed.will_fail(is_sure),
            format!(
                "so the API server drops it and then refuses the object: `{}` {}",
                missed.path, missed.problem
            ),
        )
    } else if says_nothing {
        return None;
    } else if placed.application.controller == Controller::Unknown {
        let outcome = if differs { Outcome::OutOfSync } else { Outcome::NoEffect };
        (
            outcome,
            "This field will never reach the cluster".to_owned(),
            "so client-side apply drops it and server-side apply refuses the object".to_owned(),
        )
    } else if differs {
        (
            Outcome::OutOfSync,
            placed.will_drift(is_sure),
            format!("so {mode} the API server drops it while git keeps asking for it"),
        )
    } else {
        if placed.ignored(&[manifest]).covers(field) {
            // Someone knows, and keeps it for another cluster or version.
            severity = Severity::Notice;
        }
        (
            Outcome::NoEffect,
            "This field will have no effect".to_owned(),
            match run.delivery.decodes {
                true => "so Flux drops it".to_owned(),
                false => format!("so {mode} the API server drops it"),
            },
        )
    };
    // It may be a field of a version that is newer than our list.
    if prediction.schema.basis == Basis::Listed && unknown.intent.is_none() {
        severity = severity.min(Severity::Warning);
    }
    // Versions gain and lose fields, so only a slip is worth a comment.
    let is_slip = match &unknown.intent {
        Some(Intent::Renamed(name)) => is_free(placed, field, name),
        other => other.is_some(),
    };
    if is_published && !is_slip {
        severity = Severity::Notice;
    }
    let remedy = match &unknown.intent {
        _ if is_kept => {
            "If the new CRD has it, apply that first or set `upgrade.crds: CreateReplace`."
                .to_owned()
        }
        Some(Intent::Renamed(name)) => format!("The field is called `{name}`."),
        Some(Intent::Moved(place)) => format!("It belongs at `{place}`."),
        None => "Remove it.".to_owned(),
    };
    let message = format!(
        "{consequence}. The {} has no `{field}` in {title}, {effect}. {remedy}",
        prediction.authority(field)
    );
    let finding = placed.finding(severity, outcome, field.clone(), message);
    Some(if is_kept { finding } else { with_fix(finding, placed, unknown) })
}

fn is_free(placed: Placed, beside: &FieldPath, name: &str) -> bool {
    beside.parent().is_some_and(|parent| parent.key(name).get(placed.body()).is_none())
}

fn with_fix(finding: Finding, placed: Placed, unknown: UnknownField) -> Finding {
    let field = unknown.path;
    match unknown.intent {
        // A suggestion would repeat the value.
        _ if placed.is("", "Secret") && !field.starts_with(&FieldPath::of("metadata")) => finding,
        Some(Intent::Renamed(name)) if is_free(placed, field, &name) => {
            let is_typo = field.last_key().is_some_and(|key| {
                strsim::osa_distance(&key.to_lowercase(), &name.to_lowercase()) <= 1
            });
            let edits = [Edit::rename(field.clone(), &name)];
            if is_typo { finding.fix(edits) } else { finding.unsafe_fix(edits) }
        }
        Some(Intent::Moved(place)) => finding.unsafe_fix([Edit::Move(field.clone(), place)]),
        _ => finding.unsafe_fix([Edit::Remove(field.clone())]),
    }
}
