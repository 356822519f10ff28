//! The statements of a file: its sentences, table rows and lines of example code, each with its setting.

use std::sync::Arc;

use super::passages::{self, Form, Passage, SURROUNDINGS};
use super::wording::is_history;
use crate::git::path;
use crate::limits;

pub struct Statement {
    pub text: String,
    pub is_code: bool,
    /// For a table row, the row of column titles.
    pub columns: Option<Arc<str>>,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The rest of its code block or paragraph, and for code the words that lead up to it.
    pub surroundings: Arc<str>,
    sentence: Option<passages::Sentence>,
    line: usize,
}

impl Statement {
    /// What stands around it, the nearest first.
    pub fn contexts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.surroundings).chain(self.headings.iter().rev().map(String::as_str))
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.sentence.as_ref().map_or(self.line, |sentence| sentence.line_at(offset))
    }
}

/// Without those that belong to a record of the past.
pub fn of(file: &str, text: &str, passages: &[Passage]) -> Vec<Statement> {
    let lines: Vec<_> = text.lines().collect();
    let is_row = |line: usize| {
        path::is_doc(file)
            && lines
                .get(line.wrapping_sub(1))
                .is_some_and(|line| line.trim_start().starts_with('|'))
    };
    let mut statements = Vec::new();
    let (mut columns, mut lead_in) = (None, Arc::<str>::default());
    for passage in passages.iter().filter(|passage| !is_history(file, passage)) {
        let statement = |text: &str, line| Statement {
            text: text.into(),
            is_code: false,
            columns: None,
            headings: passage.headings.clone(),
            surroundings: Arc::default(),
            sentence: None,
            line,
        };
        let start = &passage.text[..passage.text.floor_char_boundary(SURROUNDINGS)];
        if passages::is_fenced(passage) {
            let surroundings: Arc<str> = format!("{lead_in}\n{start}").into();
            statements.extend(without_output(passage).map(|(line, text)| Statement {
                is_code: true,
                surroundings: surroundings.clone(),
                ..statement(text, line)
            }));
        } else if is_row(passage.line) {
            if passage.text.len() > limits::SENTENCE_BYTES {
                continue;
            }
            match is_row(passage.line - 1) {
                true => statements.push(Statement {
                    columns: columns.clone(),
                    ..statement(&passage.text, passage.line)
                }),
                false => columns = Some(passage.text.as_str().into()),
            }
        } else if passage.form == Form::Prose {
            lead_in = start.into();
            for sentence in passage.sentences() {
                let plain = statement(&sentence.text, passage.line);
                statements.push(Statement {
                    sentence: Some(sentence),
                    surroundings: lead_in.clone(),
                    ..plain
                });
            }
        }
    }
    statements
}

/// The numbered lines of a code block. What follows a prompt's command is what it once printed.
fn without_output(code: &Passage) -> impl Iterator<Item = (usize, &str)> {
    let mut is_typed = true;
    let mut in_here_document = false;
    let mut in_transcript = false;
    (code.line..).zip(code.text.lines()).filter(move |(_, text)| {
        let has_prompt = text.trim_start().starts_with("$ ");
        let is_input = has_prompt || is_typed;
        in_transcript |= has_prompt;
        in_here_document = is_input && text.contains("<<") || in_here_document && !has_prompt;
        is_typed = !in_transcript || in_here_document || is_input && text.ends_with('\\');
        is_input
    })
}
