//! A declaration that a controller generated from another. Few of them are ever looked at again.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::manifest::Value;

#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Generated {
    written: Box<RawValue>,
    #[serde(skip)]
    read: OnceLock<Box<Value>>,
}

impl Generated {
    pub fn new(manifest: &Value) -> Self {
        Self {
            written: serde_json::value::to_raw_value(manifest).unwrap_or_default(),
            read: OnceLock::new(),
        }
    }

    pub fn manifest(&self) -> &Value {
        // YAML is held to fewer levels than this can read.
        self.read.get_or_init(|| serde_json::from_str(self.written.get()).unwrap_or_default())
    }
}

impl PartialEq for Generated {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.written.get() == other.written.get()
            || self.manifest() == other.manifest()
    }
}
