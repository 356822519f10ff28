//! Names, ports, selectors and images that point at nothing.

mod evidence;
mod graph;
mod listeners;
mod missing_image;
mod missing_object;
mod missing_port;
mod not_permitted;
mod other_suppliers;
mod selects_nothing;

use super::Rule;

pub const RULES: &[Rule] = &[
    missing_port::RULE,
    selects_nothing::RULE,
    missing_object::RULE,
    not_permitted::RULE,
    missing_image::RULE,
];
