//! A declaration that a controller generated from another. Few of them are ever looked at again.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::manifest::Value;

#[derive(Debug)]
pub struct Generated {
    /// Thousands may share one text.
    text: Arc<String>,
    /// Where it stands in that, as JSON.
    place: Range<usize>,
    read: OnceLock<Box<Value>>,
}

impl Generated {
    pub fn new(manifest: &Value) -> Self {
        let text = Arc::new(manifest.to_string());
        Self::within(&text, 0..text.len())
    }

    pub fn within(text: &Arc<String>, place: Range<usize>) -> Self {
        Self { text: text.clone(), place, read: OnceLock::new() }
    }

    pub fn written(&self) -> &str {
        &self.text[self.place.clone()]
    }

    pub fn manifest(&self) -> &Value {
        // YAML is held to fewer levels than this can read.
        self.read.get_or_init(|| serde_json::from_str(self.written()).unwrap_or_default())
    }
}

impl PartialEq for Generated {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.written() == other.written()
            || self.manifest() == other.manifest()
    }
}
