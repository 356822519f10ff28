use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use similar::TextDiff;

use super::options::Options;
use super::output::{print, with_progress};
use crate::git::Repository;
use crate::render::Secrets;
use crate::report::escape::printable;
use crate::report::{Fix, Report, counted};
use crate::review;

/// Fixes that overlap wait for the next pass, and one review proves only so many.
const PASSES: usize = 20;
const BYTE_ORDER_MARK: char = '\u{FEFF}';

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
    let look = || {
        with_progress(|| {
            if arguments.all { review::audit(&request) } else { review::review(&request) }
        })
    };
    let mut report = look()?;
    if arguments.diff {
        for (file, fixes) in chosen(&report, arguments.with_unsafe) {
            let old = read(&top, file)?;
            let diff = TextDiff::from_lines(&old, applied(&old, &fixes))
                .unified_diff()
                .header(&format!("a/{file}"), &format!("b/{file}"))
                .to_string();
            print(&printable(&Secrets::of(file, &old).hide_outside_names(&diff, &old)))?;
        }
        return Ok(ExitCode::from(u8::from(report.blocks())));
    }
    let mut total = 0;
    for _ in 0..PASSES {
        let by_file = chosen(&report, arguments.with_unsafe);
        if by_file.is_empty() {
            break;
        }
        for (file, fixes) in by_file {
            std::fs::write(top.join(file), applied(&read(&top, file)?, &fixes))
                .with_context(|| format!("{file} cannot be written"))?;
            print(&printable(&format!("fixed {file}\n")))?;
            total += fixes.len();
        }
        report = look()?;
    }
    let held_back = report
        .findings
        .iter()
        .filter(|finding| finding.fix.as_ref().is_some_and(|fix| !fix.safe))
        .count();
    let hint = if held_back > 0 {
        format!(" `--unsafe` would fix {held_back} more.")
    } else {
        String::new()
    };
    print(&format!("Fixed {}. {}.{hint}\n", counted(total, "finding"), report.verdict()))?;
    Ok(ExitCode::from(u8::from(report.blocks())))
}

/// For each file, fixes that do not overlap, from the last line up.
fn chosen(report: &Report, with_unsafe: bool) -> BTreeMap<&str, Vec<&Fix>> {
    let mut fixes: Vec<_> = report
        .findings
        .iter()
        .filter_map(|finding| finding.fix.as_ref())
        .filter(|fix| fix.safe || with_unsafe)
        .collect();
    fixes.sort_by_key(|fix| std::cmp::Reverse(fix.first_line));
    let mut by_file: BTreeMap<_, Vec<&Fix>> = BTreeMap::new();
    for fix in fixes {
        let taken = by_file.entry(fix.path.as_str()).or_default();
        // Neighbours could each add the same parent key.
        if taken.last().is_none_or(|below| fix.last_line + 1 < below.first_line) {
            taken.push(fix);
        }
    }
    by_file
}

fn read(top: &Path, file: &str) -> Result<String> {
    std::fs::read_to_string(top.join(file))
        .with_context(|| format!("{file} cannot be read as UTF-8, so it is left as it is"))
}

fn applied(text: &str, fixes: &[&Fix]) -> String {
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    let mut lines: Vec<_> = body.split_inclusive('\n').collect();
    for fix in fixes {
        let end = fix.last_line.min(lines.len());
        lines.splice(fix.first_line.saturating_sub(1).min(end)..end, [fix.replacement.as_str()]);
    }
    text[..text.len() - body.len()].to_owned() + &lines.concat()
}
