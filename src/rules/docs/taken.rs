//! The words that a change takes away, from the files that it edits and from what they render.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::Regex;

use super::lost_objects::Lost;
use super::rewordings::Edited;
use crate::discover::is_crd;
use crate::git::path;
use crate::locks::once;
use crate::model::Placed;
use crate::prose::code::{self, Code, Word};
use crate::prose::edits::{self, Swap};
use crate::prose::wording::{in_words, pattern};
use crate::rules::Change;

static HOLDS_SECRETS: LazyLock<Regex> =
    pattern!(r#"(?m)^(kind: "?Secret"?\s*$|secretGenerator:|sops:)"#);
static VERSION: LazyLock<Regex> = pattern!(r"^(v\d+\.\d+|\d+\.\d+\.\d+)");
static ADDRESS: LazyLock<Regex> = pattern!(r"^\d+(\.\d+){3}$");
const ENDINGS: [&str; 10] = ["yaml", "yml", "json", "md", "sh", "toml", "conf", "py", "txt", "env"];

pub fn prepare() {
    [&HOLDS_SECRETS, &VERSION, &ADDRESS].into_iter().for_each(|own| _ = LazyLock::force(own));
}

/// What must stand near a word for it to mean what was taken away.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Nothing, once no manifest holds it: `orders-archive`, `PUBLIC_URL`.
    Name,
    /// Its owner: a version, a schedule, `ReadWriteMany`.
    Telling,
    /// Its owner and its setting: `3`, `512Mi`, `debug`.
    Plain,
}

pub enum Holder<'a> {
    File {
        file: &'a str,
        line: usize,
        /// If not, only its own comments are held to it.
        is_deployed: bool,
    },
    /// One object, in each application in which it changes so.
    Objects(Vec<Placed<'a>>),
}

pub struct Taken<'a> {
    pub word: Word,
    pub successor: Option<Word>,
    pub shape: Shape,
    pub holder: Holder<'a>,
    /// Its holder still has it somewhere.
    pub is_kept: bool,
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File { file, line, .. } => write!(out, "`{file}:{line}`"),
            Self::Objects(all) => {
                all.iter().take(1).try_for_each(|own| out.write_str(&own.title()))
            }
        }
    }
}

pub fn edited_files<'a>(change: &'a Change) -> &'a [Edited] {
    let edited = |file: &String| {
        let is_deployed = !change.readers_of(file).is_empty();
        let text = change.texts.changed(file)?;
        let (before, after) = (text.before?, text.after);
        (!HOLDS_SECRETS.is_match(&before) && !HOLDS_SECRETS.is_match(&after)).then_some(())?;
        let swaps = change.texts.swaps(&before, &after);
        Some(Edited { file: file.clone(), is_deployed, before, after, swaps })
    };
    let files = change.files.iter().filter(|file| path::is_yaml(file) && change.diff.touches(file));
    change.rewordings.of_files.get_or_init(|| files.filter_map(edited).collect())
}

/// The names of what is gone, and the values that were replaced.
pub fn by<'a>(change: &'a Change<'a>, lost: &[Lost<'a>]) -> (Vec<Taken<'a>>, Vec<Taken<'a>>) {
    let all = in_edits(change);
    let replaced = all.iter().filter(|own| own.successor.is_some());
    let replaced: HashSet<_> = replaced.map(|own| own.word.text.clone()).collect();
    let objects: HashSet<_> = lost.iter().map(|own| own.placed.lasting_name()).collect();
    names_of(lost).chain(all).partition(|Taken { word, shape, .. }| {
        let is_gone = !replaced.contains(&word.text);
        word.is_key && is_gone
            || *shape == Shape::Name && (is_gone || objects.contains(&*word.text))
    })
}

fn in_edits<'a>(change: &'a Change<'a>) -> Vec<Taken<'a>> {
    let mut alike: IndexMap<_, Taken> = IndexMap::new();
    for (old, placed) in changed_objects(change) {
        let key = format!("{} {}", old.digest, placed.digest);
        let (swaps, after) = &*once(&change.rewordings.of_objects, &key, || {
            let after = as_text(placed);
            Arc::new((edits::between(&Code::of(&as_text(old)), &Code::of(&after)), after))
        });
        for taken in among(swaps, after, |_| Holder::Objects(Vec::new())) {
            let (Word { text, keys, .. }, id) = (taken.word.clone(), &placed.resource.id);
            let successor = taken.successor.as_ref().map(|own| own.text.clone());
            let entry =
                alike.entry((&id.kind, placed.resource.lasting_name(), keys, text, successor));
            if let Holder::Objects(all) = &mut entry.or_insert(taken).holder {
                all.push(placed);
            }
        }
    }
    let in_file = |&Edited { ref file, is_deployed, ref after, ref swaps, .. }: &'a Edited| {
        let mut all = among(swaps, after, |line| Holder::File { file, line, is_deployed });
        all.retain(|own| is_deployed || own.shape == Shape::Telling && own.successor.is_some());
        all
    };
    let written = edited_files(change).iter().flat_map(in_file);
    alike.into_values().chain(written).collect()
}

/// Each as it was and is.
fn changed_objects<'a>(change: &Change<'a>) -> Vec<(Placed<'a>, Placed<'a>)> {
    let is_worded = |own: &Placed| !is_crd(own) && !own.is("", "Secret") && own.unstable.is_empty();
    let of = |key: &String| {
        let old = change.before.resources_in(key).filter(|own| is_worded(own));
        let name = |own: &Placed<'a>| {
            (&own.resource.id.kind, own.namespace(), own.resource.lasting_name())
        };
        let old: IndexMap<_, _> = old.map(|own| (name(&own), own)).collect();
        let pairs = change
            .after
            .resources_in(key)
            .filter_map(move |new| Some((*old.get(&name(&new))?, new)));
        pairs.filter(|(old, new)| old.digest != new.digest).collect::<Vec<_>>()
    };
    change.scope.iter().flat_map(of).collect()
}

/// The names of lost objects, which a page may give with nothing around them.
fn names_of<'a>(lost: &[Lost<'a>]) -> impl Iterator<Item = Taken<'a>> {
    let name = |own: &Lost| Word { text: own.placed.lasting_name().into(), ..Word::default() };
    let named = lost.iter().map(move |own| (own, name(own)));
    named.filter(|(_, word)| shape_of(word) == Some(Shape::Name)).map(|(own, word)| {
        let holder = Holder::Objects(vec![own.placed]);
        Taken { word, successor: None, shape: Shape::Name, holder, is_kept: false }
    })
}

pub fn as_text(placed: Placed) -> String {
    serde_yaml::to_string(placed.body()).unwrap_or_default()
}

fn among<'a>(swaps: &[Swap], after: &str, holder: impl Fn(usize) -> Holder<'a>) -> Vec<Taken<'a>> {
    let code = Code::of(after);
    let kept = code.lines.iter().flat_map(|line| code::tokens(line.code));
    let kept: HashSet<_> = kept.map(|(_, word, _)| word).collect();
    let taken = |Swap { old, new: successor, line }| {
        let word: Word = old?;
        let (shape, is_kept) = (shape_of(&word)?, kept.contains(word.text.as_str()));
        Some(Taken { word, successor, shape, holder: holder(line), is_kept })
    };
    swaps.iter().cloned().filter_map(taken).collect()
}

/// `None` for a word that no text can be held to. Files are followed by their paths instead.
pub fn shape_of(word: &Word) -> Option<Shape> {
    let (text, key) = (word.text.as_str(), word.key().to_lowercase());
    let is_joined =
        text.len() > 5 && text.contains(['-', '_', '.']) && text.contains(char::is_alphabetic);
    let is_capitals = text.bytes().all(|letter| letter.is_ascii_uppercase());
    let is_coined = text.len() > 5 && (is_capitals || in_words(text).contains(' '));
    let is_a_tag = ["image", "tag", "version"].iter().any(|end| key.ends_with(end));
    let is_a_sentence =
        word.value.split(' ').filter(|own| own.starts_with(char::is_alphabetic)).count() > 5;
    let is_a_file =
        text.rsplit_once('.').is_some_and(|(_, end)| ENDINGS.contains(&&*end.to_lowercase()));
    match text {
        _ if is_a_sentence && (!is_joined || key == "description") => None,
        _ if is_a_file || key == "apiversion" || text.contains(crate::manifest::UNKNOWN) => None,
        // Other keys belong to some API, of which a page may speak in general.
        _ if word.is_key && is_joined && text.contains('_') => Some(Shape::Name),
        _ if word.is_key => (is_joined || is_coined).then_some(Shape::Telling),
        _ if ADDRESS.is_match(text) => Some(Shape::Name),
        _ if VERSION.is_match(text) || text.contains(' ') => Some(Shape::Telling),
        _ if is_a_tag && text.contains('.') && text.parse::<f64>().is_ok() => Some(Shape::Telling),
        _ if is_joined => Some(Shape::Name),
        _ => Some(if is_coined { Shape::Telling } else { Shape::Plain }),
    }
}
