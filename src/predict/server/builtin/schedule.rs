//! The schedule of a CronJob.

use super::not_negative;
use super::{Refusals, Spot};

/// Each field: its name, its range, and the words for its values from the first on.
const FIELDS: [(&str, u32, u32, &str); 5] = [
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
];

pub(super) fn cron_job(spec: &Spot, refusals: &mut Refusals) {
    not_negative(
        spec,
        &["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"],
        refusals,
    );
    let (schedule, zone) = (spec.key("schedule"), spec.key("timeZone"));
    if let Some(expected) = schedule.text().and_then(violation) {
        refusals.expected(&schedule, &expected);
    }
    if zone
        .text()
        .is_some_and(|zone| zone.contains([' ', ':']) || zone.eq_ignore_ascii_case("local"))
    {
        refusals.expected(&zone, "the name of a time zone, such as `Europe/Oslo`");
    }
}

fn violation(schedule: &str) -> Option<String> {
    const NAMED: [&str; 7] =
        ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
    if schedule.contains("TZ=") {
        return Some("free of a time zone, which belongs in `timeZone`".to_owned());
    }
    if schedule.starts_with('@') {
        return (!NAMED.contains(&schedule) && !schedule.starts_with("@every "))
            .then(|| format!("five fields or one of `{}`", NAMED.join("`, `")));
    }
    let fields: Vec<_> = schedule.split_whitespace().collect();
    if fields.len() != FIELDS.len() {
        return Some(
            "five fields: minute, hour, day of the month, month and day of the week".to_owned(),
        );
    }
    let (_, (name, least, most, _)) =
        fields.iter().zip(FIELDS).find(|(text, (_, least, most, words))| {
            !text
                .split(',')
                .filter(|range| !range.is_empty())
                .all(|range| is_range(range, *least, *most, words))
        })?;
    Some(format!("a schedule whose {name} is between {least} and {most}"))
}

fn is_range(text: &str, least: u32, most: u32, words: &str) -> bool {
    let value = |text: &str| {
        let named =
            words.split_whitespace().zip(least..).find(|(word, _)| word.eq_ignore_ascii_case(text));
        named
            .map(|(_, value)| value)
            .or(text.parse().ok())
            .filter(|value| (least..=most).contains(value))
    };
    let (span, step) = text.split_once('/').unwrap_or((text, "1"));
    let (from, to) = span.split_once('-').unwrap_or((span, span));
    step.parse::<u64>().is_ok_and(|step| step > 0)
        && (matches!(from, "*" | "?")
            || value(from).zip(value(to)).is_some_and(|(from, to)| from <= to))
}
