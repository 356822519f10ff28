//! The one way out of a review: every text of a report is masked here, whatever its format will be.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use rayon::prelude::*;

use super::Sides;
use super::findings::Judged;
use super::rendered_diff::differences;
use crate::discover::Application;
use crate::git::{Tree, path};
use crate::manifest::Value;
use crate::report::{Finding, Report};
use crate::rules::Place;
use crate::secrets::{self, Secrets};

const EXCERPT_CHARACTERS: usize = 200;
/// Enough to know any secret that starts within the excerpt.
const SEARCHED_CHARACTERS: usize = 1000;
/// Fields that identify or classify something, and must stay as they are. Any other is masked.
const IDENTIFIERS: [&str; 23] = [
    "action",
    "application",
    "applications",
    "base_commit",
    "cause",
    "causes",
    "cluster",
    "clusters",
    "commit",
    "controller",
    "fail_on",
    "field",
    "fingerprint",
    "label",
    "name",
    "outcome",
    "path",
    "resource",
    "rule",
    "severity",
    "status",
    "subjects",
    "topic",
];

/// The secrets of all that a report may quote: what goes into its applications, and what comes out.
pub fn secrets_of(sides: &Sides, judged: &[Judged]) -> Secrets {
    let concerned = judged.iter().flat_map(|judged| judged.finding.concerned());
    let mut keys: BTreeSet<_> = concerned.map(|application| &application.key).collect();
    // An audit shows no diff, and so nothing of an application that is sound.
    keys.extend(sides.scope.applications.iter().filter(|key| {
        !sides.is_audit() || sides.either(key).is_some_and(|own| !own.render.is_complete())
    }));
    let applications = [sides.before, sides.after].into_iter().flat_map(|side| {
        keys.iter().filter_map(move |key| Some((side.application(key)?.as_ref(), &side.tree)))
    });
    let found = judged.iter().filter_map(|judged| match &judged.finding.place {
        Place::Field { resource, .. } => Some(resource),
        Place::Line { .. } => None,
    });
    let held = applications.clone().flat_map(|(application, _)| &application.render.resources);
    let resources = found.chain(held.clone().filter(|resource| resource.is("", "Secret")));
    let mut resources: HashMap<_, _> =
        resources.map(|resource| (resource.digest, resource)).collect();
    // The diff learns the objects that it shows.
    let shown = sides.scope.applications.iter().filter(|_| !sides.is_audit());
    for new in shown.flat_map(|key| differences(sides, key)).filter_map(|own| own.new) {
        resources.remove(&new.digest);
    }
    let objects = resources.values().map(|resource| resource.body());
    let mut secrets = going_into(applications, objects);
    for id in held.map(|resource| &resource.id) {
        secrets.spare(&id.name);
        secrets.spare(&id.namespace);
    }
    secrets
}

/// The secrets of `objects`, and of the applications' declarations, values, patches and env files.
pub fn going_into<'a>(
    applications: impl Iterator<Item = (&'a Application, &'a Tree)>,
    objects: impl Iterator<Item = &'a Value>,
) -> Secrets {
    let (mut files, mut recipes) = (BTreeMap::new(), HashSet::new());
    let mut objects: Vec<_> = objects.collect();
    for (application, tree) in applications {
        files.extend(
            ingredients(application).filter_map(|file| Some((tree.id(&file)?, (file, tree)))),
        );
        recipes.extend(serde_json::to_value(&*application.recipe).ok());
        objects.push(application.manifest());
    }
    let objects: HashSet<_> = objects.into_iter().chain(&recipes).collect();
    let of_objects = objects.into_par_iter().fold(Secrets::default, |mut secrets, object| {
        secrets.learn_object(object);
        secrets
    });
    let of_files =
        files.into_par_iter().fold(Secrets::default, |mut secrets, (_, (file, tree))| {
            secrets.learn(&file, &tree.text(&file).unwrap_or_default());
            secrets
        });
    of_objects.chain(of_files).reduce(Secrets::default, Secrets::merged)
}

/// The files that it reads, other than those that come out as they are.
fn ingredients(application: &Application) -> impl Iterator<Item = String> {
    let origins = application.render.resources.iter().map(|resource| &resource.origin);
    let manifests: HashSet<_> = origins
        .filter(|origin| !origin.generated)
        .filter_map(|origin| origin.file.as_ref())
        .collect();
    let inputs =
        application.render.inputs.iter().filter(move |input| !manifests.contains(&input.path));
    inputs.map(|input| {
        if input.whole { path::child(&input.path, "values.yaml") } else { input.path.clone() }
    })
}

/// Gives each finding its excerpt, and drops a fix whose lines hold a secret.
pub fn quote(findings: &mut [&mut Finding], tree: &Tree, secrets: &mut Secrets) {
    let mut files: HashMap<String, Vec<(String, String)>> = HashMap::new();
    for finding in findings {
        for file in std::iter::once(&finding.path).chain(finding.fix.as_ref().map(|fix| &fix.path))
        {
            files.entry(file.clone()).or_insert_with(|| {
                let text = tree.text(file).unwrap_or_default();
                let concealed = secrets.learn(file, &text);
                text.lines()
                    .zip(concealed.lines())
                    .map(|(line, shown)| (line.into(), shown.into()))
                    .collect()
            });
        }
        if let Some((line, shown)) = files[&finding.path].get(finding.line.saturating_sub(1)) {
            finding.message = secrets::hide_value_of_line(&finding.message, line, shown);
            finding.excerpt = shown.chars().take(SEARCHED_CHARACTERS).collect();
        }
        finding.fix.take_if(|fix| {
            let mut lines =
                files[&fix.path].iter().take(fix.last_line).skip(fix.first_line.saturating_sub(1));
            lines.any(|(line, shown)| line != shown)
        });
    }
}

pub fn masked(mut report: Report, secrets: Secrets) -> Result<Report> {
    for finding in report.all_findings_mut() {
        finding.fix.take_if(|fix| secrets.hide(&fix.replacement) != fix.replacement);
    }
    let mut fields = serde_json::to_value(&report)?;
    mask(&mut fields, "", &secrets);
    let Report { statistics, rewrites, .. } = report;
    let mut report = Report { statistics, rewrites, secrets, ..serde_json::from_value(fields)? };
    // Only now, or a secret would be cut in two and no longer known.
    for Finding { excerpt, .. } in report.all_findings_mut() {
        *excerpt = excerpt.chars().take(EXCERPT_CHARACTERS).collect();
    }
    Ok(report)
}

fn mask(value: &mut Value, field: &str, secrets: &Secrets) {
    match value {
        Value::String(text) if !IDENTIFIERS.contains(&field) => *text = secrets.hide(text),
        Value::Array(items) => items.par_iter_mut().for_each(|item| mask(item, field, secrets)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(field, item)| mask(item, field, secrets))
        }
        _ => {}
    }
}
