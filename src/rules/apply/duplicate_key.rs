use std::sync::Arc;

use rayon::prelude::*;

use crate::discover::{Application, Controller};
use crate::git::path;
use crate::manifest::{self, FieldPath, Node, NodeKind, Repeat, Style, Value, ValueExt};
use crate::model::{Fault, Placed, ReadAs, is_kustomization};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule = Rule::new("apply/duplicate-key", include_str!("duplicate_key.md"), check)
    .superseding(&["apply/render-failed"]);

/// What becomes of a repeated key, with the program that decides it.
enum Fate {
    Refused,
    KeepsFirst(&'static str),
    KeepsLast(&'static str),
}

/// A repeat in a file.
struct Found {
    repeat: Repeat,
    /// Such as " in Service `web`". Empty unless the document is an object with a name.
    owner: String,
    subject: String,
    is_in_a_list: bool,
    /// Set if it stands in a text inside the file.
    inline: Option<ReadAs>,
}

fn check(change: &Change) -> Vec<Finding> {
    let files =
        change.files.par_iter().filter(|file| path::is_manifest(file) || is_kustomization(file));
    let mut findings: Vec<_> = files.flat_map_iter(|file| in_file(change, file)).collect();
    for placed in change.resources() {
        findings.extend(placed.repeats.iter().filter_map(|repeat| in_output(placed, repeat)));
    }
    findings
}

fn in_file(change: &Change, file: &str) -> Vec<Finding> {
    let readers = change.after.deployment.readers_of(file);
    let text = readers.first().and_then(|_| change.texts.changed(file)).unwrap_or_default();
    if !may_embed_texts(file, &text.after)
        && readers.iter().all(|own| own.is_known_to_repeat_no_key())
    {
        return Vec::new();
    }
    let documents = manifest::parse(&text.after).unwrap_or_default();
    let all: Vec<_> = documents.iter().flat_map(|document| in_document(file, document)).collect();
    if all.is_empty() {
        return Vec::new();
    }
    let edits = change.lines_of(file);
    let mut findings = Vec::new();
    for application in readers {
        let Some(read_as) = change.after.read_as(application, file) else { continue };
        findings.extend(all.iter().filter_map(|found| {
            let Repeat { earlier, later, .. } = found.repeat;
            let is_written_above = edits.is_new(earlier.line) && !edits.is_new(later.line);
            let place = Place::line(file, if is_written_above { earlier.line } else { later.line });
            told(found, fate(found, read_as, application)?, application, place)
        }));
    }
    findings
}

/// By a glance at the whole file. `in_document` decides.
fn may_embed_texts(file: &str, text: &str) -> bool {
    is_kustomization(file) || text.contains("argoproj.io/") || text.contains(".fluxcd.io/")
}

/// With those in the patches and Helm values that it holds as text.
fn in_document(file: &str, document: &Node) -> Vec<Found> {
    let mut all = repeats_of(document, None);
    let version = document.child("apiVersion").and_then(Node::as_str).unwrap_or_default();
    if !is_kustomization(file)
        && !version.starts_with("argoproj.io/")
        && !version.contains(".fluxcd.io/")
    {
        return all;
    }
    let value = document.to_value();
    for (field, _) in FieldPath::leaves(&value) {
        let read_as =
            match (field.parent().as_ref().and_then(FieldPath::last_key), field.last_key()) {
                (_, Some("patch")) => ReadAs::Patch,
                (Some("helm"), Some("values")) => ReadAs::Values,
                _ => continue,
            };
        let block = document.get(&field).filter(|node| node.style == Style::Block);
        let inner = manifest::parse(block.and_then(Node::as_str).unwrap_or_default());
        for mut found in inner.iter().flatten().flat_map(|inner| repeats_of(inner, Some(read_as))) {
            let above = document.span_of(&field).line;
            found.repeat.earlier.line += above;
            found.repeat.later.line += above;
            found.subject += &format!(" in {}{}", owner_of(&value), field.identity(&value));
            all.push(found);
        }
    }
    all
}

fn repeats_of(document: &Node, inline: Option<ReadAs>) -> Vec<Found> {
    let repeats = document.repeats();
    let value = if repeats.is_empty() { Value::Null } else { document.to_value() };
    let (owner, is_in_a_list) = (owner_of(&value), matches!(document.kind, NodeKind::List(_)));
    let found = |repeat: Repeat| {
        let subject = format!("{}{owner} {}", repeat.field.identity(&value), repeat.ordinal);
        Found { repeat, owner: owner.clone(), subject, is_in_a_list, inline }
    };
    repeats.into_iter().map(found).collect()
}

fn owner_of(document: &Value) -> String {
    let named = document.str_at("kind").zip(document.str_at("metadata.name"));
    named.map(|(kind, name)| format!(" in {kind} `{name}`")).unwrap_or_default()
}

/// `None` where the two are merged, or where it is not known.
fn fate(found: &Found, read_as: ReadAs, application: &Application) -> Option<Fate> {
    let is_refused =
        application.failure().is_some_and(|failure| failure.fault == Fault::RepeatedKey);
    let in_annotations = found.repeat.is_in_annotations();
    let is_an_annotation = in_annotations && found.repeat.field.0.len() > 2;
    Some(match found.inline.unwrap_or(read_as) {
        ReadAs::Manifest if application.controller == Controller::Argo => {
            Fate::KeepsLast("Argo CD")
        }
        ReadAs::Manifest => Fate::KeepsLast("whatever does not refuse the file"),
        ReadAs::Values => Fate::KeepsLast("Helm"),
        ReadAs::Kustomization => Fate::KeepsLast("kustomize"),
        ReadAs::Patch if found.is_in_a_list => Fate::KeepsLast("kustomize"),
        ReadAs::Patch | ReadAs::Resource if is_an_annotation => Fate::KeepsLast("kustomize"),
        ReadAs::Patch | ReadAs::Resource if is_refused && !in_annotations => Fate::Refused,
        ReadAs::Patch => Fate::KeepsFirst("kustomize"),
        ReadAs::Resource => return None,
    })
}

fn told(
    found: &Found,
    fate: Fate,
    application: &Arc<Application>,
    place: Place,
) -> Option<Finding> {
    let Found { repeat: Repeat { field, earlier, later, .. }, owner, .. } = found;
    let key = field.last_key()?;
    let loses = |lost: usize, kept: usize, reader: &str, which: &str| {
        let message = format!(
            "`{key}` on line {lost} will be ignored: it is also written on line {kept}{owner}, and {reader} keeps only the {which}. Merge the two."
        );
        Finding::warning(Outcome::NoEffect, place.clone(), message)
    };
    let finding = match fate {
        Fate::KeepsLast(reader) => {
            earlier.has_more.then(|| loses(earlier.line, later.line, reader, "last"))?
        }
        Fate::KeepsFirst(reader) => {
            later.has_more.then(|| loses(later.line, earlier.line, reader, "first"))?
        }
        Fate::Refused => {
            let message = format!(
                "`{}` will not render, so none of it will sync: `{key}` is written on line {} and again on line {}{owner}, and kustomize refuses that. Merge the two.",
                application.name, earlier.line, later.line
            );
            Finding::error(Outcome::SyncFails, place, message)
        }
    };
    Some(finding.about(&found.subject).concerning(application))
}

fn in_output(placed: Placed, repeat: &Repeat) -> Option<Finding> {
    let (application, key) = (placed.application, repeat.field.last_key()?);
    let cause = format!("the chart prints `{key}` twice in {}", placed.title());
    let place = placed.place(repeat.field.clone());
    // Flux passes all else through kustomize, to label it.
    let is_post_rendered =
        placed.annotation("helm.sh/hook").is_none() && placed.id.kind != "CustomResourceDefinition";
    let finding = if application.controller == Controller::FluxHelmRelease
        && is_post_rendered
        && !repeat.is_in_annotations()
    {
        let message = format!(
            "`{}` will not install or upgrade: {cause}, and Flux refuses that, although `helm template` does not. Set it in only one place.",
            application.name
        );
        let severity =
            if application.is_seen_whole() { Severity::Error } else { Severity::Warning };
        Finding::new(severity, Outcome::SyncFails, place, message)
    } else {
        // Flux merges two blocks of annotations.
        let is_merged =
            application.is_flux() && repeat.is_in_annotations() && repeat.field.0.len() == 2;
        let message = format!(
            "A value will be ignored: {cause}, and only the last counts. Set it in only one place."
        );
        // A published chart is not the author's to mend.
        let severity =
            if placed.origin.file.is_some() { Severity::Warning } else { Severity::Notice };
        (repeat.earlier.has_more && !is_merged)
            .then(|| Finding::new(severity, Outcome::NoEffect, place, message))?
    };
    Some(finding.about(repeat.ordinal.to_string()))
}
