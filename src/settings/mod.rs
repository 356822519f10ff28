//! A repository's settings, from `.github/presync.yml`.

mod companion;
mod inheritance;
mod json_schema;
mod locations;
mod policies;
mod prefix;
mod read;
mod word;

use std::collections::BTreeMap;

use globset::GlobMatcher;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::companion::Companion;
pub use self::json_schema::json_schema;
pub use self::locations::SchemaLocation;
pub use self::prefix::Prefix;
pub use self::read::{Invalid, known_rule};
use self::word::Word;
use crate::git::path;
use crate::manifest::{self, Map, Value};

pub const FILES: [&str; 2] = [".github/presync.yml", ".github/presync.yaml"];

/// In rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Notice,
    Warning,
    Error,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Notice,
    Warning,
    #[default]
    Error,
    Never,
}

impl FailOn {
    pub fn least(self) -> Option<Severity> {
        match self {
            Self::Notice => Some(Severity::Notice),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
            Self::Never => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiffMode {
    ClientSideApply,
    ServerSideApply,
    ServerSideDiff,
    Flux,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Wrapped {
    Kustomize,
    Helm,
}

// Editors show the comments of these types.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// What something outside git installs, and with what.
    pub entry_points: Vec<EntryPoint>,
    /// Folders that something outside this repository deploys.
    pub roots: Vec<Pattern>,
    /// Not searched for applications, and never commented on.
    pub exclude: Vec<Pattern>,
    /// Repositories that hold the Applications of this one, or its Applications' manifests.
    #[schemars(with = "Vec<String>")]
    pub companions: Vec<Companion>,
    /// For the start of an address, what to fetch from instead.
    #[schemars(with = "BTreeMap<String, String>")]
    pub mirrors: BTreeMap<Prefix, Prefix>,
    pub clusters: BTreeMap<String, Cluster>,
    /// For roots that no Application in sight deploys.
    pub diff_mode: Option<DiffMode>,
    /// The Argo CD plugins that only wrap kustomize or Helm.
    pub plugins: BTreeMap<String, Wrapped>,
    /// Files or folders of ValidatingAdmissionPolicies that reviews enforce.
    pub policies: Vec<String>,
    /// URL templates and folders of JSON schemas, in place of the public catalogs.
    #[schemars(with = "Option<Vec<String>>")]
    pub schema_locations: Option<Vec<SchemaLocation>>,
    pub rules: BTreeMap<String, RuleSettings>,
    /// The least severity that fails the check. The default is `error`.
    pub fail_on: Option<FailOn>,
    /// A review that is not complete fails too.
    pub strict: Option<bool>,
}

/// A file, folder or chart that something outside git applies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    #[schemars(with = "BTreeMap<String, Word>")]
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

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Cluster {
    /// Lets an Application's `destination.server` mean this cluster.
    pub server: Option<String>,
    #[schemars(with = "Option<Word>")]
    pub kubernetes_version: Option<String>,
    /// For the `clusters` generator of ApplicationSets.
    #[schemars(with = "BTreeMap<String, Word>")]
    pub labels: BTreeMap<String, String>,
    #[schemars(with = "BTreeMap<String, Word>")]
    pub annotations: BTreeMap<String, String>,
    /// The roots that deploy to it.
    pub paths: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Notice,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSettings {
    pub severity: Option<Level>,
    /// Where the rule reports; elsewhere it is off.
    pub paths: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

/// A glob on paths, in which `*` stays within a folder.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Pattern(#[schemars(with = "String")] GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = crate::patterns::Refused;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_matches('/');
        crate::patterns::glob(text, true).map(Self)
    }
}

/// The same on every run, since what is kept between reviews goes by it.
impl std::fmt::Debug for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.glob().glob().fmt(out)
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
