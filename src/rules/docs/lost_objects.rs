//! The objects that a change removes or renames, and how a text points at one.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::search::Mention;
use crate::manifest::ValueExt;
use crate::model::{Placed, Sought};
use crate::prose::kubectl::SHORT_NAMES;
use crate::prose::wording::pattern;
use crate::rules::Change;

static NAMESPACE_FLAG: LazyLock<Regex> = pattern!(r"(?:\s-n|--namespace)[ =]([a-z0-9-]+)");
static COMMAND: LazyLock<Regex> = pattern!(r"\b(kubectl|oc|flux) ");

pub struct Lost<'a> {
    pub placed: Placed<'a>,
    /// The name of the one that took its place.
    pub successor: Option<&'a str>,
}

/// Those that no application has any more.
pub fn of<'a>(change: &Change<'a>) -> Vec<Lost<'a>> {
    let is_seen = |key: &&String| {
        change
            .after
            .application(key)
            .is_none_or(|own| !own.sees_less_than(change.before.application(key)))
    };
    let old = change.scope.iter().filter(is_seen).flat_map(|key| change.before.resources_in(key));
    let lasting = |own: Placed<'a>| {
        (&own.resource.id.group, &own.resource.id.kind, own.resource.lasting_name())
    };
    let in_scope = LazyCell::new(|| change.resources().map(lasting).collect::<HashSet<_>>());
    let is_kept = |old: &Placed<'a>| {
        let (key, id, name) = (&old.application.key, &old.resource.id, old.resource.lasting_name());
        let is_it = |other: Placed| other.id.kind == id.kind && other.lasting_name() == name;
        // Another kind, such as an ExternalSecret, may produce it.
        let may_produce = |other: Placed| {
            other.id.kind.contains("Secret") && other.body().has_text(&|text| text == id.name)
        };
        change.after.named_in(key, &id.name).into_iter().any(is_it)
            || in_scope.contains(&lasting(*old))
            || id.kind == "Secret" && change.after.resources_in(key).any(may_produce)
    };
    let mut successors = HashMap::new();
    let mut successor = |old: Placed<'a>| {
        let (key, kind) = (&old.application.key, &old.resource.id.kind);
        *successors.entry((key, kind)).or_insert_with(|| {
            let all = change.after.resources_in(key);
            let mut new = all.filter(|new| new.id.kind == *kind && change.earlier(*new).is_none());
            new.next().filter(|_| new.next().is_none()).map(|new| new.resource.id.name.as_str())
        })
    };
    let gone: Vec<_> = old.filter(|old| !is_kept(old)).collect();
    if gone.is_empty() {
        return Vec::new();
    }
    let namesakes = gone
        .iter()
        .map(|old| lasting(*old))
        .map(|(group, kind, name)| Sought::kind(group, kind).named(name));
    let elsewhere: HashSet<_> =
        change.after.around(&Vec::from_iter(namesakes), |_| true).map(lasting).collect();
    let mut seen = HashSet::new();
    gone.into_iter()
        .filter(|old| !elsewhere.contains(&lasting(*old)))
        .filter(|old| seen.insert(&old.resource.id))
        .map(|old| Lost { placed: old, successor: successor(old) })
        .collect()
}

impl Lost<'_> {
    /// With its kind, or by its address in the cluster.
    pub fn spellings(&self) -> Vec<String> {
        let (kind, name) = (self.placed.id.kind.to_lowercase(), self.placed.id.name.to_lowercase());
        let short = SHORT_NAMES
            .iter()
            .filter(|(_, long)| *long == kind)
            .map(|(short, _)| short.to_string());
        let ways = [kind.clone(), format!("{kind}s")].into_iter().chain(short).flat_map(|kind| {
            [
                format!("{kind}/{name}"),
                format!("{kind} {name}"),
                format!("{kind} `{name}`"),
                format!("`{name}` {kind}"),
            ]
        });
        let address = format!("{name}.{}.svc", self.placed.namespace());
        let addresses = [format!("{address}.cluster.local"), address].into_iter();
        ways.chain(addresses.filter(|_| kind == "service")).collect()
    }

    pub fn fate(&self) -> String {
        let title = self.placed.title();
        self.successor
            .map_or_else(|| format!("removes {title}"), |new| format!("renames {title} to `{new}`"))
    }
}

pub fn is_meant(mention: &Mention<Lost>) -> bool {
    let ([before, written, rest], text) = (mention.parts(), &mention.statement().text);
    let namespace = mention.of.placed.namespace();
    let is_elsewhere = NAMESPACE_FLAG
        .captures(text)
        .is_some_and(|flag| !namespace.is_empty() && flag[1] != *namespace);
    let is_in_a_path = written.contains('/') && (before.ends_with('/') || rest.starts_with('/'));
    let is_in_plain_words = written.contains(' ') && !written.contains('`');
    !is_elsewhere && !is_in_a_path && (!is_in_plain_words || COMMAND.is_match(text))
}
