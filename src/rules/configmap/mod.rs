//! Patches to ConfigMaps, in both senses: live writes, and kustomize's.

mod kubectl;
pub(in crate::rules) mod live_writes;
mod manual_patch;
mod shell;
mod stale_cache_buster;

use super::Rule;

pub const RULES: &[Rule] = &[manual_patch::RULE, stale_cache_buster::RULE];
