use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::options::Options;
use super::output::{Output, print, with_progress};
use crate::report::counted;

#[derive(clap::Args)]
pub struct Arguments {
    /// The commit to audit [default: the working tree]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// A file of accepted findings, which then block nothing
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept all of today's findings, by writing them to the baseline
    #[arg(long, requires = "baseline")]
    write_baseline: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize, Deserialize)]
struct Baseline {
    version: u32,
    accepted: BTreeSet<Accepted>,
}

/// The fingerprint decides. The rest is for whoever reviews the file.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Accepted {
    path: String,
    rule: String,
    fingerprint: String,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let request = arguments.options.request(None, arguments.head.as_ref())?;
    let mut report = with_progress(|| crate::review::audit(&request))?;
    let Some(file) = &arguments.baseline else { return arguments.output.show(report, false) };
    if arguments.write_baseline {
        let accepted = report.findings.iter().map(|finding| Accepted {
            path: finding.path.clone(),
            rule: finding.rule.clone(),
            fingerprint: finding.fingerprint.clone(),
        });
        let text =
            serde_json::to_string_pretty(&Baseline { version: 1, accepted: accepted.collect() })?
                + "\n";
        std::fs::write(file, text)
            .with_context(|| format!("{} cannot be written", file.display()))?;
        return print(&format!(
            "Accepted {} in {}.\n",
            counted(report.findings.len(), "finding"),
            file.display()
        ));
    }
    let content = crate::git::read_text(file).with_context(|| {
        format!("{} cannot be read; --write-baseline creates it", file.display())
    })?;
    let baseline: Baseline = serde_json::from_str(&content)
        .with_context(|| format!("{} is not a baseline", file.display()))?;
    let accepted: BTreeSet<_> =
        baseline.accepted.iter().map(|accepted| &accepted.fingerprint).collect();
    report.dismiss(|finding| accepted.contains(&finding.fingerprint), "the baseline", "accepted");
    arguments.output.show(report, false)
}
