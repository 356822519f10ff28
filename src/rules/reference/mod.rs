//! Names, ports and selectors that point at nothing.

mod missing_port;
mod selects_nothing;

use super::Rule;

pub const RULES: &[Rule] = &[missing_port::RULE, selects_nothing::RULE];
