use self::Slot::{ApplicationCompare, DeletePolicy, Hook, Policy, ResourceCompare, SyncAnnotation};
use super::flux_options;
use crate::manifest::{FieldPath, UNKNOWN, Value};
use crate::model::workload::Workload;
use crate::model::{Placed, SYNC_OPTIONS, SyncOptions};
use crate::predict::{DELETE_POLICY, HOOK, Method};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};
use crate::spelling;

pub const RULE: Rule = Rule::new("apply/unknown-option", include_str!("unknown_option.md"), check);

const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";

/// A place where Argo CD reads options.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Policy,
    SyncAnnotation,
    ApplicationCompare,
    ResourceCompare,
    Hook,
    DeletePolicy,
}

/// Each option, its values with the default first, and where any supported version reads it.
const OPTIONS: [(&str, &[&str], &[Slot]); 27] = [
    ("Validate", &["true", "false"], &[Policy, SyncAnnotation]),
    ("Prune", &["true", "false", "confirm"], &[Policy, SyncAnnotation]),
    ("Delete", &["true", "false", "confirm"], &[Policy, SyncAnnotation]),
    ("PruneLast", &["false", "true"], &[Policy, SyncAnnotation]),
    ("Replace", &["false", "true"], &[Policy, SyncAnnotation]),
    ("ServerSideApply", &["false", "true"], &[Policy, SyncAnnotation]),
    ("SkipDryRunOnMissingResource", &["false", "true"], &[Policy, SyncAnnotation]),
    ("Force", &["false", "true"], &[SyncAnnotation]),
    ("CreateNamespace", &["false", "true"], &[Policy]),
    ("ApplyOutOfSyncOnly", &["false", "true"], &[Policy]),
    ("FailOnSharedResource", &["false", "true"], &[Policy]),
    ("RespectIgnoreDifferences", &["false", "true"], &[Policy]),
    ("ClientSideApplyMigration", &["true", "false"], &[Policy]),
    ("PrunePropagationPolicy", &["foreground", "background", "orphan"], &[Policy]),
    ("ServerSideDiff", &["false", "true"], &[ApplicationCompare]),
    ("IncludeMutationWebhook", &["false", "true"], &[ApplicationCompare]),
    ("IgnoreExtraneous", &[], &[ResourceCompare, ApplicationCompare]),
    ("PreSync", &[], &[Hook]),
    ("Sync", &[], &[Hook]),
    ("PostSync", &[], &[Hook]),
    ("SyncFail", &[], &[Hook]),
    ("Skip", &[], &[Hook]),
    ("PreDelete", &[], &[Hook]),
    ("PostDelete", &[], &[Hook]),
    ("HookSucceeded", &[], &[DeletePolicy]),
    ("HookFailed", &[], &[DeletePolicy]),
    ("BeforeHookCreation", &[], &[DeletePolicy]),
];

fn check(change: &Change) -> Vec<Finding> {
    change.resources().flat_map(faults_in).chain(flux_options::findings(change)).collect()
}

fn faults_in(placed: Placed) -> Vec<Finding> {
    let application = match placed.id.kind.as_str() {
        _ if placed.id.group != "argoproj.io" => None,
        "Application" => Some(FieldPath::default()),
        "ApplicationSet" => Some(FieldPath::of("spec.template")),
        _ => None,
    };
    let mut findings = Vec::new();
    if let Some(application) = &application {
        let list = application.join("spec.syncPolicy.syncOptions");
        for index in 0..list.get(placed.body()).and_then(Value::as_array).map_or(0, Vec::len) {
            findings.extend(faults_at(placed, &list.index(index), Policy));
        }
        findings.extend(annotations(placed, application, ApplicationCompare));
    }
    if !placed.application.is_flux()
        && !application.is_some_and(|application| application.is_root())
    {
        findings.extend(annotations(placed, &FieldPath::default(), ResourceCompare));
        findings.extend(force_on_the_server(placed));
        findings.extend(on_pod_template(placed));
    }
    findings
}

fn force_on_the_server(placed: Placed) -> Option<Finding> {
    let is_server_side =
        || placed.deliveries().iter().map(|delivery| delivery.method).eq([Method::ServerSide]);
    (SyncOptions::of(&placed).force && is_server_side()).then(|| {
        let message = format!("{}. {} has `Force=true`, which kubectl refuses together with server-side apply. Add `Replace=true`, or remove it.", placed.will_fail(true), placed.title());
        placed.warning(Outcome::SyncFails, FieldPath::of("metadata.annotations").key(SYNC_OPTIONS), message)
    })
}

fn on_pod_template(placed: Placed) -> Option<Finding> {
    let template = Workload::of(placed)?.metadata_field().key("annotations");
    let key = [SYNC_OPTIONS, COMPARE_OPTIONS].into_iter().find(|key| {
        template.key(key).get(placed.body()).is_some() && placed.annotation(key).is_none()
    })?;
    let message = format!(
        "Argo CD will not read these options: it takes `{key}` from the annotations of {} itself, not from its pod template. Move it to `metadata.annotations`.",
        placed.title()
    );
    Some(placed.finding(severity(placed), Outcome::NoEffect, template.key(key), message))
}

fn annotations(placed: Placed, object: &FieldPath, compare: Slot) -> Vec<Finding> {
    let map = object.join("metadata.annotations");
    let slots = [
        (SYNC_OPTIONS, SyncAnnotation),
        (COMPARE_OPTIONS, compare),
        (HOOK, Hook),
        (DELETE_POLICY, DeletePolicy),
    ];
    let mut findings = Vec::new();
    for key in map
        .get(placed.body())
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|map| map.keys())
        .filter(|key| key.starts_with("argo"))
    {
        let field = map.key(key);
        if let Some((_, slot)) = slots.iter().find(|(known, _)| known == key) {
            findings.extend(faults_at(placed, &field, *slot));
        } else if let Some(meant) = spelling::nearest(key, [SYNC_OPTIONS, COMPARE_OPTIONS])
            .filter(|meant| map.key(meant).get(placed.body()).is_none())
        {
            let message =
                format!("Argo CD will not read these options: the annotation is called `{meant}`.");
            findings.push(
                placed
                    .finding(severity(placed), Outcome::NoEffect, field.clone(), message)
                    .fix([Edit::rename(field, meant)]),
            );
        }
    }
    findings
}

fn faults_at(placed: Placed, field: &FieldPath, slot: Slot) -> Vec<Finding> {
    let is_known =
        |text: &&str| !text.contains(UNKNOWN) && !text.contains("{{") && !text.contains("${");
    let Some(text) = field.get(placed.body()).and_then(Value::as_str).filter(is_known) else {
        return Vec::new();
    };
    let options =
        if slot == Policy { vec![text] } else { text.split(',').map(str::trim).collect() };
    let finding = |option: &str| {
        let (cause, instead) = fault(option, slot)?;
        let consequence = match slot {
            Hook if !text.contains(',') => format!(
                "{} will never be applied, and the application will still show as Synced",
                placed.title()
            ),
            _ => format!("Argo CD will ignore `{option}`"),
        };
        let remedy =
            instead.as_ref().map(|instead| format!(" Write `{instead}`.")).unwrap_or_default();
        let finding = placed
            .finding(
                severity(placed),
                Outcome::NoEffect,
                field.clone(),
                format!("{consequence}: {cause}.{remedy}"),
            )
            .about(option);
        Some(match instead {
            Some(instead) => {
                finding.fix([Edit::Set(field.clone(), text.replacen(option, &instead, 1).into())])
            }
            None if slot == Policy => finding.unsafe_fix([Edit::Remove(field.clone())]),
            None => finding,
        })
    };
    options.into_iter().filter(|option| !option.is_empty()).filter_map(finding).collect()
}

/// Why Argo CD does not read `option` in this slot, and how to spell it.
fn fault(option: &str, slot: Slot) -> Option<(String, Option<String>)> {
    if slot == Policy && option.contains(',') {
        return Some(("each item of `syncOptions` holds one option".to_owned(), None));
    }
    let (key, value) = option
        .split_once(['=', ':'])
        .map_or((option, None), |(key, value)| (key, Some(value.trim())));
    let letters = key.replace(['-', '_', ' '], "");
    let name = spelling::nearest(&letters, OPTIONS.iter().map(|(name, ..)| *name));
    let Some((name, values, slots)) = OPTIONS.iter().find(|(known, ..)| Some(*known) == name)
    else {
        let known: Vec<_> = OPTIONS
            .iter()
            .filter(|(.., slots)| slots.contains(&slot))
            .map(|(name, ..)| *name)
            .collect();
        let cause = if matches!(slot, Hook | DeletePolicy) {
            format!("`{option}` is none of `{}`", known.join("`, `"))
        } else {
            "it has no such option".to_owned()
        };
        return Some((cause, None));
    };
    let meant = value.and_then(|value| spelling::nearest(value, values.iter().copied()));
    if !slots.contains(&slot) {
        // Asking for the default loses nothing where it is not read.
        return (meant.is_none() || meant != values.first().copied()).then(|| {
            (format!("it is read only {}", slots.first().map_or("", Slot::description)), None)
        });
    }
    let right = match (meant, value) {
        _ if values.is_empty() => (*name).to_owned(),
        (Some(meant), _) => format!("{name}={meant}"),
        (None, None) if values.first() == Some(&"false") => format!("{name}=true"),
        (None, _) => return Some((format!("`{name}` takes `{}`", values.join("` or `")), None)),
    };
    (right != option).then(|| (format!("it compares `{option}` as exact text"), Some(right)))
}

impl Slot {
    fn description(&self) -> &'static str {
        match self {
            Policy => "from the Application's `spec.syncPolicy.syncOptions`",
            SyncAnnotation => "from a resource's `argocd.argoproj.io/sync-options` annotation",
            ApplicationCompare => {
                "from the Application's `argocd.argoproj.io/compare-options` annotation"
            }
            ResourceCompare => "from a resource's `argocd.argoproj.io/compare-options` annotation",
            Hook => "from a resource's `argocd.argoproj.io/hook` annotation",
            DeletePolicy => "from a hook's `argocd.argoproj.io/hook-delete-policy` annotation",
        }
    }
}

fn severity(placed: Placed) -> Severity {
    if placed.id.group == "argoproj.io" { Severity::Error } else { placed.severity_under_argo() }
}
