use serde::Deserialize;
use serde_json::json;

use super::listeners::{Listener, overlap};
use crate::discover::{Application, selects};
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown, merge};
use crate::model::workload::items;
use crate::model::{Lookup, Namespace, ObjectKey, Placed, Reference, Role, Snapshot};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, listed};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("reference/not-permitted", include_str!("not_permitted.md"), check);

const GATEWAY: &str = "gateway.networking.k8s.io";

fn check(change: &Change) -> Vec<Finding> {
    let is_guarded = |role| matches!(role, Role::Parent | Role::Granted | Role::Store);
    let mut places = change.namespaces();
    // A store's or a namespace's labels bear on users anywhere, and those of a declaration too.
    places.extend(change.applications().map(|own| (own.cluster.as_str(), "")));
    let mut findings = Vec::new();
    let users = match change.alters(bearing)
        || change.applications().any(|own| ends_a_grant(change, own))
    {
        true => change.after.users(&places, |name| is_guarded(name.role)),
        false => change.edited().collect(),
    };
    for user in users {
        let references = user.references();
        let refused = references.iter().filter_map(|reference| match reference.role {
            Role::Parent => unattached(reference),
            Role::Granted => ungranted(reference),
            Role::Store => outside_store(reference),
            _ => None,
        });
        let refused: Vec<_> = refused.collect();
        findings.extend(refused.is_empty().then(|| unserved_host(user)).flatten());
        findings.extend(refused);
    }
    findings
}

/// What it means to the users in other applications: what it supplies, and whom it lets in.
fn bearing(own: Placed) -> Option<(Vec<String>, Option<u64>)> {
    let lets_in =
        ["Gateway", "ReferenceGrant", "ClusterSecretStore", "Namespace"].contains(&&*own.id.kind);
    Some((
        own.supplies().into_iter().map(|made| made.name).collect(),
        lets_in.then_some(own.digest),
    ))
}

/// Whether what is out of sight of it could hold a ReferenceGrant.
fn may_grant(snapshot: &Snapshot, application: &Application) -> bool {
    let asks_for_one = |text: &str| text.to_lowercase().contains("referencegrant");
    application.failure().is_some()
        || !application.is_seen_whole()
            && snapshot.configuration_of(application).has_text(&asks_for_one)
}

fn ends_a_grant(change: &Change, new: &Application) -> bool {
    let old = change.before.application(&new.key);
    old.is_some_and(|old| may_grant(change.before, old)) && !may_grant(change.after, new)
}

/// `None` if git does not show them.
fn listeners_of(parent: &Reference) -> Option<Vec<Listener>> {
    let is_plain = parent.to.is(GATEWAY, "Gateway") && !holds_unknown(parent.beside("").1);
    let gateway = is_plain.then(|| parent.from.snapshot.in_sight(parent.to))??;
    Vec::deserialize(gateway.body().at("spec.listeners")).ok()
}

fn unattached(parent: &Reference) -> Option<Finding> {
    let (route, gateway, all) = (parent.from, parent.to, listeners_of(parent)?);
    let refused = |field: FieldPath, cause: String| {
        let message = format!("{} will get no traffic from {gateway}: {cause}", route.title());
        route.warning(Outcome::Runtime, field, message).about(gateway.to_string())
    };
    let each = |listeners: &[&Listener], what: fn(&Listener) -> String| {
        let all: indexmap::IndexSet<_> = listeners.iter().map(|own| what(own)).collect();
        listed(all.into_iter().map(|text| format!("`{text}`")))
    };
    let ((section_field, section), (port_field, port)) =
        (parent.beside("sectionName"), parent.beside("port"));
    let (mut left, mut earlier): (Vec<_>, Vec<_>) = (all.iter().collect(), Vec::new());
    let mut is_left_none = |passes: &dyn Fn(&Listener) -> bool| {
        earlier = left.clone();
        left.retain(|listener| passes(listener));
        (left.is_empty() && !earlier.is_empty()).then(|| earlier.clone())
    };
    if let Some(had) = is_left_none(&|own| own.is_called(section.as_str())) {
        let section = section.as_str()?;
        let names = each(&had, |own| own.name.clone());
        let finding = refused(
            section_field.clone(),
            format!("that has no listener `{section}`. It has {names}."),
        );
        let only = had.first().filter(|_| had.len() == 1).map(|own| own.name.as_str());
        let meant = spelling::nearest(section, had.iter().map(|own| own.name.as_str())).or(only);
        return Some(match meant {
            Some(meant) => finding.unsafe_fix([Edit::Set(section_field, meant.into())]),
            None => finding,
        });
    }
    if let Some(had) =
        is_left_none(&|own| !port.is_number() || !own.port.is_number() || own.port == *port)
    {
        let ports = each(&had, |own| own.port.to_string());
        return Some(refused(
            port_field,
            format!("no listener that it names has the port {port}. Write one of {ports}."),
        ));
    }
    if let Some(had) = is_left_none(&|own| own.takes_kind(&route.id.kind)) {
        let names = each(&had, |own| own.name.clone());
        return Some(refused(
            parent.field.clone(),
            format!(
                "the protocol or `allowedRoutes.kinds` of {names} takes no {}. Name another listener.",
                route.id.kind
            ),
        ));
    }
    let labels = namespace_labels(route);
    if let Some(had) = is_left_none(&|own| own.takes_namespace(is_beside(parent), labels.as_ref()))
    {
        let names = each(&had, |own| own.name.clone());
        return Some(refused(
            parent.field.clone(),
            format!(
                "`allowedRoutes` of the listener {names} does not take routes from `{}`; by default it takes only the Gateway's own namespace. Widen `allowedRoutes.namespaces`.",
                route.namespace()
            ),
        ));
    }
    let hosts = route.body().strings_at("spec.hostnames");
    let had = is_left_none(&|own| {
        hosts.is_empty() || hosts.iter().any(|host| overlap(&own.hostname, host))
    })?;
    let served = each(&had, |own| own.hostname.clone());
    let cause = format!(
        "none of its hostnames falls under {served}, and a wildcard needs a label before it. Add a listener, or change the hostname."
    );
    Some(refused(FieldPath::of("spec.hostnames").index(0), cause))
}

/// A route is accepted for the hostnames that some listener has, and the rest are dropped in silence.
fn unserved_host(route: Placed) -> Option<Finding> {
    let mut listeners = Vec::new();
    for parent in route.references_as(Role::Parent) {
        let section = parent.beside("sectionName").1.as_str();
        listeners.extend(listeners_of(&parent)?.into_iter().filter(|own| own.is_called(section)));
    }
    let parents = route.body().items_at("spec.parentRefs");
    let is_served = |host: &str| listeners.iter().any(|own| overlap(&own.hostname, host));
    let mut hosts = items(route.body(), &FieldPath::default(), "spec.hostnames").into_iter();
    let (field, host) =
        hosts.find(|(_, host)| host.as_str().is_some_and(|host| !is_served(host)))?;
    let served = listed(listeners.iter().map(|own| format!("`{}`", own.hostname)));
    let message = format!(
        "{} will get no traffic for `{}`: its listeners serve only {served}. Add a listener, or remove the hostname.",
        route.title(),
        host.as_str()?
    );
    (!listeners.is_empty() && route.references_as(Role::Parent).count() == parents.len())
        .then(|| route.warning(Outcome::Runtime, field, message))
}

/// `None` if either namespace is not known.
fn is_beside(Reference { from, to, .. }: &Reference) -> Option<bool> {
    let known = |namespace| match namespace {
        Namespace::Named(name) if !holds_unknown(&name.into()) => Some(name),
        _ => None,
    };
    let own = from.key().namespace;
    if own == to.namespace { Some(true) } else { Some(known(own)? == known(to.namespace)?) }
}

/// `None` unless git renders the Namespace.
fn namespace_labels(user: Placed) -> Option<Value> {
    let home = user.snapshot.in_sight(user.namespace_reference()?.to)?;
    let mut labels = json!({"kubernetes.io/metadata.name": home.id.name});
    let given = Some(home.body().at("metadata.labels")).filter(|given| given.is_object());
    merge(&mut labels, given.unwrap_or(&json!({})));
    Some(labels).filter(|labels| !holds_unknown(labels))
}

fn ungranted(reference: &Reference) -> Option<Finding> {
    let Reference { from, to, .. } = *reference;
    let mut parents = from.references_as(Role::Parent).peekable();
    // A mesh's routes hang on Services, and need no grant.
    let is_of_mesh =
        parents.peek().is_none() && !from.body().items_at("spec.parentRefs").is_empty();
    if is_beside(reference)? || is_of_mesh || from.snapshot.suppliers(to).is_empty() {
        return None;
    }
    let allows = |grant: &Placed| {
        let lists = |side, key: ObjectKey, field: &str, wanted: &str| {
            grant.body()["spec"].items_at(side).iter().any(|entry| {
                entry["kind"] == key.kind
                    && entry.str_at("group").unwrap_or_default() == key.group
                    && entry.str_at(field).is_none_or(|given| given == wanted)
            })
        };
        holds_unknown(&grant.body()["spec"])
            || lists("from", from.key(), "namespace", from.namespace())
                && lists("to", to, "name", to.name)
    };
    let (snapshot, namespace) = (from.snapshot, to.namespace.name());
    let grants = snapshot.in_namespace(to.cluster, GATEWAY, "ReferenceGrant", namespace);
    (!grants.iter().any(allows)).then_some(())?;
    let any_grant = ObjectKey { group: GATEWAY, kind: "ReferenceGrant", name: "", ..to };
    let is_unseen = match snapshot.find(any_grant) {
        Lookup::Unseen(hiders) => hiders.iter().any(|own| may_grant(snapshot, own)),
        Lookup::Found(_) | Lookup::Absent => false,
    };
    let message = format!(
        "{} {}: {to} is in `{namespace}`, and no ReferenceGrant there lets the kind {} from `{}` name it. Add that to the `from` and `to` of one.",
        from.title(),
        reference.entry.without.as_ref().or(from.kind().without.as_ref())?,
        from.id.kind,
        from.namespace(),
    );
    (!is_unseen).then(|| {
        from.warning(Outcome::Runtime, reference.beside("namespace").0, message)
            .about(to.to_string())
    })
}

fn outside_store(reference: &Reference) -> Option<Finding> {
    let Reference { from, to, .. } = *reference;
    let store = from.snapshot.in_sight(to)?;
    let (conditions, namespace) = (store.body().items_at("spec.conditions"), from.namespace());
    let admits = |condition: &Value| {
        let by_labels = |selector| namespace_labels(from).and_then(|own| selects(selector, &own));
        let by_pattern = |pattern: &&str| {
            !crate::patterns::regex(pattern).is_ok_and(|own| !own.regex.is_match(namespace))
        };
        holds_unknown(condition)
            || condition.strings_at("namespaces").contains(&namespace)
            || condition.strings_at("namespaceRegexes").iter().any(by_pattern)
            || condition.get("namespaceSelector").is_some_and(|own| by_labels(own) != Some(false))
    };
    let is_known = to.kind == "ClusterSecretStore"
        && !namespace.is_empty()
        && !holds_unknown(&namespace.into());
    let message = format!(
        "{} will be refused by {to}: none of that store's `conditions` takes the namespace `{namespace}`. Add it there.",
        from.title()
    );
    (is_known && !conditions.is_empty() && !conditions.iter().any(admits))
        .then(|| from.warning(Outcome::Runtime, reference.field.clone(), message))
}
