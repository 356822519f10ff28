//! The texts that one field of an object could come to hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::manifest::UNKNOWN;

/// More than these count as anything, which bounds the memory that a repository can ask for.
const MOST: usize = 4096;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    whole: BTreeSet<String>,
    /// Anything may follow one of these.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    starts: BTreeSet<String>,
}

impl Choices {
    pub fn anything() -> Self {
        Self { starts: [String::new()].into(), ..Self::default() }
    }

    /// From a variable, a cipher or an unknown value on, the text is open.
    pub fn add(&mut self, written: &str) {
        if self.whole.len() + self.starts.len() >= MOST {
            *self = Self::anything();
        }
        if self.starts.contains("") {
            return;
        }
        match ["$", "*", "ENC[", UNKNOWN].iter().filter_map(|sign| written.find(sign)).min() {
            Some(end) => self.starts.insert(written[..end].into()),
            None => self.whole.insert(written.into()),
        };
    }

    pub fn add_start(&mut self, written: &str) {
        self.add(&format!("{written}*"));
    }

    pub fn allow_any_ending(&mut self) {
        self.starts.append(&mut self.whole);
    }

    pub fn merge(&mut self, mut other: Self) {
        self.whole.append(&mut other.whole);
        self.starts.append(&mut other.starts);
    }

    pub fn has(&self, text: &str) -> bool {
        self.whole.contains(text) || self.starts.iter().any(|start| text.starts_with(start))
    }

    pub fn may_pass(&self, test: impl Fn(&str) -> bool) -> bool {
        self.listed().is_none_or(|all| all.iter().any(|own| test(own)))
    }

    /// `None` if there is no end to them.
    pub fn listed(&self) -> Option<&BTreeSet<String>> {
        self.starts.is_empty().then_some(&self.whole)
    }
}
