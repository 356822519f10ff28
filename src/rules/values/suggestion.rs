//! The key that a chart does read, and that the author most likely meant.

use std::collections::BTreeSet;

use crate::manifest::{FieldPath, Step, Value};
use crate::model::{ChartKeys, KeyUse, Release, WrittenKey};
use crate::rules::{Edit, Finding};
use crate::spelling::nearest;

/// Nearly everything has one, so it says little of where it belongs.
const SWITCH: &str = "enabled";

pub struct Suggestion {
    pub key: FieldPath,
    /// No other key is as likely.
    is_alone: bool,
}

pub struct Guide<'a> {
    keys: &'a ChartKeys,
    all: BTreeSet<FieldPath>,
    /// The chart before an upgrade. A key that it knew as well is not what another became.
    earlier: Option<&'a ChartKeys>,
}

impl<'a> Guide<'a> {
    pub fn new(keys: &'a ChartKeys, earlier: Option<&'a ChartKeys>) -> Self {
        Self { keys, all: keys.all(), earlier }
    }

    /// `follows` is the key that is written above it.
    pub fn instead_of(
        &self,
        key: &FieldPath,
        value: &Value,
        follows: Option<&str>,
    ) -> Option<Suggestion> {
        let (name, parent) = (key.last_key()?, key.parent()?);
        let under = |parent: &FieldPath| {
            self.keys.below(parent).into_iter().map(|name| parent.key(name)).collect::<Vec<_>>()
        };
        let mut near: BTreeSet<_> = under(&parent).iter().flat_map(under).collect();
        near.extend(
            std::iter::successors(Some(parent.clone()), FieldPath::parent)
                .flat_map(|own| under(&own)),
        );
        let intended = follows.map(|above| parent.key(above));
        let is_new =
            |own: &FieldPath| self.earlier.is_none_or(|old| old.use_of(own) != KeyUse::Named);
        let mut ranked: Vec<_> = near
            .union(&self.all)
            .filter(|own| *own != key && !own.starts_with(key))
            .filter_map(|own| {
                let distance = distance(&parent, &own.parent()?);
                let likeness = likeness(name, own.last_key()?);
                let is_too_far = likeness == 0 && distance > 0 || name == SWITCH && distance > 1;
                if is_too_far || self.keys.use_of(own) == KeyUse::Unread {
                    return None;
                }
                let indent =
                    i64::from(intended.as_ref().is_some_and(|above| own.starts_with(above)));
                let differs_in_case = likeness == 100 && distance == 0;
                let fit = if differs_in_case { 50 } else { self.fit(own, value)? };
                let score = likeness + fit + 6 * indent - 15 * distance;
                let age = if is_new(own) { 0 } else { 30 };
                (score - age >= 45).then_some((age - score, own))
            })
            .collect();
        ranked.sort();
        let (best, key) = ranked.first()?;
        let is_alone = ranked.get(1).is_none_or(|(second, _)| second > best);
        Some(Suggestion { key: (*key).clone(), is_alone })
    }

    /// Whether the release sets the key, over what the chart has.
    pub fn is_set(&self, key: &FieldPath, release: &Release) -> bool {
        key.get(&release.values).is_some() && !release.has_by_default(key, self.keys)
    }

    /// How well the value suits the key. `None` if it cannot stand there.
    fn fit(&self, key: &FieldPath, value: &Value) -> Option<i64> {
        let known = self.keys.below(key);
        match value.as_object() {
            None => known.is_empty().then_some(0),
            Some(map) if map.is_empty() || known.is_empty() => Some(0),
            Some(map) => {
                let fitting = map.keys().filter(|name| known.contains(name.as_str())).count();
                let most = if map.len() == 1 && map.contains_key(SWITCH) { 20 } else { 50 };
                i64::try_from(most * fitting / map.len()).ok()
            }
        }
    }
}

impl Suggestion {
    /// It names one key of several that are as likely.
    pub fn named(&self) -> String {
        format!("`{}`{}", self.key, if self.is_alone { "" } else { ", for one" })
    }

    pub fn is_beside(&self, key: &FieldPath) -> bool {
        self.key.parent() == key.parent()
    }

    /// The finding, with a fix that writes the key where it is read.
    pub fn mending(
        &self,
        finding: Finding,
        key: &FieldPath,
        file: &str,
        written: &WrittenKey,
    ) -> Finding {
        let name = |key: &FieldPath| key.last_key().unwrap_or_default().to_owned();
        let edit = match &written.top {
            Some((document, top)) => {
                let below = |key: &FieldPath| FieldPath([&top.0[..], &key.0].concat());
                Some(Edit::In(*document, Edit::Move(below(key), below(&self.key)).into()))
            }
            None => self.is_beside(key).then(|| Edit::Text {
                path: file.into(),
                line: *written.lines.start(),
                old: name(key),
                new: name(&self.key),
            }),
        };
        match edit.filter(|_| self.is_alone) {
            Some(edit) => finding.unsafe_fix([edit]),
            None => finding,
        }
    }
}

/// Out of 100.
fn likeness(one: &str, other: &str) -> i64 {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let (one, other) = (plain(one), plain(other));
    let stem = one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    let shorter = one.len().min(other.len());
    if one == other {
        100
    } else if shorter > 2 && nearest(&one, [other.as_str()]).is_some() {
        if strsim::osa_distance(&one, &other) == 1 { 92 } else { 86 }
    } else if shorter > 3 && (stem + 1 >= shorter || one.ends_with(&other) || other.ends_with(&one))
    {
        62
    } else {
        0
    }
}

/// The levels to go up and down between two maps. What an item of a list sets is seldom meant for all.
fn distance(one: &FieldPath, other: &FieldPath) -> i64 {
    let is_in = |step: &&Step, path: &FieldPath| path.0.contains(step);
    let cost = |step: &Step| if matches!(step, Step::Index(_)) { 2 } else { 1 };
    let only = |one: &FieldPath, other| -> usize {
        one.0.iter().filter(|step| !is_in(step, other)).map(cost).sum()
    };
    let levels = (only(one, other) + only(other, one)).max(usize::from(one != other));
    i64::try_from(levels).unwrap_or(i64::from(u8::MAX))
}
