use std::cell::LazyCell;
use std::collections::HashSet;
use std::hash::Hash;

use super::own_input;
use crate::discover::Controller;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::{Lookup, Placed, Reference, Role, Supply, SyncOptions, Waits};
use crate::predict::{SyncStep, WAVE, holds_its_step};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("wave/dependency-order", include_str!("dependency_order.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    let alters_needs = LazyCell::new(|| change.alters(|own| Some(needs_and_gifts(own))));
    for application in change.applications() {
        let resources: Vec<_> = change.after.resources_of(application).collect();
        findings
            .extend(resources.iter().filter_map(|placed| defined_by_own_child(change, *placed)));
        findings.extend(own_input::findings(change, application));
        let steps: HashSet<_> = resources
            .iter()
            .filter(|_| !application.is_flux())
            .filter_map(|placed| SyncStep::of(placed))
            .collect();
        if steps.len() < 2 {
            continue;
        }
        for placed in resources
            .iter()
            .copied()
            .filter(|placed| holds_its_step(placed, &placed.application.argo))
        {
            let mut told = HashSet::new();
            let needs = if *alters_needs { placed.references() } else { Vec::new() };
            let mut late: Vec<_> = needs.iter().filter_map(|own| too_early(change, own)).collect();
            late.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
            findings
                .extend(late.into_iter().filter(|finding| told.insert(finding.subject.clone())));
            findings.extend(claim_before_consumer(change, placed, &resources));
            findings.extend(webhook_before_backend(change, placed, &resources));
        }
    }
    findings
}

/// All that `too_early` reads of a resource. It asks who else supplies a thing, which can take many renders.
fn needs_and_gifts(placed: Placed<'_>) -> impl Eq + Hash {
    let step = (SyncStep::of(&placed), holds_its_step(&placed, &placed.application.argo));
    let needs = Vec::from_iter(placed.references().iter().map(Reference::need));
    let gifts = placed.supplies().into_iter().map(|own| (own.keys(), own.kind, own.name));
    (step, needs, Vec::from_iter(gifts), placed.application.controller == Controller::Unknown)
}

/// Whether the cluster lacks it, as far as the repository shows.
fn is_new(change: &Change, placed: Placed) -> bool {
    !change.is_audit() && matches!(change.before.counterpart(placed), Lookup::Absent)
}

/// A deadlock now, or only when the cluster is built anew.
fn deadlock(
    placed: Placed,
    field: FieldPath,
    happens_now: bool,
    is_certain: bool,
    cause: &str,
) -> Finding {
    let name = &placed.application.name;
    let is_certain = is_certain && placed.application.controller != Controller::Unknown;
    let (severity, consequence) = match (happens_now, is_certain) {
        (true, true) => (Severity::Error, format!("The sync of `{name}` will")),
        (true, false) => (Severity::Warning, format!("The sync of `{name}` will most likely")),
        _ => (Severity::Notice, format!("On a rebuild of the cluster the sync of `{name}` would")),
    };
    let message = format!("{consequence} never finish: {cause}");
    placed.finding(severity, Outcome::SyncFails, field, message)
}

fn wave_field() -> FieldPath {
    FieldPath::of("metadata.annotations").key(WAVE)
}

/// The first resource to bring what is named, if only the namer's own application has any.
fn provider<'a>(need: &Reference<'a>) -> Option<Supply<'a>> {
    let blocks = need.entry.waits.is_some() && need.role != Role::SubPath && need.is_required();
    let all =
        blocks.then(|| need.from.snapshot.suppliers(need.to)).filter(|all| !all.is_empty())?;
    let is_own = all.iter().all(|own| own.placed.application.key == need.from.application.key);
    let first = all.into_iter().min_by_key(|supply| SyncStep::of(&supply.placed));
    first.filter(|_| is_own && need.to.name != "default")
}

fn too_early(change: &Change, need: &Reference) -> Option<Finding> {
    let (placed, provider) = (need.from, provider(need)?.placed);
    let (own, other) = (SyncStep::of(&placed)?, SyncStep::of(&provider)?);
    if other <= own {
        return None;
    }
    let old = change.before.suppliers(need.to);
    let (was_supplied, old_keys) = (!old.is_empty(), old.first().and_then(Supply::keys));
    let subject = match provider.id.kind == need.to.kind {
        true => need.to.to_string(),
        false => format!("{} from {}", need.to, provider.title()),
    };
    let new_key = need.key.filter(|key| old_keys.is_some_and(|keys| !keys.contains(key)));
    let what = new_key.map_or(subject.clone(), |key| format!("the new key `{key}` of {subject}"));
    let cause = format!(
        "{} ({own}) cannot become healthy without {what}, which comes later ({other}). Move that to the same step or an earlier one.",
        placed.title()
    );
    let happens_now = is_new(change, provider) && !was_supplied || new_key.is_some();
    let is_certain = need.entry.waits == Some(Waits::Surely);
    let finding =
        deadlock(placed, need.field.clone(), happens_now, is_certain, &cause).about(subject);
    Some(if own.shares_phase_with(other) {
        finding.unsafe_fix([Edit::Set(wave_field(), other.wave.to_string().into())])
    } else {
        finding
    })
}

fn claim_before_consumer(change: &Change, claim: Placed, resources: &[Placed]) -> Option<Finding> {
    let spec = Some(&claim.body()["spec"])
        .filter(|spec| claim.is("", "PersistentVolumeClaim") && spec.get("volumeName").is_none())?;
    let is_its_class = |class: &Placed| match spec.str_at("storageClassName") {
        Some(name) => class.id.name == name,
        None => class.annotation("storageclass.kubernetes.io/is-default-class") == Some("true"),
    };
    let mounts_it = |user: &Placed| user.references().iter().any(|used| used.to == claim.key());
    let consumers = resources.iter().copied().filter(mounts_it);
    let (first, consumer) = consumers
        .filter_map(|user| Some((SyncStep::of(&user)?, user)))
        .min_by_key(|(step, _)| *step)?;
    let own = SyncStep::of(&claim).filter(|own| *own < first)?;
    let classes = change.after.in_cluster(claim.cluster(), "storage.k8s.io", "StorageClass");
    let class = classes.into_iter().find(is_its_class);
    let class = class.filter(|own| own.body()["volumeBindingMode"] == "WaitForFirstConsumer")?;
    let cause = format!(
        "{} ({own}) stays Pending until a pod mounts it, since {} binds with `WaitForFirstConsumer`, and {} comes later ({first}). Put the two in one wave.",
        claim.title(),
        class.title(),
        consumer.title()
    );
    Some(
        deadlock(claim, wave_field(), is_new(change, claim), true, &cause)
            .unsafe_fix([Edit::Set(wave_field(), first.wave.to_string().into())]),
    )
}

/// A webhook that fails closed refuses what it covers until its own pods run.
fn webhook_before_backend(
    change: &Change,
    configuration: Placed,
    resources: &[Placed],
) -> Option<Finding> {
    let own = SyncStep::of(&configuration)
        .filter(|_| configuration.id.kind.ends_with("WebhookConfiguration"))?;
    let is_narrowed = |webhook: &&Value| {
        ["namespaceSelector", "objectSelector", "matchConditions"]
            .iter()
            .any(|key| webhook.get(key).is_some())
    };
    let mut closed = configuration
        .body()
        .items_at("webhooks")
        .iter()
        .filter(|webhook| webhook["failurePolicy"] != "Ignore" && !is_narrowed(webhook));
    closed.find_map(|webhook| {
        let backend = backend_of(webhook, resources)?;
        let ready = SyncStep::of(&backend)?;
        let covered = resources.iter().copied().filter(|placed| is_covered(*placed, webhook));
        let steps = covered.filter_map(|placed| Some((SyncStep::of(&placed)?, placed)));
        let (step, refused) = steps
            .filter(|(step, _)| own < *step && *step <= ready)
            .min_by_key(|(step, _)| *step)?;
        let (guard, blocked, pods) = (configuration.title(), refused.title(), backend.title());
        let remedy = "Move the webhook to a wave after its pods.";
        let cause =
            format!("{guard} refuses {blocked} ({step}) until {pods} is ready ({ready}). {remedy}");
        if step == ready && refused.id != backend.id {
            let message = format!("The first sync may fail, and a retry heals it: {cause}");
            return Some(configuration.notice(Outcome::SyncFails, wave_field(), message));
        }
        Some(deadlock(configuration, wave_field(), is_new(change, backend), true, &cause))
    })
}

fn backend_of<'a>(webhook: &Value, resources: &[Placed<'a>]) -> Option<Placed<'a>> {
    let name = webhook.str_at("clientConfig.service.name")?;
    let service =
        resources.iter().find(|service| service.is("", "Service") && service.id.name == name)?;
    service.selected()?.into_iter().find(|pods| pods.application.key == service.application.key)
}

fn is_covered(placed: Placed, webhook: &Value) -> bool {
    let plural = placed.snapshot.plural_of(&placed.id.group, &placed.id.kind);
    let wanted =
        [("apiGroups", placed.id.group.as_str()), ("resources", &plural), ("operations", "CREATE")];
    let lists = |rule: &Value, key: &str, wanted: &str| {
        rule.strings_at(key).iter().any(|listed| *listed == "*" || *listed == wanted)
    };
    webhook
        .items_at("rules")
        .iter()
        .any(|rule| wanted.iter().all(|(key, wanted)| lists(rule, key, wanted)))
}

/// The dry run that comes before any apply fails on a kind that only a child of the application installs.
fn defined_by_own_child(change: &Change, placed: Placed) -> Option<Finding> {
    let application = placed.application;
    let is_exempt = !application.is_flux()
        && (application.policy().options.skips_dry_run || SyncOptions::of(&placed).skips_dry_run);
    if !placed.id.group.contains('.') || application.controller == Controller::Unknown || is_exempt
    {
        return None;
    }
    let definitions = placed.definitions();
    let is_from_child = |crd: &Placed| {
        change
            .after
            .lineage(crd.application)
            .iter()
            .skip(1)
            .any(|above| above.key == application.key)
    };
    // The controller's own kinds are there before it applies anything.
    let is_bootstrapped = placed.id.group == "argoproj.io" && placed.id.kind.starts_with("App")
        || placed.id.group.contains("fluxcd.");
    let crd = *definitions
        .first()
        .filter(|_| definitions.iter().all(is_from_child) && !is_bootstrapped)?;
    let remedy = match application.is_flux() {
        true => "Move it to another Kustomization that depends on this one.",
        false => {
            "Give it `SkipDryRunOnMissingResource=true` and a later wave, or move it to another application."
        }
    };
    let cause = format!(
        "the dry run of {} fails without its CRD, which comes from `{}`, and this same sync would have to create that. {remedy}",
        placed.title(),
        crd.application.name
    );
    Some(deadlock(placed, FieldPath::of("kind"), is_new(change, crd), true, &cause))
}
