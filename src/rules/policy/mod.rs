//! Kyverno policies that sync and then do nothing.

mod filtered_kind;
mod filters;
mod missing_rbac;
mod rights;

use super::Rule;

pub const RULES: &[Rule] = &[filtered_kind::RULE, missing_rbac::RULE];
