use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use super::output::{Output, with_progress};
use crate::review::Request;

#[derive(clap::Args)]
pub struct Arguments {
    /// What the change merges into [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The change [default: the working tree]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Print the whole rendered diff, also in text and in the Markdown of a chart upgrade
    #[arg(long)]
    diff: bool,
    /// Render every application, not only those that the review needs
    #[arg(long)]
    render_all: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let request = arguments.options.request(arguments.base.as_ref(), arguments.head.as_ref())?;
    let request = Request { renders_all: arguments.render_all, ..request };
    arguments.output.show(with_progress(|| crate::review::review(&request))?, arguments.diff)
}
