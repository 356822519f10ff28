//! Docs and comments, held against what the change does.

mod claims;
mod contradiction;
mod facts;
pub(in crate::rules) mod passages;
pub(in crate::rules) mod wording;

use super::Rule;

pub const RULES: &[Rule] = &[contradiction::RULE];
