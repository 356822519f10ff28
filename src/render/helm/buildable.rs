//! Whether the controller can build a chart's dependencies, which presync gathers more leniently.

use super::chart::ChartFiles;
use super::lock;
use crate::git::path;
use crate::manifest::{self, FieldPath, Value, ValueExt};
use crate::patterns;
use crate::render::job::{Job, Mount};
use crate::render::{Client, HeldByLock, Stop, version};

pub fn check(
    job: &mut Job,
    mount: &Mount,
    folder: &str,
    chart: &ChartFiles,
    client: Client,
) -> Result<(), Stop> {
    // With every dependency in `charts/`, nothing is built.
    if chart.not_vendored.is_empty() {
        return Ok(());
    }
    let list = if chart.has("requirements.yaml") { "requirements.yaml" } else { "Chart.yaml" };
    let (file, lock_file) = (path::child(folder, list), list.replace(".yaml", ".lock"));
    let text = mount.tree.text(&file).unwrap_or_default();
    let listed = value_of(&text);
    let dependencies = listed.items_at("dependencies");
    // Whoever installs a chart by hand may well update the lock first.
    let lock = match client == Client::Helm || is_ignored(chart, &lock_file) {
        true => Value::Null,
        false => value_of(&chart.text(&lock_file)),
    };
    let update = "Run `helm dependency update`, and commit the lock";
    if client == Client::Argo && lock.is_object() && lock::is_stale(&lock, dependencies) {
        let cause = format!("`{lock_file}` was written for other dependencies than `{file}` lists");
        return Err(mount.fault(&file, 0, format!("{cause}. {update}")));
    }
    for (index, dependency) in dependencies.iter().enumerate() {
        let name = dependency.str_at("name").unwrap_or_default();
        if !chart.not_vendored.contains(name) {
            continue;
        }
        let locked = lock::entry(&lock, dependencies, index);
        let outdated = locked.filter(|entry| mount.is_here() && !lock::fits(entry, dependency));
        job.render.held_by_lock.extend(outdated.map(|entry| HeldByLock {
            name: name.into(),
            version: entry.text_at("version").unwrap_or_default(),
            file: file.clone(),
            line: line_of_version(&text, index),
        }));
        let Some(beside) = local_chart(folder, dependency) else { continue };
        let found = value_of(&mount.tree.text(&beside).unwrap_or_default());
        let wanted = locked.unwrap_or(dependency).str_at("version");
        let Some((wanted, found)) = wanted.zip(found.str_at("version")) else { continue };
        if !version::is_outside(found, wanted) {
            continue;
        }
        let (asker, remedy) = match locked {
            Some(_) => (path::child(folder, &lock_file), update),
            None => (file.clone(), "Ask for a range that holds it"),
        };
        let cause = format!(
            "`{asker}` asks for `{name}` at `{wanted}`, and `{beside}` has `{found}`. {remedy}"
        );
        return Err(mount.fault(&file, line_of_version(&text, index), cause));
    }
    Ok(())
}

fn value_of(text: &str) -> Value {
    manifest::parse_value(text).unwrap_or_default()
}

fn local_chart(folder: &str, dependency: &Value) -> Option<String> {
    let relative = dependency.str_at("repository")?.strip_prefix("file://")?;
    Some(path::child(&path::join(folder, relative)?, "Chart.yaml"))
}

fn is_ignored(chart: &ChartFiles, file: &str) -> bool {
    let hides = |line: &str| patterns::glob_matches(line.trim().trim_start_matches('/'), file);
    chart.text(".helmignore").lines().any(hides)
}

fn line_of_version(text: &str, index: usize) -> usize {
    let field = FieldPath::of("dependencies").index(index).key("version");
    manifest::parse(text).unwrap_or_default().first().map_or(0, |node| node.span_of(&field).line)
}
