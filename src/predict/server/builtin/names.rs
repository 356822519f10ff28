//! The shapes that Kubernetes asks of names.

use super::{Refusals, Spot};
use crate::predict::{Ground, Meant};

#[derive(Clone, Copy)]
pub(super) enum Name {
    Label,
    Subdomain,
    Host,
    PathSegment,
    Port,
    Qualified,
    LabelValue,
    DataKey,
}

impl Name {
    pub fn check(self, spot: &Spot, refusals: &mut Refusals) {
        if spot.text().is_some_and(|text| !self.fits(text)) {
            refusals.expected(spot, self.description());
        }
    }

    pub fn check_key(self, key: &str, spot: &Spot, refusals: &mut Refusals) {
        if !self.fits(key) {
            refusals.invalid(spot, format!("has a key that is not {}", self.description()));
        }
    }

    pub fn fits(self, text: &str) -> bool {
        let lower = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let word = |text: &str| {
            text.starts_with(lower)
                && text.ends_with(lower)
                && text.chars().all(|c| lower(c) || c == '-')
        };
        let plain =
            |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        match self {
            Self::Label => text.len() <= 63 && word(text),
            Self::Subdomain => text.len() <= 253 && text.split('.').all(word),
            Self::Host => Self::Subdomain.fits(text.strip_prefix("*.").unwrap_or(text)),
            Self::PathSegment => !matches!(text, "." | "..") && !text.contains(['/', '%']),
            Self::Port => {
                text.len() <= 15
                    && word(text)
                    && !text.contains("--")
                    && text.contains(|c: char| c.is_ascii_lowercase())
            }
            Self::Qualified => match text.split_once('/') {
                Some((prefix, name)) => Self::Subdomain.fits(prefix) && Self::LabelValue.fits(name),
                None => Self::LabelValue.fits(text),
            },
            Self::LabelValue => {
                let edge = |c: char| c.is_ascii_alphanumeric();
                text.len() <= 63 && text.starts_with(edge) && text.ends_with(edge) && plain(text)
            }
            Self::DataKey => {
                (1..=253).contains(&text.len())
                    && plain(text)
                    && text != "."
                    && !text.starts_with("..")
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Label => {
                "at most 63 lower-case letters, digits and `-`, with a letter or digit at each end"
            }
            Self::Subdomain => {
                "at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end"
            }
            Self::Host => "a host name in lower case, without scheme, port or path",
            Self::PathSegment => "free of `/` and `%`",
            Self::Port => {
                "a port name: at most 15 lower-case letters, digits and `-`, with at least one letter"
            }
            Self::Qualified => {
                "an optional DNS prefix and `/`, then at most 63 letters, digits, `-`, `_` and `.`"
            }
            Self::LabelValue => {
                "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end"
            }
            Self::DataKey => "made of letters, digits, `-`, `_` and `.`",
        }
    }
}

/// A port by number or by name.
pub(super) fn port(spot: &Spot, refusals: &mut Refusals) {
    super::within(spot, 1, 65535, refusals);
    if let Some(number) = spot.text().and_then(|text| text.parse::<u16>().ok()) {
        let problem = refusals.but(spot.value, "a number without quotes, or a port name");
        refusals.suggest(Ground::Invalid, &spot.path, problem, Some(Meant::Value(number.into())));
    }
    Name::Port.check(spot, refusals);
}
