//! Docs and comments, held against what the change does.

mod contradiction;
mod dead_reference;
mod facts;
mod features;
mod replaced;
mod spellings;
mod stale_value;

use super::Rule;

pub const RULES: &[Rule] = &[contradiction::RULE, stale_value::RULE, dead_reference::RULE];
