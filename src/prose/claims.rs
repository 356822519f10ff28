//! Plain statements, such as "`api` is not exposed", in a form in which two can be compared.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::wording::{self, pattern};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    /// What it is about: names in backticks, and names that the repository deploys.
    pub names: BTreeSet<String>,
    /// The other words of its subject; none if the name itself is the subject.
    pub topic: BTreeSet<String>,
    pub predicate: String,
    pub holds: bool,
    /// Words that narrow it, as in "to the internet".
    pub limits: BTreeSet<String>,
}

/// Each word, with the predicate that it affirms or denies.
const SYNONYMS: [(&str, &str, bool); 6] = [
    ("internal", "public", false),
    ("disabled", "enabled", false),
    ("off", "enabled", false),
    ("on", "enabled", true),
    ("manual", "automated", false),
    ("automatic", "automated", true),
];
const FILLERS: [&str; 13] =
    ["here", "below", "the", "a", "an", "this", "its", "any", "now", "still", "yet", "in", "to"];
/// "The `api` service" says no more than "`api`".
const KIND_NOUNS: [&str; 7] =
    ["service", "deployment", "statefulset", "workload", "cronjob", "job", "pods"];
/// Ways of denying, each with the one that the parser knows.
const DENIALS: [(&str, &str); 7] = [
    ("can't", "can not"),
    ("cannot", "can not"),
    ("n't", " not"),
    ("no longer", "not"),
    ("runs without", "has no"),
    ("run without", "have no"),
    (" lacks ", " has no "),
];
pub const CONTROLLERS: [&str; 4] = ["argo", "cd", "argocd", "flux"];
const COPULAS: [&str; 5] = ["is", "are", "stays", "remains", "remain"];

static CLAUSE_END: LazyLock<Regex> =
    pattern!(r"[,;:|(—–]( |$)|[|(]| (so|and|but|because|which|since|rather than|instead of) ");
static HEDGE: LazyLock<Regex> = pattern!(
    r"\b(if|when|whenever|unless|until|once|while|whether|should|would|could|may|might|ensure|make sure|verify|check|confirm|by default|upstream|only|todo)\b|\?"
);

/// The claims of a sentence, each with its offset.
pub fn in_sentence(sentence: &str, is_name: &dyn Fn(&str) -> bool) -> Vec<(usize, Claim)> {
    let plain = wording::without_code(sentence);
    if HEDGE.is_match(&plain) || wording::is_past(&plain) {
        return Vec::new();
    }
    let ends =
        CLAUSE_END.find_iter(&plain).map(|end| (end.start(), end.end())).chain([(plain.len(), 0)]);
    let mut start = 0;
    let clauses = ends.filter_map(|(end, next)| {
        let offset = std::mem::replace(&mut start, next);
        Some((offset, sentence.get(offset..end)?))
    });
    clauses.filter_map(|(offset, clause)| Some((offset, claim(&words(clause, is_name))?))).collect()
}

#[derive(PartialEq)]
enum Word {
    Name(String),
    Plain(String),
}

fn words(clause: &str, is_name: &dyn Fn(&str) -> bool) -> Vec<Word> {
    let mut words = Vec::new();
    for (index, part) in clause.split('`').enumerate() {
        if index % 2 == 1 {
            words.push(Word::Name(part.to_lowercase()));
            continue;
        }
        let lower = part.to_lowercase().replace('’', "'");
        let spelt_out = DENIALS.iter().fold(lower, |text, (from, to)| text.replace(from, to));
        let spelt_out = spelt_out.replace("'s ", " ");
        let plain = spelt_out
            .split_whitespace()
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let plain = plain.filter(|word| !word.is_empty() && !FILLERS.contains(word));
        words.extend(plain.map(|word| {
            if is_name(word) { Word::Name(word.into()) } else { Word::Plain(word.into()) }
        }));
    }
    words.dedup_by(|word, before| matches!(before, Word::Name(_)) && word.is_any(&KIND_NOUNS));
    words
}

impl Word {
    fn plain(&self) -> Option<&str> {
        match self {
            Self::Plain(word) => Some(word),
            Self::Name(_) => None,
        }
    }

    fn is_any(&self, words: &[&str]) -> bool {
        self.plain().is_some_and(|word| words.contains(&word))
    }
}

fn claim(words: &[Word]) -> Option<Claim> {
    let is_verb = |word: &Word| {
        word.is_any(&COPULAS) || word.is_any(&["has", "have", "does", "do", "never", "can", "must"])
    };
    let follows_name = || {
        words.windows(2).position(
            |pair| matches!(pair, [Word::Name(_), Word::Plain(verb)] if verb.ends_with('s') || verb == "not"),
        )
    };
    let verb = words.iter().position(is_verb).or_else(|| Some(follows_name()? + 1))?;
    let (subject, said) =
        words.split_at_checked(verb).filter(|(subject, _)| !subject.is_empty())?;
    let is_negation = |word: &Word| word.is_any(&["not", "never", "no"]);
    let is_auxiliary = |word: &Word| is_verb(word) || is_negation(word) || word.is_any(&["be"]);
    let mut rest = said.iter().skip_while(|word| is_auxiliary(word)).peekable();
    // To use a thing is to have it.
    let has_plain_object = rest.clone().nth(1).is_some_and(|object| object.plain().is_some());
    rest.next_if(|word| has_plain_object && word.is_any(&["use", "uses"]));
    let (predicate, affirms) = predicate(rest.next()?.plain()?);
    let negations =
        subject.iter().chain(said.iter().take(3)).filter(|word| is_negation(word)).count();
    let name = |word: &Word| match word {
        Word::Name(name) => Some(name.clone()),
        Word::Plain(_) => None,
    };
    // In "the arm64 worker `lima`" the words before the name only describe it.
    let is_link = |word: &Word| word.is_any(&["for", "of", "on", "from"]);
    let names_itself =
        matches!(subject.last(), Some(Word::Name(_))) && !subject.iter().any(is_link);
    let topic = subject
        .iter()
        .filter(|word| !names_itself && !is_negation(word) && !is_link(word))
        .filter(|word| !word.is_any(&["there"]))
        // What can or must be is held only against what cannot or must not.
        .chain(said.first().filter(|verb| verb.is_any(&["can", "must"])))
        .filter_map(Word::plain);
    let names = if names_itself {
        subject.iter().filter_map(name).collect()
    } else {
        words.iter().filter_map(name).collect()
    };
    let limits = rest.filter(|word| !is_link(word)).flat_map(|word| match word {
        Word::Plain(word) => stems(word),
        Word::Name(name) => Vec::from_iter(names_itself.then(|| name.clone())),
    });
    Some(Claim {
        names,
        topic: topic.flat_map(topic_words).collect(),
        predicate,
        holds: affirms == (negations % 2 == 0),
        limits: limits.collect(),
    })
}

fn predicate(word: &str) -> (String, bool) {
    if let Some((_, same, affirms)) = SYNONYMS.iter().find(|(known, ..)| *known == word) {
        return (stem(same), *affirms);
    }
    let negated = word.strip_prefix("non-").or_else(|| {
        word.strip_prefix("un").filter(|rest| !rest.starts_with("der") && rest.len() > 3)
    });
    match negated {
        Some(rest) if !rest.starts_with("un") => {
            let (predicate, affirms) = predicate(rest);
            (predicate, !affirms)
        }
        _ => (stem(word), true),
    }
}

pub fn stem(word: &str) -> String {
    if let Some(start) = word.strip_suffix("ies") {
        return format!("{start}y");
    }
    let shorter = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|end| word.strip_suffix(end).filter(|stem| stem.len() > 2));
    shorter.unwrap_or(word).to_owned()
}

/// The stems of a word or compound, with the ways of saying "automated" made one.
pub fn stems(word: &str) -> Vec<String> {
    let parts = word.split(['-', '_', ' ']).filter(|part| !part.is_empty());
    parts.map(|part| if part.starts_with("automat") { "auto".into() } else { stem(part) }).collect()
}

/// Without the controller's name, which adds nothing to a subject.
pub fn topic_words(word: &str) -> Vec<String> {
    let mut words = stems(word);
    words.retain(|word| !CONTROLLERS.contains(&word.as_str()));
    words
}

impl Claim {
    /// Whether the two cannot both be true of one thing.
    pub fn opposes(&self, other: &Self) -> bool {
        let (affirmed, denied) = if self.holds { (self, other) } else { (other, self) };
        // "Not exposed to the internet" leaves room for "exposed to the office", but "not exposed" for neither.
        self.holds != other.holds
            && self.predicate == other.predicate
            && self.topic == other.topic
            && denied.limits.is_subset(&affirmed.limits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn oppose(one: &str, other: &str) -> bool {
        let claims = |text| in_sentence(text, &|word| word == "ledger");
        claims(one).iter().any(|(_, a)| {
            claims(other).iter().any(|(_, b)| a.opposes(b) && !a.names.is_disjoint(&b.names))
        })
    }

    #[test]
    fn opposite_statements() {
        for (one, other) in [
            (
                "The small worker `w1` is untainted, so any pod fits.",
                "Done: `w1` is tainted by a policy",
            ),
            ("Auto-sync is off for ledger.", "Automated sync for `ledger` is now enabled."),
            (
                "`api` isn't reachable from outside.",
                "`api` is reachable from outside through a gateway.",
            ),
            ("`api` does not require a token.", "`api` requires a token."),
            ("`db` has no backups.", "`db` has backups."),
            ("The `db` service runs without backups.", "`db` has backups."),
            ("`api` requires a VPN.", "`api` no longer requires a VPN."),
            ("You can't restart `api` by day.", "You can restart `api` by day."),
        ] {
            assert!(oppose(one, other), "{one} / {other}");
        }
    }

    #[test]
    fn statements_that_can_both_be_true() {
        for (one, other) in [
            ("`api` is not exposed to the internet.", "`api` is exposed to the office."),
            ("Pruning is disabled for `api`.", "Automated sync is enabled for `api`."),
            ("Tracing for `api` is disabled.", "Metrics for `api` are enabled."),
            ("If `api` is not ready, wait.", "`api` is ready."),
            ("`api` is not exposed.", "`web` is exposed."),
            ("`api` is not exposed.", "`api` can be exposed."),
            ("`api` is managed by Argo CD.", "`api` is not managed by Flux."),
            ("`api` was not exposed.", "`api` is exposed."),
            ("`api` depends on `db` rather than on `web`.", "`api` does not depend on `web`."),
        ] {
            assert!(!oppose(one, other), "{one} / {other}");
        }
    }
}
