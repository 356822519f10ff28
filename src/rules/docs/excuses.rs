//! The kinds of text that name what is gone and stay true.

use std::sync::LazyLock;

use regex::Regex;

use crate::git::path;
use crate::prose::code::is_parked;
use crate::prose::statements::Statement;
use crate::prose::wording::{is_past, pattern};
use crate::prose::{Document, passages};

static MIGRATION: LazyLock<Regex> = pattern!(r"\b(migrat|upgrad)(ion|ing|e)s?\b");
/// Folders of what was planned or measured once.
static RECORDS: LazyLock<Regex> = pattern!(
    r"(^|/)(plans?|proposals?|rfcs?|specs|research|benchmarks?|reports?|audits?|blog|posts)/"
);
static CHOICES: LazyLock<Regex> =
    pattern!(r"\b(one of|(valid|possible|allowed) values|options|choices)\b");
static SAYS_GONE: LazyLock<Regex> = pattern!(
    r"\b(removed?|deleted?|dropped|retired|gone|no longer|former|old|legacy|renamed|moved|replace[ds]|supersede[ds]|instead of|e\.g|example|create|absent|unset|omitted)\b"
);
/// Words, just before a value, that make it a bound, an example or a point in time.
static NOT_THE_VALUE: LazyLock<Regex> = pattern!(concat!(
    r"\b(than|e\.g\.|for example|such as|like|default(s to| is)?|upstream|between)\b[^;|]{0,24}$|[<>≥≤]=?\s*`?$",
    r"|\b(if|suppose|assume|imagine)\b[^,;|]{0,40}$|\b(at least|at most|from|not|no) \W*$|(->|→)\W*$",
    r"|\b(set|scal(e|ing)|bump|chang(e|ing)|raise|lower)\b[^;|]{0,90} to \W*(\S+:\s?)?$",
));
/// Words that do so for a version, and are harmless before an amount.
static MILESTONE: LazyLock<Regex> = pattern!(
    r"\b(from|since|before|after|until|as of|requires?|needs?|(fixed|added|introduced|removed|changed|broken|landed|tested|verified|shipped|available) (in|on|with|against))\b[^,;|]{0,24}$"
);
static OPEN_ENDED: LazyLock<Regex> = pattern!(
    r"^\S*(\+|\s+(or|and) (later|newer|above|higher|earlier|older|up)\b|(\s+\w+)?\s+(added|adds|introduced|removed|fixed|fixes|changed|dropped|broke)\b|\s*(->|→))"
);
static VERSION: LazyLock<Regex> = pattern!(r"\bv?\d+\.\d+\.\w");
static IN_A_SHELL: LazyLock<Regex> = pattern!(r"\b(export|env|unset) +$");
static IN_A_LINK: LazyLock<Regex> = pattern!(r"://[^\s/]+/\S*$");
static RANGE_END: LazyLock<Regex> = pattern!(r"\d ?(to|-|–|\.\.) ?$");
static RANGE_START: LazyLock<Regex> = pattern!(r"^ ?(to|-|–|\.\.) ?\d");

/// It tells of the past, or is code that was switched off.
pub fn is_no_claim(file: &str, document: &Document, statement: &Statement, line: usize) -> bool {
    let source = || document.text.lines().nth(line.wrapping_sub(1)).unwrap_or_default();
    let is_parked = || passages::split_comment(source()).1.is_some_and(is_parked);
    path::is_doc(file) && RECORDS.is_match(file)
        || !statement.is_code && is_past(&words_of(statement))
        || path::is_yaml(file) && is_parked()
}

pub fn says_it_is_gone(statement: &Statement) -> bool {
    SAYS_GONE.is_match(&words_of(statement))
}

/// Words in a path or a name, such as `old-shop`, say nothing.
fn words_of(statement: &Statement) -> String {
    let is_a_name = |word: &&str| word.contains(['/', '_']) || word.contains(".y");
    Vec::from_iter(statement.text.split_whitespace().filter(|word| !is_a_name(word))).join(" ")
}

/// A guide to a migration names where it starts and where it ends.
pub fn is_about_a_migration(file: &str, statement: &Statement) -> bool {
    let prose = Some(statement.text.as_str()).filter(|_| !statement.is_code);
    let headings = statement.headings.iter().map(String::as_str);
    path::is_doc(file) && headings.chain(prose).chain([file]).any(|text| MIGRATION.is_match(text))
}

/// The parts are the text before a value, the value and the rest.
pub fn is_bound_or_example([before, value, rest]: [&str; 3]) -> bool {
    let is_a_version =
        value.contains('.') && value.trim_start_matches('v').starts_with(char::is_numeric);
    NOT_THE_VALUE.is_match(before)
        || CHOICES.is_match(before)
        || OPEN_ENDED.is_match(rest)
        || is_a_version && MILESTONE.is_match(before)
        || IN_A_LINK.is_match(before)
}

pub fn is_in_a_range([before, _, rest]: [&str; 3]) -> bool {
    RANGE_END.is_match(before) || RANGE_START.is_match(rest)
}

/// A sentence with several versions tells how they differ.
pub fn compares_versions(statement: &Statement, value: &str) -> bool {
    let is_a_sentence = !statement.is_code && statement.columns.is_none();
    is_a_sentence && VERSION.is_match(value) && VERSION.find_iter(&statement.text).nth(1).is_some()
}

/// A variable that the reader sets in a shell is some tool's.
pub fn is_the_readers_own([before, ..]: [&str; 3]) -> bool {
    IN_A_SHELL.is_match(before)
}
