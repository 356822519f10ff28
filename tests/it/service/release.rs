//! The files of a release, and how the action gets presync from them.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::json;

use super::fixtures::{assert_says, succeeds};
use super::runner::{Runner, SOURCE};
use crate::review::site::{Site, found};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn release(folder: &Path, args: &[&str]) -> std::io::Result<Output> {
    Command::new(format!("{SOURCE}/scripts/release")).args(args).env("DIST", folder).output()
}

pub fn pack(binary: &Path, folder: &Path) {
    succeeds(release(folder, &["archive", binary.to_str().unwrap()]));
    succeeds(release(folder, &["checksums"]));
}

pub fn archive_in(folder: &Path) -> PathBuf {
    let mut files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.find(|file| file.extension().is_some_and(|ending| ending == "gz")).unwrap()
}

/// At the addresses that GitHub gives them.
pub fn serve(folder: &Path) -> Site {
    let folder = folder.to_owned();
    Site::new(move |path, _| {
        let rest = path.strip_prefix("/owner/presync/releases/")?;
        let by_tag = rest.strip_prefix(&format!("download/v{VERSION}/"));
        std::fs::read(folder.join(by_tag.or(rest.strip_prefix("latest/download/"))?))
            .ok()
            .map(found)
    })
}

/// Gives the step's status, whether it called cargo, and whether presync is there.
fn install(site: &Site) -> (i32, bool, bool) {
    let runner = Runner::new(json!({}));
    let cargo = runner.path().join("cargo");
    std::fs::write(&cargo, "#!/bin/sh\necho \"cargo $1\"\n").unwrap();
    std::fs::set_permissions(cargo, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", runner.path().display(), std::env::var("PATH").unwrap());
    let runner = runner.with("PATH", path).with("GITHUB_SERVER_URL", &site.url);
    let (status, printed) = runner.step("install");
    (status, printed.contains("cargo install"), runner.path().join("presync/bin/presync").exists())
}

#[test]
fn the_action_builds_only_without_a_release_of_its_own_source_and_stops_at_a_wrong_checksum() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, site) = (scratch.path(), serve(scratch.path()));
    assert_eq!(install(&site), (0, true, false));
    pack("/usr/bin/true".as_ref(), folder);
    assert_eq!(install(&site), (0, false, true));

    let mut repack = Command::new("sh");
    let script = "tar -xzf $0 && echo other >SOURCE && tar -czf $0 presync SOURCE";
    succeeds(repack.args(["-c", script]).arg(archive_in(folder)).current_dir(folder).output());
    assert_eq!(install(&site), (2, false, false));
    succeeds(release(folder, &["checksums"]));
    assert_eq!(install(&site), (0, true, false));
}

#[test]
fn the_chart_of_a_release_names_its_image_and_has_the_version_of_the_tag() {
    let scratch = tempfile::tempdir().unwrap();
    succeeds(release(scratch.path(), &["check", &format!("v{VERSION}")]));
    assert!(!release(scratch.path(), &["check", "v0.0.0"]).unwrap().status.success());
    succeeds(release(scratch.path(), &["chart", "registry.example.test/presync"]));
    let chart = scratch.path().join(format!("presync-{VERSION}.tgz"));
    let manifests = succeeds(Command::new("helm").arg("template").arg(chart).output());
    assert_says(&manifests, &[&format!("image: registry.example.test/presync:{VERSION}")]);
}
