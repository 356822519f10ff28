//! Configuration of any format as lines and words, so that embedded files and templates read like YAML.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::passages::split_comment;
use super::wording::pattern;
use crate::limits;

/// A cron schedule is one word.
static WORD: LazyLock<Regex> =
    pattern!(r"(?:[\d*][\d*/,-]* ){4}[\d*][\d*/,-]*|\w(?:[0-9a-z_.-]*\w)?");
static AFTER_A_KEY: LazyLock<Regex> = pattern!(r#"^["')]?(:(\s|$)|\s*=)"#);

pub struct Code<'a> {
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    /// Without its indentation.
    pub code: &'a str,
    pub comment: Option<&'a str>,
    /// The index of the line that it is indented under.
    parent: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    /// Outermost first. A variable's name stands in place of `value`.
    pub keys: Vec<String>,
    pub is_key: bool,
    /// All of the value that it is a part of.
    pub value: String,
    /// All of its line, and the number of that from 1.
    pub code: Arc<str>,
    pub line: usize,
}

/// How a comment stands to a line of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    /// On it or just above it.
    Own,
    /// So, for a block that the line is at the top of.
    Enclosing,
    /// A few lines of code lie between.
    Beside,
}

impl Word {
    pub fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }
}

impl<'a> Code<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut open: Vec<(usize, usize)> = Vec::new();
        let read = |(index, source): (usize, &'a str)| {
            // A line that long is data.
            let (code, comment) =
                split_comment(if source.len() > limits::SENTENCE_BYTES { "~" } else { source });
            let trimmed = code.trim();
            if trimmed.is_empty() {
                return Line { code: "", comment, parent: None };
            }
            let indent = code.len() - code.trim_start_matches([' ', '\t', '-']).len();
            open.truncate(open.partition_point(|(outer, _)| *outer < indent));
            let parent = open.last().map(|(_, parent)| *parent);
            open.push((indent, index));
            Line { code: trimmed, comment, parent }
        };
        Self { lines: text.lines().enumerate().map(read).collect() }
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |own: &usize| self.lines.get(*own)?.parent;
        std::iter::successors(parent(&index), parent).take(limits::NESTING)
    }

    /// Of the line with this index. What looks like a secret is left out.
    pub fn words_at(&self, index: usize) -> Vec<Word> {
        let code_at = |index: usize| self.lines.get(index).map_or("", |line| line.code);
        let first_key =
            |index| tokens(code_at(index)).filter(|own| own.2).last().map(|own| own.1.to_owned());
        let mut outer: Vec<_> = self.ancestors(index).filter_map(first_key).collect();
        outer.reverse();
        let above = (0..index).rev().take(5).map(code_at).find(|code| !code.is_empty());
        let above = above.unwrap_or_default().trim_start_matches(['-', ' ']);
        let mut name = above.strip_prefix("name:").map(|name| name.trim_matches([' ', '"', '\'']));
        let code: Arc<str> = crate::secrets::hide(code_at(index)).into();
        let (mut key, mut value_start, mut words) = (None, 0, Vec::new());
        for (at, text, is_key) in tokens(&code) {
            if is_key {
                // An annotation's key has its domain in front.
                let start = code[..at].strip_suffix('/').map_or(at, |domain| {
                    domain
                        .trim_end_matches(|sign: char| {
                            sign.is_alphanumeric() || ".-".contains(sign)
                        })
                        .len()
                });
                value_start = at + text.len();
                key = name.filter(|_| text == "value").or(Some(&code[start..value_start]));
            } else if key == Some("name") {
                name = Some(text);
            }
            let value = code[value_start..].trim_start_matches([' ', '"', '\'', ':', '=', '-']);
            let value = value.split([',', '}', '"', '\'']).next().unwrap_or_default();
            let keys: Vec<_> = outer.iter().cloned().chain(key.map(String::from)).collect();
            if is_key || !keys.last().is_some_and(|key| crate::secrets::is_sensitive_key(key)) {
                words.push(Word {
                    text: text.into(),
                    keys,
                    is_key,
                    value: value.into(),
                    code: code.clone(),
                    line: index + 1,
                });
            }
        }
        words
    }

    /// The lines whose comments may speak of this one. Both count from 1.
    pub fn comments_near(&self, line: usize) -> Vec<(usize, Nearness)> {
        const BETWEEN: usize = 3;
        const BLOCK: usize = 6;
        let index = line.saturating_sub(1);
        let is_comment =
            |own: &usize| self.lines.get(*own).is_some_and(|line| line.comment.is_some());
        let is_code = |own: &usize| self.lines.get(*own).is_some_and(|line| !line.code.is_empty());
        let above =
            |own: usize| (0..own).rev().take_while(move |own| is_comment(own) && !is_code(own));
        let on_or_above = |own: usize| above(own).chain(Some(own).filter(is_comment));

        let mut found: Vec<_> = on_or_above(index).map(|own| (own, Nearness::Own)).collect();
        let is_value = self.lines.get(index).is_some_and(|line| line.code.starts_with("value:"));
        let unbroken = (0..index).rev().take_while(|own| is_code(own) || is_comment(own));
        for (distance, other) in unbroken.filter(is_code).take(BLOCK).enumerate() {
            match distance {
                0 if is_value => found.extend(on_or_above(other).map(|own| (own, Nearness::Own))),
                _ if self.ancestors(index).any(|own| own == other) => {
                    found.extend(on_or_above(other).map(|own| (own, Nearness::Enclosing)))
                }
                ..BETWEEN => found.extend(above(other).map(|own| (own, Nearness::Beside))),
                _ => {}
            }
        }
        found.into_iter().map(|(own, nearness)| (own + 1, nearness)).collect()
    }
}

/// Each word with its offset, and whether it is a key.
pub fn tokens(code: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    WORD.find_iter(code)
        .map(|word| (word.start(), word.as_str(), AFTER_A_KEY.is_match(&code[word.end()..])))
}

/// Whether a comment is code that was switched off.
pub fn is_parked(comment: &str) -> bool {
    static CODE: LazyLock<Regex> =
        pattern!(r#"^\s*(- \S+|(- )?[0-9a-z_./-]+(:|:? ?=|: )(\s*(\S+|["'\[{].*))?)(\s+#.*)?\s*$"#);
    CODE.is_match(comment) && !comment.trim_start().starts_with(char::is_uppercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let code = Code::of(text);
        let words = (0..code.lines.len()).flat_map(|index| code.words_at(index));
        words
            .filter(|own| !own.is_key)
            .map(|own| format!("{} {}", own.keys.join("."), own.text))
            .collect()
    }

    #[test]
    fn a_word_knows_its_setting_in_any_format() {
        assert_eq!(
            values(
                "env:\r\n- name: A\r\n  value: '1' # one\r\n- {name: B, value: b}\r\nx: |\r\n  at = \"*/5 * * * *\"\r\n"
            ),
            ["env.name A", "env.A 1", "env.name B", "env.B b", "x.at */5 * * * *"]
        );
        assert_eq!(
            values("password: hunter22\nurl: db://me:hunter22@host"),
            ["url db", "url me", "url host"]
        );
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn every_word_and_comment_is_on_its_line(text in "([aé1 \t:=#'\"\r\n-]|name: |value: ){0,50}") {
            let code = Code::of(&text);
            for (index, line) in text.lines().enumerate() {
                proptest::prop_assert!(code.words_at(index).iter().all(|word| line.contains(&word.text)));
                for (near, _) in code.comments_near(index + 1) {
                    proptest::prop_assert!(near <= index + 1 && code.lines[near - 1].comment.is_some());
                }
            }
        }
    }
}
