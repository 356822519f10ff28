use std::collections::{HashMap, HashSet};

use crate::budget::Bound;
use crate::discover::{Application, is_crd};
use crate::limits;
use crate::manifest::{FieldPath, ValueExt};
use crate::model::{Fate, Lookup, Placed, Substitution};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule, Severity};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("configmap/lost-to-substitution", include_str!("lost_to_substitution.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications() {
        let placed = |lost: &Substitution| {
            Some(Placed {
                snapshot: change.after,
                application,
                resource: application.resources().get(lost.resource)?,
            })
        };
        let mut all: Vec<_> = application.substitutions().iter().collect();
        let is_closed = all.iter().any(|own| own.fate == Fate::Unseen)
            && has_lost_its_sources(change, application);
        all.retain(|own| own.fate != Fate::Overridable && (own.fate != Fate::Unseen || is_closed));
        // Nothing reads what a schema says of its fields.
        all.retain(|lost| {
            change.after.is_fatal(application, lost)
                || lost.field.last_key() != Some("description")
                || !placed(lost).is_some_and(|placed| is_crd(&placed))
        });
        let mut told = HashSet::new();
        let mut written = HashMap::new();
        for (lost, placed) in all.into_iter().filter_map(|lost| Some((lost, placed(lost)?))) {
            if !told.insert((lost.resource, &lost.field, &lost.expression)) {
                continue;
            }
            if written.len() == limits::LOST_VARIABLES {
                findings.push(Finding::unjudged(
                    placed.place(FieldPath::default()),
                    Bound::LostVariables,
                ));
                break;
            }
            let at = written
                .entry((&placed.resource.origin.file, &lost.expression))
                .or_insert_with(|| where_written(change, application, placed, &lost.expression));
            findings.push(finding(placed, lost, at.clone()));
        }
    }
    // One comment on a line is enough to have all of its expressions looked at.
    let mut told = HashSet::new();
    findings.retain(|finding| match &finding.place {
        Place::Line { path, line } => told.insert((
            path.clone(),
            *line,
            finding.concerned().next().map(|application| application.name.clone()),
        )),
        Place::Field { .. } => true,
    });
    findings
}

/// Whether each source of variables that git does not show is an optional one that the change deletes.
fn has_lost_its_sources(change: &Change, application: &Application) -> bool {
    let all = change.after.declaration_of(application).map(Placed::references).unwrap_or_default();
    let sources = all.iter().filter(|own| own.field.starts_with(&FieldPath::of("spec.postBuild")));
    let unseen: Vec<_> = sources.filter(|own| change.after.in_sight(own.to).is_none()).collect();
    !unseen.is_empty()
        && unseen.iter().all(|source| {
            let Some(old) = change.before.in_sight(source.to) else { return false };
            let owner = change.after.application(&old.application.key);
            let lack = change.after.resolve_behind(source.to, |own| own.key == old.application.key);
            !source.is_required()
                && matches!(lack, Lookup::Absent)
                && owner.is_some_and(|owner| owner.is_flux() && owner.policy().prunes)
                && !old.is_spared_from_prune()
        })
}

fn finding(placed: Placed, lost: &Substitution, written: Option<(String, usize)>) -> Finding {
    let application = placed.application;
    // In a Secret it may be a piece of a password.
    let is_secret = placed.id.kind == "Secret";
    let expression = if is_secret { "${…}" } else { &lost.expression };
    let written = written.filter(|_| !is_secret);
    let place = written
        .as_ref()
        .map_or_else(|| placed.place(lost.field.clone()), |(file, line)| Place::line(file, *line));
    let escape = format!(
        "write `${expression}`, or switch substitution off for the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`"
    );
    let defined = application
        .recipe
        .variables
        .iter()
        .flat_map(|variables| variables.defined.keys())
        .map(String::as_str);
    let nearest = spelling::nearest(expression.trim_matches(['$', '{', '}']), defined)
        .map(|name| format!("Did you mean `${{{name}}}`? "))
        .unwrap_or_default();
    let (name, title) = (&application.name, placed.title());
    let remedy = match lost.fate {
        Fate::Unseen => "This change deletes the source of its value.".to_owned(),
        _ => format!("{nearest}To keep it, {escape}."),
    };
    // With no variable left, Flux substitutes nothing.
    let is_off = application.recipe.variables.as_ref().is_some_and(|own| own.defined.is_empty())
        && application.manifest().at("spec.postBuild.substituteStrategy") != "Always";
    let fails = |cause| {
        (Severity::Error, Outcome::SyncFails, format!("`{name}` will not be applied: {cause}"))
    };
    let (severity, outcome, message) = match (
        lost.fate,
        placed.snapshot.flux_of(application).is_strict,
    ) {
        (Fate::Unparsed, _) => fails(format!(
            "Flux's `postBuild` cannot parse `{expression}` in {title}. To keep it, {escape}."
        )),
        (Fate::BreaksYaml, _) => fails(format!(
            "with the value of `{expression}` in it, {title} is no valid YAML. Flux substitutes in the text after kustomize has dropped the quotes, so the value must bring its own."
        )),
        _ if is_off => (
            Severity::Warning,
            Outcome::Runtime,
            format!(
                "`{expression}` in {title} will stay as it is written, since `{name}` has no variable left. {remedy}"
            ),
        ),
        (_, Some(true)) => fails(format!(
            "it does not define `{expression}` in {title}, and its Flux substitutes strictly. {remedy}"
        )),
        (_, is_strict) => {
            let doubt = if is_strict.is_none() { ", or since Flux 2.9 stop the build" } else { "" };
            let message = format!(
                "`{expression}` in {title} will become empty{doubt}: Flux's `postBuild` substitutes it, and `{name}` does not define it. {remedy}"
            );
            (Severity::Warning, Outcome::Runtime, message)
        }
    };
    let finding = Finding::new(severity, outcome, place, message);
    let finding = finding.about(expression).concerning(application);
    match written
        .filter(|_| nearest.is_empty() && matches!(lost.fate, Fate::Undefined | Fate::Unparsed))
    {
        Some((path, line)) => finding.unsafe_fix([Edit::Text {
            path,
            line,
            old: expression.into(),
            new: format!("${expression}"),
        }]),
        None => finding,
    }
}

/// The render no longer holds the expression, so it is looked for in the text that was read.
fn where_written(
    change: &Change,
    application: &Application,
    placed: Placed,
    expression: &str,
) -> Option<(String, usize)> {
    let read = application.inputs().iter().map(|input| &input.path);
    let mut files = placed
        .origin
        .file
        .iter()
        .chain(change.files.iter().filter(|file| application.reads(file)))
        .chain(read);
    let is_unescaped =
        |line: &str| line.match_indices(expression).any(|(at, _)| !line[..at].ends_with('$'));
    files.find_map(|file| Some((file.clone(), change.after.line_in(file, is_unescaped)?)))
}
