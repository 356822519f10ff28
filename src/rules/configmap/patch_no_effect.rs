use rayon::prelude::*;

use super::entries::{self, Entry, TRIALS};
use crate::manifest::{self, FieldPath, Resource, Value, ValueExt};
use crate::model::Snapshot;
use crate::render::Render;
use crate::rules::{Change, Edit, Finding, Outcome, Place, Rule, Severity};
use crate::spelling;

pub const RULE: Rule =
    Rule::new("configmap/patch-no-effect", include_str!("patch_no_effect.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let entries = entries::in_scope(change);
    let suspects = entries
        .iter()
        .filter(|entry| entry.is_edited(change) || lost_its_target(change, entry))
        .flat_map(|entry| items_to_try(change, entry).into_iter().map(move |item| (entry, item)));
    let suspects: Vec<_> = suspects.take(TRIALS).collect();
    let idle =
        suspects.into_par_iter().filter(|(entry, item)| is_idle(change, change.after, entry, item));
    let was_idle = |entry: &Entry, item: &FieldPath| {
        *item == entry.field
            && entry.earlier(change).is_some_and(|old| {
                old.value == entry.value && is_idle(change, change.before, &old, &old.field)
            })
    };
    idle.filter(|(entry, item)| !was_idle(entry, item))
        .map(|(entry, item)| finding(change, entry, &item))
        .collect()
}

/// Whether the change removes what the entry's target named, or gives it another name or version.
fn lost_its_target(change: &Change, entry: &Entry) -> bool {
    let target = &entry.value["target"];
    let has_bearer = |snapshot: &Snapshot| {
        let users = entry.users(snapshot);
        let mut resources = users.iter().flat_map(|user| user.resources());
        resources.any(|resource| is_named_by(target, resource) && has_version_of(target, resource))
    };
    (target.get("name").is_some() || target.get("version").is_some())
        && !has_bearer(change.after)
        && has_bearer(change.before)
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
    let earlier = entry.earlier(change);
    if !entry.is_generator()
        || entry.value["behavior"] == "merge"
            && earlier.is_none()
            && !has_visible_literal(change, entry)
    {
        return Vec::from_iter((!is_visible_image(change, entry)).then(|| entry.field.clone()));
    }
    let old = earlier.map(|old| old.value).unwrap_or_default();
    let literals = entry.value.strings_at("literals").into_iter().enumerate();
    let hidden = literals.filter(|(_, literal)| {
        entry.list == "configMapGenerator"
            && !old.strings_at("literals").contains(literal)
            && !shows(change, entry, literal)
    });
    hidden.map(|(index, _)| entry.field.key("literals").index(index)).collect()
}

fn shows(change: &Change, entry: &Entry, literal: &str) -> bool {
    let (key, value) = literal.split_once('=').unwrap_or((literal, ""));
    let mut maps = entry
        .users(change.after)
        .into_iter()
        .flat_map(|user| user.resources())
        .filter(|resource| resource.id.kind == "ConfigMap");
    maps.any(|map| map.body()["data"][key] == value.trim_matches(['"', '\'']))
}

fn has_visible_literal(change: &Change, entry: &Entry) -> bool {
    let literals = entry.value.strings_at("literals");
    literals.iter().any(|literal| shows(change, entry, literal))
        && !literals.iter().all(|literal| shows(change, entry, literal))
}

/// An image entry whose result is in the render needs no trial.
fn is_visible_image(change: &Change, entry: &Entry) -> bool {
    let image = entry.value.text_at("newName").or(entry.value.text_at("name")).unwrap_or_default();
    let mut resources = entry.users(change.after).into_iter().flat_map(|user| user.resources());
    let has_it =
        |spec: String| [':', '@', '"'].iter().any(|end| spec.contains(&format!("\"{image}{end}")));
    entry.list == "images"
        && resources.any(|resource| {
            FieldPath::leaves(resource.body()).iter().any(|(field, value)| {
                field.last_key() != Some("name")
                    && field.to_string().to_lowercase().contains("image")
                    && has_it(value.to_string())
            })
        })
}

fn is_idle(change: &Change, snapshot: &Snapshot, entry: &Entry, item: &FieldPath) -> bool {
    let digests = |render: &Render| {
        render.resources.iter().map(|resource| resource.digest).collect::<Vec<_>>()
    };
    let users = entry.users(snapshot);
    // What a variable or a cipher hides could differ without showing.
    let is_readable =
        !entry.text(snapshot).contains("${") && !entry.text(snapshot).contains("ENC[");
    let is_same = |user: &&std::sync::Arc<crate::discover::Application>| {
        // A root with nothing in it is waiting for a tool to write its files.
        user.is_seen_whole()
            && !user.resources().is_empty()
            && entry
                .render_without(change, snapshot, user, item)
                .is_some_and(|without| digests(&without) == digests(&user.render))
    };
    is_readable && !users.is_empty() && users.iter().all(is_same)
}

fn finding(change: &Change, entry: &Entry, item: &FieldPath) -> Finding {
    let users = entry.users(change.after);
    let resources = || users.iter().flat_map(|user| user.resources());
    let (kind, name) = (entry.value.str_at("target.kind"), entry.value.str_at("target.name"));
    let of_its_kind = || {
        resources()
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
        resources().filter(|resource| target.is_object() && is_named_by(target, resource));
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
    let node = change
        .after
        .tree
        .text(&entry.file)
        .ok()
        .and_then(|text| manifest::parse(&text).ok()?.into_iter().next());
    let line_of =
        |field: &FieldPath| node.as_ref().map_or(entry.line, |node| node.span_of(field).line);
    let place =
        if *item == entry.field { entry.place() } else { Place::line(&entry.file, line_of(item)) };
    // A patch for a whole kind waits for resources to come, unless the kind is misspelt.
    let is_blanket = entry.value.get("target").is_some()
        && entry
            .value
            .entries_at("target")
            .iter()
            .all(|(key, _)| matches!(*key, "group" | "version" | "kind"));
    let resembles_a_kind = kind.is_some_and(|kind| {
        spelling::nearest(kind, resources().map(|resource| resource.id.kind.as_str())).is_some()
    });
    // Values that are only said again are what the author wants.
    let literals = entry.value.strings_at("literals");
    let is_restated = *item == entry.field
        && !literals.is_empty()
        && literals.iter().all(|literal| shows(change, entry, literal));
    let severity = if is_restated || is_blanket && !resembles_a_kind && other_version.is_none() {
        Severity::Notice
    } else {
        Severity::Warning
    };
    let finding = Finding::new(
        severity,
        Outcome::NoEffect,
        place,
        format!("This entry does nothing: the render is the same without it, because {cause}"),
    )
    .about(entry.subject());
    let finding = users.iter().fold(finding, |finding, user| finding.concerning(user));
    match name.zip(nearest) {
        Some((old, new)) => finding.unsafe_fix([Edit::Text {
            path: entry.file.clone(),
            line: line_of(&entry.field.join("target.name")),
            old: old.into(),
            new: new.into(),
        }]),
        None => finding,
    }
}
