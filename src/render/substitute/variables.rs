//! What is substituted, and what may become of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variables {
    pub defined: BTreeMap<String, String>,
    /// A source that git does not show may define any other.
    pub open: bool,
    /// Those of `defined` that such a source comes after.
    pub overridable: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// It is taken to become empty. A strict Flux fails instead.
    Undefined,
    Unparsed,
    /// With its value in place, the object is no YAML any more.
    BreaksYaml,
    /// Only a source that git does not show can define it.
    Unseen,
    /// A source that git does not show may give it another value.
    Overridable,
}
