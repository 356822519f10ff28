//! The subcommands that need the store or GitHub.

use std::process::ExitCode;

use anyhow::Result;

use crate::review::Stored;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {}
}

pub fn stored_crds(_repository: Option<&str>) -> Result<Stored> {
    Ok(Stored::default())
}
