use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::embedded;
use super::entries::{self, TRIALS};
use crate::budget::Bound;
use crate::discover::Application;
use crate::git::path;
use crate::manifest::{FieldPath, Resource, ValueExt};
use crate::model::Entry;
use crate::prose::wording::occurrences;
use crate::rules::{Change, Effect, Finding, Outcome, Probe, Rule, listed};

pub const RULE: Rule =
    Rule::probing("configmap/patch-drops-data", include_str!("patch_drops_data.md"), probes);

/// By ConfigMap and file: the settings that go. Without a file, whole keys of the ConfigMap.
type Losses = BTreeMap<(String, Option<String>), Settings>;
type Settings = Result<BTreeSet<String>, Bound>;

fn probes<'a>(change: &'a Change) -> Vec<Probe<'a>> {
    let overrides_data = |entry: &Entry| match entry.list {
        "configMapGenerator" => {
            entry.value["behavior"] == "replace"
                || entry.value["behavior"] == "merge" && !entry.files.is_empty()
        }
        _ => {
            !entry.is_generator()
                && entry.list != "images"
                && entry.search()(&|text| text.contains("ConfigMap"))
        }
    };
    let suspects = entries::in_scope(change)
        .into_iter()
        .filter(overrides_data)
        .filter(|entry| entries::is_edited(change, entry) || edits_a_base(change, entry));
    suspects.take(TRIALS).filter_map(|entry| probe(change, entry)).collect()
}

/// A setting that a base gains never arrives where an overlay has its own copy of the file.
fn edits_a_base(change: &Change, entry: &Entry) -> bool {
    let mut maps = entry.resources().filter(|resource| resource.id.kind == "ConfigMap");
    let is_a_file_of = |map: &Resource, file: &str| {
        map.origin.file.as_deref() == Some(file) && !map.origin.generated
            || map.body()["data"].get(path::name(file)).is_some()
    };
    maps.any(|map| change.files.iter().any(|file| is_a_file_of(map, file)))
}

/// What the entry drops is told, less what it already dropped.
fn probe<'a>(change: &'a Change, entry: Entry<'a>) -> Option<Probe<'a>> {
    let mut users = entry.users().into_iter();
    let user = users.find(|user| change.scope.contains(&user.key) && user.is_seen_whole())?;
    Some(entries::without(&entry, &entry.field, vec![user])?.then(move |effect| {
        let mut lost = losses(&entry, user, effect);
        let old_user = change.before.application(&user.key).filter(|_| !lost.is_empty());
        let earlier = old_user.and_then(|old_user| {
            let old = entries::earlier(change, &entry)?;
            Some((entries::without(&old, &old.field, vec![old_user])?, old, old_user))
        });
        let Some((trial, old, old_user)) = earlier else {
            return Probe::Done(findings(&entry, user, lost));
        };
        trial.then(move |effect| {
            for (place, known) in losses(&old, old_user, effect) {
                if let Some(settings) = lost.get_mut(&place) {
                    *settings = settings.clone().and_then(|settings| Ok(&settings - &known?));
                }
            }
            Probe::Done(findings(&entry, user, lost))
        })
    }))
}

fn findings(entry: &Entry, user: &Arc<Application>, lost: Losses) -> Vec<Finding> {
    let finding = |((name, file), settings): ((String, Option<String>), Settings)| {
        let mut all = entry.of.snapshot.resources_of(user);
        let map = all.find(|map| map.id.kind == "ConfigMap" && map.lasting_name() == name)?;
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
                map.warning(Outcome::Runtime, FieldPath::of("data").key(&file), message)
            }
            None => {
                let message = format!(
                    "ConfigMap `{name}` will lack {settings}: this entry replaces the base's whole map of data. Merge into it, or repeat those keys."
                );
                Finding::warning(Outcome::Runtime, entries::place(entry, &entry.field), message)
                    .about(name)
                    .concerning(user)
            }
        })
    };
    lost.into_iter().filter_map(finding).collect()
}

fn losses(entry: &Entry, user: &Application, effect: Effect) -> Losses {
    let mut lost = Losses::new();
    let Effect::Differs(without) = effect else { return lost };
    let search = entry.search();
    for base in without.iter().filter(|resource| resource.id.kind == "ConfigMap") {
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
                None if !search(&|text| occurrences(text, key).next().is_some()) => {
                    (None, Ok([key.into()].into()))
                }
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
