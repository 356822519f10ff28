mod destructive_prune;
mod duplicate_key;
mod flux_options;
mod holders;
mod immutable_field;
mod invalid;
mod never_deployed;
mod outside_project;
mod override_no_effect;
mod recreation;
mod refused_by_flux;
mod render_failed;
mod too_large;
mod unknown_option;
mod unreferenced_file;
mod unserved_version;

use super::Rule;

pub const RULES: &[Rule] = &[
    render_failed::RULE,
    duplicate_key::RULE,
    unreferenced_file::RULE,
    invalid::RULE,
    too_large::RULE,
    immutable_field::RULE,
    unserved_version::RULE,
    unknown_option::RULE,
    destructive_prune::RULE,
    outside_project::RULE,
    never_deployed::RULE,
    override_no_effect::RULE,
];
