//! Whether the words around a command ask for it, warn against it or recount it.

use std::sync::LazyLock;

use regex::Regex;

use super::passages::{Form, Passage};
use super::wording::{self, pattern};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    Prescribed,
    /// Forbidden, or said to be needless or in vain.
    Denied,
    Recounted,
}

static DENIAL: LazyLock<Regex> = pattern!(concat!(
    r"\b(never|do(es)? not|don['’]?t|doesn['’]?t|must not|should not|shouldn['’]?t|cannot|can['’]?t|won['’]?t",
    r"|avoid|refrain|resist|instead of|rather than|tempt\w+|wrong|bad|anti-?patterns?",
    r"|unnecessary|forbidden|prohibited|banned|discouraged|obsolete|pointless|futile|useless",
    r"|no (need|longer|manual|live|more|one-off|patch\w*|edit\w*|kubectl|(\w+ )?effect)",
    r"|not (be )?(needed|required|necessary|allowed|permitted|supported|recommended|work|stick|persist|survive|last)",
    r"|(is|are|be|gets?) (\w+ly )?(reverted|undone|overwritten|lost)",
    r"|(reverts?|undo(es)?|overwrites?) (it|this|that|any|them)|puts? [\w ]+ back",
    r"|without (any )?(running|using|needing|having|manual\w*|patch\w*|edit\w*))\b",
    r"|\bwithout (a |any |the )?  |❌|🚫",
));
/// What forbids all that stands under it. An ordinary "not" in a heading tells of a symptom.
static BAN: LazyLock<Regex> = pattern!(concat!(
    r"^\W*(please )?(never|do not|don['’]?ts?|avoid)\b|\|\W*(never|do not|don['’]?t|avoid|instead of)\W*(\||$)",
    r"|\b((must|should) (not|never)|not to do|to avoid\W*$|not allowed|forbidden|prohibited|anti-?patterns?|no longer (needed|required))",
    r"|(^|\|)\W*(bad|wrong)( (example|practice|way|idea)s?)?\W*(\||$)|❌|🚫",
));
static BAN_OF_THIS: LazyLock<Regex> = pattern!(
    r"\b(never|do not|don['’]?t) (do|run|use) (this|that|it|these|the (following|above|commands?))\b|^\W*(do not|don['’]?t)[*_]*[.!]"
);
/// A negation that urges.
static REMINDER: LazyLock<Regex> =
    pattern!(r"\b(never|do not|don['’]?t) (forget|skip|hesitate|worry|panic|wait)\b");
static OCCASION: LazyLock<Regex> =
    pattern!(r"^\W*(if|when|whenever|in case|once|after|to|instead of|rather than) [^,]*,");
static WRITING: LazyLock<Regex> = pattern!(r"\b(kubectl|oc|k|patch\w*|edit\w*|modif\w*)\b");
static INCIDENT: LazyLock<Regex> =
    pattern!(r"\b(during|in) (the|that|last) [\w' -]{0,30}(outage|incident),? [\w -]{1,30}ed\b");

impl Stance {
    pub fn of_sentence(sentence: &str) -> Self {
        // In "If it does not start, run …" the negation belongs to the occasion.
        let occasion = OCCASION.find(sentence).filter(|found| !WRITING.is_match(found.as_str()));
        let words = wording::without_code(sentence);
        let words = words.get(occasion.map_or(0, |found| found.end())..).unwrap_or(&words);
        if DENIAL.is_match(&REMINDER.replace_all(words, "")) {
            Self::Denied
        } else if wording::is_past(words) || INCIDENT.is_match(words) {
            Self::Recounted
        } else {
            Self::Prescribed
        }
    }

    /// What its file, its heading, or the words that open its list or table say of a whole passage.
    pub fn of_setting(file: &str, passage: &Passage) -> Option<Self> {
        let mut above = passage.headings.last().into_iter().chain(&passage.lead_in);
        if wording::is_history(file, passage) {
            Some(Self::Recounted)
        } else {
            above
                .any(|words| BAN.is_match(&REMINDER.replace_all(words, "")))
                .then_some(Self::Denied)
        }
    }
}

/// The sentences before and after a block of code that speak of it, the nearest before it first.
pub fn remarks_on(passages: &[Passage], index: usize) -> Vec<String> {
    let sentences_at = |other: Option<usize>| -> Vec<String> {
        let headings = passages.get(index).map(|block| &block.headings);
        let prose = other
            .and_then(|other| passages.get(other))
            .filter(|other| other.form == Form::Prose && Some(&other.headings) == headings);
        prose.into_iter().flat_map(Passage::sentences).map(|sentence| sentence.text).collect()
    };
    let mut before = sentences_at(index.checked_sub(1));
    let introduction = before.pop();
    before.retain(|sentence| BAN_OF_THIS.is_match(sentence));
    let is_afterword = |sentence: &String| {
        let continues = sentence.starts_with(char::is_lowercase);
        // One that ends in a colon introduces the next block.
        !sentence.ends_with(':') && (continues || BAN_OF_THIS.is_match(sentence))
    };
    let after = sentences_at(Some(index + 1)).into_iter().next().filter(is_afterword);
    introduction.into_iter().chain(before).chain(after).collect()
}
