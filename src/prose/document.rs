//! One file with all that is read of it. Each reading is made when it is first asked for.

use std::sync::OnceLock;

use super::live_writes::{self, LiveWrite};
use super::passages::{self, Reading};
use super::statements::{self, Statement};

#[derive(Default)]
pub struct Document {
    file: String,
    pub text: String,
    lower: OnceLock<String>,
    reading: OnceLock<Reading>,
    statements: OnceLock<Vec<Statement>>,
    live_writes: OnceLock<Vec<LiveWrite>>,
}

impl Document {
    /// `None` for a file that is neither a doc, YAML nor a script.
    pub fn of(file: &str, text: String) -> Option<Self> {
        passages::has_any(file, &text).then(|| Self { file: file.into(), text, ..Self::default() })
    }

    pub fn lower(&self) -> &str {
        self.lower.get_or_init(|| self.text.to_lowercase())
    }

    pub fn reading(&self) -> &Reading {
        self.reading.get_or_init(|| passages::read(&self.file, &self.text))
    }

    pub fn statements(&self) -> &[Statement] {
        let read = || statements::of(&self.file, &self.text, &self.reading().passages);
        self.statements.get_or_init(read)
    }

    pub fn live_writes(&self) -> &[LiveWrite] {
        self.live_writes.get_or_init(|| match live_writes::may_be_in(&self.text) {
            true => live_writes::of(&self.file, &self.text, &self.reading().passages),
            false => Vec::new(),
        })
    }
}
