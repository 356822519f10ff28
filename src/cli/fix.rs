use std::process::ExitCode;

use anyhow::Result;

use super::options::Options;
use super::output::{print, with_progress};
use crate::git::{Replacement, Repository, replace_files};
use crate::report::escape::printable;
use crate::report::{Rewrite, counted};
use crate::review::{self, Fixing, Request};
use crate::secrets::Secrets;

/// Fixes that overlap wait for the next pass, and one review proves only so many.
const PASSES: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Fix what is new since this [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Fix what `presync check` finds, not only what is new
    #[arg(long, conflicts_with = "base")]
    all: bool,
    /// Also apply fixes that may not be what the author meant
    #[arg(long = "unsafe")]
    with_unsafe: bool,
    /// Print the edits, and write nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let request = arguments.options.request(arguments.base.as_ref(), None)?;
    let top = Repository::open(&request.repo)?.work_tree()?;
    let mut fixing = Fixing { with_unsafe: arguments.with_unsafe, ..Fixing::default() };
    let (mut total, mut passes) = (0, 0);
    let report = loop {
        let request = Request { fixing: Some(fixing.clone()), ..request.clone() };
        let mut report = with_progress(|| {
            if arguments.all { review::audit(&request) } else { review::review(&request) }
        })?;
        if report.rewrites.is_empty() || passes == PASSES {
            break report;
        }
        let mut replacements = Vec::new();
        for Rewrite { path, before, after, .. } in &report.rewrites {
            match Replacement::of(&top, path, before, after) {
                Ok(replacement) => replacements.push(replacement),
                Err(why) => {
                    eprintln!("{}", printable(&format!("{path} is left as it is: {why:#}")));
                    fixing.left_alone.insert(path.clone());
                }
            }
        }
        // They were proved together, so without one file the others need a new proof.
        if replacements.len() < report.rewrites.len() {
            continue;
        }
        if arguments.diff {
            for (rewrite, replacement) in report.rewrites.iter().zip(&replacements) {
                print_diff(&rewrite.path, replacement, &mut report.secrets)?;
            }
            break report;
        }
        replace_files(&replacements)?;
        for rewrite in &report.rewrites {
            print(&printable(&format!("fixed {}\n", rewrite.path)))?;
            total += rewrite.fixes;
        }
        passes += 1;
    };
    if !arguments.diff {
        let fixes = report.findings.iter().filter_map(|finding| finding.fix.as_ref());
        let hint = match fixes.filter(|fix| !fix.safe && !arguments.with_unsafe).count() {
            0 => String::new(),
            held_back => format!(" `--unsafe` would fix {held_back} more."),
        };
        print(&format!("Fixed {}. {}.{hint}\n", counted(total, "finding"), report.verdict()))?;
    }
    Ok(ExitCode::from(if fixing.left_alone.is_empty() { u8::from(report.blocks()) } else { 2 }))
}

fn print_diff(file: &str, replacement: &Replacement, secrets: &mut Secrets) -> Result<ExitCode> {
    let (old, new) = replacement.texts();
    let diff = secrets.diff(file, old, new);
    print(&printable(&format!("--- a/{file}\n+++ b/{file}\n{}", secrets.hide(&diff))))
}
