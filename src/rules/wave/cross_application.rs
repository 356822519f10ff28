use std::collections::HashSet;

use super::across::{Wait, waits};
use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, Step, Value, ValueExt};
use crate::model::{Lookup, Namespace, Placed, Reference, Snapshot, Sought};
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("wave/cross-application", include_str!("cross_application.md"), check);

struct Need<'a> {
    provider: Placed<'a>,
    field: FieldPath,
    urgency: Urgency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// It is new, and the sync is refused without it.
    Blocks,
    /// It gains a field that the resource sets, which is dropped or refused until then.
    Prunes,
    /// It is new, and the resource waits for it.
    Delays,
    /// A setting of the resource's controller, which changes at the same time.
    Races,
    /// The cluster has it already.
    OnRebuild,
}

fn check(change: &Change) -> Vec<Finding> {
    let is_added =
        |placed: &Placed| change.earlier(*placed).is_none_or(|old| old.version != placed.version);
    let mut findings = Vec::new();
    for application in
        change.applications().filter(|application| application.controller != Controller::Unknown)
    {
        let old = change.before.application(&application.key);
        if old.is_some_and(|old| !old.is_seen_whole() || old.renders_as(application)) {
            continue;
        }
        let added = change.after.resources_of(application).filter(is_added);
        let mut needs: Vec<_> = added
            .flat_map(|placed| needs_of(change, placed).map(move |need| (placed, need)))
            .collect();
        let all = change.after.resources_of(application);
        needs.extend(all.filter_map(|placed| Some((placed, new_field_need(change, placed)?))));
        // An audit has nothing before it, yet the cluster has all of this already.
        if change.is_audit() {
            needs.retain(|(_, need)| {
                need.urgency == Urgency::Blocks || need.urgency == Urgency::OnRebuild
            });
            needs.iter_mut().for_each(|(_, need)| need.urgency = Urgency::OnRebuild);
        }
        needs.sort_by_key(|(_, need)| need.urgency);
        // One order between two applications settles all that passes between them.
        let mut providers = HashSet::new();
        needs.retain(|(_, need)| providers.insert(&need.provider.application.key));
        findings.extend(needs.iter().filter_map(|(placed, need)| unordered(*placed, need)));
    }
    // Every user of an operator would say the same of it.
    let mut providers = HashSet::new();
    findings.retain(|finding| !change.is_audit() || providers.insert(finding.subject.clone()));
    findings
}

fn needs_of<'a>(
    change: &Change<'a>,
    placed: Placed<'a>,
) -> impl Iterator<Item = Need<'a>> + use<'a> {
    let brought = |field, (group, kind, name): (&str, &str, &str), urgency| {
        let sought = Sought::kind(group, kind).in_cluster(placed.cluster()).named(name);
        let provider = provider(placed, change.after.search([sought]))?;
        let is_new = matches!(change.before.counterpart(provider), Lookup::Absent);
        is_new.then_some(Need { provider, field, urgency })
    };
    let mut needs = Vec::from_iter(definition_need(change, placed));
    if !placed.application.policy().options.creates_namespace {
        // Flux tries again for ever, and it is usual to leave a namespace to that.
        let urgency = if placed.application.is_flux() { Urgency::Delays } else { Urgency::Blocks };
        let home = ("", "Namespace", placed.namespace());
        needs.extend(brought(FieldPath::of("metadata.namespace"), home, urgency));
    }
    for Reference { field, to, entry, .. } in placed.references() {
        if to.namespace == Namespace::ClusterScoped && entry.waits.is_some() {
            needs.extend(brought(field, (to.group, to.kind, to.name), Urgency::Delays));
        }
    }
    needs.into_iter()
}

/// Another application's, unless the resource's own application has one too.
fn provider<'a>(placed: Placed, all: Vec<Placed<'a>>) -> Option<Placed<'a>> {
    let has_own = all.iter().any(|other| other.application.key == placed.application.key);
    all.into_iter().find(|other| !has_own && other.application.controller != Controller::Unknown)
}

fn new_field_need<'a>(change: &Change<'a>, placed: Placed<'a>) -> Option<Need<'a>> {
    let crd = placed.id.group.contains('.').then(|| provider(placed, placed.definitions()))??;
    let old_crd = change.earlier(crd).filter(|old| old.digest != crd.digest)?;
    let schema = |crd: Placed<'a>| {
        let mut versions = crd.body().items_at("spec.versions").iter();
        Some(
            versions
                .find(|version| version["name"] == placed.version)?
                .at("schema.openAPIV3Schema"),
        )
    };
    let (old, new) = (schema(old_crd)?, schema(crd)?);
    let earlier = change.earlier(placed);
    let is_new = |field: &FieldPath| {
        keeps(new, &field.0)
            && !keeps(old, &field.0)
            && earlier.is_none_or(|old| field.get(old.body()).is_none())
    };
    let mut fields = FieldPath::leaves(placed.body()).into_iter().map(|(field, _)| field);
    fields
        .any(|field| field.starts_with(&FieldPath::of("spec")) && is_new(&field))
        .then_some(Need { provider: crd, field: FieldPath::of("kind"), urgency: Urgency::Prunes })
}

/// Whether a CRD's schema lets the field be stored.
fn keeps(schema: &Value, steps: &[Step]) -> bool {
    let Some((step, rest)) = steps.split_first() else { return true };
    let inner = match step {
        Step::Key(key) => schema["properties"].get(key).or(schema.get("additionalProperties")),
        Step::Index(_) => schema.get("items"),
    };
    inner.map_or(schema["x-kubernetes-preserve-unknown-fields"] == true, |inner| keeps(inner, rest))
}

fn definition_need<'a>(change: &Change<'a>, placed: Placed<'a>) -> Option<Need<'a>> {
    let crd = provider(placed, placed.definitions())?;
    let serves = |crd: Placed| {
        let mut versions = crd.body().items_at("spec.versions").iter();
        versions.any(|version| version["name"] == placed.version && version["served"] != false)
    };
    let is_alike =
        |old: &Placed| old.is(&placed.id.group, &placed.id.kind) && old.version == placed.version;
    let is_unused = || {
        !change
            .before
            .in_cluster(placed.cluster(), &placed.id.group, &placed.id.kind)
            .iter()
            .any(is_alike)
    };
    let is_new = match change.before.counterpart(crd) {
        Lookup::Found(old) => !serves(old) && is_unused(),
        Lookup::Absent => is_unused(),
        Lookup::Unseen(_) => false,
    };
    let need = |provider, urgency| Need { provider, field: FieldPath::of("kind"), urgency };
    if is_new && serves(crd) {
        return Some(need(crd, Urgency::Blocks));
    }
    let is_first_use = !(change.before.resources_in(&placed.application.key))
        .any(|old| is_alike(&old) && old.cluster() == placed.cluster());
    let races = changed_setting(change, crd).map(|setting| need(setting, Urgency::Races));
    races.or(is_first_use.then(|| need(crd, Urgency::OnRebuild)))
}

/// The CRD itself, or a ConfigMap of the application that installs it, if the change edits that.
fn changed_setting<'a>(change: &Change<'a>, crd: Placed<'a>) -> Option<Placed<'a>> {
    if !change.scope.contains(&crd.application.key) {
        return None;
    }
    let differs = |placed: &Placed, part: &str| {
        change.earlier(*placed).is_some_and(|old| {
            old.digest != placed.digest && old.body()[part] != placed.body()[part]
        })
    };
    let mut maps =
        change.after.resources_of(crd.application).filter(|placed| placed.is("", "ConfigMap"));
    maps.find(|map| differs(map, "data")).or(differs(&crd, "spec").then_some(crd))
}

fn unordered(placed: Placed, need: &Need) -> Option<Finding> {
    let (snapshot, user, provider) =
        (placed.snapshot, placed.application, need.provider.application);
    let wait = waits(snapshot, user, provider);
    // What a parent needs from its own child is a matter of the order within that parent.
    let is_parent = snapshot.lineage(provider).iter().any(|above| above.key == user.key);
    if is_parent || wait == Wait::Yes || (wait == Wait::Loosely && need.urgency != Urgency::Blocks)
    {
        return None;
    }
    let (ours, theirs) = (&user.name, &provider.name);
    let subject = placed.title();
    let kind = need.provider.id.kind.replace("CustomResourceDefinition", "CRD");
    let object = format!("{kind} `{}`", need.provider.id.name);
    let reversed = waits(snapshot, provider, user) == Wait::Yes;
    let lacks = format!("{subject} needs {object}, which this change brings through `{theirs}`");
    let consequence = match need.urgency {
        Urgency::Blocks if reversed => format!("`{ours}` will never sync: {lacks}"),
        Urgency::Blocks => format!("The sync of `{ours}` fails if it starts first: {lacks}"),
        Urgency::Prunes => format!(
            "If `{ours}` syncs first, a new field of {subject} is dropped or refused: this change adds it to {object} through `{theirs}`"
        ),
        Urgency::Delays => format!(
            "{subject} may have to wait: it needs {object}, which this change brings through `{theirs}`"
        ),
        Urgency::Races => format!(
            "{subject} may arrive while `{theirs}` still has its old {object}, which this change also edits"
        ),
        Urgency::OnRebuild => format!(
            "On a rebuild of the cluster `{ours}` can fail to sync: {subject} needs {object} from `{theirs}`"
        ),
    };
    let (severity, outcome) = match need.urgency {
        Urgency::Blocks if reversed => (Severity::Error, Outcome::SyncFails),
        Urgency::Blocks | Urgency::Prunes if wait == Wait::No && !recovers(user) => {
            (Severity::Warning, Outcome::SyncFails)
        }
        Urgency::Delays | Urgency::Races => (Severity::Notice, Outcome::Runtime),
        _ => (Severity::Notice, Outcome::SyncFails),
    };
    let cause = if reversed {
        format!("`{theirs}` waits for `{ours}`")
    } else {
        "nothing orders the two applications".into()
    };
    let message =
        format!("{consequence}, and {cause}. {}", remedy(snapshot, user, provider, need.urgency));
    Some(placed.finding(severity, outcome, need.field.clone(), message).about(theirs))
}

/// Whether a person starts its syncs, or it never stops trying.
fn recovers(application: &Application) -> bool {
    let policy = application.policy();
    !policy.automated || policy.retries_for_ever
}

fn remedy(
    snapshot: &Snapshot,
    user: &Application,
    provider: &Application,
    urgency: Urgency,
) -> String {
    let same_kind =
        snapshot.lineage(provider).into_iter().find(|above| above.controller == user.controller);
    match same_kind.filter(|_| user.is_flux()) {
        Some(awaited) => format!("Add `{}` to the `dependsOn` of `{}`.", awaited.name, user.name),
        None if urgency == Urgency::OnRebuild => {
            "Sync waves do not reach across applications: order \
             the two Applications by waves under a parent that checks their health."
                .into()
        }
        None => format!(
            "Sync waves do not reach across applications: merge the part for `{}` first, or order the \
             two Applications by waves under a parent that checks their health.",
            provider.name
        ),
    }
}
