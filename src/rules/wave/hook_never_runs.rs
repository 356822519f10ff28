use std::sync::Arc;

use crate::discover::{Application, Controller};
use crate::manifest::FieldPath;
use crate::model::Placed;
use crate::predict::{SyncStep, is_hook};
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
    let mut hooks: Vec<_> =
        change.after.resources_of(application).filter(|own| is_hook(own)).collect();
    // The one that does the work is the one to point at.
    hooks.sort_by_key(|hook| hook.kind().pods.is_none());
    let running = hooks.into_iter().filter(|hook| SyncStep::of(hook).is_some());
    let (hook, field) =
        running.filter_map(|hook| Some((hook, edited_field(change, hook)?))).next()?;
    let is_unstable = application.resources().iter().any(|own| !own.unstable.is_empty());
    let was_elsewhere =
        (&old.cluster, &old.namespace) != (&application.cluster, &application.namespace);
    if is_unstable || was_elsewhere || compared(old) != compared(application) {
        return None;
    }
    let message = format!(
        "{} will not run with this change. Argo CD leaves hooks out of its diff and nothing else in `{}` changes, so it stays Synced and no sync starts. Sync it by hand after the merge, or change something else with it.",
        hook.title(),
        application.name
    );
    // A new hook is mostly meant for the syncs to come, and without automated sync a person starts each.
    let is_awaited = application.policy().automated && !field.is_root();
    let severity = if is_awaited { Severity::Warning } else { Severity::Notice };
    Some(hook.finding(severity, Outcome::NoEffect, field, message))
}

/// The root for a new hook. Its metadata only says when and how it runs.
fn edited_field(change: &Change, hook: Placed) -> Option<FieldPath> {
    let Some(old) = change.earlier(hook) else { return Some(FieldPath::default()) };
    let first_not_in = |one: Placed, other: Placed| {
        let mut leaves = FieldPath::leaves(one.body()).into_iter();
        let found = leaves.find(|(field, value)| {
            !field.starts_with(&FieldPath::of("metadata"))
                && !field.starts_with(&FieldPath::of("spec.template.metadata"))
                && field.get(other.body()) != Some(value)
        });
        found.map(|(field, _)| field)
    };
    first_not_in(hook, old).or_else(|| first_not_in(old, hook))
}

fn compared(application: &Application) -> Vec<u64> {
    let tracked = application.resources().iter().filter(|own| !is_hook(own));
    let mut digests: Vec<_> = tracked.map(|own| own.digest).collect();
    digests.sort_unstable();
    digests
}
