use super::entries::{self, TRIALS};
use crate::manifest::{FieldPath, Resource, Value, ValueExt};
use crate::model::{Entry, Snapshot};
use crate::rules::{Change, Edit, Effect, Finding, Outcome, Probe, Rule, Severity, Trial};
use crate::spelling;

pub const RULE: Rule =
    Rule::probing("configmap/patch-no-effect", include_str!("patch_no_effect.md"), probes);

fn probes<'a>(change: &'a Change) -> Vec<Probe<'a>> {
    let entries = entries::in_scope(change);
    let suspects = entries
        .iter()
        .filter(|entry| entries::is_edited(change, entry) || lost_its_target(change, entry))
        .flat_map(|entry| items_to_try(change, entry).into_iter().map(move |item| (entry, item)));
    suspects.take(TRIALS).filter_map(|(entry, item)| probe(change, entry.clone(), item)).collect()
}

/// An entry is told if the renders are the same without it, unless they already were.
fn probe<'a>(change: &'a Change, entry: Entry<'a>, item: FieldPath) -> Option<Probe<'a>> {
    Some(trial(&entry, &item)?.then(move |effect| {
        let Effect::None = effect else { return Probe::Done(Vec::new()) };
        let told = Probe::Done(vec![finding(&entry, &item)]);
        let old = entries::earlier(change, &entry);
        let same = old.filter(|old| item == entry.field && old.value == entry.value);
        match same.and_then(|old| trial(&old, &old.field)) {
            Some(earlier) => earlier.then(|effect| match effect {
                Effect::None => Probe::Done(Vec::new()),
                Effect::Differs(_) => told,
            }),
            None => told,
        }
    }))
}

/// `None` where equal renders would prove nothing.
fn trial<'a>(entry: &Entry<'a>, item: &FieldPath) -> Option<Trial<'a>> {
    let users = entry.users();
    // A root with nothing in it is waiting for a tool to write its files.
    let are_seen = users.iter().all(|user| user.is_seen_whole() && !user.resources().is_empty());
    // What a variable or a cipher hides could differ without showing.
    let is_hidden = entry.search()(&|text| text.contains("${") || text.contains("ENC["));
    (are_seen && !is_hidden && !users.is_empty()).then(|| entries::without(entry, item, users))?
}

/// Whether the change removes what the entry's target named, or gives it another name or version.
fn lost_its_target(change: &Change, entry: &Entry) -> bool {
    let target = &entry.value["target"];
    let is_bearer =
        |resource: &Resource| is_named_by(target, resource) && has_version_of(target, resource);
    // Those out of scope have lost nothing, and it may take a render to ask them.
    let is_in_scope_of = |side: &Snapshot| {
        let users = change.scope.iter().filter_map(|key| side.application(key));
        let users = users.filter(|user| user.kustomizations().contains(&entry.of.file));
        users.flat_map(|user| user.resources()).any(|resource| is_bearer(resource))
    };
    (target.get("name").is_some() || target.get("version").is_some())
        && !is_in_scope_of(change.after)
        && is_in_scope_of(change.before)
        && !entry.resources().any(is_bearer)
}

fn is_named_by(target: &Value, resource: &Resource) -> bool {
    [("name", &resource.id.name), ("kind", &resource.id.kind)]
        .iter()
        .all(|(key, own)| target.str_at(key).is_none_or(|wanted| wanted == *own))
}

fn has_version_of(target: &Value, resource: &Resource) -> bool {
    [("group", &resource.id.group), ("version", &resource.version)]
        .iter()
        .all(|(key, own)| target.str_at(key).is_none_or(|wanted| wanted == *own))
}

/// The entry itself, or for a generator that certainly does something, its literals that do not show.
fn items_to_try(change: &Change, entry: &Entry) -> Vec<FieldPath> {
    let earlier = entries::earlier(change, entry);
    if !entry.is_generator()
        || entry.value["behavior"] == "merge" && earlier.is_none() && !has_visible_literal(entry)
    {
        return Vec::from_iter((!is_visible_image(entry)).then(|| entry.field.clone()));
    }
    let old = earlier.map(|old| old.value).unwrap_or_default();
    let literals = entry.value.strings_at("literals").into_iter().enumerate();
    let hidden = literals.filter(|(_, literal)| {
        entry.list == "configMapGenerator"
            && !old.strings_at("literals").contains(literal)
            && !shows(entry, literal)
    });
    hidden.map(|(index, _)| entry.field.key("literals").index(index)).collect()
}

fn shows(entry: &Entry, literal: &str) -> bool {
    let (key, value) = literal.split_once('=').unwrap_or((literal, ""));
    let mut maps = entry.resources().filter(|resource| resource.id.kind == "ConfigMap");
    maps.any(|map| map.body()["data"][key] == value.trim_matches(['"', '\'']))
}

fn has_visible_literal(entry: &Entry) -> bool {
    let literals = entry.value.strings_at("literals");
    literals.iter().any(|literal| shows(entry, literal))
        && !literals.iter().all(|literal| shows(entry, literal))
}

/// An image entry whose result is in the render needs no trial.
fn is_visible_image(entry: &Entry) -> bool {
    let image = entry.value.text_at("newName").or(entry.value.text_at("name")).unwrap_or_default();
    let is_it = |text: &str| {
        text.strip_prefix(&image)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
    };
    entry.list == "images"
        && entry.resources().any(|resource| {
            FieldPath::leaves(resource.body()).iter().any(|(field, value)| {
                value.as_str().is_some_and(is_it)
                    && field.last_key() != Some("name")
                    && field.to_string().to_lowercase().contains("image")
            })
        })
}

fn finding(entry: &Entry, item: &FieldPath) -> Finding {
    let (kind, name) = (entry.value.str_at("target.kind"), entry.value.str_at("target.name"));
    let of_its_kind = || {
        entry
            .resources()
            .filter(|resource| kind.is_none_or(|kind| kind == resource.id.kind))
            .map(|resource| resource.id.name.as_str())
    };
    let is_matched = of_its_kind().any(|other| {
        name.is_none_or(|name| other.contains(name) || crate::patterns::may_name(name, other))
    });
    let nearest =
        name.filter(|_| !is_matched).and_then(|name| spelling::nearest(name, of_its_kind()));
    let target = &entry.value["target"];
    let mut namesakes =
        entry.resources().filter(|resource| target.is_object() && is_named_by(target, resource));
    let other_version = namesakes
        .clone()
        .next()
        .filter(|_| !namesakes.any(|resource| has_version_of(target, resource)));
    let cause = match entry.list {
        "images" => format!(
            "no container has the image `{}`. Write the name as the manifests have it.",
            entry.subject()
        ),
        _ if entry.is_generator() => format!(
            "`{}` already has these values, or a patch sets them again afterwards. Patches are applied after generators.",
            entry.subject()
        ),
        _ if let Some(other) = other_version.filter(|_| kind.is_some()) => format!(
            "its target names another group or version than the `{}` that {} `{}` has, and kustomize accepts that in silence.",
            other.body().str_at("apiVersion").unwrap_or_default(),
            other.id.kind,
            other.id.name
        ),
        _ if !is_matched => {
            let target = [kind, name]
                .into_iter()
                .flatten()
                .map(|part| format!("`{part}`"))
                .collect::<Vec<_>>()
                .join(" ");
            format!(
                "its target, {target}, matches nothing, and kustomize accepts that in silence.{}",
                nearest.map(|nearest| format!(" Did you mean `{nearest}`?")).unwrap_or_default()
            )
        }
        _ => "its target selects nothing, already has these values, or gets others from a later patch.".into(),
    };
    // A patch for a whole kind waits for resources to come, unless the kind is misspelt.
    let is_blanket = entry.value.get("target").is_some()
        && entry
            .value
            .entries_at("target")
            .iter()
            .all(|(key, _)| matches!(*key, "group" | "version" | "kind"));
    let resembles_a_kind = kind.is_some_and(|kind| {
        spelling::nearest(kind, entry.resources().map(|resource| resource.id.kind.as_str()))
            .is_some()
    });
    // Values that are only said again are what the author wants.
    let literals = entry.value.strings_at("literals");
    let is_restated = *item == entry.field
        && !literals.is_empty()
        && literals.iter().all(|literal| shows(entry, literal));
    let severity = if is_restated || is_blanket && !resembles_a_kind && other_version.is_none() {
        Severity::Notice
    } else {
        Severity::Warning
    };
    let finding = Finding::new(
        severity,
        Outcome::NoEffect,
        entries::place(entry, item),
        format!("This entry does nothing: the render is the same without it, because {cause}"),
    )
    .about(entry.subject());
    let finding = entry.users().iter().fold(finding, |finding, user| finding.concerning(user));
    match name.zip(nearest) {
        Some((old, new)) => finding.unsafe_fix([Edit::Text {
            path: entry.of.file.clone(),
            line: entry.of.line_of(&entry.field.join("target.name")),
            old: old.into(),
            new: new.into(),
        }]),
        None => finding,
    }
}
