//! Where a text holds secrets, by what stands above and beside each value.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use super::inline;
use super::outline::{self, Item, Opens};
use super::signs::{self, Sign};
use crate::patterns::fixed;

/// Files inside strings inside files.
const DEEPEST: usize = 3;

/// A line of a properties, ini or env file, an argument, or a directive of two words.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^(?:export +)?([A-Za-z0-9_.-]+)(?:[ \t]*=[ \t]*(.*)|[ \t]+([^\s;]+);?)$")
});

#[derive(Default)]
pub struct Scan {
    /// What must not be shown where it stands. None spans lines.
    pub places: Vec<Range<usize>>,
    /// What must not be shown anywhere.
    pub values: Vec<String>,
    /// What the text uses as the name of something.
    pub names: Vec<String>,
}

/// What an item's place says of it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Nothing,
    /// The value of a sensitive key, on lines of its own.
    Value(Sign),
    /// The data of a Secret.
    Data,
    /// A file in the data of a Secret.
    DataFile,
}

/// What the entries of one map say of each other.
#[derive(Clone, Copy, Default)]
struct Beside<'a> {
    /// The `name` of a variable or parameter, or the `path` of a patch.
    name: &'a str,
    is_secret: bool,
    /// It fetches a secret, and holds only names.
    is_reference: bool,
    /// The latest element or word, which may be a flag.
    previous: &'a str,
}

struct Scanner<'a> {
    text: &'a str,
    depth: usize,
    scan: Scan,
}

impl Scan {
    pub fn of(path: &str, text: &str) -> Self {
        let holds_only_secrets = path.ends_with(".env")
            || path.to_lowercase().contains("secret")
                && !crate::git::path::is_manifest(path)
                && !path.ends_with(".md");
        scan(text, if holds_only_secrets { Within::DataFile } else { Within::Nothing }, 0)
    }
}

pub fn decoded(text: &str) -> Option<String> {
    let text = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
    text.chars().all(|letter| !letter.is_control() || letter.is_whitespace()).then_some(text)
}

fn unquoted(text: &str, value: &Range<usize>) -> Range<usize> {
    let is_quoted =
        outline::quoted(&text[value.clone()]).is_some_and(|quoted| quoted.len() == value.len());
    if is_quoted { value.start + 1..value.end - 1 } else { value.clone() }
}

fn scan(text: &str, within: Within, depth: usize) -> Scan {
    let mut scanner = Scanner { text, depth, scan: Scan::default() };
    inline::find(text).into_iter().for_each(|place| scanner.secret(place));
    scanner.items(&outline::of(text), within);
    scanner.scan
}

impl<'a> Scanner<'a> {
    fn plain(&self, value: &Range<usize>) -> &'a str {
        &self.text[unquoted(self.text, value)]
    }

    /// As a parser reads it.
    fn meaning(&self, value: &Range<usize>) -> String {
        let (written, plain) = (&self.text[value.clone()], self.plain(value));
        let is_escaped =
            written.len() > plain.len() && (plain.contains('\\') || plain.contains("''"));
        is_escaped
            .then(|| serde_yaml::from_str(written).ok())
            .flatten()
            .unwrap_or_else(|| plain.into())
    }

    fn secret(&mut self, value: Range<usize>) {
        let plain = self.plain(&value);
        // A parser's complaint quotes what follows the character that it tripped over.
        let past_indicator = plain.trim_start_matches(['*', '&', '!', '%', '@', '`', '"', '\'']);
        self.scan.values.extend([self.meaning(&value), plain.into(), past_indicator.into()]);
        self.scan.places.push(unquoted(self.text, &value));
    }

    fn besides(&self, items: &[Item<'a>]) -> Vec<Beside<'a>> {
        let mut besides = vec![Beside::default(); items.len()];
        for item in items {
            let (beside, value) = (&mut besides[item.parent], self.plain(&item.value));
            match item.key {
                "name" | "key" | "path" => beside.name = value,
                "kind" => beside.is_secret = value == "Secret",
                "remoteRef" | "remoteKey" => beside.is_reference = true,
                _ => {}
            }
        }
        besides
    }

    fn items(&mut self, items: &[Item<'a>], outermost: Within) {
        let mut besides = self.besides(items);
        // For each item, where its children are.
        let mut below = vec![outermost; items.len()];
        let mut generates = vec![false; items.len()];
        let mut sequences: HashMap<usize, Vec<_>> = HashMap::new();
        let (mut anchors, mut followed) = (HashMap::new(), HashSet::new());
        for (index, item) in items.iter().enumerate().skip(1) {
            let (within, beside) = (below[item.parent], besides[item.parent]);
            let value = self.plain(&item.value);
            // The elements of a list are its neighbours, though each stands below a dash of its own.
            let list = if items[item.parent].whole.is_empty() {
                items[item.parent].parent
            } else {
                item.parent
            };
            let flag = if value.is_empty() {
                ""
            } else {
                std::mem::replace(&mut besides[list].previous, value)
            };
            let key =
                if item.key == "value" && !beside.name.is_empty() { beside.name } else { item.key };
            let sign = match within {
                _ if beside.is_reference => Sign::None,
                Within::Value(sign) if matches!(item.key, "" | "value" | "default") => sign,
                Within::Value(_) if signs::describes(key) => Sign::of(key),
                // Each entry of `secrets` is one, but `auth` has many other things.
                Within::Value(_) if items[item.parent].key.ends_with('s') => {
                    Sign::of(key).max(Sign::Likely)
                }
                Within::Value(_) => Sign::of(key).max(Sign::Faint),
                _ if key.is_empty() && is_flag(flag) && !value.starts_with('-') => Sign::of(flag),
                _ if key.starts_with("/stringData/") => Sign::Certain,
                _ => Sign::of(key),
            };
            generates[index] = generates[item.parent] || item.key == "secretGenerator";
            below[index] = match within {
                Within::Data if item.whole.is_empty() => Within::Data,
                Within::Data | Within::DataFile if sign < Sign::Certain => Within::DataFile,
                _ if beside.is_secret && is_data_key(item.key) => Within::Data,
                _ if generates[index] && item.key == "literals" => Within::Data,
                Within::Data | Within::DataFile => Within::Value(sign),
                _ if sign > Sign::None => Within::Value(sign),
                _ => Within::Nothing,
            };

            let is_in_text = matches!(within, Within::Value(Sign::Certain))
                && items[item.parent].opens == Opens::Text;
            if is_in_text {
                self.secret(item.whole.clone());
            } else if sign.holds_for(value) {
                let alias = value.strip_prefix('*').filter(|name| followed.insert(*name));
                alias
                    .and_then(|name| anchors.get(name))
                    .cloned()
                    .into_iter()
                    .for_each(|value| self.secret(value));
                self.secret(item.value.clone());
            } else if signs::names(key) || items[item.parent].key.ends_with("Ref") {
                self.scan.names.push(value.into());
            }
            anchors.extend((!item.anchor.is_empty()).then(|| (item.anchor, item.value.clone())));
            self.scan.names.extend((!item.key.is_empty() && !is_in_text).then(|| item.key.into()));
            self.inside(item, within);
            if item.key.is_empty() && !value.is_empty() {
                sequences.entry(list).or_default().push(unquoted(self.text, &item.value));
            }
        }
        sequences.values().for_each(|parts| self.in_sequence(parts));
    }

    /// Reads the elements of a list as one command, and each line of a file with the line before it.
    fn in_sequence(&mut self, parts: &[Range<usize>]) {
        let (mut joined, mut starts) = (String::new(), Vec::new());
        for part in parts {
            let text = &self.text[part.clone()];
            // XML gives a property's value below its name.
            joined.push(if text.starts_with("<value>") || !text.contains([' ', '<']) {
                ' '
            } else {
                '\n'
            });
            starts.push(joined.len());
            joined += text;
        }
        let (mut found, mut start) = (Vec::new(), 0);
        for line in joined.split('\n') {
            // A part that is neither joined to another nor unquoted was searched with the whole text.
            let is_searched = starts.binary_search(&start).is_ok_and(|index| {
                parts[index].len() == line.len()
                    && !self.text[..parts[index].start].ends_with(|c: char| !c.is_whitespace())
            });
            let shapes = if is_searched { Vec::new() } else { inline::find(line) };
            let words = shapes.into_iter().chain(inline::after_sensitive_word(line));
            found.extend(words.map(|word| start + word.start..start + word.end));
            start += line.len() + 1;
        }
        for place in found {
            let index = starts.partition_point(|start| *start <= place.start).saturating_sub(1);
            let (part, offset) = (&parts[index], place.start.saturating_sub(starts[index]));
            self.secret(
                part.end.min(part.start + offset)..part.end.min(part.start + offset + place.len()),
            );
        }
    }

    /// Reads a value as a setting, as a Secret's data, and as a file of its own.
    fn inside(&mut self, item: &Item<'a>, within: Within) {
        let (mut key, mut value) = (item.key, item.value.clone());
        let plain = unquoted(self.text, &value);
        if let Some(setting) =
            SETTING.captures(&self.text[plain.clone()]).filter(|_| key.is_empty())
            && let (Some(name), Some(set)) = (setting.get(1), setting.get(2).or(setting.get(3)))
        {
            let set = plain.start + set.start()..plain.start + set.end();
            if Sign::of(name.as_str()).holds_for(self.plain(&set)) {
                self.secret(set.clone());
            }
            // Base 64 ends in `=` too.
            if setting.get(2).is_some_and(|set| !set.as_str().trim_matches('=').is_empty()) {
                (key, value) = (name.as_str(), set);
            }
        }
        let meaning = self.meaning(&value);
        let is_data =
            matches!(within, Within::Data | Within::DataFile) && signs::is_literal(&meaning);
        if is_data {
            self.scan.places.push(unquoted(self.text, &value));
            for text in decoded(&meaning).into_iter().chain([meaning.clone()]) {
                self.data(key, &text, within);
            }
        }
        if self.depth < DEEPEST
            && self.text[value.clone()].starts_with(['"', '\''])
            && meaning.contains(['\n', '{', '['])
        {
            self.embedded(unquoted(self.text, &value), &meaning);
        }
    }

    /// A Secret also holds hosts and ports, which a report must be able to name elsewhere.
    fn data(&mut self, key: &str, text: &str, within: Within) {
        let text = text.trim();
        if text.contains(['\n', '{']) && self.depth < DEEPEST {
            self.scan.values.extend(scan(text, Within::DataFile, self.depth + 1).values);
        } else if Sign::of(key) > Sign::Faint
            || within == Within::Data
                && text.len() >= 6
                && !(signs::describes(key) && signs::reads_as_words(text))
        {
            self.scan.values.push(text.into());
        }
        let parts =
            text.split(|letter: char| letter.is_whitespace() || "/:@?&=,\"'".contains(letter));
        self.scan.values.extend(parts.filter(|part| signs::looks_random(part)).map(String::from));
    }

    fn embedded(&mut self, written: Range<usize>, meaning: &str) {
        let mut inner = scan(meaning, Within::Nothing, self.depth + 1);
        inner.places.sort_by_key(|place| place.start);
        let mut at = written.start;
        for place in inner.places {
            // Looking from the same place again finds the wider of two that start alike.
            match self.text[at..written.end].find(&meaning[place.clone()]) {
                Some(start) => {
                    at += start;
                    self.scan.places.push(at..at + place.len());
                }
                None => {
                    self.scan.places.push(written);
                    break;
                }
            }
        }
        self.scan.values.extend(inner.values);
    }
}

/// A finding quotes the misspelt ones.
fn is_data_key(key: &str) -> bool {
    let key = key.to_lowercase();
    key != "metadata" && (key.contains("dat") || key.starts_with("string"))
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !word.contains(['=', ' '])
}
