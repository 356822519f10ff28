//! On other systems only the environment and the time are bounded.

use std::path::Path;

use super::Enforcement;

pub fn confine(_workspace: &Path, _programs: &[&Path]) -> Enforcement {
    Enforcement::default()
}

pub fn shut_out(_hidden: &[std::path::PathBuf], _own: &[&Path]) {}

pub fn bound(_process: rustix::process::Pid) {}

pub fn scratch_file() -> std::io::Result<std::fs::File> {
    tempfile::tempfile()
}
