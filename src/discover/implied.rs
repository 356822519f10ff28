//! The values that paths imply. Where git does not show a value, a hole stands in for it, and the
//! files and folders that fit a path with holes say what it can be.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Scene;
use super::layout::is_part_name;
use crate::git::path;
use crate::manifest::UNKNOWN;
use crate::patterns::fixed;

/// More than this many guesses are no guess.
const MOST: usize = 256;

static HOLE: LazyLock<Regex> = LazyLock::new(|| fixed(&format!(r"{UNKNOWN}(\d{{1,9}})x")));
static OPEN: LazyLock<Regex> =
    LazyLock::new(|| fixed(&format!(r"{UNKNOWN}(-[0-9a-f]{{8}})?|\$\{{[^}}]*\}}")));

/// What stands in each hole, by its number.
pub type Binding = BTreeMap<usize, String>;

/// A path that a declaration needs. It may hold holes, and `*`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Folder(String),
    File(String),
}

/// It is an unknown value, and passes unchanged through whatever makes a name of it.
pub fn hole(number: usize) -> String {
    format!("{UNKNOWN}{number}x")
}

pub fn holes_in(text: &str) -> impl Iterator<Item = usize> {
    HOLE.captures_iter(text).filter_map(|found| found[1].parse().ok())
}

/// The text with a hole for each `${variable}` and unknown value.
pub fn with_holes(text: &str) -> String {
    let mut numbers = 0..;
    OPEN.replace_all(text, |_: &Captures| hole(numbers.next().unwrap_or_default())).into()
}

pub fn fill(text: &str, value_of: impl Fn(usize) -> Option<String>) -> String {
    let value =
        |found: &Captures| found[1].parse().ok().and_then(&value_of).unwrap_or(found[0].into());
    HOLE.replace_all(text, value).into()
}

impl Target {
    pub fn path(&self) -> &str {
        let (Self::Folder(path) | Self::File(path)) = self;
        path
    }
}

/// The ways to fill the holes. Targets with the same holes each add theirs, and the rest must agree.
pub fn bindings(scene: &Scene, targets: &BTreeSet<Target>) -> Vec<Binding> {
    let mut groups: BTreeMap<_, BTreeSet<Binding>> = BTreeMap::new();
    for target in targets {
        let holes: BTreeSet<_> = holes_in(target.path()).collect();
        if !holes.is_empty() {
            let rank = (matches!(target, Target::File(_)), std::cmp::Reverse(holes.len()), holes);
            groups.entry(rank).or_default().extend(fitting(scene, target));
        }
    }
    let mut found = vec![Binding::new()];
    for group in groups.values() {
        let extend = |known: Binding| {
            let agrees = |more: &&Binding| {
                more.iter().all(|(hole, value)| known.get(hole).is_none_or(|own| own == value))
            };
            let joined = |more: &Binding| known.clone().into_iter().chain(more.clone()).collect();
            let all: Vec<Binding> = group.iter().filter(agrees).map(joined).collect();
            if all.is_empty() { vec![known] } else { all }
        };
        found = found.into_iter().flat_map(extend).take(MOST + 1).collect();
    }
    if found.len() > MOST {
        return Vec::new();
    }
    found.retain(|binding| !binding.is_empty());
    found
}

fn fitting(scene: &Scene, target: &Target) -> Vec<Binding> {
    let written = target.path();
    let Some(pattern) = pattern_of(written) else { return Vec::new() };
    let files = scene.tree.files(&fixed_folder(written)).into_iter();
    let files = files.filter(|file| !scene.survey.is_example(file));
    let places: BTreeSet<_> = match target {
        Target::File(_) => files.collect(),
        Target::Folder(_) => {
            files.filter(|file| path::is_manifest(file)).flat_map(path::ancestors).collect()
        }
    };
    let binding = |place: &str| {
        let found = pattern.captures(place)?;
        let mut binding = Binding::new();
        for (hole, value) in holes_in(written).zip(found.iter().skip(1).flatten()) {
            let value = value.as_str();
            if is_part_name(value)
                || binding.insert(hole, value.into()).is_some_and(|old| old != value)
            {
                return None;
            }
        }
        let is_part = scene.survey.is_included(place) || scene.survey.is_component(place);
        (!is_part || matches!(target, Target::File(_))).then_some(binding)
    };
    places.into_iter().filter_map(binding).collect()
}

/// `None` if holes are all there is, so that anything would fit.
fn pattern_of(written: &str) -> Option<Regex> {
    let literals: Vec<_> = HOLE.split(written).collect();
    literals.concat().find(char::is_alphanumeric)?;
    let mut pattern = String::from("^");
    for (index, literal) in literals.iter().enumerate() {
        // A value that runs straight into the first name is a base path, and may be empty.
        let is_base =
            index == 1 && literals[0].is_empty() && literal.starts_with(char::is_alphanumeric);
        pattern += match index {
            0 => "",
            _ if is_base => "((?:.*/)?)",
            _ => "([^/]+)",
        };
        pattern += &regex::escape(literal).replace(r"\*\*", ".*").replace(r"\*", "[^/]*");
    }
    Regex::new(&(pattern + "$")).ok()
}

/// The folders at the start of a path, up to its first placeholder or wildcard.
pub fn fixed_folder(written: &str) -> String {
    let is_fixed = |name: &&str| !name.contains(UNKNOWN) && !name.contains(['*', '{']);
    path::join("", &written.split('/').take_while(is_fixed).collect::<Vec<_>>().join("/"))
        .unwrap_or_default()
}
