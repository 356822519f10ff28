//! The order of a sync.

mod across;
mod broken_depends_on;
mod cross_application;
mod dependency_order;
mod hook_never_runs;
mod invalid_value;
mod misplaced;
mod own_input;

use super::Rule;

pub const RULES: &[Rule] = &[
    misplaced::RULE,
    cross_application::RULE,
    invalid_value::RULE,
    dependency_order::RULE,
    broken_depends_on::RULE,
    hook_never_runs::RULE,
];
