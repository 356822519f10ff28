//! The stand-in's repositories are real ones, and `git http-backend` serves them.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::Files;

fn git(git_dir: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_DIR", git_dir);
    command
}

fn output(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap().stdout
    })
}

fn text(command: &mut Command) -> String {
    String::from_utf8_lossy(&output(command, b"")).into_owned()
}

pub fn init(git_dir: &Path) {
    std::fs::create_dir_all(git_dir).unwrap();
    text(git(git_dir).args(["init", "--bare", "--template=", "--initial-branch=main"]));
}

pub fn commit(git_dir: &Path, reference: &str, parent: Option<&str>, files: Files) -> String {
    // The name of the reference keeps equal changes in two pull requests apart.
    let mut script = format!(
        "commit {reference}\nmark :1\ncommitter Test <test@example.test> 1700000000 +0000\n\
         data <<END\nUpdate {reference}\nEND\n"
    );
    if let Some(parent) = parent {
        script += &format!("from {parent}^0\n");
    }
    for (path, content) in files {
        script += &match content {
            Some(content) => format!("M 644 inline {path}\ndata {}\n{content}\n", content.len()),
            None => format!("D {path}\n"),
        };
    }
    script += "\nget-mark :1\n";
    let id = output(git(git_dir).args(["fast-import", "--quiet", "--force"]), script.as_bytes());
    assert!(!id.is_empty(), "git could not commit to {reference}");
    String::from_utf8(id).unwrap().trim().to_owned()
}

pub fn point(git_dir: &Path, reference: &str, commit: &str) {
    text(git(git_dir).args(["update-ref", reference, commit]));
}

pub fn tip(git_dir: &Path, branch: &str) -> String {
    std::fs::read_to_string(git_dir.join("refs/heads").join(branch)).unwrap().trim().to_owned()
}

pub fn has_commit(git_dir: &Path, id: &str) -> bool {
    text(git(git_dir).args(["cat-file", "-t", id])).trim() == "commit"
}

pub fn file(git_dir: &Path, commit: &str, path: &str) -> String {
    text(git(git_dir).args(["cat-file", "blob", &format!("{commit}:{path}")]))
}

/// Each file that stands in `head` and differs from the merge base, with its hunks.
pub fn patches(git_dir: &Path, base: &str, head: &str) -> Vec<(String, String)> {
    let range = format!("{base}...{head}");
    let diff = text(git(git_dir).args(["-c", "core.quotePath=false", "diff", "-M", &range]));
    let patch_of = |section: &str| {
        let (path, patch) = section.split_once("\n+++ b/")?.1.split_once('\n')?;
        Some((path.trim_end_matches('\t').to_owned(), patch.trim_end_matches('\n').to_owned()))
    };
    diff.split("\ndiff --git ").filter_map(patch_of).collect()
}

/// Runs the CGI program, and returns the content type and the body.
pub fn serve(git_dir: &Path, variables: &[(&str, &str)], body: &[u8]) -> (String, Vec<u8>) {
    let mut backend = git(git_dir);
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", git_dir).env("GIT_HTTP_EXPORT_ALL", "1");
    let answer = output(backend.envs(variables.iter().copied()), body);
    let end = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let headers = String::from_utf8_lossy(&answer[..end]);
    let kind = headers.lines().find_map(|line| line.strip_prefix("Content-Type: "));
    (kind.unwrap_or("text/plain").to_owned(), answer[end + 4..].to_vec())
}
