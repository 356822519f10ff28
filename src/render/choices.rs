//! The texts that one field of an object could come to hold.

use serde::{Deserialize, Serialize, Serializer};

use crate::manifest::UNKNOWN;

/// More than these count as anything, which bounds the memory that a repository can ask for.
const MOST: usize = 4096;

/// It is stored as one list, with a `*` after each start.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Choices {
    /// Both are sorted.
    whole: Vec<String>,
    /// Anything may follow one of these.
    starts: Vec<String>,
}

impl Choices {
    pub fn anything() -> Self {
        Self { starts: vec![String::new()], ..Self::default() }
    }

    /// From a variable, a cipher or an unknown value on, the text is open.
    pub fn add(&mut self, written: &str) {
        if self.whole.len() + self.starts.len() >= MOST {
            *self = Self::anything();
        }
        if self.starts.first().is_some_and(String::is_empty) {
            return;
        }
        let open_from =
            ["$", "*", "ENC[", UNKNOWN].iter().filter_map(|sign| written.find(sign)).min();
        let (list, text) = match open_from {
            Some(end) => (&mut self.starts, &written[..end]),
            None => (&mut self.whole, written),
        };
        if let Err(at) = position(list, text) {
            list.insert(at, text.into());
        }
    }

    pub fn add_start(&mut self, written: &str) {
        self.add(&format!("{written}*"));
    }

    pub fn allow_any_ending(&mut self) {
        std::mem::take(&mut self.whole).iter().for_each(|own| self.add_start(own));
    }

    pub fn merge(&mut self, other: Self) {
        other.whole.iter().for_each(|own| self.add(own));
        other.starts.iter().for_each(|own| self.add_start(own));
    }

    pub fn has(&self, text: &str) -> bool {
        position(&self.whole, text).is_ok() || self.starts.iter().any(|own| text.starts_with(own))
    }

    pub fn may_pass(&self, test: impl Fn(&str) -> bool) -> bool {
        self.listed().is_none_or(|all| all.iter().any(|own| test(own)))
    }

    /// `None` if there is no end to them.
    pub fn listed(&self) -> Option<&[String]> {
        self.starts.is_empty().then_some(&self.whole)
    }
}

fn position(sorted: &[String], text: &str) -> Result<usize, usize> {
    sorted.binary_search_by(|own| own.as_str().cmp(text))
}

impl Serialize for Choices {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let starts: Vec<_> = self.starts.iter().map(|own| format!("{own}*")).collect();
        serializer.collect_seq(self.whole.iter().chain(&starts))
    }
}

impl From<Vec<String>> for Choices {
    fn from(mut whole: Vec<String>) -> Self {
        let mut starts = whole.split_off(whole.partition_point(|own| !own.ends_with('*')));
        starts.iter_mut().for_each(|own| _ = own.pop());
        Self { whole, starts }
    }
}
