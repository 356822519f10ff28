//! A search of the history, which goes on beside other work.

use std::io::Read;
use std::process::{Child, Stdio};

use super::objects::Objects;

/// How far back it goes.
const DEPTH: usize = 300;

pub struct Commit {
    pub id: String,
    pub date: String,
    pub subject: String,
    pub body: String,
}

/// Dropping it ends the search.
pub struct Log(Option<Child>);

impl Log {
    pub(super) fn start(objects: &Objects, tip: &str, files: &[&str], most: usize) -> Self {
        let mut git = objects.command();
        git.args([
            "log",
            "--first-parent",
            "--no-show-signature",
            "--no-follow",
            "--ignore-missing",
        ])
        .args(["-z", "--format=%H%x00%cs%x00%s%x00%b", &format!("--max-count={most}")])
        .args([tip, &format!("^{tip}~{DEPTH}"), "--"])
        .args(files);
        Self(
            files
                .first()
                .and_then(|_| git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()),
        )
    }

    /// Newest first. None if git fails.
    pub fn commits(mut self) -> Vec<Commit> {
        let listing = self.listing().unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<_> = listing.trim().split('\0').map(String::from).collect();
        let commit = |[id, date, subject, body]: [String; 4]| Commit { id, date, subject, body };
        fields.as_chunks().0.iter().cloned().map(commit).collect()
    }

    fn listing(&mut self) -> Option<Vec<u8>> {
        let (child, mut listing) = (self.0.as_mut()?, Vec::new());
        child.stdout.take()?.read_to_end(&mut listing).ok()?;
        child.wait().ok()?.success().then_some(listing)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
