//! The command line: a file for each subcommand.

mod apps;
mod catalogs;
mod check;
mod explain;
mod files;
mod fix;
mod init;
mod mirrors;
mod options;
mod output;
mod review;
mod service;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::report::escape::printable;

/// Tells you what a GitOps change will do after the merge.
#[derive(Parser)]
#[command(
    name = "presync",
    version,
    after_help = "Exit status: 0 if nothing blocks, 1 if something does, 2 if no review was possible."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Review a change: the working tree or a commit, against its base branch
    Review(review::Arguments),
    /// Audit the whole repository
    Check(check::Arguments),
    /// Apply the proved fixes to the working tree
    Fix(fix::Arguments),
    /// Print what deploys what
    Apps(apps::Arguments),
    /// Print the settings that presync infers, for a person to correct
    Init(init::Arguments),
    /// Print a rule's page, or list the rules
    Explain(explain::Arguments),
    #[command(flatten)]
    Service(Box<service::Command>),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> ExitCode {
    // Several dependencies use rustls, which must be told once which provider they share.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let _ = rayon::ThreadPoolBuilder::new().stack_size(crate::locks::STACK_BYTES).build_global();
    dispatch(Cli::parse().command).unwrap_or_else(|error| {
        eprintln!("presync: {}", printable(&crate::secrets::hide(&format!("{error:#}"))));
        ExitCode::from(2)
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Review(arguments) => review::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Fix(arguments) => fix::run(&arguments),
        Command::Apps(arguments) => apps::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Service(command) => service::run(*command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "presync", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    }
}
