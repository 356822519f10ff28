//! Reviews one pull request from end to end, with the real server and the tests' stand-in for
//! GitHub. `scripts/run` builds and starts it.

// The tests use more of these two than the demonstration does.
#[allow(dead_code)]
#[path = "../tests/it/service/process.rs"]
mod process;
#[allow(dead_code, unused_imports)]
#[path = "../tests/it/service/standin/mod.rs"]
mod standin;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (binary, example) =
        arguments.next().zip(arguments.next()).context("run this through scripts/run")?;

    let github = standin::GitHub::start();
    let server = process::Server::new(&binary, &github).with_app(&github).start(&github);
    println!("presync listens on {}, and the stand-in for GitHub on {}.", server.url, github.url);

    let main = read(&example.join("main"), "", &github.url)?;
    let change = read(&example.join("change"), "", &github.url)?;
    let repo = github.repository(1, "example/gitops", &as_files(&main));
    let opened = repo.open(&as_files(&change));
    println!("Opened a pull request with the files of examples/gitops/change.");

    let check = github.finished_check(&opened.head, 1);
    let pull = repo.pull(opened.number);
    for comment in &pull.inline {
        show(&format!("Comment on {}", comment.place()), comment.body());
    }
    pull.said().into_iter().for_each(|summary| show("Summary", summary));
    let text =
        |pointer| check.pointer(pointer).and_then(|value| value.as_str()).unwrap_or_default();
    show(&format!("Check: {}", text("/conclusion")), text("/output/title"));
    anyhow::ensure!(!pull.inline.is_empty(), "no review was posted: {}", text("/output/summary"));
    Ok(())
}

/// The files under `folder`, with the repository's address made the stand-in's.
fn read(folder: &Path, prefix: &str, github: &str) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(read(&entry.path(), &format!("{name}/"), github)?);
        } else {
            files.push((
                name,
                std::fs::read_to_string(entry.path())?.replace("https://github.com", github),
            ));
        }
    }
    Ok(files)
}

fn as_files(files: &[(String, String)]) -> Vec<(&str, Option<&str>)> {
    files.iter().map(|(path, text)| (path.as_str(), Some(text.as_str()))).collect()
}

fn show(heading: &str, body: &str) {
    println!("\n── {heading} ──\n");
    body.lines().filter(|line| !line.starts_with("<!--")).for_each(|line| println!("{line}"));
}
