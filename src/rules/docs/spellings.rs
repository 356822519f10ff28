//! The ways in which a text writes a value.

use std::sync::LazyLock;

use regex::Regex;

use crate::prose::code::Word;
use crate::prose::wording::pattern;

const NUMBERS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
const UNITS: [(&str, &[&str]); 7] = [
    ("mi", &["mi", "mib", "mb"]),
    ("gi", &["gi", "gib", "gb"]),
    ("ti", &["ti", "tib", "tb"]),
    ("s", &["seconds"]),
    ("m", &["minutes", "millicores"]),
    ("h", &["hours"]),
    ("d", &["days"]),
];
static AMOUNT: LazyLock<Regex> = pattern!(r"^(\d+(?:\.\d+)?)([a-z]{1,2})$");
static VERSION: LazyLock<Regex> = pattern!(r"^v?(\d+\.\d+\S*)$");

/// In lower case.
pub fn of(word: &Word) -> Vec<String> {
    let text = word.text.to_lowercase();
    let mut all = [of_number(&text), schedule_in_words(&text)].concat();
    all.extend(word.key().to_lowercase().ends_with("seconds").then(|| format!("{text}s")));
    if let Some(parts) = VERSION.captures(&text) {
        let bare = &parts[1];
        all.extend([bare.into(), format!("v{bare}")]);
    }
    if let Some(parts) = AMOUNT.captures(&text) {
        let (number, unit) = (&parts[1], &parts[2]);
        let long = UNITS.iter().filter(|(short, _)| *short == unit).flat_map(|(_, long)| *long);
        all.extend(long.flat_map(|unit| [format!("{number}{unit}"), format!("{number} {unit}")]));
    }
    all
}

fn of_number(text: &str) -> Vec<String> {
    let word = text.parse().ok().and_then(|number: usize| NUMBERS.get(number).copied());
    [text]
        .into_iter()
        .chain(word)
        .chain((text == "1").then_some("single"))
        .map(String::from)
        .collect()
}

/// "Every 5 minutes", or the time of day.
fn schedule_in_words(schedule: &str) -> Vec<String> {
    let every = |count: &str, unit: &str| {
        let ways = |count| [format!("every {count} {unit}s"), format!("every {count} {unit:.3}")];
        of_number(count).into_iter().flat_map(ways).collect()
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
