//! From what the rules say to what a reader sees: only what is new, once, on its line.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::locate::{self, Locator, Spot, in_source};
use super::session::Session;
use super::texts::Reader;
use super::{Sides, members, probes};

use crate::git::{Diff, path};
use crate::locks::on_threads;
use crate::manifest::{FieldPath, Resource};
use crate::model::{Placed, Snapshot};
use crate::render::{Fate, Gap, key_of};
use crate::report;
use crate::rules::{self, Change, Finding, Outcome, Place, Rule, Run, Severity};

const MESSAGE_CHARACTERS: usize = 2000;

pub struct Judged {
    pub rule: &'static Rule,
    pub finding: Finding,
    /// Equal for the same fault before and after a change.
    pub identity: String,
}

/// One comment, and the findings that it stands for.
pub struct Located<'a> {
    pub shown: report::Finding,
    pub spot: Spot,
    pub members: Vec<&'a Judged>,
}

/// The catalogs must be stocked.
pub fn new_in(session: &Session, sides: &Sides) -> Vec<Judged> {
    let Sides { run, before, after, diff, scope } = *sides;
    let reader = |after, diff, files| {
        Reader::new(&session.library, &session.policies, &before.tree, after, diff, files)
    };
    let texts = reader(&after.tree, diff, &scope.files_after);
    let change =
        Change::new(run, before, after, diff, &scope.files_after, &scope.applications, &texts);

    let (nothing, files) = (Diff::default(), &scope.files_before);
    let with_siblings = siblings(sides).chain(scope.applications.iter().cloned()).collect();
    let texts = reader(&before.tree, &nothing, files);
    let no_change =
        Change::new(Run::NoChange, before, before, &nothing, files, &with_siblings, &texts);

    let new_of = |rule: &'static Rule| {
        let mut found = judged_by(rule, session, &change);
        if !sides.is_audit() && found.iter().any(|new| new.finding.gap.is_none()) {
            keep_new(&mut found, &judged_by(rule, session, &no_change), before);
        }
        found
    };
    let all = Vec::from_iter(rules::all());
    on_threads(&all, |rule| new_of(rule)).into_iter().flatten().collect()
}

pub fn not_evaluated(session: &Session, sides: &Sides) -> Vec<report::NotEvaluated> {
    let Sides { run, before, after, diff, scope } = *sides;
    let texts = Reader::new(&session.library, &[], &before.tree, &after.tree, diff, &[]);
    let change = Change::new(run, before, after, diff, &[], &scope.applications, &texts);
    let by_engine = rules::policies_not_run(&change).into_iter();
    by_engine
        .map(|(engine, names)| report::NotEvaluated {
            engine: engine.into(),
            policies: Vec::from_iter(names),
        })
        .collect()
}

fn judged_by(rule: &'static Rule, session: &Session, change: &Change) -> Vec<Judged> {
    // A probe costs a render or a connection, which a rule that is off must not.
    let probes = if session.settings.is_off(rule.id) { Vec::new() } else { (rule.probe)(change) };
    let mut found = (rule.check)(change);
    found.par_extend(probes.into_par_iter().flat_map_iter(|probe| probes::settle(session, probe)));
    let judged = |finding| Judged { rule, identity: identity(rule, &finding, change), finding };
    found.into_iter().map(judged).collect()
}

fn keep_new(found: &mut Vec<Judged>, old: &[Judged], before: &Snapshot) {
    let mut by_identity: HashMap<_, Vec<_>> = HashMap::new();
    old.iter().for_each(|old| by_identity.entry(&old.identity).or_default().push(&old.finding));
    // An old fault counts as new when the change makes its consequence worse.
    found.retain(|Judged { finding: new, identity, .. }| {
        let mut same = by_identity.get(identity).into_iter().flatten();
        new.gap.is_some()
            || !same.any(|old| old.severity >= new.severity && old.outcome <= new.outcome)
    });
    // A new cluster or overlay brings along what its shared files already do to the others.
    let elsewhere: HashSet<_> = old.iter().filter_map(|old| as_written(&old.finding)).collect();
    for Judged { finding, .. } in found {
        let application = finding.place.application();
        let is_added = application.is_some_and(|own| before.application(&own.key).is_none());
        if is_added && as_written(finding).is_some_and(|fault| elsewhere.contains(&fault)) {
            finding.severity = Severity::Notice;
        }
    }
}

/// For each untouched file that an added application reads, one application that read it before.
fn siblings<'a>(sides: &Sides<'a>) -> impl Iterator<Item = String> + use<'a> {
    let Sides { before, after, diff, scope, .. } = *sides;
    let added = scope.applications.iter().filter(|key| before.application(key).is_none());
    let resources = added
        .filter_map(|key| after.application(key))
        .flat_map(|application| &application.render.resources);
    let files: HashSet<_> =
        resources.filter_map(|resource| resource.origin.file.as_deref()).collect();
    let untouched = files.into_iter().filter(|file| !diff.touches(file));
    untouched.filter_map(|file| Some(before.deployment.readers_of(file).first()?.key.clone()))
}

/// Equal for one fault of one manifest, whichever application deploys it.
fn as_written(finding: &Finding) -> Option<String> {
    let Place::Field { resource, field, .. } = &finding.place else { return None };
    let (file, body) = (resource.origin.file.as_ref()?, resource.body());
    let what =
        (lasting_name(resource), field.identity(body), field.get(body).map(ToString::to_string));
    Some(format!("{file} {what:?} {} {:?}", finding.subject, finding.outcome))
}

fn identity(rule: &Rule, finding: &Finding, change: &Change) -> String {
    let place = match &finding.place {
        Place::Field { application, resource, field } => {
            let namespace = Placed { snapshot: change.after, application, resource }.namespace();
            format!(
                "{} {namespace} {} {}",
                application.cluster,
                lasting_name(resource),
                field.identity(resource.body())
            )
        }
        Place::Line { path, .. } => change.diff.old_name(path).unwrap_or(path).into(),
    };
    format!("{} {place} {}", rule.id, finding.subject)
}

/// Its group, kind and name, the same from one generated version to the next.
pub fn lasting_name(resource: &Resource) -> String {
    format!("{}/{}/{}", resource.id.group, resource.id.kind, resource.lasting_name())
}

/// Finds each finding's line, and merges those that tell one fault. The worst come first.
pub fn locate<'a>(session: &Session, sides: &Sides, judged: &'a [Judged]) -> Vec<Located<'a>> {
    let locator = Locator::new(sides, in_source);
    let mut spotted: Vec<_> = judged
        .par_iter()
        .filter_map(|judged| {
            if sides.is_audit() && judged.finding.is_foreign() {
                return None;
            }
            let spot = locate::spot(&locator, &judged.finding);
            // Nothing is known of what a hidden application had before, so only an edited line can be new.
            let is_revealed = |key: &String| sides.scope.revealed.contains(key);
            if judged.finding.concerned().any(|application| is_revealed(&application.key))
                && !locator.is_changed(&spot)
            {
                return None;
            }
            let most = ceiling(&judged.finding, &spot, &locator)?;
            let severity = session.settings.severity(
                judged.rule.id,
                &spot.file,
                judged.finding.severity.min(most),
            )?;
            Some((severity, spot, judged))
        })
        .collect();
    spotted.sort_by_cached_key(|(severity, spot, judged)| {
        let is_inferred = !judged.finding.inferences().is_empty();
        (
            std::cmp::Reverse(*severity),
            spot.file.clone(),
            spot.line,
            is_inferred,
            judged.identity.clone(),
        )
    });

    let mut merged: Vec<Located> = Vec::new();
    let mut positions = HashMap::new();
    for (severity, spot, judged) in spotted {
        let finding = &judged.finding;
        let (what, applications) = match &finding.place {
            Place::Field { application, resource, field } => (
                fault_on_line(&spot, finding, resource, field),
                Vec::from_iter((!application.is_entry_file).then(|| application.name.clone())),
            ),
            Place::Line { .. } => (finding.subject.clone(), Vec::new()),
        };
        let position = *positions
            .entry((judged.rule.id, spot.file.clone(), spot.line, what))
            .or_insert(merged.len());
        if position == merged.len() {
            merged.push(Located {
                shown: shown(session, judged, severity, &spot),
                spot,
                members: Vec::new(),
            });
        }
        merged[position].shown.applications.extend(
            applications
                .into_iter()
                .chain(finding.applications.iter().map(|application| application.name.clone())),
        );
        merged[position].members.push(judged);
    }
    drop_superseded(&mut merged);

    let mut repeats: HashMap<String, usize> = HashMap::new();
    for Located { shown, members, .. } in &mut merged {
        members::name(shown, members.iter().map(|judged| &judged.finding.place));
        shown.applications.sort();
        shown.applications.dedup();
        let repeat =
            repeats.entry(shown.fingerprint.clone()).and_modify(|count| *count += 1).or_default();
        shown.fingerprint = key_of(format!("{} {repeat}", shown.fingerprint).as_bytes());
    }
    merged
}

/// What tells apart the faults that one rule finds on one line.
fn fault_on_line(spot: &Spot, finding: &Finding, resource: &Resource, field: &FieldPath) -> String {
    if finding.outcome == Outcome::DataLoss && !finding.subject.is_empty() {
        // What is lost is not the object that the finding stands on.
        finding.subject.clone()
    } else if spot.written.is_some() || field.get(resource.body()).is_none() {
        field.last_key().unwrap_or_default().into()
    } else if spot.in_foreign_chart.is_some() {
        // The line stands for a whole chart.
        FieldPath(field.0.iter().take(2).cloned().collect()).to_string()
    } else {
        // One line of a template can bring many fields, and has only one fault.
        String::new()
    }
}

fn drop_superseded(all: &mut Vec<Located>) {
    let mut told = HashSet::new();
    for Located { shown, members, .. } in all.iter() {
        let superseded = members.first().into_iter().flat_map(|judged| judged.rule.supersedes);
        told.extend(superseded.flat_map(|rule| faults(shown).into_iter().map(|own| (*rule, own))));
    }
    all.retain(|Located { shown, .. }| {
        !faults(shown).into_iter().all(|fault| told.contains(&(shown.rule.as_str(), fault)))
    });
}

/// A render fails only once, wherever the blame is laid.
fn faults(shown: &report::Finding) -> Vec<String> {
    let report::Finding { path, line, field, outcome, applications, .. } = shown;
    match *outcome == Outcome::SyncFails && shown.resource.is_none() && !applications.is_empty() {
        true => applications.clone(),
        false => vec![format!("{path}:{line} {field:?} {outcome:?}")],
    }
}

/// How sure a finding can be, given what its application rests on. A chart's untouched default
/// proves nothing while values that may replace it are out of sight.
fn ceiling(finding: &Finding, spot: &Spot, locator: &Locator) -> Option<Severity> {
    let may_be_overridden = finding.place.application().is_some_and(|application| {
        let is_default = |chart: &String| spot.file == path::child(chart, "values.yaml");
        application.render.gaps.iter().any(Gap::hides_values)
            && application.recipe.folders().iter().any(is_default)
    });
    match may_be_overridden {
        _ if overridable_variable(finding).is_some() => Some(Severity::Notice),
        true if !locator.is_changed(spot) => None,
        false if finding.inferences().is_empty() => Some(Severity::Error),
        _ => Some(Severity::Warning),
    }
}

/// The expression that filled the field, if a source that git does not show may give it another value.
fn overridable_variable(finding: &Finding) -> Option<&str> {
    let Place::Field { application, resource, field } = &finding.place else { return None };
    let mut all = application.substitutions().iter();
    let own = all.find(|own| {
        own.fate == Fate::Overridable
            && own.field == *field
            && application.resources().get(own.resource).is_some_and(|own| own.id == resource.id)
    });
    Some(&own?.expression)
}

fn shown(session: &Session, judged: &Judged, severity: Severity, spot: &Spot) -> report::Finding {
    let finding = &judged.finding;
    let (resource, field, what) = match &finding.place {
        Place::Field { resource, field, .. } => (
            Some(resource),
            Some(field).filter(|field| !field.is_root()),
            format!("{} {}", lasting_name(resource), field.identity(resource.body())),
        ),
        Place::Line { .. } => (None, None, String::new()),
    };
    let cut = finding.message.char_indices().nth(MESSAGE_CHARACTERS);
    let message =
        cut.map_or(finding.message.clone(), |(end, _)| format!("{}…", &finding.message[..end]));
    let assumption = report::inferences::sentence(finding.inferences())
        .map_or(String::new(), |text| format!(" {text}"));
    let doubt = overridable_variable(finding).map_or(String::new(), |own| {
        format!(" A source that git does not show may give `{own}` another value.")
    });
    let whereabouts = locate::in_companion(&session.renderer.trees, finding).unwrap_or_default();
    let advice = spot.in_foreign_chart.as_ref().map_or("", |own| &own.advice);
    let home = spot.in_foreign_chart.as_ref().map_or(&spot.file, |own| &own.filed_under);
    report::Finding {
        rule: judged.rule.id.into(),
        severity,
        outcome: finding.outcome,
        path: spot.file.clone(),
        line: spot.line,
        column: spot.column,
        message: message + advice + &whereabouts + &doubt + &assumption,
        resource: resource.map(|resource| resource.id.to_string()),
        field: field.map(ToString::to_string),
        applications: Vec::new(),
        members: Vec::new(),
        fingerprint: format!("{} {home} {what} {}", judged.rule.id, finding.subject),
        excerpt: String::new(),
        fix: None,
    }
}
