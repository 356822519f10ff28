//! Tells apart the clusters that go by one name. Every Argo CD calls its own `in-cluster`, and
//! `clusters/prod` may hold two.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::deployment::Entry;
use super::layout::{DEFAULT_CLUSTER, qualified};
use super::pending::declarations_in;
use super::{Application, Scene};
use crate::git::path;

/// Entries that are applied together.
#[derive(Default)]
struct Unit {
    members: Vec<usize>,
    declared: BTreeSet<String>,
    /// It is the one root of many Argo CD applications.
    is_tree: bool,
    settled: Option<String>,
}

pub fn declared_by(entry: &Application) -> BTreeSet<String> {
    let names =
        declarations_in(entry, 0).filter(|pending| pending.resource.id.kind != "HelmRelease");
    names.map(|pending| format!("{} {}", pending.namespace, pending.resource.id)).collect()
}

/// Gives each entry its cluster. `parents` are the keys of those that deploy further declarations,
/// and `settled` those that have a cluster already, here or before the change.
pub fn keep_apart(
    scene: &Scene,
    entries: &mut [Application],
    parents: &HashSet<String>,
    settled: &[&Entry],
) {
    let by_key: HashMap<_, _> = settled.iter().map(|entry| (entry.key.as_str(), *entry)).collect();
    let moved: Vec<_> =
        settled.iter().filter(|entry| !scene.tree.exists(&entry.point.path)).collect();
    let mut groups: BTreeMap<String, BTreeMap<String, Unit>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let (declared, is_file) = (declared_by(entry), scene.tree.is_file(entry.place()));
        let for_argo = declared.iter().filter(|name| name.contains(" argoproj.io/")).count();
        let is_tree = for_argo > 0 && parents.contains(&entry.key) || for_argo > 1 && !is_file;
        let stands_alone = !is_file || is_tree && entry.cluster == DEFAULT_CLUSTER;
        let place = if stands_alone { entry.place() } else { path::parent(entry.place()) };
        let unit =
            groups.entry(entry.cluster.clone()).or_default().entry(place.into()).or_default();
        let is_moved = |old: &&&&Entry| {
            !old.declared.is_disjoint(&declared)
                && old.point.cluster.as_deref().map(super::unqualified) == Some(&entry.cluster)
        };
        let old = by_key.get(entry.key.as_str()).or_else(|| moved.iter().find(is_moved).copied());
        unit.settled = unit.settled.take().or(old.and_then(|old| old.point.cluster.clone()));
        unit.members.push(index);
        unit.is_tree |= is_tree;
        unit.declared.extend(declared);
    }
    for (cluster, units) in &groups {
        for (unit, name) in units.values().zip(names(cluster, units)) {
            unit.members.iter().for_each(|index| entries[*index].cluster.clone_from(&name));
        }
    }
}

/// Two trees are two clusters, and so are two folders that declare the same application.
fn names(cluster: &str, units: &BTreeMap<String, Unit>) -> Vec<String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    units
        .values()
        .flat_map(|unit| &unit.declared)
        .for_each(|name| *counts.entry(name).or_default() += 1);
    let trees = units.values().filter(|unit| unit.is_tree).count();
    let is_apart = |unit: &Unit| {
        unit.is_tree && trees > 1 || unit.declared.iter().any(|name| counts[name.as_str()] > 1)
    };
    let apart: Vec<_> = units.iter().filter(|(_, unit)| is_apart(unit)).collect();
    let places: Vec<_> = apart.iter().map(|(place, _)| words(place)).collect();
    let own = |(position, (_, unit)): (usize, &(&String, &Unit))| {
        unit.settled.clone().unwrap_or_else(|| match label(&places[position], &places).as_str() {
            "" => cluster.into(),
            label => qualified(cluster, label),
        })
    };
    let own: Vec<_> = apart.iter().enumerate().map(own).collect();
    let name = |(place, unit): (&String, &Unit)| {
        if let Some(position) = apart.iter().position(|(other, _)| *other == place) {
            return own[position].clone();
        }
        // What is loose goes with the one that it lies nearest to.
        let shared: Vec<_> =
            places.iter().map(|other| shared_start(&words(place), other)).collect();
        let mut nearest =
            own.iter().zip(&shared).filter(|(_, count)| Some(*count) == shared.iter().max());
        let only =
            nearest.next().filter(|_| nearest.next().is_none()).map(|(name, _)| name.as_str());
        unit.settled.as_deref().or(only).unwrap_or(cluster).to_owned()
    };
    units.iter().map(name).collect()
}

fn words(place: &str) -> Vec<&str> {
    let stem =
        place.rsplit_once('.').filter(|_| path::is_manifest(place)).map_or(place, |(stem, _)| stem);
    stem.split('/').collect()
}

fn shared_start(one: &[&str], other: &[&str]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// The last name in its path that no other has, or else the whole path.
fn label(place: &[&str], all: &[Vec<&str>]) -> String {
    let is_own = |word: &&&str| {
        !word.is_empty() && all.iter().filter(|other| other.contains(word)).count() == 1
    };
    let common = all.iter().map(|other| shared_start(place, other)).min().unwrap_or(0);
    let rest = &place[common.min(place.len() - 1)..];
    place.iter().rev().find(is_own).map_or_else(|| rest.join("/"), |word| word.to_string())
}
