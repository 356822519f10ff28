//! A repository's settings, from `.github/presync.yml`.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer, Serialize};

use crate::git::{Tree, path};
use crate::manifest::{self, Map, Value};
use crate::spelling;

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
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_matches('/');
        Ok(Self(GlobBuilder::new(text).literal_separator(true).build()?.compile_matcher()))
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

/// A fault in the settings file.
#[derive(Debug)]
pub struct Invalid {
    pub file: &'static str,
    pub line: usize,
    pub cause: String,
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

impl std::error::Error for Invalid {}

impl Settings {
    pub fn load(tree: &Tree, rule_ids: &[&str]) -> Result<Self, Invalid> {
        let Some(file) = FILES.into_iter().find(|file| tree.exists(file)) else {
            return Ok(Self::default());
        };
        let invalid = |line, cause| Invalid { file, line, cause };
        let text = tree.text(file).map_err(|error| invalid(1, format!("it {error}")))?;
        // Our own parser goes first, for its limits on nesting and aliases.
        let documents = manifest::parse(&text).map_err(|error| invalid(error.line, error.cause))?;
        let document = match documents.as_slice() {
            [] => return Ok(Self::default()),
            [document] => document,
            [_, second, ..] => {
                return Err(invalid(second.span.line, "the settings must be one document".into()));
            }
        };
        let above = "\n".repeat(document.span.line.saturating_sub(1))
            + &" ".repeat(document.span.column.saturating_sub(1));
        let alone = above + text.get(document.span.start..document.span.end).unwrap_or_default();
        let settings: Self = serde_yaml::from_str(&alone).map_err(|error| {
            invalid(
                error.location().map_or(1, |place| place.line()),
                with_suggestion(&error.to_string()),
            )
        })?;
        for id in settings.rules.keys() {
            let line = document.span_of(&manifest::FieldPath::of("rules").key(id)).line;
            known_rule(id, rule_ids).map_err(|error| invalid(line, error.to_string()))?;
        }
        Ok(settings)
    }

    /// How serious a finding of this rule is in this file; `None` if the rule is off there.
    pub fn severity(&self, rule: &str, file: &str, found: Severity) -> Option<Severity> {
        if covers(&self.exclude, file) {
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

pub fn known_rule(id: &str, rule_ids: &[&str]) -> Result<()> {
    if rule_ids.contains(&id) {
        return Ok(());
    }
    let by_name = rule_ids.iter().copied().find(|known| path::name(known) == path::name(id));
    match spelling::nearest(id, rule_ids.iter().copied()).or(by_name) {
        Some(nearest) => bail!("there is no rule `{id}`; did you mean `{nearest}`?"),
        None => Err(anyhow!("there is no rule `{id}`; `presync explain` lists them")),
    }
}

/// serde lists every known word. The nearest is more use.
fn with_suggestion(message: &str) -> String {
    let message = message.split(" at line ").next().unwrap_or(message);
    let mut quoted = message.split('`').skip(1).step_by(2);
    let nearest = quoted.next().and_then(|word| spelling::nearest(word, quoted));
    match (message.split_once(", expected"), nearest) {
        (Some((unknown, _)), Some(nearest)) => format!("{unknown}; did you mean `{nearest}`?"),
        _ => message.into(),
    }
}
