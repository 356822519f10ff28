//! Keeps secrets out of what is shown: where they stand, by the keys around them, and wherever else
//! they turn up, by their value.

mod diff;
mod inline;
mod outline;
mod scan;
mod signs;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex::Regex;
use serde_json::Value;

use crate::patterns::fixed;
use scan::Scan;
use signs::MASK;

/// Masking a shorter value everywhere would garble the text and hide nothing.
const SHORTEST: usize = 4;
/// A longer value is known by its start, or a few large keys would fill the memory.
const LONGEST: usize = 256;

static BASE64: LazyLock<Regex> = LazyLock::new(|| fixed("[A-Za-z0-9+/]{6,}={0,2}"));
/// What is left of a value that a message cut short.
static STUB: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"([^\s"'`…]{4,}?)(?:\.\.\.|…)|(?:\.\.\.|…)([^\s"'`…]{4,})"#));

/// The values that texts and objects hold as secrets.
#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// A password may be `postgres`, and the report must still be able to speak of that.
    names: BTreeSet<String>,
    matcher: OnceLock<Option<AhoCorasick>>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(MASK)
    }
}

fn conceal(path: &str, text: &str) -> String {
    masked(text, Scan::of(path, text).places)
}

/// For text of unknown origin, such as an error or a line of the log.
pub fn hide(text: &str) -> String {
    Secrets::default().hide(text)
}

pub fn is_sensitive_key(key: &str) -> bool {
    signs::Sign::of(key) == signs::Sign::Certain
}

impl Secrets {
    /// Returns the text with its secrets masked where they stand. Every line stays where it is.
    pub fn learn(&mut self, path: &str, text: &str) -> String {
        let scan = Scan::of(path, text);
        self.values.extend(scan.values.into_iter().filter(|value| value.len() >= SHORTEST));
        scan.names.iter().for_each(|name| self.spare(name));
        self.matcher.take();
        masked(text, scan.places)
    }

    pub fn learn_object(&mut self, object: &Value) {
        self.learn("", &serde_yaml::to_string(object).unwrap_or_default());
    }

    /// Says that this is the name of something, and so is each of its words.
    pub fn spare(&mut self, name: &str) {
        let words = name
            .split(|letter: char| !letter.is_alphabetic())
            .filter(|word| word.len() >= SHORTEST);
        self.names.extend(words.chain([name]).map(String::from));
        self.matcher.take();
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self.names.extend(other.names);
        self.matcher.take();
        self
    }

    /// Masks the known values, as programs copy and encode them, and what shows itself to be a secret.
    pub fn hide(&self, text: &str) -> String {
        let mut places = inline::find(text);
        places.extend(self.known_in(text));
        let is_secret = |text: String| {
            self.known_in(&text).next().is_some() || !Scan::of("", &text).places.is_empty()
        };
        let encoded =
            BASE64.find_iter(text).filter(|run| scan::decoded(run.as_str()).is_some_and(is_secret));
        places.extend(encoded.map(|run| run.range()));
        if self.values.is_empty() {
            return masked(text, places);
        }
        let stubs = STUB.captures_iter(text).filter_map(|groups| groups.get(1).or(groups.get(2)));
        let is_part = |stub: &str| {
            self.spread().any(|value| value.starts_with(stub) || value.ends_with(stub))
        };
        places
            .extend(stubs.take(100).filter(|stub| is_part(stub.as_str())).map(|stub| stub.range()));
        masked(text, places)
    }

    /// Masks an object that was learnt, leaf by leaf.
    pub fn hide_in(&self, object: &mut Value, key: &str) {
        let leaf = crate::manifest::scalar_text(object).filter(|_| !signs::names(key));
        let is_secret = |leaf: &String| {
            self.values.contains(leaf) && !self.names.contains(leaf)
                || signs::Sign::of(key).holds_for(leaf)
        };
        match object {
            _ if leaf.as_ref().is_some_and(is_secret) => *object = MASK.into(),
            Value::Object(map) => {
                let name = map.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
                let is_reference = map.contains_key("remoteRef");
                for (key, value) in map.iter_mut().filter(|_| !is_reference) {
                    self.hide_in(value, if key == "value" { &name } else { key });
                }
            }
            Value::Array(list) => list.iter_mut().for_each(|value| self.hide_in(value, key)),
            Value::String(text) if leaf.is_none() => *text = hide(text),
            Value::String(text) => *text = self.hide(&conceal("", text)),
            _ => {}
        }
    }

    fn spread(&self) -> impl Iterator<Item = &String> {
        self.values.difference(&self.names)
    }

    fn known_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        static OF_NOTHING: OnceLock<Option<AhoCorasick>> = OnceLock::new();
        let matcher = if self.values.is_empty() { &OF_NOTHING } else { &self.matcher };
        let matcher = matcher.get_or_init(|| {
            let forms = self.spread().flat_map(|value| forms(value));
            let starts = forms.map(|form| form[..form.ceil_char_boundary(LONGEST)].to_owned());
            let mut builder = AhoCorasick::builder();
            builder
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .match_kind(MatchKind::LeftmostLongest);
            builder.build(starts).ok()
        });
        let is_meant = |place: &Range<usize>| {
            let value = &text[place.clone()];
            let is_distinct =
                value.len() >= 16 || value.len() >= 8 && !signs::reads_as_words(value);
            is_distinct || stands_alone(text, place)
        };
        let mut line_end = 0;
        let whole = move |found: aho_corasick::Match| {
            if found.len() >= LONGEST && line_end < found.end() {
                line_end =
                    text[found.end()..].find('\n').map_or(text.len(), |end| found.end() + end);
            }
            found.start()..found.end().max(line_end)
        };
        // With too many values to search for, nothing is safe to show.
        let everything = matcher.is_none().then_some(0..text.len());
        let found = matcher.iter().flat_map(move |matcher| matcher.find_iter(text));
        found.map(whole).filter(is_meant).chain(everything)
    }
}

/// Masks in `text` what `line` held and `concealed` lacks, however short or common that is.
pub fn hide_value_of_line(text: &str, line: &str, concealed: &str) -> String {
    let value = concealed
        .split_once(MASK)
        .and_then(|(before, after)| line.strip_prefix(before)?.strip_suffix(after));
    let found = value
        .filter(|value| !value.is_empty())
        .into_iter()
        .flat_map(|value| text.match_indices(value));
    let places = found.map(|(start, value)| start..start + value.len());
    masked(text, places.filter(|place| stands_alone(text, place)).collect())
}

fn stands_alone(text: &str, place: &Range<usize>) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    // A diff's `-` stands before the indentation, and so never beside a value.
    !text[..place.start].ends_with(joins) && !text[place.end..].starts_with(joins)
}

/// As it is, and as JSON, YAML, a URL and a Go template write it.
fn forms(value: &str) -> BTreeSet<String> {
    let json = Value::from(value).to_string();
    let query: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let number = value.parse::<u64>().ok().filter(|number| *number >= 1_000_000).map(|number| {
        let float = format!("{number:e}");
        let (digits, power) = float.split_once('e').unwrap_or_default();
        format!("{digits}e+{power:0>2}")
    });
    let written = [
        value.into(),
        json[1..json.len() - 1].into(),
        value.replace('\'', "''"),
        query.replace('+', "%20"),
        query,
    ];
    written.into_iter().chain(number).collect()
}

fn masked(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|place| place.start);
    let (mut shown, mut at) = (String::new(), 0);
    for place in places.into_iter().filter(|place| !place.is_empty()) {
        if place.start > at || shown.is_empty() {
            shown += &text[at..place.start];
            shown += MASK;
        }
        at = at.max(place.end);
    }
    shown + &text[at..]
}

#[cfg(test)]
mod tests;
