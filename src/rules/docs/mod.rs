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
pub use taken::prepare;

use super::Rule;

pub const RULES: &[Rule] =
    &[contradiction::RULE, stale_value::RULE, dead_reference::RULE, nearby_comment::RULE];
