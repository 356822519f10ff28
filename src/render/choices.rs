//! The texts that one field of an object could come to hold.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use smol_str::{SmolStr, format_smolstr};

use crate::manifest::UNKNOWN;

/// More than these count as anything, which bounds the memory that a repository can ask for.
const MOST: usize = 4096;

/// The whole texts in order, and then the starts, each with a `*` after it. Most hold one short
/// text, and a large repository has tens of thousands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choices(SmallVec<[SmolStr; 1]>);

impl Choices {
    pub fn anything() -> Self {
        Self(smallvec!["*".into()])
    }

    /// From a variable, a cipher or an unknown value on, the text is open.
    pub fn add(&mut self, written: &str) {
        if self.0.len() >= MOST {
            *self = Self::anything();
        }
        if self.position("*").is_ok() {
            return;
        }
        let open_from =
            ["$", "*", "ENC[", UNKNOWN].iter().filter_map(|sign| written.find(sign)).min();
        let text =
            open_from.map_or_else(|| written.into(), |end| format_smolstr!("{}*", &written[..end]));
        if let Err(at) = self.position(&text) {
            self.0.insert(at, text);
        }
    }

    pub fn add_start(&mut self, written: &str) {
        self.add(&format!("{written}*"));
    }

    pub fn allow_any_ending(&mut self) {
        std::mem::take(&mut self.0).iter().for_each(|own| self.add_start(own));
    }

    pub fn merge(&mut self, other: Self) {
        other.0.iter().for_each(|own| self.add(own));
    }

    pub fn has(&self, text: &str) -> bool {
        let mut starts = self.0.iter().rev().map_while(|own| own.strip_suffix('*'));
        let is_listed =
            if let [only] = &self.0[..] { only == text } else { self.position(text).is_ok() };
        is_listed || starts.any(|own| text.starts_with(own))
    }

    pub fn may_pass(&self, test: impl Fn(&str) -> bool) -> bool {
        self.listed().is_none_or(|all| all.iter().any(|own| test(own)))
    }

    /// `None` if there is no end to them.
    pub fn listed(&self) -> Option<&[SmolStr]> {
        self.0.last().is_none_or(|own| !own.ends_with('*')).then_some(&self.0)
    }

    fn position(&self, text: &str) -> Result<usize, usize> {
        let wanted = (text.ends_with('*'), text);
        self.0.binary_search_by(|own| (own.ends_with('*'), own.as_str()).cmp(&wanted))
    }
}
