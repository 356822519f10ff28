//! How a value turns up in prose, and what must stand near it for it to be that value.

use std::sync::LazyLock;

use regex::Regex;

use super::replaced::{self, Replaced};
use crate::git::path;
use crate::manifest::Step;
use crate::prose::statements::Statement;
use crate::prose::wording::{in_words, occurrences, pattern};

const NUMBERS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
static DISTINCTIVE: LazyLock<Regex> = pattern!(
    r"^(v\d+\.\d+.*|\d+\.\d+\.\d+.*|[a-z0-9-]+(\.[a-z0-9-]+){2,}.*|[a-z0-9-]+\.[a-z]{2,}(/.*)?|\w+://.*|(\S+ ){4}\S+)$"
);
static AMOUNT: LazyLock<Regex> = pattern!(r"^(\d+(?:\.\d+)?)([a-z]{1,2})$");

/// Whether the value does not turn up by chance: a version, an address, a schedule.
pub fn is_distinctive(value: &str) -> bool {
    DISTINCTIVE.is_match(value)
}

/// A replaced value, with the ways to write it before and after the change.
pub struct Spelt {
    pub replaced: Replaced,
    old: Vec<String>,
    new: Vec<String>,
}

impl Spelt {
    pub fn of(replaced: Replaced) -> Self {
        let is_in_seconds = replaced.key.to_lowercase().ends_with("seconds");
        let with_unit = |value: &str| {
            of(value).into_iter().chain(is_in_seconds.then(|| format!("{value}s"))).collect()
        };
        Self { old: with_unit(&replaced.old), new: with_unit(&replaced.new), replaced }
    }

    /// A quick test of a text in lower case.
    pub fn may_be_in(&self, text: &str) -> bool {
        self.old.iter().any(|spelling| text.contains(spelling))
    }
}

/// The ways to write a value. A schedule in words is as distinctive as the schedule.
fn of(value: &str) -> Vec<String> {
    let mut all = vec![value.to_lowercase()];
    all.extend(
        value
            .parse::<usize>()
            .ok()
            .and_then(|number| NUMBERS.get(number))
            .map(|word| word.to_string()),
    );
    all.extend((value == "1").then(|| "single".into()));
    if is_distinctive(value) && !value.contains(' ') {
        all.push(value.strip_prefix('v').map_or_else(|| format!("v{value}"), String::from));
    }
    if let Some((number, unit)) =
        AMOUNT.captures(value).map(|parts| (parts[1].to_owned(), parts[2].to_lowercase()))
    {
        let long: &[&str] = match unit.as_str() {
            "mi" => &["mi", "mib", "mb"],
            "gi" => &["gi", "gib", "gb"],
            "ti" => &["ti", "tib", "tb"],
            "s" => &["seconds"],
            "m" => &["minutes", "millicores"],
            "h" => &["hours"],
            "d" => &["days"],
            _ => &[],
        };
        all.extend(
            long.iter().flat_map(|unit| [format!("{number}{unit}"), format!("{number} {unit}")]),
        );
    }
    all.extend(schedule_in_words(value));
    all
}

/// "Every 5 minutes", or the time of day.
fn schedule_in_words(schedule: &str) -> Vec<String> {
    let every = |count: &str, unit: &str| {
        let ways = |count| [format!("every {count} {unit}s"), format!("every {count} {unit:.3}")];
        of(count).into_iter().flat_map(ways).collect()
    };
    let [minute, hour, _, "*", _] = schedule.split(' ').collect::<Vec<_>>()[..] else {
        return Vec::new();
    };
    let time = minute.parse::<u8>().ok().zip(hour.parse::<u8>().ok());
    match (minute.strip_prefix("*/"), hour.strip_prefix("*/"), time) {
        (Some(minutes), ..) => every(minutes, "minute"),
        (_, Some(hours), _) => every(hours, "hour"),
        (.., Some((minute, hour))) => {
            vec![format!("{hour:02}:{minute:02}"), format!("{hour}:{minute:02}")]
        }
        _ => Vec::new(),
    }
}

/// Words that say what the value is.
fn aspects(replaced: &Replaced) -> Vec<String> {
    let spaced = in_words(path::name(&replaced.key));
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    let mut words: Vec<_> =
        words.filter(|word| word.len() > 2).map(|word| word.trim_end_matches('s')).collect();
    words.retain(|word| !matches!(*word, "name" | "value" | "max" | "min" | "count" | "number"));
    if matches!(words.last(), Some(&("replica" | "instance"))) {
        words.extend(["replica", "pod", "instance"]);
    }
    words.into_iter().map(String::from).collect()
}

/// Where the statement gives the old value as this field's.
pub fn stated_in(statement: &Statement, value: &Spelt) -> Option<usize> {
    let Spelt { replaced, old: spellings, new: still_true } = value;
    // Only ASCII is lowered, so offsets stay as they are.
    let text = Some(statement.text.to_ascii_lowercase()).filter(|text| value.may_be_in(text))?;
    let needs_no_aspect = is_distinctive(&replaced.old);
    let is_said = |spelling: &String| occurrences(&text, spelling).next().is_some();
    if still_true.iter().any(|new| !spellings.contains(new) && is_said(new)) {
        return None;
    }
    let places = spellings
        .iter()
        .filter(|spelling| !still_true.contains(spelling))
        .flat_map(|spelling| occurrences(&text, spelling).map(move |at| (at, spelling.len())));
    // A version in a link to its documentation is no statement of what runs.
    let is_in_link = |at: usize| {
        text[..at]
            .rsplit([' ', '('])
            .next()
            .is_some_and(|word| word.contains("://") && word.matches('/').count() > 2)
    };
    places
        .filter(|(at, _)| !is_in_link(*at))
        .find(|(at, length)| {
            needs_no_aspect || has_aspect(statement, &text, *at..at + length, replaced)
        })
        .map(|(at, _)| at)
}

fn has_aspect(
    statement: &Statement,
    text: &str,
    place: std::ops::Range<usize>,
    replaced: &Replaced,
) -> bool {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let is_number = replaced.old.parse::<f64>().is_ok();
    if is_number
        && replaced.key.to_lowercase().ends_with("port")
        && (before.ends_with(':') || after.starts_with(':') || text.contains("port-forward"))
    {
        // In `9000:8443` and `localhost:9000` the 9000 is the reader's own.
        let is_own = after.starts_with(':')
            || before.ends_with("localhost:")
            || before.ends_with("127.0.0.1:");
        let through_service =
            !text.contains("port-forward") || text.contains("svc/") || text.contains("service/");
        let host = before
            .strip_suffix(':')
            .and_then(|before| before.rsplit(['/', ' ', '`']).next())
            .filter(|host| host.contains(char::is_alphabetic));
        let is_another_hosts = host
            .is_some_and(|host| !replaced.names.iter().any(|name| host.contains(name.as_str())));
        return !is_own && !is_another_hosts && through_service == (replaced.key == "port");
    }
    // An annotation's long key shares a word with almost any sentence about its object.
    if replaced::is_under(&replaced.field, &["annotations"]) {
        return text.contains(path::name(&replaced.key));
    }
    let near = match &statement.columns {
        Some(columns) => {
            let column = before.trim_start_matches([' ', '|']).matches('|').count();
            let title = columns.trim_matches([' ', '|']).split('|').nth(column).unwrap_or_default();
            let cell = format!(
                "{}{}",
                before.rsplit('|').next().unwrap_or_default(),
                after.split('|').next().unwrap_or_default()
            );
            format!(
                "{} {cell} {}",
                title.to_lowercase(),
                text.trim_start_matches([' ', '|']).split('|').next().unwrap_or_default()
            )
        }
        None if is_number => before
            .split_whitespace()
            .rev()
            .take(3)
            .chain(after.split_whitespace().take(2))
            .collect::<Vec<_>>()
            .join(" "),
        None => text.into(),
    };
    let is_under = |key: &str| {
        replaced
            .field
            .0
            .iter()
            .any(|step| matches!(step, Step::Key(own) if own.to_lowercase().contains(key)))
    };
    let names_its_opposite = [
        ("limit", "request"),
        ("request", "limit"),
        ("minreplicas", "max"),
        ("maxreplicas", "min"),
    ]
    .iter()
    .any(|(own, other)| is_under(own) && near.contains(other) && !near.contains(&own[..3]));
    let near: Vec<_> = near.split(|letter: char| !letter.is_alphanumeric()).collect();
    let is_quoted = is_number
        || AMOUNT.is_match(&replaced.old)
        || statement.is_code
        || statement.columns.is_some()
        || before.ends_with(['`', '"', '='])
        || before.ends_with(": ");
    is_quoted
        && !names_its_opposite
        && aspects(replaced).iter().any(|aspect| {
            near.iter().any(|word| {
                word.starts_with(aspect.as_str()) && word.len() <= aspect.len() + 3
                    || aspect.len() > 4 && word.contains(aspect.as_str())
            })
        })
}
