//! The little that the rules know of English.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::{Regex, RegexBuilder};

use super::passages::Passage;

/// A case-insensitive expression that is compiled on first use.
macro_rules! pattern {
    ($expression:expr $(,)?) => {
        std::sync::LazyLock::new(|| $crate::prose::wording::compile($expression))
    };
}
pub(crate) use pattern;

pub fn compile(expression: &'static str) -> Regex {
    // Classes in ASCII compile several times faster, and keep the fast engine in use on any text.
    const IN_ASCII: [(&str, &str); 4] =
        [(r"\b", r"(?-u:\b)"), (r"\w", "[0-9a-z_]"), (r"\W", "[^0-9a-z_]"), (r"\d", "[0-9]")];
    // With this alternative, which matches nothing, no search for literals is built. Building one
    // takes longer than it saves on sentences. The alternative has no groups, so `extract` is out.
    const NOTHING: &str = r"[0-9a-z](?-u:\b\B)";
    let expression =
        IN_ASCII.iter().fold(expression.to_owned(), |text, (from, to)| text.replace(from, to));
    RegexBuilder::new(&format!("{NOTHING}|{expression}"))
        .case_insensitive(true)
        .build()
        .expect("a built-in expression is valid")
}

static HISTORY: LazyLock<Regex> = pattern!(
    r"\b(change-?log|changes\.md|history|release[-_ ]notes|adrs?|decisions?|post-?mortems?|incidents|incident[-_ ]report|retro(spective)?s?|archived?|timeline|what happened|deprecated|20\d\d-\d\d-\d\d)\b"
);
static PAST: LazyLock<Regex> = pattern!(
    r"\b(was|were|had|used to|previously|formerly|originally|ran|did|back then|until 20\d\d|20\d\d-\d\d-\d\d|(we|i|someone) \w+ed)\b|~~"
);
static ENVIRONMENT: LazyLock<Regex> =
    pattern!(r"\b(prod|stag|dev|test|qa|sandbox|local)(uction|ing|e|elopment)?\b");

pub fn prepare() {
    LazyLock::force(&HISTORY);
}

/// Whether the passage belongs to a record of the past, which is not meant to be kept true.
pub fn is_history(file: &str, passage: &Passage) -> bool {
    HISTORY.is_match(file) || passage.headings.iter().any(|heading| HISTORY.is_match(heading))
}

pub fn is_past(words: &str) -> bool {
    PAST.is_match(words)
}

/// The environments that a text or path names, each by the start of its name.
pub fn environments(text: &str) -> Vec<String> {
    ENVIRONMENT
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str().to_lowercase()))
        .collect()
}

/// Finds any of these texts in one pass. `None` if they are too many for that.
pub fn any_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<AhoCorasick> {
    AhoCorasick::new(texts).ok()
}

/// What stands in backticks, with its offset.
pub fn code_spans(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    let parts = text.split('`').map(move |part| {
        let start = offset;
        offset += part.len() + 1;
        (start, part)
    });
    parts.skip(1).step_by(2)
}

/// The text with what stands in backticks blanked out. Offsets and lines stay as they are.
pub fn without_code(text: &str) -> String {
    let blank =
        |code: &str| code.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    let parts = text
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { blank(part) } else { part.to_owned() });
    parts.collect::<Vec<String>>().join(" ")
}

/// A sentence as a message quotes it: short, and in one pair of backticks.
pub fn quote(sentence: &str) -> String {
    const LONGEST: usize = 160;
    let plain = sentence.replace(['`', '*'], "");
    let plain = plain.trim().trim_end_matches(['.', ':']);
    let short: String = plain.chars().take(LONGEST).collect();
    format!("`{short}{}`", if short.len() < plain.len() { "…" } else { "" })
}

/// Where `word` stands in `text` on its own.
pub fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let found = text.match_indices(word).map(|(at, _)| at).filter(move |_| !word.is_empty());
    found.filter(move |at| stands_alone(text, *at..at + word.len()))
}

/// Whether this part of the text is no part of a longer name or number.
pub fn stands_alone(text: &str, part: Range<usize>) -> bool {
    let joins = |letters: &mut dyn Iterator<Item = char>| match letters.next() {
        Some('.' | '-' | '_' | ',') => letters.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(char::is_alphanumeric),
    };
    !joins(&mut text[..part.start].chars().rev()) && !joins(&mut text[part.end..].chars())
}

/// Whether the text has this name, in any letter case, perhaps with spaces for its hyphens.
pub fn names(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    occurrences(&text, &name).next().is_some()
        || name.contains('-') && occurrences(&text, &name.replace('-', " ")).next().is_some()
}

/// `enableTracing` and `ENABLE_TRACING` as "enable tracing".
pub fn in_words(key: &str) -> String {
    let mut spaced = String::new();
    for (letter, before) in key.chars().zip(std::iter::once(' ').chain(key.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.replace('_', " ")
}
