use std::sync::Arc;

use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, Step, ValueExt, scalar_text};
use crate::model::Placed;
use crate::model::workload::Workload;
use crate::predict::{SyncStep, is_hook};
use crate::prose::code::Code;
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("wave/hook-never-runs", include_str!("hook_never_runs.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let synced = change.applications().filter(|own| own.controller == Controller::Argo);
    synced.filter_map(|application| finding(change, application)).collect()
}

fn finding(change: &Change, application: &Arc<Application>) -> Option<Finding> {
    let old = change.before.application(&application.key)?;
    if old.renders_as(application) || !old.is_seen_whole() || !application.is_seen_whole() {
        return None;
    }
    let is_unstable = application.resources().iter().any(|own| !own.unstable.is_empty());
    let was_elsewhere =
        (&old.cluster, &old.namespace) != (&application.cluster, &application.namespace);
    if is_unstable || was_elsewhere || compared(old) != compared(application) {
        return None;
    }
    let hooks = change
        .after
        .resources_of(application)
        .filter(|own| is_hook(own) && SyncStep::of(own).is_some());
    let edits =
        hooks.flat_map(|hook| edits_of(change, hook).into_iter().map(move |edit| (hook, edit)));
    let (hook, (field, is_work)) =
        edits.min_by_key(|(hook, (_, is_work))| (!is_work, hook.kind().pods.is_none()))?;
    let message = format!(
        "{} will not run with this change. Argo CD leaves hooks out of its diff and nothing else in `{}` changes, so it stays Synced and no sync starts. Sync it by hand after the merge, or change something else with it.",
        hook.title(),
        application.name
    );
    // Without automated sync a person starts each one anyway.
    let severity = if is_work && application.policy().automated {
        Severity::Warning
    } else {
        Severity::Notice
    };
    Some(hook.finding(severity, Outcome::NoEffect, field, message))
}

/// Each edited field, and whether it changes what the hook does. A new hook is mostly meant for the
/// syncs to come.
fn edits_of(change: &Change, hook: Placed) -> Vec<(FieldPath, bool)> {
    let Some(old) = change.earlier(hook) else { return vec![(FieldPath::default(), false)] };
    let leaves = FieldPath::leaves(hook.body()).into_iter().chain(FieldPath::leaves(old.body()));
    let mut fields: Vec<_> = leaves.map(|(field, _)| field).collect();
    fields.retain(|field| {
        !field.0.contains(&Step::Key("metadata".into()))
            && meaning(field, old) != meaning(field, hook)
    });
    fields.into_iter().map(|field| (field.clone(), is_work(hook, &field))).collect()
}

/// Without the comments of a script.
fn meaning(field: &FieldPath, placed: Placed) -> Option<Vec<String>> {
    let text = scalar_text(field.get(placed.body())?)?;
    let lines = Code::of(&text).lines.into_iter().filter(|line| !line.code.is_empty());
    Some(lines.map(|line| line.code.to_owned()).collect())
}

/// The image that runs an inline or mounted script is only its tool.
fn is_work(hook: Placed, field: &FieldPath) -> bool {
    let Some(workload) = Workload::of(hook) else { return true };
    workload.containers().into_iter().any(|(at, container)| {
        let words = [container.strings_at("command"), container.strings_at("args")].concat();
        let mounts =
            container.items_at("volumeMounts").iter().filter_map(|own| own.str_at("mountPath"));
        let is_mounted =
            |word: &str| word.ends_with(".sh") && mounts.clone().any(|own| word.starts_with(own));
        let has_script = words.iter().any(|word| word.trim().contains('\n') || is_mounted(word));
        let keys = ["command", "args", "env", "envFrom"]
            .into_iter()
            .chain((!has_script).then_some("image"));
        keys.map(|key| at.key(key)).any(|own| field.starts_with(&own))
    })
}

fn compared(application: &Application) -> Vec<u64> {
    let tracked = application.resources().iter().filter(|own| !is_hook(own));
    let mut digests: Vec<_> = tracked.map(|own| own.digest).collect();
    digests.sort_unstable();
    digests
}
