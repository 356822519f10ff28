//! The subcommands that need the store or GitHub.

mod action;
mod cluster;
mod doctor;
mod import;
mod job_token;
mod log;
mod options;
mod schemas;
mod serve;

use std::process::ExitCode;

use anyhow::Result;

pub use self::options::stored;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run the GitHub App
    Serve(Box<serve::Arguments>),
    /// Store the schemas of a cluster, so that reviews know its CRDs
    #[command(subcommand)]
    Schemas(schemas::Command),
    /// Check the credentials, permissions, renderers, sandbox, database and schemas
    Doctor(doctor::Arguments),
    /// Review the pull request of a GitHub Actions job, and comment with the job's token
    Action(action::Arguments),
    /// One review for `serve`, which starts it
    #[command(name = crate::server::REVIEW_COMMAND, hide = true)]
    Isolated,
}

pub fn run(command: Command) -> Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let status = match command {
        Command::Serve(arguments) => {
            runtime.block_on(serve::run(*arguments)).map(|()| ExitCode::SUCCESS)
        }
        Command::Schemas(command) => {
            runtime.block_on(schemas::run(command)).map(|()| ExitCode::SUCCESS)
        }
        Command::Doctor(arguments) => Ok(runtime.block_on(doctor::run(arguments))),
        Command::Action(arguments) => action::run(&arguments, &runtime),
        Command::Isolated => crate::server::review_for_server().map(|()| ExitCode::SUCCESS),
    };
    // A thread that still waits for a lock must not keep the process alive.
    runtime.shutdown_background();
    status
}
