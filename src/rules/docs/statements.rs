//! The statements of a file: its sentences, table rows and lines of example code, each with its setting.

use std::rc::Rc;

use super::passages::{self, Form, Passage, SURROUNDINGS};
use super::wording::is_history;
use crate::limits;

pub struct Statement {
    pub text: String,
    pub is_code: bool,
    /// For a table row, the row of column titles.
    pub columns: Option<Rc<str>>,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The rest of its code block or paragraph, and for code the words that lead up to it.
    pub surroundings: String,
    sentence: Option<passages::Sentence>,
    line: usize,
}

impl Statement {
    pub fn line_at(&self, offset: usize) -> usize {
        self.sentence.as_ref().map_or(self.line, |sentence| sentence.line_at(offset))
    }
}

/// Without those that belong to a record of the past.
pub fn of(file: &str, text: &str) -> Vec<Statement> {
    let lines: Vec<_> = text.lines().collect();
    let is_row = |line: usize| {
        passages::is_doc(file)
            && lines
                .get(line.wrapping_sub(1))
                .is_some_and(|line| line.trim_start().starts_with('|'))
    };
    let mut statements = Vec::new();
    let (mut columns, mut lead_in) = (None, String::new());
    for passage in passages::of(file, text).into_iter().filter(|passage| !is_history(file, passage))
    {
        let statement = |text: &str, line, passage: &Passage| Statement {
            text: text.into(),
            is_code: false,
            columns: None,
            headings: passage.headings.clone(),
            surroundings: String::new(),
            sentence: None,
            line,
        };
        if passages::is_fenced(&passage) {
            let surroundings = format!(
                "{lead_in}\n{}",
                &passage.text[..passage.text.floor_char_boundary(SURROUNDINGS)]
            );
            statements.extend((passage.line..).zip(passage.text.lines()).map(|(line, text)| {
                Statement {
                    is_code: true,
                    surroundings: surroundings.clone(),
                    ..statement(text, line, &passage)
                }
            }));
        } else if is_row(passage.line) {
            if passage.text.len() > limits::SENTENCE_BYTES {
                continue;
            }
            match is_row(passage.line - 1) {
                true => statements.push(Statement {
                    columns: columns.clone(),
                    ..statement(&passage.text, passage.line, &passage)
                }),
                false => columns = Some(passage.text.as_str().into()),
            }
        } else if passage.form == Form::Prose {
            lead_in = passage.text[..passage.text.floor_char_boundary(SURROUNDINGS)].into();
            for sentence in passage.sentences() {
                let plain = statement(&sentence.text, passage.line, &passage);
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

/// Where `word` stands in `text` on its own, and not as a part of a longer name or number.
pub fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |mut letters: Box<dyn Iterator<Item = char> + '_>| match letters.next() {
        Some('.' | '-' | '_' | ',') => letters.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(char::is_alphanumeric),
    };
    let found = text.match_indices(word).map(|(at, _)| at).filter(move |_| !word.is_empty());
    found.filter(move |at| {
        !joins(Box::new(text[..*at].chars().rev()))
            && !joins(Box::new(text[at + word.len()..].chars()))
    })
}

/// Whether the text has this name, in any letter case, perhaps with spaces for its hyphens.
pub fn names(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    occurrences(&text, &name).next().is_some()
        || name.contains('-') && occurrences(&text, &name.replace('-', " ")).next().is_some()
}
