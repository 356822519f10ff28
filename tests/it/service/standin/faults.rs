//! The ways in which a call goes wrong, and which call is next to.

use serde_json::{Value, json};

use super::api::Refusal;
use super::state::State;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Before,
    AfterTakingEffect,
    RetryAfter(u64),
    LimitResetsIn(u64),
    /// A secondary rate limit, with no header to say for how long.
    UnstatedLimit,
    /// The 422 for an endpoint that was spammed.
    TooQuickly,
    /// A primary limit as GraphQL reports it, with this type.
    GraphQlLimitResetsIn(u64, &'static str),
    /// A secondary limit as GraphQL reports it, with no type.
    GraphQlRetryAfter(u64),
    /// What was made a moment ago is not there yet.
    NotYetThere,
    Refused(Refusal),
    /// Takes effect, and keeps the caller waiting for the answer.
    Hold,
}

impl Fault {
    /// The status and the body that take the place of the true ones.
    pub(super) fn answer(self) -> Option<(u16, Value)> {
        const PRIMARY: &str = "API rate limit exceeded";
        const SECONDARY: &str = "You have exceeded a secondary rate limit";
        let plain = |status, message| (status, json!({ "message": message }));
        Some(match self {
            Self::Before => plain(503, "Service Unavailable"),
            Self::AfterTakingEffect => plain(502, "Bad Gateway"),
            Self::RetryAfter(_) | Self::UnstatedLimit => plain(403, SECONDARY),
            Self::LimitResetsIn(_) => plain(403, PRIMARY),
            Self::TooQuickly => {
                let errors = json!([{ "code": "abuse", "message": "was submitted too quickly" }]);
                (422, json!({ "message": "Validation Failed", "errors": errors }))
            }
            Self::GraphQlLimitResetsIn(_, kind) => {
                (200, json!({ "errors": [{ "type": kind, "message": "Over the limit" }] }))
            }
            Self::GraphQlRetryAfter(_) => (200, json!({ "errors": [{ "message": SECONDARY }] })),
            Self::NotYetThere => plain(404, "Not Found"),
            Self::Refused((status, message)) => plain(status, message),
            Self::Hold => return None,
        })
    }

    pub(super) fn headers(self) -> Vec<(&'static str, u64)> {
        match self {
            Self::RetryAfter(seconds) | Self::GraphQlRetryAfter(seconds) => {
                vec![("retry-after", seconds)]
            }
            Self::LimitResetsIn(seconds) | Self::GraphQlLimitResetsIn(seconds, _) => vec![
                ("x-ratelimit-remaining", 0),
                ("x-ratelimit-reset", jsonwebtoken::get_current_timestamp() + seconds),
            ],
            _ => Vec::new(),
        }
    }
}

impl State {
    pub(super) fn fault_for(&mut self, route: &str) -> Option<Fault> {
        let method = route.split(' ').next().unwrap();
        let applies = |text: &str| {
            text.split_once(' ').is_some_and(|(verb, end)| verb == method && route.ends_with(end))
        };
        if let Some(index) = self.faults.iter().position(|(text, _)| applies(text)) {
            return Some(self.faults.remove(index).1);
        }
        match self.random(self.fail_one_in? * 2) {
            0 => Some(Fault::Before),
            1 => Some(Fault::AfterTakingEffect),
            _ => None,
        }
    }
}
