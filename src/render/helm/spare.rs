//! Keeps from helm the files of a chart that no template can read, such as another environment's
//! values. A change to those then costs no run, and a template that copies its context is quicker.

use std::cell::LazyCell;
use std::sync::Arc;

use super::values;
use crate::git::path;
use crate::locks::once;
use crate::manifest::Value;
use crate::render::job::Job;
use crate::render::keys::file_reads;
use crate::render::workspace::Workspace;

/// What helm reads itself, at the top of a chart.
const FOR_HELM: [&str; 10] = [
    "Chart.yaml",
    "Chart.lock",
    "requirements.yaml",
    "requirements.lock",
    "values.yaml",
    "values.schema.json",
    ".helmignore",
    "templates",
    "charts",
    "crds",
];
/// helm refuses a chart with a larger file, read or not.
const LARGEST_BYTES: usize = 5 << 20;

pub fn leave_out(job: &Job, workspace: &mut Workspace, args: &[String]) {
    let files_in = |folder| {
        let all = workspace.files.iter();
        all.filter_map(move |(file, content)| Some((path::within(file, folder)?, content)))
    };
    let is_for_templates = |(name, content): &(&str, &Vec<u8>)| {
        !FOR_HELM.iter().any(|own| path::within(name, own).is_some())
            && content.len() < LARGEST_BYTES
            && !args.contains(&format!("--values=chart/{name}"))
    };
    let mut spare = Vec::from_iter(files_in("chart").filter(is_for_templates).map(|own| own.0));
    if spare.is_empty() {
        return;
    }
    let templates = || files_in("chart/templates").map(|(_, content)| content.as_slice());
    let mut hash = blake3::Hasher::new();
    templates().for_each(|own| _ = hash.update(&own.len().to_le_bytes()).update(own));
    let read = || Arc::new(file_reads(templates()));
    let reads = once(&job.outputs.file_reads, &hash.finalize().to_hex(), read);

    // A subchart lends its parent values, and may write to them.
    let has_subcharts = files_in("chart/charts").next().is_some();
    let merged = LazyCell::new(|| values::merged(workspace, args).filter(|_| !has_subcharts));
    let paths = reads.given(&|keys| {
        let first = keys.first()?;
        let sets_it =
            |own: &String| own.starts_with("--set") && own.replace('\\', "").contains(first);
        let all = merged.as_ref().filter(|_| !args.iter().any(sets_it))?;
        keys.iter().fold(all, |value: &Value, key| &value[key]).as_str().map(String::from)
    });
    spare.retain(|name| !paths.has(name));
    for file in Vec::from_iter(spare.into_iter().map(|name| path::child("chart", name))) {
        workspace.files.remove(&file);
    }
}
