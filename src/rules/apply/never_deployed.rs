use std::sync::Arc;

use crate::discover::{Application, Controller, CrdPolicy};
use crate::git::path;
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::model::{Placed, are_alike};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule = Rule::new("apply/never-deployed", include_str!("never_deployed.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications().filter(|own| own.is_flux()) {
        findings.extend(suspended(change, application));
        findings.extend(not_built_again(change, application));
        findings.extend(held_by_lock(application));
        let objects = change.after.resources_of(application);
        findings.extend(objects.filter_map(|placed| not_updated(change, placed)));
    }
    findings
}

fn suspended(change: &Change, application: &Arc<Application>) -> Option<Finding> {
    let old = change.before.application(&application.key)?;
    if !application.policy().suspended || !renders_anew(old, application) {
        return None;
    }
    let declared = change.after.declaration_of(application)?;
    let message = format!(
        "`{}` will not get this change while it is suspended. Flux applies it once `suspend` is taken out.",
        application.name
    );
    Some(
        declared
            .notice(Outcome::NoEffect, FieldPath::of("spec.suspend"), message)
            .concerning(application),
    )
}

fn renders_anew(old: &Application, new: &Application) -> bool {
    [old, new].iter().all(|own| own.failure().is_none())
        && old.gaps() == new.gaps()
        && !are_alike(old.resources(), new.resources())
}

fn held_by_lock(release: &Arc<Application>) -> impl Iterator<Item = Finding> {
    release.held_by_lock().iter().map(move |held| {
        let message = format!(
            "`{}` will get `{}` at `{}`, not the version that this line asks for. Flux follows the chart's lock file, even one that is out of date. Run `helm dependency update`, and commit the lock.",
            release.name, held.name, held.version
        );
        Finding::warning(Outcome::NoEffect, Place::line(&held.file, held.line), message)
            .about(&held.name)
            .concerning(release)
    })
}

fn not_updated(change: &Change, placed: Placed) -> Option<Finding> {
    let old = change.earlier(placed).filter(|old| old.digest != placed.digest)?;
    let (severity, reason) = why_left_alone(change, placed)?;
    let field = edited_field(old.body(), placed.body())?;
    // Labels that every object gets were not meant for this one.
    let is_aside = field.starts_with(&FieldPath::of("metadata"));
    let severity = if is_aside { Severity::Notice } else { severity };
    let message = format!("{} will not get the change to `{field}`. {reason}", placed.title());
    Some(placed.finding(severity, Outcome::NoEffect, field, message))
}

fn why_left_alone(change: &Change, placed: Placed) -> Option<(Severity, &'static str)> {
    if placed.application.controller == Controller::FluxHelmRelease {
        let is_edited = placed.origin.file.as_ref().is_some_and(|file| change.files.contains(file));
        let is_skipped = placed.application.crd_policy(&placed) == Some(CrdPolicy::Skip);
        let reason = "Under `upgrade.crds: Skip` Flux leaves the chart's `crds/` alone. Apply it yourself, or set `CreateReplace`.";
        return (is_edited && is_skipped).then_some((Severity::Warning, reason));
    }
    if placed.is_passed_over() {
        let reason = "Flux passes over an object that is marked `reconcile: disabled` or `ssa: Ignore`, until the mark is taken out.";
        return Some((Severity::Notice, reason));
    }
    let reason = "With `kustomize.toolkit.fluxcd.io/ssa: IfNotPresent` Flux creates it once and never updates it. Delete the live object after the merge, or take that mark out.";
    placed.is_created_once().then_some((Severity::Warning, reason))
}

/// One outside the metadata, if there is any. Flux's own marks do not count.
fn edited_field(old: &Value, new: &Value) -> Option<FieldPath> {
    let edits = [(new, old), (old, new)].into_iter().flat_map(|(one, other)| {
        let differs = move |(field, value): &(FieldPath, &Value)| {
            field.get(other) != Some(value) && !holds_unknown(value)
        };
        FieldPath::leaves(one).into_iter().filter(differs).map(|(field, _)| field)
    });
    let is_mark =
        |key: &str| key == "apiVersion" || key.starts_with("kustomize.toolkit.fluxcd.io/");
    edits
        .filter(|field| !field.last_key().is_some_and(is_mark))
        .min_by_key(|field| field.starts_with(&FieldPath::of("metadata")))
}

fn not_built_again(change: &Change, release: &Arc<Application>) -> Option<Finding> {
    let old = change.before.application(&release.key)?;
    let spec = change.after.chart_spec_of(release);
    // Any edit to the spec builds the chart again.
    let waits_for_a_version = spec.at("sourceRef.kind") == "GitRepository"
        && spec.str_at("reconcileStrategy").is_none_or(|strategy| strategy == "ChartVersion")
        && spec == change.before.chart_spec_of(old)
        && !holds_unknown(spec);
    if !waits_for_a_version || !renders_anew(old, release) {
        return None;
    }
    let chart = path::child(release.recipe.folders().first()?, "Chart.yaml");
    if has_new_version(change, &chart) {
        return None;
    }
    let written = change.files.iter().filter(|file| release.reads(file));
    let deleted = change.diff.files.iter().filter(|file| file.after.is_none());
    let deleted = deleted.filter_map(|file| file.before.as_ref()).filter(|file| old.reads(file));
    // New values are deployed, and may be all that changed the render.
    let has_new_values = old.recipe.key() != release.recipe.key();
    let edits: Vec<_> = written.chain(deleted).collect();
    let telling = edits.iter().find(|file| shapes_the_render(change, file));
    let edit = telling.or(edits.first().filter(|_| !has_new_values))?;
    let place = match change.after.has_path(edit) {
        true => Place::line(edit, 0),
        false => Place::line(&chart, 1),
    };
    let message = format!(
        "`{}` will not get the change to `{edit}`. Flux builds a chart from git again only when its version changes. Raise `version` in `{chart}`, or set `reconcileStrategy: Revision` beside the chart's `sourceRef`.",
        release.name
    );
    Some(Finding::warning(Outcome::NoEffect, place, message).about(chart).concerning(release))
}

fn has_new_version(change: &Change, chart: &str) -> bool {
    change.texts.changed(chart).is_some_and(|text| {
        let [was, is] = text.documents().map(|documents| {
            let own = documents.first().map(|node| node.to_value()).unwrap_or_default();
            (own.text_at("name"), own.text_at("version"))
        });
        was != is
    })
}

fn shapes_the_render(change: &Change, file: &str) -> bool {
    let is_template =
        file.split('/').any(|name| name == "templates") && !file.ends_with("NOTES.txt");
    let is_data = matches!(path::name(file), "values.yaml" | "Chart.yaml" | "Chart.lock");
    (is_template || is_data) && change.texts.changed(file).is_none_or(|own| own.has_new_content())
}
