//! Where docs and comments still have a word that the change takes away, and mean it.

use std::sync::LazyLock;

use super::owner::Owners;
use super::search::{self, Mention};
use super::taken::{self, Holder, Shape, Taken};
use super::{excuses, spellings};
use crate::budget::Bound;
use crate::git::path;
use crate::limits;
use crate::prose::code::{self, Code, Nearness, Word};
use crate::prose::passages::split_comment;
use crate::prose::wording::{in_words, occurrences};
use crate::rules::{Change, Finding, Place};

/// The words in a line of code that no other manifest would have by chance.
const TELLING_LINE: usize = 5;

pub fn mentions<'a>(
    change: &'a Change<'a>,
    taken: &'a [Taken<'a>],
) -> (Vec<Mention<'a, Taken<'a>>>, Vec<Finding>) {
    let touched = change.diff.files.iter().filter_map(|file| file.after.as_deref());
    let files = || change.docs_and(touched.filter(|file| path::is_yaml(file)));
    let spelt = taken.iter().take(limits::REPLACED_VALUES).map(|own| {
        let still_true = own.successor.as_ref().map(spellings::of).unwrap_or_default();
        (
            own,
            spellings::of(&own.word).into_iter().filter(|way| !still_true.contains(way)).collect(),
        )
    });

    let owners = LazyLock::new(|| Owners::new(change));
    // `None` if it does not count. Otherwise the text, if any, that no manifest may hold any more.
    let verdict = |own: &Mention<Taken>| {
        let Taken { word, successor, shape, holder, is_kept } = own.of;
        match path::is_doc(own.file) {
            true if matches!(holder, Holder::File { is_deployed: false, .. }) => None,
            true if is_stated(own) && owners.is_meant(own) => {
                let is_a_common_word =
                    *shape == Shape::Plain && !word.text.contains(char::is_numeric);
                let may_have_moved = word.is_key || successor.is_none() && is_a_common_word;
                Some(may_have_moved.then(|| word.text.to_lowercase()))
            }
            true if quotes_its_line(own) && code::tokens(&word.code).count() >= TELLING_LINE => {
                Some(Some(word.code.to_lowercase()))
            }
            false if is_remarked(own) => Some(None),
            _ => (*shape == Shape::Name && !is_kept && is_whole(own))
                .then(|| Some(word.text.to_lowercase())),
        }
    };
    let (mut found, mut unjudged) =
        search::mentions(change, files, spelt, |own| verdict(own).is_some() && !is_excused(own));

    let gone = search::held_by_none(change, found.iter().filter_map(|own| verdict(own)?).collect());
    found.retain(|own| verdict(own).flatten().is_none_or(|text| gone.contains(&text)));
    let first = change.files.first().filter(|_| taken.len() > limits::REPLACED_VALUES);
    unjudged
        .extend(first.map(|file| Finding::unjudged(Place::line(file, 1), Bound::ReplacedValues)));
    (found, unjudged)
}

fn is_excused(mention: &Mention<Taken>) -> bool {
    let (statement, Taken { successor, shape, .. }) = (mention.statement(), mention.of);
    let text = statement.text.to_ascii_lowercase();
    let could_be_chance =
        |new: &&Word| *shape == Shape::Name && taken::shape_of(new) == Some(Shape::Plain);
    let mut new = successor.iter().filter(|new| !could_be_chance(new)).flat_map(spellings::of);
    new.any(|own| occurrences(&text, &own).next().is_some())
        || (successor.is_some() || *shape != Shape::Name)
            && excuses::is_bound_or_example(mention.parts())
        || excuses::compares_versions(statement, mention.parts()[1])
        || excuses::is_the_readers_own(mention.parts())
        || excuses::is_about_a_migration(mention.file, statement)
        || (successor.is_none() || *shape == Shape::Name) && excuses::says_it_is_gone(statement)
}

/// It is spelt just so, and is no part of a path, which may well be another's.
fn is_whole(mention: &Mention<Taken>) -> bool {
    let [before, written, rest] = mention.parts();
    written == mention.of.word.text
        && (written.contains('.') || !before.ends_with('/') && !rest.starts_with('/'))
}

/// For a comment. Near the edit any value counts, and in the rest of its file one that is telling.
fn is_remarked(mention: &Mention<Taken>) -> bool {
    let Taken { word, successor, shape, holder, is_kept } = mention.of;
    let &Holder::File { file, line, .. } = holder else { return false };
    let [_, written, _] = mention.parts();
    if file != mention.file || word.is_key && written != word.text {
        return false;
    }
    let code = Code::of(&mention.document.text);
    let near = code.comments_near(line).into_iter().filter(|(own, _)| *own == mention.line);
    let Some(nearness) = near.map(|(_, nearness)| nearness).min() else {
        return *shape == Shape::Telling && !is_kept && written.eq_ignore_ascii_case(&word.text);
    };
    let mut between = code.lines.iter().take(line + 2).skip(mention.line - 1);
    let is_still_there =
        between.any(|own| code::tokens(own.code).any(|(_, own, _)| own == word.text));
    let is_a_switch = word.text.parse::<bool>().is_ok();
    let is_vague =
        word.text.len() < 3 && nearness != Nearness::Own || written == "one" || is_a_switch;
    !is_still_there
        && (successor.is_some() || !is_kept)
        && !excuses::is_in_a_range(mention.parts())
        && (*shape != Shape::Plain
            || successor.is_some() && (!is_vague || names_its_setting(mention)))
}

/// For a page: whether it gives the word as a setting's, whoever's that is.
fn is_stated(mention: &Mention<Taken>) -> bool {
    let (Taken { word, successor, shape, is_kept, .. }, [before, written, _]) =
        (mention.of, mention.parts());
    let is_quoted = mention.statement().is_code || before.matches('`').count() % 2 == 1;
    let (statement, key) = (mention.statement(), in_words(path::name(word.key())));
    let has_its_key = || in_words(&statement.text).contains(key.trim_end_matches('s'));
    let is_under_its_key =
        || statement.columns.as_ref().is_some_and(|own| in_words(own).contains(&key));
    match shape {
        _ if word.is_key => !is_kept && is_quoted && written == word.text,
        _ if quotes_its_line(mention) && !is_kept => true,
        _ if successor.is_none() => !is_kept && word.value == word.text && is_assigned(mention),
        Shape::Plain => (!is_kept || has_its_key()) && names_its_setting(mention),
        // Others may hold it too, so the text must say for what.
        Shape::Name => !is_kept && is_whole(mention) && (has_its_key() || is_under_its_key()),
        Shape::Telling => !is_kept,
    }
}

fn quotes_its_line(mention: &Mention<Taken>) -> bool {
    let (statement, word) = (mention.statement(), &mention.of.word);
    statement.is_code && !word.is_key && *split_comment(&statement.text).0.trim() == *word.code
}

/// It stands after its key, as in code.
fn is_assigned(mention: &Mention<Taken>) -> bool {
    let [before, ..] = mention.parts();
    code::tokens(before)
        .last()
        .is_some_and(|(_, key, is_key)| is_key && key == path::name(mention.of.word.key()))
}

fn names_its_setting(mention: &Mention<Taken>) -> bool {
    let (statement, word) = (mention.statement(), &mention.of.word);
    let [before, _, rest] = mention.parts();
    if spells_another_path(&statement.text, word) {
        return false;
    }
    let is_amount = word.text.starts_with(char::is_numeric);
    if is_assigned(mention) || word.text.parse::<bool>().is_ok() && statement.columns.is_none() {
        return is_assigned(mention);
    }
    if is_amount
        && word.key().to_lowercase().ends_with("port")
        && (before.ends_with(':') || rest.starts_with(':'))
    {
        // In `9000:8443` and `localhost:9000` the 9000 is the reader's own.
        let is_readers = rest.starts_with(':')
            || before.ends_with("localhost:")
            || before.ends_with("127.0.0.1:");
        let reaches_pods = before.contains("port-forward")
            && !before.contains("svc/")
            && !before.contains("service/");
        return !is_readers && reaches_pods != (word.key() == "port");
    }
    let cells: Vec<_> = before.trim_start_matches([' ', '|']).split('|').collect();
    let titles = statement.columns.iter().flat_map(|own| {
        let title = own.trim_matches([' ', '|']).split('|').nth(cells.len() - 1);
        title.into_iter().chain(cells.first().copied())
    });
    let around = before.split_whitespace().rev().take(3).chain(rest.split_whitespace().take(2));
    let near = match statement.columns.is_some() || word.text.parse::<f64>().is_ok() {
        true => Vec::from_iter(titles.chain(around)).join(" "),
        false if is_amount || statement.is_code || before.ends_with(['`', '"']) => {
            statement.text.clone()
        }
        false => return false,
    };
    is_named_by(&in_words(&near), word)
}

fn is_named_by(near: &str, word: &Word) -> bool {
    let (key, all_keys) = (in_words(path::name(word.key())), word.keys.join(" ").to_lowercase());
    let mut aspects: Vec<_> = key
        .split(|own: char| !own.is_alphanumeric())
        .map(|own| own.trim_end_matches('s'))
        .collect();
    aspects.retain(|own| {
        own.len() > 2 && !["name", "value", "max", "min", "count", "number"].contains(own)
    });
    if matches!(aspects.last(), Some(&("replica" | "instance"))) {
        aspects.extend(["replica", "pod", "instance"]);
    }
    let opposites = [
        ("limit", "request"),
        ("request", "limit"),
        ("minreplicas", "max"),
        ("maxreplicas", "min"),
    ];
    let is_opposed = |(own, other): &(&str, &str)| {
        all_keys.contains(own) && near.contains(other) && !near.contains(&own[..3])
    };
    let mut words = near.split(|own: char| !own.is_alphanumeric());
    !opposites.iter().any(is_opposed)
        && words.any(|own| {
            aspects.iter().any(|aspect| own.starts_with(aspect) && own.len() <= aspect.len() + 3)
        })
}

/// A table of values gives each key's whole path, and `a.limit` says nothing of `b.limit`.
fn spells_another_path(text: &str, word: &Word) -> bool {
    let (own, ending) = (format!(".{}", word.keys.join(".")), format!(".{}", word.key()));
    let mut paths = code::tokens(text)
        .map(|(_, path, _)| path)
        .filter(|path| path.ends_with(&ending))
        .peekable();
    paths.peek().is_some() && paths.all(|path| !own.ends_with(&format!(".{path}")))
}
