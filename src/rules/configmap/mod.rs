//! Patches to ConfigMaps, in both senses: live writes, and kustomize's.

mod broken_reference;
mod embedded;
mod embedded_syntax;
mod entries;
mod lost_to_substitution;
mod manual_patch;
mod no_rollout;
mod patch_drops_data;
mod patch_no_effect;
mod stale_cache_buster;

use super::Rule;

pub const RULES: &[Rule] = &[
    manual_patch::RULE,
    stale_cache_buster::RULE,
    patch_no_effect::RULE,
    patch_drops_data::RULE,
    no_rollout::RULE,
    broken_reference::RULE,
    embedded_syntax::RULE,
    lost_to_substitution::RULE,
];
