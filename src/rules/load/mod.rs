//! Changes that sync well and then cost far more than they look.

mod uncapped_vpa;

use super::Rule;

pub const RULES: &[Rule] = &[uncapped_vpa::RULE];
