//! The checks that many kinds share.

use super::{Refusals, Spot};
use crate::predict::{Ground, Meant};

pub(super) fn within(spot: &Spot, least: i64, most: i64, refusals: &mut Refusals) {
    if spot.int().is_some_and(|number| number < least || number > most) {
        refusals.expected(spot, &format!("between {least} and {most}"));
    }
}

pub(super) fn positive(spot: &Spot, refusals: &mut Refusals) {
    if spot.int().is_some_and(|number| number < 1) {
        refusals.expected(spot, "1 or more");
    }
}

pub(super) fn not_negative(spot: &Spot, keys: &[&str], refusals: &mut Refusals) {
    for number in keys
        .iter()
        .map(|key| spot.get(key))
        .filter(|number| number.int().is_some_and(i64::is_negative))
    {
        refusals.expected(&number, "0 or more");
    }
}

pub(super) fn one_word_of(spot: &Spot, words: &[&str], refusals: &mut Refusals) {
    if spot.is_not(words) {
        let meant = words
            .iter()
            .find(|word| spot.text().is_some_and(|text| text.eq_ignore_ascii_case(word)));
        let problem = refusals.but(spot.value, &format!("one of `{}`", words.join("`, `")));
        refusals.suggest(
            Ground::Invalid,
            &spot.path,
            problem,
            meant.map(|word| Meant::Value((*word).into())),
        );
    }
}

pub(super) fn exactly_one_of(spot: &Spot, keys: &[&str], refusals: &mut Refusals) {
    if let [first, second, ..] = spot.given(keys)[..] {
        refusals.invalid(&spot.key(second), format!("cannot be set together with `{first}`"));
    } else if spot.is_given() && keys.iter().all(|key| spot.key(key).is_missing()) {
        refusals.invalid(spot, format!("needs one of `{}`", keys.join("`, `")));
    }
}

pub(super) fn unique(items: &[Spot], key: &str, refusals: &mut Refusals) {
    let mut seen = std::collections::HashSet::new();
    for repeated in items
        .iter()
        .map(|item| item.key(key))
        .filter(|spot| spot.text().is_some_and(|text| !seen.insert(text)))
    {
        refusals.expected(&repeated, "different from that of every earlier item");
    }
}
