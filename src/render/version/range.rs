//! Versions and ranges as Masterminds/semver reads them from 3.4, for Helm, Argo CD and Flux alike.
//!
//! Unlike Cargo, it takes a bare version for "exactly", and one prerelease in a range for leave
//! to match any.

use std::sync::LazyLock;

use regex::Regex;
use semver::{Prerelease, Version};

use crate::patterns::fixed;

const LABELS: &str = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*";

/// Captures three numbers and the prerelease.
fn shape(number: &str) -> String {
    format!(r"v?({number})(?:\.({number}))?(?:\.({number}))?(?:-({LABELS}))?(?:\+{LABELS})?")
}

static VERSION: LazyLock<Regex> = LazyLock::new(|| fixed(&format!("^{}$", shape("[0-9]+"))));
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    fixed(&format!(r"^(!=|>=|=>|<=|=<|~>|[=<>~^]|)(?-u:\s)*{}", shape("[0-9xX*]+")))
});
static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    let end = shape("[0-9xX*]+");
    fixed(&format!(r"(?-u)\s*(?<low>{end})\s+-\s+(?<high>{end})\s*"))
});

/// `v1.2` is 1.2.0. What follows a `+` is dropped, since it has no part in the order.
pub fn parse(text: &str) -> Option<Version> {
    let parts = VERSION.captures(text)?;
    let part = |index| parts.get(index).map(|part| part.as_str());
    version_of(&[1, 2, 3].into_iter().map_while(part).collect::<Vec<_>>(), part(4))
}

fn version_of(numbers: &[&str], prerelease: Option<&str>) -> Option<Version> {
    let number = |index: usize| numbers.get(index).map_or(Some(0), |text| text.parse().ok());
    let pre = Prerelease::new(prerelease.unwrap_or_default()).ok()?;
    Some(Version { pre, ..Version::new(number(0)?, number(1)?, number(2)?) })
}

/// Alternatives, each a list of conditions that must all hold.
pub struct Range(Vec<Vec<Condition>>);

struct Condition {
    operator: Operator,
    /// With zeros for the numbers that are left open.
    bound: Version,
    /// How many numbers stand before the first that is a wildcard or missing.
    given: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let text = SPAN.replace_all(text, ">= ${low}, <= ${high} ");
        text.split("||").map(conditions).collect::<Option<_>>().map(Self)
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            (version.pre.is_empty() || all.iter().any(|own| !own.bound.pre.is_empty()))
                && all.iter().all(|own| own.holds_for(version))
        })
    }

    /// Of equals, the first.
    pub fn highest<'a>(&self, versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let parsed = versions.filter_map(|text| Some((parse(text)?, text)));
        let admitted = parsed.filter(|(version, _)| self.admits(version));
        admitted.min_by(|(one, _), (other, _)| other.cmp(one)).map(|(_, text)| text)
    }
}

/// Spaces or a comma stand between two.
fn conditions(text: &str) -> Option<Vec<Condition>> {
    let (mut rest, mut found) = (text.trim_ascii(), Vec::new());
    loop {
        let (condition, after) = Condition::at_start_of(rest)?;
        found.push(condition);
        if after.is_empty() {
            return Some(found);
        }
        let spaced = after.trim_ascii_start();
        rest = spaced.strip_prefix(',').unwrap_or(spaced).trim_ascii_start();
        if rest.len() == after.len() {
            return None;
        }
    }
}

impl Condition {
    /// With the text after it.
    fn at_start_of(text: &str) -> Option<(Self, &str)> {
        let parts = CONDITION.captures(text)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let operator = match part(1)? {
            "!=" => Operator::NotEqual,
            ">" => Operator::Above,
            "<" => Operator::Below,
            ">=" | "=>" => Operator::AtLeast,
            "<=" | "=<" => Operator::AtMost,
            "~" | "~>" => Operator::Tilde,
            "^" => Operator::Caret,
            _ => Operator::Equal,
        };
        let written = [2, 3, 4].into_iter().map_while(part);
        let numbers: Vec<_> = written.take_while(|own| !matches!(*own, "x" | "X" | "*")).collect();
        let bound = version_of(&numbers, part(5))?;
        Some((Self { operator, bound, given: numbers.len() }, text.get(part(0)?.len()..)?))
    }

    /// A lone wildcard counts as 0.0.0 after most operators, so `^*` and `<=*` admit little.
    fn holds_for(&self, version: &Version) -> bool {
        let Self { operator, bound, given } = self;
        let numbers = |own: &Version| [own.major, own.minor, own.patch];
        let by_first = |count: usize| numbers(version)[..count].cmp(&numbers(bound)[..count]);
        let stays_within = |count: usize| version >= bound && by_first(count).is_eq();
        match (operator, *given) {
            (Operator::Below, _) => version < bound,
            (Operator::AtLeast, _) => version >= bound,
            (Operator::Above, 1 | 2) => by_first(*given).is_gt(),
            (Operator::Above, _) => version > bound,
            (Operator::AtMost, 3) => version <= bound,
            (Operator::AtMost, 1) => by_first(1).is_le(),
            (Operator::AtMost, _) => by_first(2).is_le(),
            (Operator::NotEqual, 1) => by_first(1).is_ne(),
            (Operator::NotEqual, 2) => by_first(2).is_ne() || version.pre != bound.pre,
            (Operator::NotEqual, _) => version != bound,
            (Operator::Equal, 3) => version == bound,
            (Operator::Equal | Operator::Tilde, 1 | 2) => stays_within(*given),
            (Operator::Equal | Operator::Tilde, _) if numbers(bound) == [0; 3] => version >= bound,
            (Operator::Equal | Operator::Tilde, _) => stays_within(2),
            (Operator::Caret, _) if bound.major > 0 || *given == 1 => stays_within(1),
            (Operator::Caret, _) if bound.minor > 0 || *given == 2 => stays_within(2),
            (Operator::Caret, _) => stays_within(3),
        }
    }
}
