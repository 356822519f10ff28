//! A repository's settings, from `.github/presync.yml`.

mod locations;
mod policies;
mod read;

use std::collections::BTreeMap;

use globset::GlobMatcher;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::locations::SchemaLocation;
pub use self::read::{Invalid, known_rule};
use crate::git::path;
use crate::manifest::{self, Map, Value};

pub const FILES: [&str; 2] = [".github/presync.yml", ".github/presync.yaml"];

/// In rising order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Notice,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiffMode {
    ClientSideApply,
    ServerSideApply,
    ServerSideDiff,
    Flux,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrapped {
    Kustomize,
    Helm,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    pub entry_points: Vec<EntryPoint>,
    pub roots: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub clusters: BTreeMap<String, Cluster>,
    pub diff_mode: Option<DiffMode>,
    pub plugins: BTreeMap<String, Wrapped>,
    /// Files or folders of ValidatingAdmissionPolicies that reviews enforce.
    pub policies: Vec<String>,
    /// `None` stands for the public catalogs.
    pub schema_locations: Option<Vec<SchemaLocation>>,
    pub rules: BTreeMap<String, RuleSettings>,
    pub fail_on: Option<Severity>,
    pub strict: bool,
}

/// A file, folder or chart that something outside git applies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EntryPoint {
    #[serde(deserialize_with = "inside_repository")]
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_name: Option<String>,
    /// As seen from the chart; with a `/` in front, from the repository's root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub value_files: Vec<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
    /// For Flux's `postBuild`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
}

impl EntryPoint {
    pub fn at(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Its values files, from the repository's root.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let file =
            |name: &String| path::join(if name.starts_with('/') { "" } else { &self.path }, name);
        self.value_files.iter().map(move |name| file(name).unwrap_or(name.clone()))
    }

    /// Whether any of its values is `true`.
    pub fn has_switches(&self) -> bool {
        let values = Value::Object(self.values.clone());
        manifest::FieldPath::leaves(&values).iter().any(|(_, value)| **value == true)
    }
}

fn inside_repository<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let written = String::deserialize(from)?;
    path::join("", &written)
        .ok_or_else(|| serde::de::Error::custom(format!("`{written}` is outside the repository")))
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Cluster {
    pub server: Option<String>,
    pub kubernetes_version: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// The roots that deploy to it.
    pub paths: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Notice,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSettings {
    pub severity: Option<Level>,
    pub paths: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

/// A glob on paths, in which `*` stays within a folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = crate::patterns::Refused;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_matches('/');
        crate::patterns::glob(text, true).map(Self)
    }
}

impl Pattern {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// Whether a pattern matches the path or a folder above it.
pub fn covers(patterns: &[Pattern], file: &str) -> bool {
    patterns.iter().any(|pattern| {
        pattern.matches(file) || path::ancestors(file).any(|folder| pattern.matches(folder))
    })
}

impl Settings {
    /// Everywhere.
    pub fn is_off(&self, rule: &str) -> bool {
        self.rules.get(rule).is_some_and(|rule| {
            matches!(rule.severity, Some(Level::Off))
                && rule.paths.is_empty()
                && rule.exclude.is_empty()
        })
    }

    /// How serious a finding of this rule is in this file; `None` if the rule is off there.
    pub fn severity(&self, rule: &str, file: &str, found: Severity) -> Option<Severity> {
        if covers(&self.exclude, file) && !FILES.contains(&file) {
            return None;
        }
        let Some(rule) = self.rules.get(rule) else { return Some(found) };
        let applies =
            (rule.paths.is_empty() || covers(&rule.paths, file)) && !covers(&rule.exclude, file);
        match rule.severity.filter(|_| applies) {
            None => applies.then_some(found),
            Some(Level::Off) => None,
            Some(Level::Notice) => Some(Severity::Notice),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Error) => Some(Severity::Error),
        }
    }
}
