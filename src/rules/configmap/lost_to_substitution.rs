use std::collections::{HashMap, HashSet};

use crate::budget::Bound;
use crate::discover::{Application, is_crd};
use crate::limits;
use crate::manifest::FieldPath;
use crate::model::{LostVariable, Placed};
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("configmap/lost-to-substitution", include_str!("lost_to_substitution.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications() {
        let placed = |lost: &LostVariable| {
            Some(Placed {
                snapshot: change.after,
                application,
                resource: application.resources().get(lost.resource)?,
            })
        };
        // Nothing reads what a schema says of its fields.
        let is_harmless = |lost: &LostVariable| {
            !lost.refused
                && lost.field.last_key() == Some("description")
                && placed(lost).is_some_and(|placed| is_crd(&placed))
        };
        let mut told = HashSet::new();
        let mut written = HashMap::new();
        let all = application.lost_variables().iter().filter(|lost| !is_harmless(lost));
        for (lost, placed) in all.filter_map(|lost| Some((lost, placed(lost)?))) {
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

fn finding(placed: Placed, lost: &LostVariable, written: Option<(String, usize)>) -> Finding {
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
    let finding = match lost.refused {
        true => Finding::error(
            Outcome::SyncFails,
            place,
            format!(
                "`{}` will not be applied: Flux's `postBuild` cannot parse `{expression}` in {}. To keep it, {escape}.",
                application.name,
                placed.title()
            ),
        ),
        false => Finding::warning(
            Outcome::Runtime,
            place,
            format!(
                "`{expression}` in {} will become empty: Flux's `postBuild` substitutes it, and `{}` does not define it. {nearest}To keep it, {escape}.",
                placed.title(),
                application.name
            ),
        ),
    };
    let finding = finding.about(expression).concerning(application);
    match written.filter(|_| nearest.is_empty()) {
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
