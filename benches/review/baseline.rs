//! What a team scripts today: render every application on all cores, then `diff`.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use rayon::prelude::*;

use crate::subject::{Subject, git};

/// A checkout of one commit. Making it is not timed.
pub struct Baseline {
    scratch: tempfile::TempDir,
    folders: Vec<String>,
}

impl Baseline {
    pub fn of(subject: &Subject, repo: &Path, commit: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (files, index) = (scratch.path().join("files"), scratch.path().join("index"));
        for name in ["files", "output"] {
            std::fs::create_dir(scratch.path().join(name)).unwrap();
        }
        let store = git(repo, &["rev-parse", "--absolute-git-dir"]);
        // A partial clone may lack some blobs, so the checkout may fail for those files.
        for args in [["read-tree", commit], ["checkout-index", "--all"]] {
            let mut git = Command::new("git");
            git.env("GIT_DIR", store.trim())
                .env("GIT_WORK_TREE", &files)
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_NO_LAZY_FETCH", "1");
            git.current_dir(&files).args(args).stderr(Stdio::null()).status().unwrap();
        }
        Self { scratch, folders: subject.folders(commit) }
    }

    /// In seconds.
    pub fn render(&self) -> f64 {
        let start = Instant::now();
        self.folders.par_iter().with_max_len(1).enumerate().for_each(|(index, folder)| {
            let path = self.scratch.path().join("files").join(folder);
            let args: &[&str] = match () {
                () if ["kustomization.yaml", "kustomization.yml"]
                    .iter()
                    .any(|name| path.join(name).exists()) =>
                {
                    &[
                        "kustomize",
                        "build",
                        "--enable-helm",
                        "--load-restrictor=LoadRestrictionsNone",
                    ]
                }
                () if path.join("Chart.yaml").exists() => &["helm", "template", "release"],
                () => return,
            };
            let output =
                File::create(self.scratch.path().join(format!("output/{index}.yaml"))).unwrap();
            assert!(
                Command::new(args[0])
                    .args(&args[1..])
                    .arg(path)
                    .stdout(output)
                    .stderr(Stdio::null())
                    .status()
                    .unwrap()
                    .success(),
                "{folder}"
            );
        });
        start.elapsed().as_secs_f64()
    }

    pub fn diff(&self, other: &Self) -> f64 {
        let start = Instant::now();
        Command::new("diff")
            .arg("-ru")
            .args([self, other].map(|side| side.scratch.path().join("output")))
            .stdout(Stdio::null())
            .status()
            .unwrap();
        start.elapsed().as_secs_f64()
    }
}
