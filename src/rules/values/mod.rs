//! Helm values that do nothing.

mod effects;
mod experiment;
mod lost_in_upgrade;
mod suggestion;
mod unused_key;
mod written;

pub(super) use written::edited_line;

use super::Rule;

pub const RULES: &[Rule] = &[unused_key::RULE, lost_in_upgrade::RULE];
