//! `presync review` and its sibling commands, from git to the report.

mod cache;
mod command_line;
mod discovery;
mod fixes;
mod generators;
mod input;
mod pages;
mod remote;
mod rendering;
mod reports;
mod sandbox;
mod site;
mod source_map;
