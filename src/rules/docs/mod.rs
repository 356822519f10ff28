//! Docs and comments, held against what the change does.

mod claims;
mod contradiction;
mod dead_reference;
mod facts;
mod features;
pub(in crate::rules) mod passages;
mod replaced;
mod spellings;
mod stale_value;
pub(in crate::rules) mod statements;
pub(in crate::rules) mod wording;

use super::Rule;

pub const RULES: &[Rule] = &[contradiction::RULE, stale_value::RULE, dead_reference::RULE];
