//! A value with its path, for checks that read like the rule they state. An unknown value is neither given nor missing.

use serde_json::Value;

use super::{children, is_unknown_key};
use crate::manifest::{Step, is_unknown};

#[derive(Clone)]
pub struct Spot<'a> {
    pub value: &'a Value,
    pub path: Vec<Step>,
}

impl<'a> Spot<'a> {
    pub fn new(value: &'a Value, path: &[Step]) -> Self {
        Self { value, path: path.to_vec() }
    }

    pub fn key(&self, key: &str) -> Self {
        self.below(
            Step::Key(key.to_owned()),
            if is_unknown(self.value) { self.value } else { &self.value[key] },
        )
    }

    pub fn get(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |spot, key| spot.key(key))
    }

    pub fn items(&self) -> Vec<Self> {
        children(self.value).map(|(step, child)| self.below(step, child)).collect()
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let keys = self.value.as_object().into_iter().flat_map(|fields| fields.keys());
        keys.filter(|key| !is_unknown_key(key)).map(|key| (key.as_str(), self.key(key))).collect()
    }

    /// Those of `keys` that hold a known value.
    pub fn given<'k>(&self, keys: &[&'k str]) -> Vec<&'k str> {
        keys.iter().copied().filter(|key| self.key(key).is_given()).collect()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value.as_str().filter(|text| !text.is_empty() && !is_unknown(self.value))
    }

    pub fn int(&self) -> Option<i64> {
        self.value.as_i64()
    }

    pub fn is(&self, text: &str) -> bool {
        self.value == text
    }

    /// Holds a known value other than these.
    pub fn is_not(&self, texts: &[&str]) -> bool {
        self.text().is_some_and(|text| !texts.contains(&text))
    }

    pub fn is_missing(&self) -> bool {
        self.value.is_null() || self.value == ""
    }

    pub fn is_given(&self) -> bool {
        !self.is_missing() && !is_unknown(self.value)
    }

    fn below(&self, step: Step, value: &'a Value) -> Self {
        Self { value, path: self.path.iter().cloned().chain([step]).collect() }
    }
}
