//! Changes that sync well and then cost far more than they look.

mod hot_policy;
mod uncapped_vpa;

use super::Rule;

pub const RULES: &[Rule] = &[uncapped_vpa::RULE, hot_policy::RULE];
