//! What `${VAR#…}`, `${VAR/…/…}` and their kin make of a value.

use crate::budget::{Budget, steps_for};
use crate::manifest::UNKNOWN;
use crate::patterns;

/// `None` if the result cannot be known.
pub fn apply(sign: &str, value: &str, arguments: &[String], budget: &Budget) -> Option<String> {
    if sign.is_empty() {
        return Some(value.into());
    }
    if value.contains(UNKNOWN) || arguments.iter().any(|own| own.contains(UNKNOWN)) {
        return None;
    }
    // A pattern is tried at, and a replacement may be put in for, each letter.
    let longest = arguments.iter().map(String::len).max().unwrap_or_default();
    budget.spend(value.len().saturating_mul(steps_for(value.len() + longest))).ok()?;
    let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let new = arguments.get(1).map_or("", String::as_str);
    Some(match (sign, arguments) {
        ("#", []) => value.len().to_string(),
        ("^", _) => first.to_uppercase() + others,
        (",", _) => first.to_lowercase() + others,
        ("^^", _) => value.to_uppercase(),
        (",,", _) => value.to_lowercase(),
        (":", _) => part(value, arguments)?.into(),
        ("/", [old, ..]) => value.replacen(old, new, 1),
        ("//", [old, ..]) => value.replace(old, new),
        ("/#", [old, _]) if value.starts_with(old) => value.replacen(old, new, 1),
        ("/%", [old, _]) if value.ends_with(old) => {
            value[..value.len() - old.len()].to_owned() + new
        }
        ("#" | "##" | "%" | "%%", [pattern]) => trimmed(sign, value, pattern)?.into(),
        _ => value.into(),
    })
}

/// From an offset, for a length. Either counts from the end if it is negative.
fn part<'a>(value: &'a str, arguments: &[String]) -> Option<&'a str> {
    let Ok(numbers) = arguments.iter().map(|own| own.parse()).collect::<Result<Vec<isize>, _>>()
    else {
        return Some(value);
    };
    let place = |from: usize, number: isize| {
        let from = if number < 0 { value.len() } else { from };
        from.saturating_add_signed(number).min(value.len())
    };
    let start = place(0, *numbers.first()?);
    let end = numbers.get(1).map_or(value.len(), |length| place(start, *length));
    value.get(start..end.max(start))
}

fn trimmed<'a>(sign: &str, value: &'a str, pattern: &str) -> Option<&'a str> {
    let glob = patterns::glob(pattern, true).ok()?;
    let halves = |at| match sign.starts_with('#') {
        true => value.split_at(at),
        false => (&value[at..], &value[..at]),
    };
    let cuts = (0..=value.len()).filter(|at| value.is_char_boundary(*at)).map(halves);
    let kept = cuts.filter(|(cut, _)| !cut.is_empty() && glob.is_match(cut)).map(|(_, kept)| kept);
    let chosen = match sign.len() {
        1 => kept.max_by_key(|own| own.len()),
        _ => kept.min_by_key(|own| own.len()),
    };
    Some(chosen.unwrap_or(value))
}
