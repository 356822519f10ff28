//! Docs and comments, held against what the change does.

mod contradiction;
mod dead_reference;
mod excuses;
mod facts;
mod features;
mod lost_applications;
mod lost_objects;
mod lost_paths;
mod nearby_comment;
mod owner;
mod rewordings;
mod search;
mod spellings;
mod stale;
mod stale_value;
mod taken;

pub use rewordings::Rewordings;

use super::Rule;
use crate::prose::code::{Code, Word};
use crate::prose::edits;

pub const RULES: &[Rule] =
    &[contradiction::RULE, stale_value::RULE, dead_reference::RULE, nearby_comment::RULE];

/// Builds the expressions that any edit of YAML needs.
pub fn prepare() {
    taken::prepare();
    edits::between(&Code::of("key: 1"), &Code::of("key: 2"));
    spellings::of(&Word::default());
}
