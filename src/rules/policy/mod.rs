//! Kyverno policies that sync and then do nothing.

mod filtered_kind;
mod filters;
pub(in crate::rules) mod kyverno;

use super::Rule;

pub const RULES: &[Rule] = &[filtered_kind::RULE];
