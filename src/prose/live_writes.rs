//! The live writes that a doc, comment or script speaks of, and what it says of each.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::kubectl;
pub use super::kubectl::Write;
use super::passages::{self, Form, Passage, Sentence};
use super::shell;
pub use super::stance::Stance;
use super::stance::remarks_on;
use super::wording::{self, pattern};

#[derive(Clone)]
pub struct LiveWrite {
    pub write: Write,
    pub line: usize,
    pub stance: Stance,
    /// The sentence that holds or introduces it.
    pub context: Arc<str>,
}

/// Of any Kubernetes object.
const LONGEST_NAME: usize = 253;

/// The words before a command that stands in running text, without backticks.
static RUN_UP: LazyLock<Regex> =
    pattern!(r"(?m)^(.*?(?::|\b(?:run|running|execute|use|using|with|via)) +)(kubectl|oc) ");
static BY_HAND: LazyLock<Regex> = pattern!(
    r"\b(manual(ly)?|by hand|one-(off|time)|live|in[- ]place|in the cluster|with kubectl)\b"
);
static CHANGES: LazyLock<Regex> =
    pattern!(r"\b(patch(ing|ed)?|edit(ing|ed)?|modify|(manually|hand)[ -](update|change)d?)\b");
static CONFIG_MAP: LazyLock<Regex> = pattern!(
    r"`?([a-z0-9][a-z0-9.-]*)`? config ?map\b|\bconfig ?map[ /]`?([a-z0-9][a-z0-9.-]*[a-z0-9])"
);
static ASSIGNMENT: LazyLock<Regex> = pattern!(
    r#"(?m)^\s*(?:export |readonly |local )?(\w+) ?[:?]?= ?["']?(?:\$\{\w+:-)?([\w.-]+)\}?["']?\s*$"#
);

/// A quick test, which saves reading most files and passages.
pub fn may_be_in(text: &str) -> bool {
    static RELEVANT: LazyLock<Regex> = pattern!(r"kubectl|\b(oc|k)\b|config\s*map");
    RELEVANT.is_match(text)
}

pub fn of<'a>(file: &str, text: &'a str, passages: &[Passage]) -> Vec<LiveWrite> {
    let assigned = |found: Captures<'a>| Some((found.get(1)?.as_str(), found.get(2)?.as_str()));
    let variables = LazyCell::new(|| {
        HashMap::<_, _>::from_iter(ASSIGNMENT.captures_iter(text).filter_map(assigned))
    });

    let mut found = Vec::new();
    for (index, passage) in passages.iter().enumerate().filter(|(_, own)| may_be_in(&own.text)) {
        let start = found.len();
        match passage.form {
            Form::Code => found.extend(in_lines(passage, || remarks_on(passages, index))),
            Form::Prose => {
                found.extend(in_lines(passage, Vec::new));
                let has_command = found.len() > start;
                found.extend(
                    passage
                        .sentences()
                        .iter()
                        .flat_map(|sentence| in_sentence(sentence, has_command)),
                );
            }
        }
        let of_setting = LazyCell::new(|| Stance::of_setting(file, passage));
        for write in found.iter_mut().skip(start) {
            write.stance = of_setting.unwrap_or(write.stance);
            for word in write.write.namespace.iter_mut().chain([&mut write.write.name]) {
                if let Some(value) = word
                    .strip_prefix('$')
                    .and_then(|name| variables.get(name.trim_matches(['{', '}', '(', ')'])))
                    .filter(|value| value.len() <= LONGEST_NAME)
                {
                    *word = value.to_string();
                }
            }
        }
    }
    found
}

/// Commands outside backticks. The nearest words say how they are meant.
fn in_lines(passage: &Passage, remarks: impl FnOnce() -> Vec<String>) -> Vec<LiveWrite> {
    let is_prose = passage.form == Form::Prose;
    let text = match is_prose {
        true => RUN_UP.replace_all(&wording::without_code(&passage.text), "$2 ").into_owned(),
        false => passage.text.clone(),
    };
    let lines: Vec<&str> = passage.text.lines().collect();
    let commands = shell::commands(&text);
    // In a script, a comment that says "do not" is seldom about the command below it.
    let is_script = !is_prose && !passages::is_fenced(passage);
    let judged = |context: &str| -> (Stance, Arc<str>) {
        (if is_script { Stance::Prescribed } else { Stance::of_sentence(context) }, context.into())
    };
    let most_telling = |contexts: Vec<(Stance, Arc<str>)>| {
        contexts.into_iter().min_by_key(|(stance, _)| *stance == Stance::Prescribed)
    };
    let around = LazyCell::new(|| most_telling(remarks().iter().map(|own| judged(own)).collect()));
    let mut by_line = HashMap::new();
    let live = |(command, write): (&shell::Command, Write)| {
        let mut earlier = lines.get(..command.line).unwrap_or_default().iter().rev().take(40);
        let of_line = || {
            let remark =
                earlier.find(|line| is_prose || line.trim_start().starts_with('#')).copied();
            let own_line = lines.get(command.line).copied().unwrap_or_default();
            let beside = match is_prose && RUN_UP.is_match(own_line) {
                true => Some(own_line),
                false => own_line.split_once(" # ").map(|(_, remark)| remark),
            };
            let own = remark.into_iter().chain(beside).map(judged);
            most_telling(around.iter().cloned().chain(own).collect()).unwrap_or_else(|| judged(""))
        };
        let (stance, context) = by_line.entry(command.line).or_insert_with(of_line).clone();
        LiveWrite { write, line: passage.line + command.line, stance, context }
    };
    kubectl::writes(&commands).into_iter().map(live).collect()
}

/// Commands in backticks, and failing those, words that ask for a ConfigMap to be changed by hand.
fn in_sentence(sentence: &Sentence, has_command: bool) -> Vec<LiveWrite> {
    let said =
        LazyCell::new(|| (Stance::of_sentence(&sentence.text), Arc::<str>::from(&*sentence.text)));
    let live = |write, offset| LiveWrite {
        write,
        line: sentence.line_at(offset),
        stance: said.0,
        context: said.1.clone(),
    };
    let mut found = Vec::new();
    for (offset, code) in wording::code_spans(&sentence.text) {
        found.extend(
            kubectl::writes(&shell::commands(code))
                .into_iter()
                .map(|(_, write)| live(write, offset)),
        );
    }
    let words = wording::without_code(&sentence.text);
    if let Some(verb) = CHANGES
        .find(&words)
        .filter(|_| found.is_empty() && !has_command && BY_HAND.is_match(&words))
    {
        let names = CONFIG_MAP
            .captures_iter(&sentence.text)
            .flat_map(|named| named.get(1).or(named.get(2)));
        let after =
            sentence.text.split_once("onfigMap `").and_then(|(_, rest)| rest.split('`').next());
        found.extend(names.map(|name| name.as_str()).chain(after).map(|name| {
            let write = Write {
                verb: "patch".into(),
                kind: "configmap".into(),
                name: name.into(),
                namespace: None,
                fields: None,
            };
            live(write, verb.start())
        }));
        found.dedup_by(|a, b| a.write == b.write);
    }
    found
}

/// Whether a sentence is a rule against changing the cluster by hand.
pub fn forbids_live_writes(sentence: &str) -> bool {
    static PROHIBITION: LazyLock<Regex> =
        pattern!(r"\b(never|do not|don'?t|must not|no manual|avoid|forbidden)\b");
    static WRITING: LazyLock<Regex> = pattern!(r"\b(patch|edit|apply|change|modif|mutat)\w*");
    static LIVE: LazyLock<Regex> = pattern!(r"\b(kubectl|oc|live|the cluster)\b");
    PROHIBITION.is_match(sentence) && WRITING.is_match(sentence) && LIVE.is_match(sentence)
}
