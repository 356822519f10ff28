//! Printing a report, and progress while it is made.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::escape::printable;
use crate::report::{FailOn, Report, html, markdown, sarif, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Markdown,
    Html,
}

#[derive(clap::Args)]
pub struct Output {
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The least severity that gives exit status 1 [default: error, or `failOn` in the settings]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Say on standard error how often a renderer ran
    #[arg(long)]
    statistics: bool,
}

impl Output {
    pub fn show(&self, mut report: Report, with_diff: bool) -> Result<ExitCode> {
        report.fail_on = self.fail_on.unwrap_or(report.fail_on);
        let colour = std::io::stdout().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        print(&match self.format {
            Format::Text => terminal::render(&report, colour, with_diff),
            Format::Json => serde_json::to_string_pretty(&report)? + "\n",
            Format::Sarif => serde_json::to_string_pretty(&sarif::render(&report))? + "\n",
            Format::Markdown => {
                let is_cut = report.changes_a_chart() && !with_diff;
                let layout = markdown::Layout {
                    files_url: None,
                    overflow: "in the output with `--diff`",
                    budget: if is_cut { markdown::COMMENT_BYTES } else { usize::MAX },
                };
                markdown::summary_with_fixes(&report, &layout)
            }
            Format::Html => html::render(&report),
        })?;
        if self.statistics {
            eprintln!(
                "renderer runs: {}, cache hits: {}",
                report.statistics.renderer_runs, report.statistics.cache_hits
            );
        }
        Ok(ExitCode::from(u8::from(report.blocks())))
    }
}

/// A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> Result<ExitCode> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Shows a spinner during the work, if standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let style = ProgressStyle::with_template("{spinner} rendering and checking ({elapsed})")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let result = work();
    spinner.finish_and_clear();
    result
}

pub fn say(text: &str) {
    let lines: Vec<String> = text.lines().map(printable).collect();
    let _ = print(&(lines.join("\n") + "\n"));
}
