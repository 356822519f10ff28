use std::sync::Arc;

use super::holders::prunes;
use crate::discover::{Application, Controller, Inference, sources_of};
use crate::manifest::FieldPath;
use crate::model::{Failure, Fault, NeededOption, Placed};
use crate::rules::values::edited_line;
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule = Rule::new("apply/render-failed", include_str!("render_failed.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for own in change.applications() {
        findings.extend(own.failure().and_then(|failure| failed(change, own, failure)));
        findings.extend(own.needed_options().iter().flat_map(|needs| refused(change, own, needs)));
        findings.extend(inflates_under_flux(own));
    }
    findings.extend(change.before.applications().iter().filter_map(|old| stranded(change, old)));
    findings
}

/// A Kustomization that git drops along with its folder, and that nothing prunes.
fn stranded(change: &Change, old: &Arc<Application>) -> Option<Finding> {
    if old.controller != Controller::FluxKustomization
        || !change.scope.contains(&old.key)
        || change.after.application(&old.key).is_some()
        || !old.inferences.is_empty()
        || old.policy().suspended
    {
        return None;
    }
    let declared = change.before.declaration_of(old)?;
    let parent = change.after.application(&declared.application.key).filter(|own| own.is_flux())?;
    let folder = old.recipe.folders().pop().filter(|own| !change.after.has_folder(own))?;
    let stays = !prunes(declared.application, parent) || declared.is_spared_from_prune();
    let message = format!(
        "`{}` will stay in the cluster and fail: `{}` does not prune it, and this change removes its folder `{folder}`. Delete it by hand after the merge.",
        old.name, parent.name
    );
    let place = Place::line(declared.origin.file.as_ref()?, 1);
    stays.then(|| Finding::notice(Outcome::SyncFails, place, message).about(folder).concerning(old))
}

fn failed(change: &Change, application: &Arc<Application>, failure: &Failure) -> Option<Finding> {
    let place = match (&failure.at, change.after.declaration_of(application)) {
        (Some((file, line)), _) => Place::line(file, *line),
        (None, Some(declaration)) => {
            let mentions = failure.mentions.as_deref().filter(|text| !text.is_empty());
            let mut holders =
                change.after.chart_source_of(application).into_iter().chain([declaration]);
            let named = holders.find_map(|holder| mention(holder, mentions?));
            let named = named.or_else(|| edited_line(change, application, &failure.keys));
            match (named, change.files.iter().find(|file| application.reads(file))) {
                (Some(place), _) => place,
                (None, Some(file)) => Place::line(file, 0),
                (None, None) => declaration.place(FieldPath::of("spec")),
            }
        }
        (None, None) => Place::line(change.files.iter().find(|file| application.reads(file))?, 0),
    };
    // Positions move, and a fault that only moved is the same fault.
    let subject: String = failure.cause.chars().filter(|letter| !letter.is_ascii_digit()).collect();
    let folders = application.recipe.folders();
    let rendered_before = change.before.applications().iter().any(|old| {
        (old.key == application.key || !folders.is_empty() && old.recipe.folders() == folders)
            && old.failure().is_none()
    });
    // Whoever installs the chart may give values that git does not show.
    let may_lack_values = application
        .inferences
        .iter()
        .any(|inference| matches!(**inference, Inference::Installed(_) | Inference::Alone(_)));
    if failure.fault == Fault::WithTheseValues
        && may_lack_values
        && !rendered_before
        && !change.is_no_change()
    {
        return None;
    }
    let severity = if application.controller == Controller::Unknown && !rendered_before {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!(
        "`{}` will not render, so none of it will sync: {}.",
        application.name, failure.cause
    );
    Some(
        Finding::new(severity, Outcome::SyncFails, place, message)
            .about(subject)
            .concerning(application),
    )
}

/// The field of its spec that ends in the text, or in Flux's lists of data has it for a key.
fn mention(holder: Placed, text: &str) -> Option<Place> {
    const KEYED: [&str; 2] = ["spec.postBuild", "spec.valuesFrom"];
    let mut leaves = FieldPath::leaves(holder.body()).into_iter();
    let (field, _) = leaves.find(|(field, value)| {
        let is_value =
            value.as_str().is_some_and(|value| value.trim_end_matches('/').ends_with(text))
                && !matches!(field.last_key(), Some("namespace" | "project" | "name" | "repoURL"));
        let is_key = KEYED.iter().any(|own| field.starts_with(&FieldPath::of(own)))
            && field.last_key() == Some(text);
        field.starts_with(&FieldPath::of("spec")) && (is_value || is_key)
    })?;
    Some(holder.place(field))
}

/// Argo CD builds without kustomize's options unless `argocd-cm` gives them.
fn refused(
    change: &Change,
    application: &Arc<Application>,
    needed: &NeededOption,
) -> Option<Finding> {
    let is_built_by_argo = application.controller == Controller::Argo
        && application.declaration.is_some()
        && sources_of(application.manifest()).iter().all(|source| source.get("plugin").is_none());
    let is_given = application.argo.builds_with(&needed.option);
    // Where others have needed it all along, it is set somewhere out of sight.
    let was_given = change
        .before
        .application(&application.key)
        .is_some_and(|old| old.argo.builds_with(&needed.option));
    let others = if change.is_audit() { change.after } else { change.before };
    let is_relied_on = !was_given
        && others.applications().iter().any(|old| {
            old.needed_options().iter().any(|other| {
                other.option == needed.option && (!change.is_audit() || other.file != needed.file)
            })
        });
    if !is_built_by_argo || is_given || is_relied_on {
        return None;
    }
    let (what, option) = match needed.option.as_str() {
        "--enable-helm" => ("inflates a chart", "--enable-helm"),
        _ => ("reads a file outside its own folder", "--load-restrictor LoadRestrictionsNone"),
    };
    let (severity, evidence) = match (application.argo.config.is_empty(), option) {
        (false, _) => (Severity::Warning, "which the settings in this repository lack"),
        (true, "--enable-helm") => {
            (Severity::Notice, "and this repository does not show those settings")
        }
        (true, _) => (Severity::Warning, "and nothing in this repository sets or needs it yet"),
    };
    let message = format!(
        "`{}` will not render unless Argo CD allows it: this entry {what}. That takes `{option}` in `kustomize.buildOptions` of `argocd-cm`, {evidence}.",
        application.name
    );
    Some(
        Finding::new(severity, Outcome::SyncFails, Place::line(&needed.file, needed.line), message)
            .about(option)
            .concerning(application),
    )
}

fn inflates_under_flux(application: &Arc<Application>) -> Option<Finding> {
    let is_built_by_flux = application.controller == Controller::FluxKustomization
        && application.declaration.is_some();
    let mut needed = application.needed_options().iter().filter(|_| is_built_by_flux);
    let needed = needed.find(|own| own.option == "--enable-helm")?;
    let message = format!(
        "`{}` will not render: this entry inflates a chart, and Flux builds without Helm. Use a HelmRelease.",
        application.name
    );
    let finding =
        Finding::error(Outcome::SyncFails, Place::line(&needed.file, needed.line), message);
    Some(finding.about(&needed.option).concerning(application))
}
