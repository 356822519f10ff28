//! What a team scripts today: render every application on all cores, then `diff`. So that it builds
//! the same applications, it repeats the runs that presync makes when it renders everything.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use rayon::prelude::*;
use serde_json::Value;

use crate::subject::Subject;
use crate::table::median;

pub struct Baseline {
    /// Of base and head.
    sides: [Side; 2],
    _scratch: tempfile::TempDir,
}

struct Side {
    /// The folder and the command of each.
    runs: Vec<(PathBuf, Vec<String>)>,
    printed: PathBuf,
}

impl Baseline {
    pub fn of(subject: &Subject, base: &str, head: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let sides = [("base", base), ("head", head)].map(|(side, commit)| {
            let (runs, printed) =
                (scratch.path().join(side), scratch.path().join(format!("{side}.out")));
            [&runs, &printed].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
            subject.keep_runs(None, commit, &runs);
            let runs = runs.read_dir().unwrap().map(|run| prepared(run.unwrap().path())).collect();
            Side { runs, printed }
        });
        Self { sides, _scratch: scratch }
    }

    pub fn seconds(&self) -> f64 {
        let start = Instant::now();
        for Side { runs, printed } in &self.sides {
            runs.par_iter().with_max_len(1).for_each(|(folder, words)| {
                run(&mut Command::new(&words[0]), folder, words, printed)
            });
        }
        let mut diff = Command::new("diff");
        diff.arg("-ruN").args(self.sides.iter().map(|side| &side.printed));
        diff.stdout(Stdio::null()).status().unwrap();
        start.elapsed().as_secs_f64()
    }
}

/// The floor of a review: these of its runs as presync makes them, on all cores, with no presync around them.
pub fn renderers_alone(subject: &Subject, pair: &[&str], made: &HashSet<String>) -> f64 {
    let (runs, printed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    subject.keep_runs(Some(pair[0]), pair[1], runs.path());
    let kept = made.iter().map(|key| runs.path().join(key)).filter(|folder| folder.exists());
    let mut all: Vec<_> = kept.map(|folder| (command_in(&folder), folder)).collect();
    let timed = |(words, folder): &(Vec<String>, PathBuf)| {
        let start = Instant::now();
        run(Command::new(&words[0]).env("GOGC", "400"), folder, words, printed.path());
        start.elapsed()
    };
    // A long run that started last would leave cores idle, and make the floor look higher than it is.
    all.sort_by_cached_key(|own| Reverse(timed(own)));
    let round = || {
        let start = Instant::now();
        all.iter().par_bridge().for_each(|own| _ = timed(own));
        start.elapsed().as_secs_f64()
    };
    median([round(), round(), round()])
}

fn json(file: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn command_in(folder: &Path) -> Vec<String> {
    serde_json::from_value(json(&folder.join("command.json")).unwrap()).unwrap()
}

/// A script does not ask kustomize where each object came from.
fn prepared(folder: PathBuf) -> (PathBuf, Vec<String>) {
    let words = command_in(&folder);
    for name in ["kustomization.yaml", "kustomization.yml", "Kustomization"] {
        let file = folder.join(&words[2]).join(name);
        if let Some(Value::Object(mut fields)) = json(&file) {
            fields.remove("buildMetadata");
            fs::write(file, Value::Object(fields).to_string()).unwrap();
        }
    }
    (folder, words)
}

fn run(command: &mut Command, folder: &Path, words: &[String], printed: &Path) {
    let output = File::create(printed.join(folder.file_name().unwrap())).unwrap();
    command.args(&words[1..]).current_dir(folder).stdout(output).stderr(Stdio::null());
    assert!(command.status().unwrap().success(), "{words:?}");
}
