//! presync's own settings.

mod invalid;

use super::Rule;

pub const RULES: &[Rule] = &[invalid::RULE];
