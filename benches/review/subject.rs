//! presync on one repository, with a cache of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

pub struct Subject {
    repo: PathBuf,
    home: tempfile::TempDir,
}

pub struct Run {
    pub seconds: f64,
    pub affected: usize,
    pub renderer_runs: usize,
    /// Of presync itself, on Linux.
    pub resident_mib: u64,
}

pub fn git(repo: &Path, args: &[&str]) -> String {
    let output = Command::new("git")
        .arg("-C")
        .arg(repo)
        .args(["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"])
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl Subject {
    pub fn new(repo: &Path) -> Self {
        Self { repo: repo.into(), home: tempfile::tempdir().unwrap() }
    }

    fn command(&self, subcommand: &str, head: &str) -> Command {
        let mut presync = Command::new(
            std::env::var("PRESYNC_BENCH_BINARY")
                .as_deref()
                .unwrap_or(env!("CARGO_BIN_EXE_presync")),
        );
        presync
            .args([subcommand, "--offline", "--format", "json", "--head", head, "--repo"])
            .arg(&self.repo);
        presync.env("XDG_CACHE_HOME", self.home.path()).env("XDG_DATA_HOME", self.home.path());
        presync
    }

    pub fn review(&self, base: &str, head: &str) -> Run {
        self.run(self.command("review", head).args(["--base", base]))
    }

    pub fn check(&self, head: &str) -> Run {
        self.run(&mut self.command("check", head))
    }

    /// Leaves in a folder the files and command of each run of a review, or without `base` of
    /// everything, without short cuts.
    pub fn keep_runs(&self, base: Option<&str>, head: &str, folder: &Path) {
        let mut presync = self.command(if base.is_some() { "review" } else { "apps" }, head);
        presync.args(base.into_iter().flat_map(|base| ["--base", base, "--fail-on", "never"]));
        presync.env("PRESYNC_KEEP_RUNS", folder);
        presync.envs(base.is_none().then_some(("PRESYNC_PLAIN_RUNS", "1")));
        assert!(presync.stdout(Stdio::null()).status().unwrap().success());
    }

    /// By the names that `keep_runs` gives them.
    pub fn cached_runs(&self) -> HashSet<String> {
        let entries = self.home.path().join("presync/outputs").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    fn run(&self, command: &mut Command) -> Run {
        let start = Instant::now();
        let child = command
            .arg("--statistics")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (status, done) = (format!("/proc/{}/status", child.id()), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let watcher = scope.spawn(|| peak_kib(&status, &done));
            let output = child.wait_with_output().unwrap();
            let seconds = start.elapsed().as_secs_f64();
            done.store(true, Ordering::Relaxed);
            let said = String::from_utf8_lossy(&output.stderr);
            let report: Value =
                serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{said}"));
            let renderer_runs = said
                .trim_start_matches("renderer runs: ")
                .split(',')
                .next()
                .unwrap()
                .parse()
                .unwrap();
            Run {
                seconds,
                affected: report["applications"].as_array().unwrap().len(),
                renderer_runs,
                resident_mib: watcher.join().unwrap() >> 10,
            }
        })
    }
}

fn peak_kib(status: &str, done: &AtomicBool) -> u64 {
    let read = || {
        std::fs::read_to_string(status).ok()?.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim().trim_end_matches(" kB").parse().ok()
        })
    };
    let mut peak = 0;
    while !done.load(Ordering::Relaxed) {
        // Not at once, when it would only hold up the program's start.
        std::thread::sleep(Duration::from_millis(20));
        peak = read().unwrap_or(peak);
    }
    peak
}
