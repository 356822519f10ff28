//! What a change makes true, as claims that a doc could deny.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::features::{self, Held};
use super::rewordings::Edited;
use super::taken;
use crate::discover::Application;
use crate::manifest::{self, ValueExt};
use crate::model::{Placed, are_alike};
use crate::prose::claims::{CONTROLLERS, Claim, stem, stems, topic_words};
use crate::prose::wording::in_words;
use crate::rules::Change;

pub struct Fact<'a> {
    /// What it is about.
    pub name: String,
    /// The ways of saying it.
    pub claims: Vec<Claim>,
    pub application: &'a Arc<Application>,
    /// Completes "this change …".
    pub deed: String,
}

pub fn of<'a>(change: &Change<'a>) -> Vec<Fact<'a>> {
    let policies = change.applications().flat_map(|application| sync_policy(change, application));
    let flipped = taken::edited_files(change)
        .iter()
        .filter(|own| own.is_deployed)
        .flat_map(|file| switches(change, file));
    policies.chain(gains_and_losses(change)).chain(flipped).collect()
}

fn claim(topic: &str, predicate: &str, holds: bool, limits: &str) -> Claim {
    let agents = CONTROLLERS.into_iter().filter(|_| holds).map(String::from);
    Claim {
        names: BTreeSet::new(),
        topic: topic_words(topic).into_iter().collect(),
        predicate: stem(predicate),
        holds,
        limits: stems(limits).into_iter().chain(agents).collect(),
    }
}

/// "It has X" and "X is enabled for it". `reach` holds words that a denial of it may add.
fn having(phrase: &str, holds: bool, reach: &str) -> Vec<Claim> {
    let (first, rest) = phrase.split_once(' ').unwrap_or((phrase, ""));
    let limits = match holds {
        true => format!("{rest} {reach} enabled configured defined set place"),
        false => rest.to_owned(),
    };
    vec![claim("", first, holds, &limits), claim(phrase, "enabled", holds, "")]
}

fn on_or_off(holds: bool) -> &'static str {
    if holds { "on" } else { "off" }
}

fn sync_policy<'a>(change: &Change, application: &'a Arc<Application>) -> Vec<Fact<'a>> {
    let settings = |application: &Application| {
        let policy = application.policy();
        [
            ("server-side apply", policy.options.server_side == Some(true)),
            ("automated sync", policy.automated),
            ("self-heal", policy.heals),
            ("pruning", policy.prunes),
            ("suspension", policy.suspended),
        ]
    };
    let Some(old) = change.before.application(&application.key) else { return Vec::new() };
    let (name, earlier) = (&application.name, settings(old));
    let fact = |(topic, holds): (&str, bool)| {
        let mut claims = having(topic, holds, "");
        if topic == "automated sync" {
            claims.push(claim("sync", "automated", holds, ""));
            claims.push(claim("", "synced", holds, "automatically"));
            claims.push(claim("", "synced", !holds, "manually"));
        }
        let deed = format!("turns {topic} {} for `{name}`", on_or_off(holds));
        Fact { name: name.to_lowercase(), claims, application, deed }
    };
    let now = settings(application).into_iter();
    now.filter(|setting| !earlier.contains(setting)).map(fact).collect()
}

/// The features that workloads gain or lose, as far as both sides were rendered in full.
fn gains_and_losses<'a>(change: &Change<'a>) -> Vec<Fact<'a>> {
    if !change.alters(features::bearing) {
        return Vec::new();
    }
    let comparable = change.applications().filter_map(|new| {
        let old = change.before.application(&new.key)?;
        let is_whole = old.is_seen_whole() && new.is_seen_whole();
        (is_whole && !are_alike(old.resources(), new.resources())).then_some((old, new))
    });
    let (old, new): (Vec<_>, Vec<_>) = comparable.unzip();
    let (old, new) = (features::held(change.before, old), features::held(change.after, new));
    let gained = new.iter().filter(|(held, _)| !old.contains_key(held));
    let mut facts: Vec<_> =
        gained.filter_map(|(held, by)| shift(change, held, *by, true)).collect();
    // What is lost may have moved to an application that the change adds.
    if change.applications().all(|new| change.before.application(&new.key).is_some()) {
        let lost = old.iter().filter(|(held, _)| !new.contains_key(held));
        facts.extend(lost.filter_map(|(held, by)| shift(change, held, *by, false)));
    }
    facts
}

fn shift<'a>(change: &Change<'a>, held: &Held, by: Placed, holds: bool) -> Option<Fact<'a>> {
    let application = change.after.application(&by.application.key)?;
    let Held { name, feature, .. } = *held;
    let exists = name == application.name
        || change.after.resources_of(application).any(|placed| placed.id.name == name);
    let deed = match holds {
        true => format!("gives `{name}` {} in {}", feature.called, by.title()),
        false => format!("leaves `{name}` without {}", feature.called),
    };
    let claims = feature.phrases.iter().flat_map(|phrase| having(phrase, holds, feature.reach));
    exists.then(|| Fact { name: name.to_lowercase(), claims: claims.collect(), application, deed })
}

/// Settings such as `metrics.enabled` that the change flips in a file.
fn switches<'a>(change: &Change<'a>, Edited { file, after, swaps, .. }: &Edited) -> Vec<Fact<'a>> {
    let mut facts = Vec::new();
    let documents = LazyCell::new(|| manifest::parse(after).unwrap_or_default());
    for (old, new) in swaps.iter().filter_map(|swap| swap.old.as_ref().zip(swap.new.as_ref())) {
        let (Ok(_), Ok(holds)) = (old.text.parse::<bool>(), new.text.parse()) else { continue };
        let mut keys = new.keys.iter().rev().filter(|key| *key != "enabled");
        let Some(key) = keys.next().filter(|key| !key.to_lowercase().contains("disable")) else {
            continue;
        };
        let words = in_words(key);
        let topic = words.trim_start_matches("enable ").trim_end_matches(" enabled");
        let deed = format!("turns `{key}` {} at `{file}:{}`", on_or_off(holds), new.line);
        let document = documents.iter().rfind(|own| own.span.line <= new.line);
        let name = document.and_then(|own| own.to_value().text_at("metadata.name"));
        for application in change.readers_of(file) {
            facts.extend(name.iter().chain([&application.name]).map(|name| Fact {
                name: name.to_lowercase(),
                claims: vec![claim(topic, "enabled", holds, "")],
                application,
                deed: deed.clone(),
            }));
        }
    }
    facts
}
