//! The order of a sync.

mod across;
mod cross_application;
mod misplaced;

use super::Rule;

pub const RULES: &[Rule] = &[misplaced::RULE, cross_application::RULE];
