use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::discover::Controller;
use crate::git::path;
use crate::manifest::{FieldPath, ValueExt};
use crate::model::{Placed, is_marked_for_flux};
use crate::prose::kubectl::Write;
use crate::prose::live_writes::{self, LiveWrite, Stance};
use crate::prose::passages;
use crate::prose::wording::{any_of, pattern, quote};
use crate::rules::{Change, Finding, Outcome, Place, Rule, Severity};

pub const RULE: Rule = Rule::new("configmap/manual-patch", include_str!("manual_patch.md"), check);

/// Where a repository states how it is to be worked on.
const HOUSE_RULES: [&str; 6] = [
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    ".github/copilot-instructions.md",
    "README.md",
];

static PAUSES_THE_CONTROLLER: LazyLock<Regex> = pattern!(
    r#"flux suspend|--sync-policy[ =](none|manual)|"(automated|syncPolicy)": ?null|/spec/syncPolicy|selfHeal"?: ?false|suspend"?: ?true|skip-reconcile|\b(disable|pause|suspend|turn off) (the )?(argo ?cd('s)? |flux('s)? )?(auto|self-?heal|sync|reconcil)"#,
);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    let touched: HashSet<_> = change.files.iter().map(String::as_str).collect();
    let search = 10 + change.after.applications().len() / 16;
    let names_in_scope: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| change.resources().map(|own| own.resource.id.name.as_str()).collect());
    for file in files_to_read(change) {
        let Some(document) = change.texts.prose(file) else { continue };
        let is_touched = touched.contains(file);
        // In a review `docs/contradiction` tells this.
        if change.is_audit() && path::is_doc(file) {
            let skipped = document.reading().skipped.iter().copied().take(1);
            findings.extend(
                skipped.map(|(line, bound)| Finding::unjudged(Place::line(file, line), bound)),
            );
        }
        let (budget, rule) = (passages::budget(), LazyCell::new(|| house_rule(change, file)));
        let paused_from = LazyCell::new(|| {
            let start = PAUSES_THE_CONTROLLER.find(&document.text)?.start();
            Some(document.text.get(..start)?.matches('\n').count())
        });
        let mut told = HashSet::new();
        for live in document.live_writes() {
            if live.stance != Stance::Prescribed || paused_from.is_some_and(|line| line < live.line)
            {
                continue;
            }
            // Only what is in scope can be adopted, and the search may take renders.
            if !is_touched && !names_in_scope.contains(live.write.name.as_str()) {
                continue;
            }
            if let Err(bound) = budget.spend(search) {
                findings.push(Finding::unjudged(Place::line(file, live.line), bound));
                break;
            }
            let mut targets = change.targets_of(&live.write);
            let _ = budget.spend(10 * targets.len());
            targets.retain(|target| {
                // An audit reads every script, those for a developer's own cluster too.
                let is_a_guess = change.is_audit() && target.application.is_for_assumed_cluster();
                conflicts(&live.write, *target)
                    && !is_a_guess
                    && (is_touched || is_adopted(change, *target, &live.write))
            });
            if told.insert((live.write.kind.clone(), live.write.name.clone(), targets.len()))
                && !targets.is_empty()
            {
                findings.extend(finding(file, live, &targets, rule.as_deref()));
            }
        }
    }
    findings
}

/// The changed files, and the docs that name a new or changed object, whose field git may take over.
fn files_to_read<'a>(change: &Change<'a>) -> BTreeSet<&'a str> {
    let mut files: BTreeSet<&str> = change.files.iter().map(String::as_str).collect();
    let old = change.scope.iter().flat_map(|key| change.before.resources_in(key));
    let old: HashSet<_> = old.map(|own| own.digest).collect();
    let changed = change.resources().filter(|own| !old.contains(&own.digest));
    let names: BTreeSet<_> = changed.map(|own| own.resource.id.name.as_str()).collect();
    if !names.is_empty() {
        let names = any_of(names);
        files.extend(change.docs_where(|_, own| {
            names.as_ref().is_none_or(|names| names.is_match(&own.text))
                && !own.live_writes().is_empty()
        }));
    }
    files.retain(|file| {
        !path::ancestors(file)
            .any(|folder| matches!(path::name(folder), "test" | "tests" | "e2e" | "testdata"))
    });
    files
}

/// Whether git starts to manage the ConfigMap, or a field that the command writes.
fn is_adopted(change: &Change, placed: Placed, write: &Write) -> bool {
    let was_seen =
        change.before.application(&placed.application.key).is_none_or(|old| old.is_seen_whole());
    let earlier = change.earlier(placed);
    let is_taken_over = |field: &FieldPath| {
        field.get(placed.body()).is_some()
            && earlier.is_none_or(|old| field.get(old.body()).is_none())
    };
    was_seen
        && (placed.is("", "ConfigMap") && earlier.is_none()
            || write.fields.iter().flatten().any(is_taken_over))
}

/// Whether git and the command disagree, rather than share the object.
fn conflicts(write: &Write, target: Placed) -> bool {
    let is_config_map = target.is("", "ConfigMap");
    let git_sets = |field: &FieldPath| {
        field.get(target.body()).is_some()
            || (is_config_map && field.starts_with(&FieldPath::of("data")))
    };
    let is_placeholder = target.id.group.is_empty()
        && matches!(target.id.kind.as_str(), "ConfigMap" | "Secret")
        && ["data", "stringData", "binaryData"]
            .iter()
            .all(|key| target.body().entries_at(key).is_empty());
    // Stopping a workload for a while is sound where nothing starts it again at once.
    let is_passing = write.verb == "scale" && !target.application.policy().heals;
    // Pausing a controller is done to its own objects, by hand and on purpose.
    let steers_controller =
        target.is("argoproj.io", "Application") || target.id.group.ends_with(".toolkit.fluxcd.io");
    !(is_placeholder || is_passing || steers_controller || is_left_alone(target))
        && write.fields.as_ref().is_none_or(|fields| fields.iter().any(git_sets))
}

fn is_left_alone(target: Placed) -> bool {
    let ignores = |entry: &crate::manifest::Value| {
        entry["kind"] == target.id.kind
            && entry.str_at("name").is_none_or(|name| name == target.id.name)
            && entry["managedFieldsManagers"].is_null()
    };
    let marks = [("reconcile", "disabled"), ("ssa", "IfNotPresent"), ("ssa", "Ignore")];
    target.application.manifest().items_at("spec.ignoreDifferences").iter().any(ignores)
        || marks.iter().any(|(key, value)| is_marked_for_flux(&target, key, value))
}

fn finding(
    file: &str,
    live: &LiveWrite,
    targets: &[Placed],
    house_rule: Option<&str>,
) -> Option<Finding> {
    let target =
        *targets.iter().find(|target| target.application.policy().heals).or(targets.first())?;
    let application = &target.application.name;
    let is_addition = live
        .write
        .fields
        .as_ref()
        .is_some_and(|fields| fields.iter().all(|field| field.get(target.body()).is_none()));
    let fate = match target.application.controller {
        _ if is_addition => {
            "git will not know of it, so it is lost when the object is recreated".to_owned()
        }
        Controller::Argo if target.application.policy().heals => {
            format!("self-heal of `{application}` reverts it within seconds")
        }
        _ if target.application.policy().heals => {
            format!("Flux reverts it the next time it reconciles `{application}`")
        }
        _ => format!(
            "there is no self-heal in sight, so it lasts until the next sync of `{application}`"
        ),
    };
    let rule = house_rule.map_or(String::new(), |rule| format!(" {rule}"));
    let object = target.title();
    let message = format!(
        "A live change to {object} will not last: git manages it, and {fate}. Change {} instead.{rule}",
        source_of(target)
    );
    // A command names no cluster, and may well be for another than one that is only assumed.
    let is_sure = targets.iter().any(|target| !target.application.is_for_assumed_cluster());
    let severity = if is_sure { Severity::Warning } else { Severity::Notice };
    let finding = Finding::new(severity, Outcome::Misleads, Place::line(file, live.line), message)
        .about(object);
    Some(targets.iter().fold(finding, |finding, target| finding.concerning(target.application)))
}

fn source_of(target: Placed) -> String {
    let is_values = |file: &&str| path::is_yaml(file) && path::name(file).contains("values");
    let inputs = target.application.inputs().iter().filter(|input| input.id.is_some());
    match (&target.origin.file, inputs.map(|input| input.path.as_str()).rfind(is_values)) {
        (Some(file), _) if !file.contains("templates/") => format!("`{file}`"),
        (_, Some(values)) => format!("the chart's values in `{values}`"),
        _ => format!("the chart's values for `{}`", target.application.name),
    }
}

fn house_rule(change: &Change, file: &str) -> Option<String> {
    let candidates =
        path::ancestors(file).flat_map(|folder| HOUSE_RULES.map(|name| path::child(folder, name)));
    candidates.into_iter().find_map(|candidate| {
        let document = change.texts.prose(&candidate)?;
        let mut sentences =
            document.reading().passages.iter().flat_map(|passage| passage.sentences());
        let rule = sentences.find(|sentence| live_writes::forbids_live_writes(&sentence.text))?;
        Some(format!("`{candidate}:{}` says so too: {}.", rule.line_at(0), quote(&rule.text)))
    })
}
