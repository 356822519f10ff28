//! Holds this build to every release: what was written against one still works, and what one stored
//! still opens. Each folder of `tests/released` was written by that release, and is never edited.

mod fingerprints;
mod interface;
mod sample;
mod stored;

use std::path::{Path, PathBuf};

use crate::service::database::{Database, on_both_databases};
use crate::service::fixtures::binary;

on_both_databases!(a_released_database_opens_whole_and_its_dismissals_match);

fn releases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let found: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!found.is_empty());
    found
}

fn read(release: &Path, name: &str) -> String {
    std::fs::read_to_string(release.join(name)).unwrap()
}

fn write(release: &Path, name: &str, json: &impl serde::Serialize) {
    std::fs::write(release.join(name), serde_json::to_string_pretty(json).unwrap() + "\n").unwrap();
}

#[test]
fn every_released_flag_rule_field_and_route_is_still_there() {
    releases().iter().for_each(|release| interface::hold(release));
}

#[test]
fn every_rule_gives_its_released_fingerprints() {
    releases().iter().for_each(|release| fingerprints::hold_rules(release));
}

#[test]
fn a_released_baseline_matches_under_released_settings() {
    releases().iter().for_each(|release| fingerprints::hold_baseline(release));
}

fn a_released_database_opens_whole_and_its_dismissals_match(database: Database) {
    let fresh = if database.is_postgres() { Database::postgres } else { Database::sqlite };
    let databases = std::iter::once(database).chain(std::iter::repeat_with(fresh));
    releases()
        .iter()
        .zip(databases)
        .for_each(|(release, database)| stored::hold(release, &database));
}

/// `RECORD_INTO` names the folder to keep, and `RECORD_BINARY` a build other than this one.
#[test]
#[ignore = "for a release"]
fn record_a_release() {
    let scratch = tempfile::tempdir().unwrap();
    let named = |variable| std::env::var_os(variable).map(PathBuf::from);
    let release =
        std::path::absolute(named("RECORD_INTO").unwrap_or(scratch.path().into())).unwrap();
    let released = named("RECORD_BINARY").unwrap_or(binary().into());
    std::fs::create_dir_all(&release).unwrap();
    std::fs::write(release.join(sample::SETTINGS_FILE), sample::SETTINGS).unwrap();
    interface::record(&released, &release);
    fingerprints::record(&released, &release);
    interface::hold(&release);
    fingerprints::hold_rules(&release);
    fingerprints::hold_baseline(&release);
    for database in [Database::sqlite, Database::postgres] {
        stored::record(&released, &release, &database());
        stored::hold(&release, &database());
    }
}
