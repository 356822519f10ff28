//! The order of a sync.

mod misplaced;

use super::Rule;

pub const RULES: &[Rule] = &[misplaced::RULE];
