//! Counts work in steps, so that the same input is refused on every machine.
//!
//! A step is about the work of handling one value, or 64 bytes of text.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A limit on work. Each has its constant in `limits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Bound {
    TemplateBytes,
    TemplateBranches,
    TemplateDepth,
    TemplateSteps,
    SetSteps,
    CelSize,
    /// With the steps that the object had.
    CelSteps(usize),
    Jq,
    Regex,
    Glob,
    PatternSteps,
    SubstitutionSteps,
    LostVariables,
    ProseBytes,
    SentenceBytes,
    ProseSteps,
    ReplacedValues,
}

/// Clones draw on the same steps. Once it is overdrawn, it refuses everything.
#[derive(Clone)]
pub struct Budget {
    limit: usize,
    used: Arc<AtomicUsize>,
    bound: Bound,
}

impl Budget {
    pub fn new(limit: usize, bound: Bound) -> Self {
        Self { limit, used: Arc::default(), bound }
    }

    pub fn spend(&self, steps: usize) -> Result<(), Bound> {
        self.used.fetch_add(steps.min(self.limit + 1), Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<(), Bound> {
        if self.used.load(Relaxed) > self.limit { Err(self.bound) } else { Ok(()) }
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed).min(self.limit)
    }

    /// A budget of its own, of half of what is left.
    pub fn half(&self) -> Self {
        Self::new((self.limit - self.used()) / 2, self.bound)
    }
}

pub fn steps_for(bytes: usize) -> usize {
    1 + bytes / 64
}

/// The steps that it takes to copy the value.
pub fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => steps_for(text.len()),
        Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::Object(map) => {
            1 + map.iter().map(|(key, value)| key.len() / 64 + weight(value)).sum::<usize>()
        }
        _ => 1,
    }
}
