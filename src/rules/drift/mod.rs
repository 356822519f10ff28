mod controller_owned_field;
mod dead_ignore;
mod defaulted_field;
mod normalized_value;
mod pruned_field;
mod self_deleting;
mod shared_resource;
mod unstable_render;

use super::Rule;

pub const RULES: &[Rule] = &[
    defaulted_field::RULE,
    pruned_field::RULE,
    normalized_value::RULE,
    controller_owned_field::RULE,
    self_deleting::RULE,
    unstable_render::RULE,
    shared_resource::RULE,
    dead_ignore::RULE,
];
