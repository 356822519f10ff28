//! A file as the passages that a person reads: paragraphs, table rows, code and runs of comments.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::budget::{Bound, Budget, steps_for};
use crate::git::path;
use crate::limits;

/// Of the text around a statement, so much is kept with it.
pub const SURROUNDINGS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Prose,
    Code,
}

#[derive(Debug)]
pub struct Passage {
    pub form: Form,
    /// The line on which `text` starts. Its lines are the file's, without comment and quote marks.
    pub line: usize,
    pub text: String,
    /// The Markdown headings above it, outermost first.
    pub headings: Vec<String>,
    /// The words that open its list, or the head of its table.
    pub lead_in: Option<String>,
    in_doc: bool,
}

pub struct Sentence {
    /// On one line.
    pub text: String,
    line: usize,
    /// Where in `text` each later line starts.
    breaks: Vec<usize>,
}

/// What is read of a file. No line or sentence of it is long, and all of it together is little
/// enough that a rule may look at each word with all that stands around it.
pub struct Reading {
    pub passages: Vec<Passage>,
    /// The lines at which something was left out, and why.
    pub skipped: Vec<(usize, Bound)>,
    budget: Budget,
}

/// Whether it is code that a doc shows, as opposed to a file that runs.
pub fn is_fenced(passage: &Passage) -> bool {
    passage.form == Form::Code && passage.in_doc
}

fn is_script(file: &str, text: &str) -> bool {
    let name = path::name(file).to_lowercase();
    let endings = [".sh", ".bash", ".mk", ".just", "makefile", "justfile"];
    text.lines().next().is_some_and(|first| first.starts_with("#!") && first.ends_with("sh"))
        || endings.iter().any(|end| name.ends_with(end))
}

pub fn has_any(file: &str, text: &str) -> bool {
    path::is_doc(file) || path::is_yaml(file) || is_script(file, text)
}

/// For one rule's work on one file.
pub fn budget() -> Budget {
    Budget::new(limits::PROSE_STEPS, Bound::ProseSteps)
}

pub fn read(file: &str, text: &str) -> Reading {
    let mut reading = Reading { passages: Vec::new(), skipped: Vec::new(), budget: budget() };
    if text.len() > limits::PROSE_BYTES && (path::is_doc(file) || is_script(file, text)) {
        reading.skipped.push((1, Bound::ProseBytes));
        return reading;
    }
    let text = reading.short_lines(text, path::is_yaml(file));
    if file.to_lowercase().ends_with(".adoc") {
        markdown(&text.replace("\n----\n", "\n```\n"), &mut reading);
    } else if path::is_doc(file) {
        markdown(&text, &mut reading);
    } else {
        commented(&text).into_iter().all(|passage| reading.add(passage));
    }
    reading.skipped.sort();
    reading
}

impl Reading {
    /// A line that is left out keeps the sign that makes it a row, a heading or a comment.
    fn short_lines(&mut self, text: &str, is_yaml: bool) -> String {
        let mut short = String::with_capacity(text.len());
        for (number, line) in (1..).zip(text.lines()) {
            if line.len() <= limits::SENTENCE_BYTES {
                short += line;
            } else {
                let sign = line.trim_start().get(..1).filter(|sign| matches!(*sign, "|" | "#"));
                short += sign.unwrap_or_default();
                // A long line of YAML is data, which nobody reads as text.
                if !is_yaml || sign == Some("#") {
                    self.skipped.push((number, Bound::SentenceBytes));
                }
            }
            short.push('\n');
        }
        short
    }

    /// False once the budget is spent.
    fn add(&mut self, passage: Passage) -> bool {
        /// Up to here it is quicker to take a paragraph for one sentence.
        const SHORT: usize = 512;
        let above = passage.headings.iter().chain(&passage.lead_in).map(String::len).sum::<usize>();
        let around = match is_fenced(&passage) {
            true => above + SURROUNDINGS + passage.text.len().min(SURROUNDINGS),
            false if passage.form == Form::Prose => above + passage.text.len().min(SURROUNDINGS),
            false => 0,
        };
        let steps_of = |text: &str| {
            let clauses = 1 + text.matches(|sign| ",;:.|&(`".contains(sign)).count();
            (clauses + text.matches(' ').count()) * text.len() / 64 + clauses * steps_for(around)
        };
        let mut steps = 0;
        if passage.form == Form::Code {
            let may_run = |line: &&str| {
                passage.in_doc
                    || ["kubectl", "KUBECTL", "oc ", "k "].iter().any(|name| line.contains(name))
            };
            steps = passage.text.lines().filter(may_run).map(steps_of).sum();
        } else if passage.text.len() > limits::PROSE_BYTES {
            self.skipped.push((passage.line, Bound::ProseBytes));
            return true;
        } else if passage.text.len() <= SHORT {
            steps = steps_of(&passage.text);
        } else {
            for sentence in passage.sentences_of_any_length() {
                match sentence.text.len() <= limits::SENTENCE_BYTES {
                    true => steps += steps_of(&sentence.text),
                    false => self.skipped.push((sentence.line, Bound::SentenceBytes)),
                }
            }
            // Commands in prose are read line by line, whatever sentence they are in.
            steps +=
                passage.text.lines().filter(|line| line.contains(';')).map(steps_of).sum::<usize>();
        }
        let paid = self.budget.spend(steps + steps_for(above));
        match paid {
            Ok(()) => self.passages.push(passage),
            Err(bound) => self.skipped.push((passage.line, bound)),
        }
        paid.is_ok()
    }
}

fn markdown(text: &str, reading: &mut Reading) {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let mut headings: Vec<(usize, String)> = Vec::new();
    let mut run: Option<Range<usize>> = None;
    // For each open list or table, the passage that opens it.
    let mut openers: Vec<Option<usize>> = Vec::new();
    for (event, span) in
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
            .into_offset_iter()
    {
        if is_inline(&event) {
            run = Some(run.map_or(span.clone(), |run| run.start..run.end.max(span.end)));
            continue;
        }
        let passages = &reading.passages;
        let opener = openers.last().copied().flatten();
        match event {
            // Within a tight list the text before a list is still to be added.
            Event::Start(Tag::List(_)) if run.is_some() => openers.push(Some(passages.len())),
            Event::Start(Tag::List(_)) => {
                let opens = passages.last().is_some_and(|last| last.text.ends_with(':'));
                openers.push(passages.len().checked_sub(1).filter(|_| opens));
            }
            Event::Start(Tag::Table(_)) => openers.push(Some(passages.len())),
            Event::End(TagEnd::List(_) | TagEnd::Table) => {
                openers.truncate(openers.len().saturating_sub(1))
            }
            _ => {}
        }
        let Some(run) = run.take() else { continue };
        let source = text.get(run.clone()).unwrap_or_default();
        if let Event::End(TagEnd::Heading(level)) = event {
            headings.retain(|(outer, _)| *outer < level as usize);
            headings.push((level as usize, source.to_owned()));
            continue;
        }
        let form = if event == Event::End(TagEnd::CodeBlock) { Form::Code } else { Form::Prose };
        let line_start =
            text.get(..run.start).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        let margin = if form == Form::Code { run.start - line_start } else { usize::MAX };
        let mut lines = source.lines();
        let lines: Vec<&str> = lines
            .next()
            .into_iter()
            .chain(lines.map(|line| without_margin(line, margin)))
            .collect();
        let lead_in =
            opener.and_then(|index| passages.get(index)).map(|opener| opener.text.clone());
        let passage = Passage {
            form,
            line: line_ends.partition_point(|end| *end < run.start) + 1,
            text: lines.join("\n"),
            headings: headings.iter().map(|(_, heading)| heading.clone()).collect(),
            lead_in,
            in_doc: true,
        };
        if !reading.add(passage) {
            break;
        }
    }
}

/// A table's cells count as inline, so that a row is one passage.
fn is_inline(event: &Event) -> bool {
    match event {
        Event::Start(tag) => {
            matches!(
                tag,
                Tag::Emphasis
                    | Tag::Strong
                    | Tag::Strikethrough
                    | Tag::Link { .. }
                    | Tag::Image { .. }
                    | Tag::TableCell
            )
        }
        Event::End(tag) => matches!(
            tag,
            TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Strikethrough
                | TagEnd::Link
                | TagEnd::Image
                | TagEnd::TableCell
        ),
        Event::Rule | Event::Html(_) => false,
        _ => true,
    }
}

fn without_margin(line: &str, most: usize) -> &str {
    let margin = line.len() - line.trim_start_matches([' ', '>']).len();
    line.get(margin.min(most)..).unwrap_or(line)
}

/// A line as its code and its `#` comment.
pub fn split_comment(line: &str) -> (&str, Option<&str>) {
    let mut quote = None;
    let befores = std::iter::once(' ').chain(line.chars());
    for ((at, sign), before) in line.char_indices().zip(befores) {
        match (sign, quote) {
            ('#', None) if before.is_whitespace() => {
                return (&line[..at], Some(line[at..].trim_start_matches(['#', ' '])));
            }
            ('"' | '\'', None) if !before.is_alphanumeric() => quote = Some(sign),
            _ if quote == Some(sign) => quote = None,
            _ => {}
        }
    }
    (line, None)
}

/// Runs of comment lines, trailing comments, and the code between them.
fn commented(text: &str) -> Vec<Passage> {
    let passage = |form, line, text: &str| Passage {
        form,
        line,
        text: text.into(),
        headings: Vec::new(),
        lead_in: None,
        in_doc: false,
    };
    let mut passages: Vec<Passage> = Vec::new();
    let mut trailing = Vec::new();
    for (line, source) in (1..).zip(text.lines()) {
        let comment =
            source.trim_start().strip_prefix('#').map(|comment| comment.trim_start_matches('#'));
        let form = if comment.is_some() { Form::Prose } else { Form::Code };
        let content = comment.unwrap_or(source);
        match passages.last_mut().filter(|last| last.form == form) {
            Some(last) => last.text.extend(["\n", content]),
            None => passages.push(passage(form, line, content)),
        }
        if let (_, Some(remark)) = split_comment(source)
            && comment.is_none()
        {
            trailing.push(passage(Form::Prose, line, remark));
        }
    }
    passages.extend(trailing);
    passages
}

impl Passage {
    /// None for code.
    pub fn sentences(&self) -> Vec<Sentence> {
        let mut sentences = self.sentences_of_any_length();
        sentences.retain(|sentence| sentence.text.len() <= limits::SENTENCE_BYTES);
        sentences
    }

    fn sentences_of_any_length(&self) -> Vec<Sentence> {
        let mut sentences = Vec::new();
        let mut open: Option<Sentence> = None;
        for (line, text) in
            (self.line..).zip(self.text.lines()).filter(|_| self.form == Form::Prose)
        {
            if text.trim().is_empty() || text.trim_start().starts_with("- ") {
                sentences.extend(open.take());
            }
            for word in text.split_whitespace() {
                let sentence = open.get_or_insert_with(|| Sentence {
                    text: String::new(),
                    line,
                    breaks: Vec::new(),
                });
                if !sentence.text.is_empty() {
                    sentence.text.push(' ');
                }
                sentence.breaks.resize(line - sentence.line, sentence.text.len());
                sentence.text.push_str(word);
                let ends = word.trim_end_matches(['*', '_', ')', '"']).ends_with(['.', '!', '?'])
                    && !matches!(word, "e.g." | "i.e." | "(e.g.");
                if ends
                    && (sentence.text.len() > 2000
                        || sentence.text.matches('`').count().is_multiple_of(2))
                {
                    sentences.extend(open.take());
                }
            }
        }
        sentences.extend(open);
        sentences
    }
}

impl Sentence {
    pub fn line_at(&self, offset: usize) -> usize {
        self.line + self.breaks.partition_point(|start| *start <= offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_keeps_its_lines_and_headings() {
        let text = "# Top\r\n\r\n- One. Two\r\n  lines.\r\n\r\n  ```sh\r\n  a \\\r\n    b\r\n  ```\r\n## In\n| x | y |\n|---|---|\n| 1 | `2` |\n";
        let passages = read("README.md", text).passages;
        let shape: Vec<_> =
            passages.iter().map(|p| (p.line, p.text.trim(), p.headings.len())).collect();
        assert_eq!(
            shape,
            [(3, "One. Two\nlines.", 1), (7, "a \\\n  b", 1), (11, "x | y", 2), (13, "1 | `2`", 2)]
        );
        let second = &passages[0].sentences()[1];
        assert_eq!(
            (second.text.as_str(), second.line_at(0), second.line_at(4)),
            ("Two lines.", 3, 4)
        );
    }

    proptest::proptest! {
        #[test]
        fn every_sentence_lies_within_the_file(text in "([a é.`|>#*\r\n-]|```){0,60}", file in "a\\.(md|yaml)") {
            for sentence in read(&file, &text).passages.iter().flat_map(Passage::sentences) {
                proptest::prop_assert!(sentence.line_at(usize::MAX) <= text.split('\n').count());
            }
        }
    }
}
