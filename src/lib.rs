//! presync tells you, in the pull request, what a GitOps change will do after the merge.
//!
//! The supported interface is the command line. This library only holds its entry point.

mod budget;
mod cli;
mod discover;
mod git;
mod github;
mod limits;
mod locks;
mod manifest;
mod model;
mod patterns;
mod predict;
mod prose;
mod render;
mod report;
mod review;
mod rules;
mod schema;
mod secrets;
mod server;
mod settings;
mod spelling;
mod store;

/// Runs the command line with this process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
