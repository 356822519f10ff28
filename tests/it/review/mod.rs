//! `presync review` and its sibling commands, from git to the report.

mod broken_files;
mod cache;
mod catalogs;
mod chart_versions;
mod charts;
mod clusters;
mod command_line;
mod coverage;
mod discovery;
mod entry_points;
mod fixes;
mod flux_sources;
mod generators;
mod images;
mod input;
mod limits;
pub mod pages;
mod registry;
mod remote;
mod rendering;
mod reports;
mod sandbox;
mod secrets;
mod settings;
pub mod site;
mod source_map;
mod upgrades;
