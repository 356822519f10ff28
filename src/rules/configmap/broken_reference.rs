use std::collections::HashSet;

use crate::manifest::{Step, UNKNOWN, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Lookup, Placed, Reference, Role, Supply};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity, listed};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("configmap/broken-reference", include_str!("broken_reference.md"), check)
        .superseding(&["reference/missing-object"]);

fn check(change: &Change) -> Vec<Finding> {
    let holds_data = |own: Placed| {
        let mut made = own.supplies().into_iter();
        made.any(|made| matches!(made.kind, "ConfigMap" | "Secret")).then_some(own.digest)
    };
    let alters_data = change.alters(holds_data);
    let workloads: Vec<_> = match alters_data {
        true => (change.namespaces().into_iter())
            .flat_map(|(cluster, namespace)| {
                Workload::in_namespace(change.after, cluster, namespace)
            })
            .collect(),
        false => change.edited().filter_map(Workload::of).collect(),
    };
    let mut findings = Vec::new();
    for workload in workloads {
        let mut told = HashSet::new();
        // What it asked of the same data before, it gets or lacks as it did.
        let earlier = change.earlier(workload.placed).filter(|_| !alters_data);
        let old: HashSet<_> = earlier.into_iter().flat_map(needs).map(|own| own.need()).collect();
        let uses = needs(workload.placed).filter(|used| !old.contains(&used.need()));
        findings.extend(
            uses.filter_map(|used| broken(change, &used))
                .filter(|finding| told.insert(finding.subject.clone())),
        );
    }
    findings
}

fn needs(placed: Placed<'_>) -> impl Iterator<Item = Reference<'_>> {
    placed.references().into_iter().filter(|used| {
        (used.to.is("", "ConfigMap") || used.to.is("", "Secret")) && used.is_required()
    })
}

fn broken(change: &Change, used: &Reference) -> Option<Finding> {
    let earlier = change.before.suppliers(used.to);
    let is_concerned = |now: &[Supply]| {
        change.concerns(used.from)
            || now.iter().chain(&earlier).any(|own| change.concerns(own.placed))
    };
    // What the change leaves alone supplies no more than it did.
    match change.after.resolve_behind(used.to, |hider| change.scope.contains(&hider.key)) {
        Lookup::Found(now) => is_concerned(&now).then(|| missing_key(used, &now))?,
        lack => {
            let found =
                is_concerned(&[]).then(|| missing_object(change, used, earlier.first(), lack))?;
            found.filter(|_| !change.after.comes_by_itself(used.to))
        }
    }
}

fn missing_key(used: &Reference, supplies: &[Supply]) -> Option<Finding> {
    let keys: Vec<_> = supplies
        .iter()
        .map(Supply::keys)
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    // A `subPath` may name another source of the same volume, or a folder.
    let is_projected = used.field.0.contains(&Step::Key("projected".into()));
    let is_checkable = |key: &&str| {
        !key.contains(UNKNOWN)
            && (used.role != Role::SubPath || !key.contains('/') && !is_projected)
    };
    let key = used.key.filter(is_checkable).filter(|key| !keys.contains(key))?;
    let consequence = if used.role == Role::SubPath {
        "will find an empty folder in place of a file"
    } else {
        "will not start"
    };
    let nearest = spelling::nearest(key, keys.iter().copied());
    let advice = nearest.map_or_else(
        || format!("It has {}.", listed(keys.iter().map(|key| format!("`{key}`")))),
        |nearest| format!("Did you mean `{nearest}`?"),
    );
    let message = format!(
        "New pods of {} {consequence}: they need the key `{key}` of {}, which git does not supply. {advice}",
        used.from.title(),
        used.to
    );
    let field = used.key_field.as_ref().unwrap_or(&used.field).clone();
    let finding = used
        .from
        .error(Outcome::Runtime, field.clone(), message)
        .about(format!("{} {key}", used.to.kind));
    Some(match nearest.filter(|_| used.key_field.is_some()) {
        Some(nearest) => finding.unsafe_fix([Edit::Set(field, nearest.into())]),
        None => finding,
    })
}

fn missing_object(
    change: &Change,
    used: &Reference,
    earlier: Option<&Supply>,
    lack: Lookup<Vec<Supply>>,
) -> Option<Finding> {
    let (user, kind, name) = (used.from, used.to.kind, used.to.name);
    let own: Vec<_> = change.after.resources_of(user.application).collect();
    let hashed = own.iter().find(|other| {
        other.id.kind == kind
            && other.origin.generated
            && other.id.name != name
            && other.lasting_name() == name
    });
    let finding = |severity, cause: String| {
        user.finding(
            severity,
            Outcome::Runtime,
            used.field.clone(),
            format!("New pods of {} {cause}", user.title()),
        )
        .about(format!("{kind} {name}"))
    };
    if let Some(hashed) = hashed {
        let advice = match user.is_custom() {
            true => {
                "kustomize does not know the fields of this kind. List them under `nameReference` in a file of `configurations`"
            }
            false => {
                "kustomize adds the hash to a reference only if both are in one namespace and the generator is at or below the kustomization that lists the workload. Give both the same `namespace`"
            }
        };
        return Some(finding(
            Severity::Error,
            format!(
                "will not start: they name {kind} `{name}`, and it is generated as `{}`: {advice}.",
                hashed.id.name
            ),
        ));
    }
    // A chart that is out of reach, or an operator, may supply it from now on.
    let is_unseen = matches!(lack, Lookup::Unseen(_));
    let may_write_it = |other: Placed| {
        let has_operator = other.id.group.contains('.')
            && !other.id.group.ends_with("k8s.io")
            && !["ExternalSecret", "SealedSecret"].contains(&other.id.kind.as_str());
        let is_its_database = name.starts_with(&other.id.name) && other.id.kind.contains("Cluster");
        let newly_names_it = || {
            other.body().has_text(&|text| text == name)
                && change.earlier(other).is_none_or(|old| old.digest != other.digest)
        };
        has_operator && (is_its_database || newly_names_it())
    };
    if change.resources().any(|other| {
        other.namespace() == user.namespace()
            && may_write_it(other)
            && Workload::of(other).is_none()
    }) {
        return None;
    }
    if let Some(old) = earlier {
        let parent = change.after.application(&old.placed.application.key);
        let fate = match used.role {
            Role::ImagePull => "will pull no private image",
            _ => "will not start",
        };
        let cause = format!(
            "{fate} once {kind} `{name}` is pruned: this change removes or renames {}, and they still name it. Update the reference, or keep it.",
            old.placed.title()
        );
        return parent
            .is_none_or(|parent| parent.failure().is_none())
            .then(|| finding(if is_unseen { Severity::Notice } else { Severity::Warning }, cause));
    }
    let names = |other: Placed, name: &str| {
        other.references().iter().any(|own| own.to.kind == kind && own.to.name == name)
    };
    let was_named = change.earlier(user).is_some_and(|old| names(old, name));
    let is_used = |supplied: &str| own.iter().any(|other| names(*other, supplied));
    let supplies = change.after.supplies_beside(used.to);
    let idle = supplies
        .iter()
        .filter(|supply| {
            supply.placed.application.key == user.application.key && !is_used(&supply.name)
        })
        .map(|supply| supply.name.as_str());
    let nearest = spelling::nearest(name, idle)
        .filter(|nearest| !was_named && !is_unseen && strsim::osa_distance(nearest, name) <= 2)?;
    let cause = format!(
        "will most likely not start: they name {kind} `{name}`, which git does not supply, while nothing uses `{nearest}`. Did you mean that?"
    );
    Some(
        finding(Severity::Warning, cause)
            .unsafe_fix([Edit::Set(used.field.clone(), nearest.into())]),
    )
}
