//! Reads the settings file. A fault costs only the entry that it is in, or one slip would stop every
//! review, that of its repair included.

use anyhow::{Result, anyhow, bail};

use super::{FILES, Settings};
use crate::git::{Tree, path};
use crate::manifest::{self, Entry, Node, NodeKind, Style, Value};
use crate::spelling;

/// A fault in the settings file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct Invalid {
    pub file: &'static str,
    pub line: usize,
    pub cause: String,
}

struct Reading<'a> {
    file: &'static str,
    rule_ids: &'a [&'a str],
    faults: Vec<Invalid>,
}

impl Settings {
    /// What can be read, and why the rest cannot.
    pub fn load(tree: &Tree, rule_ids: &[&str]) -> (Self, Vec<Invalid>) {
        let Some(file) = FILES.into_iter().find(|file| tree.exists(file)) else {
            return Default::default();
        };
        let mut reading = Reading { file, rule_ids, faults: Vec::new() };
        let settings = match tree.text(file) {
            Ok(text) => reading.settings(&text),
            Err(error) => reading.fault(1, format!("it {error}")),
        };
        (settings.unwrap_or_default(), reading.faults)
    }
}

impl Reading<'_> {
    fn fault<T>(&mut self, line: usize, cause: String) -> Option<T> {
        self.faults.push(Invalid { file: self.file, line, cause });
        None
    }

    fn settings(&mut self, text: &str) -> Option<Settings> {
        // Our own parser goes first, for its limits on nesting and aliases.
        let sound = match manifest::parse(text) {
            Ok(documents) => {
                if let Some(second) = documents.get(1) {
                    self.fault::<()>(second.span.line, "the settings must be one document".into());
                }
                self.sound_entries(text, documents.first()?)
            }
            Err(error) => {
                let parsed = sections(text)
                    .filter_map(|section| Some((section, manifest::parse(section).ok()?.pop()?)));
                let sound =
                    parsed.flat_map(|(section, map)| self.sound_entries(section, &map)).collect();
                // Their lines count from the section's start, and the syntax must be mended first anyway.
                self.faults.clear();
                self.fault::<()>(error.line, error.cause);
                sound
            }
        };
        let by_key: std::collections::BTreeMap<_, _> = sound.into_iter().collect();
        self.typed(&format!("{{{}}}", Vec::from_iter(by_key.into_values()).join(",")), 1)
    }

    /// Each key of the document with its text, less what is faulty in it.
    fn sound_entries(&mut self, text: &str, document: &Node) -> Vec<(String, String)> {
        if !matches!(document.kind, NodeKind::Map(_) | NodeKind::Scalar(Value::Null)) {
            self.fault::<()>(document.span.line, "the settings must be a map of keys".into());
        }
        let mut sound: Vec<(String, String)> = Vec::new();
        for entry in document.entries() {
            if sound.iter().any(|(key, _)| *key == entry.key) {
                self.fault::<()>(entry.key_span.line, format!("`{}` is given twice", entry.key));
            } else if let Some(kept) = self.sound_members(text, entry) {
                sound.push((entry.key.clone(), kept));
            }
        }
        sound
    }

    /// Half a rule or an entry point would mean something else, so each stands or falls as a whole.
    fn sound_members(&mut self, text: &str, entry: &Entry) -> Option<String> {
        let (key, line) = (Value::from(entry.key.as_str()), entry.key_span.line);
        let (brackets, members): (_, Vec<_>) = match &entry.value.kind {
            NodeKind::Map(entries) => (
                ["{", "}"],
                entries
                    .iter()
                    .map(|own| {
                        (own.key_span.line, Flow::of(text, own.key_span.line).entry(own).written)
                    })
                    .collect(),
            ),
            NodeKind::List(items) => (
                ["[", "]"],
                items
                    .iter()
                    .map(|item| (item.span.line, Flow::of(text, item.span.line).node(item).written))
                    .collect(),
            ),
            NodeKind::Scalar(_) => (["", ""], Vec::new()),
        };
        let holding = |members: &str| format!("{key}: {}{members}{}", brackets[0], brackets[1]);
        if members.is_empty() {
            let whole = Flow::of(text, line).entry(entry).written;
            return self.typed(&format!("{{{whole}}}"), line).map(|_| whole);
        }
        self.typed(&format!("{{{}}}", holding("")), line)?;
        let is_sound = |(line, member): &(usize, String)| {
            self.typed(&format!("{{{}}}", holding(member)), *line).is_some()
        };
        let sound: Vec<_> =
            members.into_iter().filter(is_sound).map(|(_, member)| member).collect();
        Some(holding(&sound.join(",")))
    }

    fn typed(&mut self, text: &str, first_line: usize) -> Option<Settings> {
        let settings: Settings = match serde_yaml::from_str(text) {
            Ok(settings) => settings,
            Err(error) => {
                let line =
                    first_line + error.location().map_or(0, |place| place.line().saturating_sub(1));
                return self.fault(line, with_suggestion(&error.to_string()));
            }
        };
        match settings.rules.keys().find_map(|id| known_rule(id, self.rule_ids).err()) {
            Some(error) => self.fault(first_line, error.to_string()),
            None => Some(settings),
        }
    }
}

/// The text of each key that starts a line.
fn sections(text: &str) -> impl Iterator<Item = &str> {
    let is_key = |at: &usize| text[*at..].starts_with(char::is_alphabetic);
    let starts = text.match_indices('\n').map(|(at, _)| at + 1).filter(is_key);
    let ends = starts.clone().chain([text.len()]);
    std::iter::once(0).chain(starts).zip(ends).map(|(start, end)| &text[start..end])
}

/// Writes a part of the file so that it can be read alone. It keeps its lines, for errors, and the
/// spelling of its words, since `1.30` is a version and `off` a severity.
struct Flow<'a> {
    text: &'a str,
    line: usize,
    written: String,
}

impl<'a> Flow<'a> {
    fn of(text: &'a str, line: usize) -> Self {
        Self { text, line, written: String::new() }
    }

    fn put(mut self, line: usize, word: &str) -> Self {
        self.written += &"\n ".repeat(line.saturating_sub(self.line));
        self.written += word;
        Self { line: self.line.max(line), ..self }
    }

    fn entry(self, entry: &Entry) -> Self {
        self.put(entry.key_span.line, &format!("{}: ", Value::from(entry.key.as_str())))
            .node(&entry.value)
    }

    fn node(self, node: &Node) -> Self {
        match &node.kind {
            NodeKind::Map(entries) => entries
                .iter()
                .fold(self.put(0, "{"), |flow, entry| flow.entry(entry).put(0, ", "))
                .put(0, "}"),
            NodeKind::List(items) => items
                .iter()
                .fold(self.put(0, "["), |flow, item| flow.node(item).put(0, ", "))
                .put(0, "]"),
            NodeKind::Scalar(value) => {
                let is_word = |word: &&str| {
                    node.style == Style::Plain
                        && !value.is_string()
                        && word
                            .chars()
                            .all(|letter| letter.is_alphanumeric() || "+-._~".contains(letter))
                };
                let word = self.text.get(node.span.start..node.span.end).filter(is_word);
                let line = if value.is_null() { 0 } else { node.span.line };
                self.put(
                    line,
                    &word.map_or_else(
                        || if value.is_null() { String::new() } else { value.to_string() },
                        String::from,
                    ),
                )
            }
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
