//! Beside flate and flux-schema, as they are on the PATH.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::generate;
use crate::subject::{Subject, git};
use crate::table::{faster, median};

const REPEATS: usize = 9;

pub fn rows() {
    let has = |program| Command::new(program).arg("--help").output().is_ok();
    let work = "One of 200 Flux Kustomizations, warm, against `flate diff`";
    match has("flate") {
        true => flate(work),
        false => println!("| {work} | not measured: it is not on the PATH | | |"),
    }
    let work = "`check` of 5,000 plain manifests, cold, against `flux-schema validate`";
    match std::env::var("FLUX_SCHEMA_CATALOG").ok().filter(|_| has("flux-schema")) {
        Some(catalog) => flux_schema(work, &catalog),
        None => {
            println!("| {work} | not measured: it needs the PATH and `FLUX_SCHEMA_CATALOG` | | |")
        }
    }
}

fn flate(work: &str) {
    let (repo, scratch) = (generate::flux(200, REPEATS), tempfile::tempdir().unwrap());
    let (subject, base) = (Subject::new(repo.path()), scratch.path().join("base"));
    git(repo.path(), &["worktree", "add", "-q", "--detach", base.to_str().unwrap(), "main"]);
    let (own, other): (Vec<_>, Vec<_>) = (0..REPEATS)
        .map(|push| {
            let head = format!("one-{push}");
            git(repo.path(), &["checkout", "-q", &head]);
            let mut flate = Command::new("flate");
            flate
                .args(["diff", "ks", "--path", "clusters", "--path-orig"])
                .arg(base.join("clusters"));
            flate.env("XDG_CACHE_HOME", scratch.path());
            let run = subject.review("main", &head);
            assert_eq!(run.affected, 1);
            (run.seconds, timed(&mut flate, repo.path(), &format!("nginx:1.27.{}", push + 1)))
        })
        .unzip();
    faster(work, median(own), median(other), 1.0);
}

fn flux_schema(work: &str, catalog: &str) {
    let repo = generate::plain(50, 100);
    let (own, other): (Vec<_>, Vec<_>) = (0..REPEATS)
        .map(|_| {
            let mut peer = Command::new("flux-schema");
            peer.args(["validate", "apps", "--schema-location", catalog]);
            let run = Subject::new(repo.path()).check("main");
            assert_eq!(run.affected, 50);
            (run.seconds, timed(&mut peer, repo.path(), "Valid: 5000"))
        })
        .unzip();
    faster(work, median(own), median(other), 1.0);
}

/// `proof` shows that it did the work.
fn timed(command: &mut Command, folder: &Path, proof: &str) -> f64 {
    let start = Instant::now();
    let output = command.current_dir(folder).output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(said.contains(proof), "{command:?}: {said}");
    seconds
}
