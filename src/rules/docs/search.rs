//! Finds where docs and comments that the change left alone speak of some things.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::excuses;
use crate::budget::steps_for;
use crate::git::path;
use crate::manifest::ValueExt;
use crate::model::Sought;
use crate::prose::statements::Statement;
use crate::prose::wording::{any_of, occurrences, stands_alone};
use crate::prose::{Document, passages};
use crate::rules::{Change, Finding, Place};

/// What it takes to judge one.
const STEPS_PER_MENTION: usize = 50;

/// After so many parts of longer words, a text is read rather than passed over.
const GLANCES: usize = 10_000;

pub struct Mention<'a, T> {
    pub of: &'a T,
    pub file: &'a str,
    pub line: usize,
    pub document: Arc<Document>,
    statement: usize,
    at: std::ops::Range<usize>,
}

impl<T> Mention<'_, T> {
    pub fn statement(&self) -> &Statement {
        &self.document.statements()[self.statement]
    }

    /// The statement's text before it, its own, and the rest.
    pub fn parts(&self) -> [&str; 3] {
        let text = &self.statement().text;
        [&text[..self.at.start], &text[self.at.clone()], &text[self.at.end..]]
    }
}

/// The mentions that pass `test`, in the order of the files and their texts, and where the search
/// gave up. Spellings are in lower case.
pub fn mentions<'a, T: Sync>(
    change: &Change,
    files: impl FnOnce() -> Vec<&'a str>,
    things: impl IntoIterator<Item = (&'a T, Vec<String>)>,
    test: impl Fn(&Mention<T>) -> bool + Sync,
) -> (Vec<Mention<'a, T>>, Vec<Finding>) {
    let mut meanings: HashMap<_, Vec<_>> = HashMap::new();
    for (thing, mut spellings) in things {
        spellings.sort();
        spellings.dedup();
        spellings.into_iter().for_each(|own| meanings.entry(own).or_default().push(thing));
    }
    let (spellings, meanings): (Vec<_>, Vec<_>) = meanings.into_iter().unzip();
    let finder = any_of(spellings.iter().map(String::as_str)).filter(|_| !spellings.is_empty());
    let Some(finder) = finder else { return (Vec::new(), Vec::new()) };
    let files = files();
    change.texts.expect(&files);
    let in_file = |file: &'a str| {
        let document = change.texts.prose(file)?;
        let whole = document.lower();
        let mut hits = finder.find_overlapping_iter(whole).enumerate();
        hits.find(|(count, hit)| *count == GLANCES || stands_alone(whole, hit.range()))?;
        let is_just_written = LazyCell::new(|| just_written(change, file));
        let (budget, mut found) = (passages::budget(), Vec::new());
        for (index, statement) in document.statements().iter().enumerate() {
            let lower = statement.text.to_ascii_lowercase();
            let hits = finder
                .find_overlapping_iter(&lower)
                .filter(|hit| stands_alone(&lower, hit.range()));
            for (hit, of) in
                hits.flat_map(|hit| meanings[hit.pattern()].iter().map(move |of| (hit, *of)))
            {
                let line = statement.line_at(hit.start());
                if let Err(bound) = budget.spend(STEPS_PER_MENTION + steps_for(lower.len())) {
                    return Some((found, Some(Finding::unjudged(Place::line(file, line), bound))));
                }
                let mention = Mention {
                    of,
                    file,
                    line,
                    document: document.clone(),
                    statement: index,
                    at: hit.range(),
                };
                if test(&mention)
                    && !excuses::is_no_claim(file, &document, statement, line)
                    && !is_just_written(line, &statement.text)
                {
                    found.push(mention);
                }
            }
        }
        Some((found, None))
    };
    let (found, unjudged): (Vec<_>, Vec<_>) = files.into_par_iter().filter_map(in_file).unzip();
    (found.into_iter().flatten().collect(), unjudged.into_iter().flatten().collect())
}

/// What the author has just written is meant. A comment at the end of a changed line is not new for that.
fn just_written(change: &Change, file: &str) -> impl Fn(usize, &str) -> bool + use<> {
    let edits = change.lines_of(file);
    let earlier = change.texts.changed(file).and_then(|text| text.before).unwrap_or_default();
    move |line, text| edits.is_new(line) && !earlier.contains(text)
}

/// Those of the words, in lower case, that no YAML or script has outside its comments, nor any render
/// in scope or what operators make for it.
pub fn held_by_none(change: &Change, mut words: Vec<String>) -> Vec<String> {
    let has = |text: &str, word: &str| occurrences(text, word).next().is_some();
    words.sort();
    words.dedup();
    let files = change.files.iter().map(String::as_str).chain(change.after.files());
    for file in files.filter(|file| path::is_yaml(file) || file.ends_with(".sh")) {
        if words.is_empty() {
            break;
        }
        let Some(document) = change.texts.prose(file) else { continue };
        let code = || document.lower().lines().map(|line| passages::split_comment(line).0);
        words.retain(|word| {
            !(document.lower().contains(word) && code().any(|line| has(line, word)))
        });
    }
    let is_rendered = |word: &String| {
        change.resources().any(|own| {
            own.supplies().iter().any(|made| made.name == *word)
                || own.body().has_text(&|text| has(&text.to_lowercase(), word))
        })
    };
    // An address in the cluster lives as long as its Service, whoever calls it.
    let is_served = |word: &str| {
        let name = word.split('.').next().filter(|_| word.contains(".svc"));
        name.is_some_and(|name| {
            !change.after.search([Sought::kind("", "Service").named(name)]).is_empty()
        })
    };
    words.retain(|word| !is_served(word) && !is_rendered(word));
    words
}
