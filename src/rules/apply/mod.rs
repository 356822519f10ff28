mod destructive_prune;
mod immutable_field;
mod invalid;
mod outside_project;
mod too_large;
mod unknown_option;
mod unserved_version;

use super::Rule;

pub const RULES: &[Rule] = &[
    invalid::RULE,
    too_large::RULE,
    immutable_field::RULE,
    unserved_version::RULE,
    unknown_option::RULE,
    destructive_prune::RULE,
    outside_project::RULE,
];
