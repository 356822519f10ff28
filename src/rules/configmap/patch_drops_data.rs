use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::embedded;
use super::entries::{self, Entry, TRIALS};
use crate::budget::Bound;
use crate::discover::Application;
use crate::manifest::{FieldPath, ValueExt};
use crate::model::{Placed, Snapshot};
use crate::rules::docs::statements::occurrences;
use crate::rules::{Change, Finding, Outcome, Rule, listed};

pub const RULE: Rule =
    Rule::new("configmap/patch-drops-data", include_str!("patch_drops_data.md"), check);

/// By ConfigMap and file: the settings that go. Without a file, whole keys of the ConfigMap.
type Losses = BTreeMap<(String, Option<String>), Settings>;
type Settings = Result<BTreeSet<String>, Bound>;

fn check(change: &Change) -> Vec<Finding> {
    let overrides_data = |entry: &&Entry| match entry.list {
        "configMapGenerator" => {
            entry.value["behavior"] == "replace"
                || entry.value["behavior"] == "merge" && !entry.files.is_empty()
        }
        _ => {
            !entry.is_generator()
                && entry.list != "images"
                && entry.text(change.after).contains("ConfigMap")
        }
    };
    let entries = entries::in_scope(change);
    let suspects = entries
        .iter()
        .filter(overrides_data)
        .filter(|entry| entry.is_edited(change) || edits_a_base(change, entry));
    let suspects: Vec<_> = suspects.take(TRIALS).collect();
    suspects.into_par_iter().flat_map_iter(|entry| dropped_by(change, entry)).collect()
}

/// A setting that a base gains never arrives where an overlay has its own copy of the file.
fn edits_a_base(change: &Change, entry: &Entry) -> bool {
    let mut maps = entry
        .users(change.after)
        .into_iter()
        .flat_map(|user| user.resources())
        .filter(|resource| resource.id.kind == "ConfigMap");
    let is_a_file_of = |map: &crate::manifest::Resource, file: &str| {
        map.origin.file.as_deref() == Some(file) && !map.origin.generated
            || map.body()["data"].get(crate::git::path::name(file)).is_some()
    };
    maps.any(|map| change.files.iter().any(|file| is_a_file_of(map, file)))
}

fn dropped_by(change: &Change, entry: &Entry) -> Vec<Finding> {
    let Some(user) = entry
        .users(change.after)
        .into_iter()
        .find(|user| change.scope.contains(&user.key) && user.is_seen_whole())
    else {
        return Vec::new();
    };
    let mut lost = losses(change, change.after, user, entry);
    if let Some((old_user, old)) =
        change.before.application(&user.key).filter(|_| !lost.is_empty()).zip(entry.earlier(change))
    {
        for (place, known) in losses(change, change.before, old_user, &old) {
            if let Some(settings) = lost.get_mut(&place) {
                *settings = settings.clone().and_then(|settings| Ok(&settings - &known?));
            }
        }
    }
    let finding = |((name, file), settings): ((String, Option<String>), Settings)| {
        let map: Placed = change
            .after
            .resources_of(user)
            .find(|map| map.id.kind == "ConfigMap" && map.lasting_name() == name)?;
        let settings = match settings {
            Ok(settings) => settings,
            Err(bound) => return Some(Finding::unjudged(map.place(FieldPath::default()), bound)),
        };
        let outermost = settings.iter().filter(|setting| {
            setting.rsplit_once('.').is_none_or(|(parent, _)| !settings.contains(parent))
        });
        let settings = Some(listed(outermost.map(|setting| format!("`{setting}`"))))
            .filter(|_| !settings.is_empty())?;
        Some(match file {
            Some(file) => {
                let message = format!(
                    "`{file}` in ConfigMap `{name}` will lack {settings}: kustomize replaces an embedded file whole, and does not merge into it. Repeat the base's settings in this copy."
                );
                Finding::warning(
                    Outcome::Runtime,
                    map.place(FieldPath::of("data").key(&file)),
                    message,
                )
            }
            None => {
                let message = format!(
                    "ConfigMap `{name}` will lack {settings}: this entry replaces the base's whole map of data. Merge into it, or repeat those keys."
                );
                Finding::warning(Outcome::Runtime, entry.place(), message)
                    .about(name)
                    .concerning(user)
            }
        })
    };
    lost.into_iter().filter_map(finding).collect()
}

fn losses(change: &Change, snapshot: &Snapshot, user: &Application, entry: &Entry) -> Losses {
    let mut lost = Losses::new();
    let text = entry.text(snapshot);
    let without = entry.render_without(change, snapshot, user, &entry.field);
    for base in without
        .iter()
        .flat_map(|render| &render.resources)
        .filter(|resource| resource.id.kind == "ConfigMap")
    {
        let name = base.lasting_name();
        let Some(patched) = user.resources().iter().find(|other| {
            other.id.kind == "ConfigMap"
                && other.lasting_name() == name
                && other.id.namespace == base.id.namespace
        }) else {
            continue;
        };
        for (key, content) in base.body().entries_at("data") {
            let (file, gone) = match patched.body()["data"].get(key).and_then(|new| new.as_str()) {
                // An entry that names the key removes it on purpose.
                None if occurrences(&text, key).next().is_none() => (None, Ok([key.into()].into())),
                Some(new) if content != new => {
                    (Some(key.into()), gone_from(key, content.as_str().unwrap_or_default(), new))
                }
                _ => continue,
            };
            match (lost.entry((name.into(), file)).or_insert(Ok(BTreeSet::new())), gone) {
                (Ok(all), Ok(gone)) => all.extend(gone),
                (all, Err(bound)) => *all = Err(bound),
                (Err(_), Ok(_)) => {}
            }
        }
    }
    lost.retain(|_, settings| !settings.as_ref().is_ok_and(BTreeSet::is_empty));
    lost
}

fn gone_from(file: &str, old: &str, new: &str) -> Settings {
    let both = embedded::settings(file, old)?.zip(embedded::settings(file, new)?);
    Ok(both.map(|(old, new)| &old - &new).unwrap_or_default())
}
