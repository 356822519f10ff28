use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::rewordings::Edited;
use super::taken::{self, Shape};
use crate::prose::claims::stem;
use crate::prose::code::{Code, Nearness, Word, is_parked};
use crate::prose::edits::Swap;
use crate::prose::wording::{in_words, occurrences, pattern, quote};
use crate::rules::{Change, Finding, Outcome, Place, Rule};

pub const RULE: Rule = Rule::new("docs/nearby-comment", include_str!("nearby_comment.md"), check);

/// They are in too many keys and comments to tie one to the other.
const VAGUE: &str =
    "nam valu enabl true fals typ path kind spec imag config default arg with from this that";

static VERSION_KEY: LazyLock<Regex> =
    pattern!(r"(image|imagename|tag|version|revision|digest|ref|semver)$");
/// A definition, a list of choices, or an order to a tool.
static EXPLAINS: LazyLock<Regex> = pattern!(
    r"^\W*(-- |@|(the )?(number|name|list|size|type|amount) of\b|whether\b|specif|set (this )?to\b|one of\b|options?\b|renovate:|yaml-language-server|presync:|\$imagepolicy)"
);

fn check(change: &Change) -> Vec<Finding> {
    taken::edited_files(change).iter().filter(|own| own.is_deployed).filter_map(finding).collect()
}

/// One for a file, which its reader then looks at anyway.
fn finding(Edited { file, before, after, swaps, .. }: &Edited) -> Option<Finding> {
    let (old, code) = (Code::of(before), Code::of(after));
    let earlier: HashSet<_> = old.lines.iter().filter_map(|line| line.comment).collect();
    let comment_at = |line: usize| code.lines.get(line.checked_sub(1)?)?.comment;
    let spoken_of = |swap: &Swap, word: &Word| {
        let near = code.comments_near(swap.line).into_iter();
        let near = near.filter(|(_, nearness)| {
            *nearness == Nearness::Own || *nearness == Nearness::Enclosing && swap.old.is_some()
        });
        let near: Vec<_> = near.filter_map(|(line, _)| Some((line, comment_at(line)?))).collect();
        let is_left_alone = near.iter().all(|(_, comment)| earlier.contains(comment));
        let is_a_definition = near.iter().any(|(_, comment)| EXPLAINS.is_match(comment));
        let mut lines = near.into_iter().filter(|_| is_left_alone && !is_a_definition);
        lines.find(|(_, comment)| !is_parked(comment) && speaks_of(comment, word))
    };
    // A comment on why a key is absent has no line to stand on.
    let foreseen = |swap: &Swap, word: &Word| {
        let is_new =
            swap.old.is_none() && word.is_key && taken::shape_of(word) == Some(Shape::Telling);
        let has_it = |text: &str| occurrences(text, &word.text).next().is_some();
        let comments = (1..).zip(&code.lines).filter_map(|(line, own)| Some((line, own.comment?)));
        let mut comments =
            comments.filter(|(_, own)| has_it(own) && earlier.contains(own) && !is_parked(own));
        is_new
            .then(|| comments.next().filter(|_| !old.lines.iter().any(|line| has_it(line.code))))?
    };
    swaps.iter().take(crate::limits::SETTINGS_WITH_COMMENTS).find_map(|swap| {
        let word = swap.new.as_ref().or(swap.old.as_ref()).filter(|_| !is_version_bump(swap))?;
        let (line, comment) = spoken_of(swap, word).or_else(|| foreseen(swap, word))?;
        let message = format!(
            "This comment may be out of date: it says {}, and the change edits `{}` on line {}. Check that it still holds.",
            quote(comment),
            word.key(),
            swap.line
        );
        Some(Finding::notice(Outcome::Misleads, Place::line(file, line), message).about(word.key()))
    })
}

fn is_version_bump(swap: &Swap) -> bool {
    let is_version = |word: &Word| {
        VERSION_KEY.is_match(word.key())
            || word.text.matches('.').count() > 1 && taken::shape_of(word) == Some(Shape::Telling)
    };
    swap.old.iter().chain(&swap.new).any(is_version)
}

/// Whether it shares a word with the key, and says more than the key does.
fn speaks_of(comment: &str, word: &Word) -> bool {
    let stems = |text: &str| -> Vec<_> {
        let spaced = in_words(text);
        let words =
            spaced.split(|letter: char| !letter.is_alphabetic()).filter(|own| own.len() > 2);
        words.map(stem).filter(|own| !VAGUE.split(' ').any(|vague| vague == own)).collect()
    };
    let (own, said) = (stems(word.key()), stems(comment));
    let is_shared = |said: &&String| {
        own.iter().any(|own| own == *said || said.len() > 5 && own.contains(*said))
    };
    let shared = said.iter().filter(is_shared).count();
    shared > 0 && said.len() >= shared + 2
}
