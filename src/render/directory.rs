//! A folder of plain manifests, as Argo CD reads it.

use globset::GlobMatcher;

use super::job::{Job, Mount};
use super::objects::{self, Object};
use super::{Directory, Gap, Stop};
use crate::git::{ReadError, path};
use crate::manifest::{self, Node, Origin};
use crate::patterns;

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub fn render(job: &mut Job, directory: &Directory) -> Result<Vec<Object>, Stop> {
    directory
        .include
        .iter()
        .chain(&directory.exclude)
        .try_for_each(|own| patterns::check_glob(own))?;
    let (mount, folder) = job.open_folder(&directory.at)?;
    job.note(&mount, &folder);
    let is_chosen = chooser(directory);
    let mut found = Vec::new();
    for file in mount.tree.files(&folder) {
        let relative = path::within(file, &folder).unwrap_or(file);
        if directory.recurse && mount.tree.is_submodule(file) {
            job.render.gaps.push(Gap::unreadable(file, ReadError::Outside));
        } else if !directory.recurse && relative.contains('/') || !is_chosen(relative) {
            continue;
        } else if file.ends_with(".jsonnet") {
            job.note_whole(&mount, &folder);
            directory.libraries.iter().for_each(|library| job.note_whole(&mount, library));
            job.render.gaps.push(Gap::Jsonnet(file.into()));
        } else if path::is_manifest(file) {
            match read_file(job, &mount, file) {
                Ok(objects) => found.extend(objects),
                Err(Stop::Gap(gap)) => job.render.gaps.push(gap),
                // The other files are still read, so that a change to one is known to concern it.
                Err(Stop::Failure(failure)) => drop(job.render.failure.get_or_insert(failure)),
            }
        }
    }
    Ok(found)
}

/// Whether `include` and `exclude` let a path below the folder through.
pub fn chooser(directory: &Directory) -> impl Fn(&str) -> bool {
    let (include, exclude) = (matcher(&directory.include), matcher(&directory.exclude));
    move |relative| {
        let matches =
            |glob: &Option<GlobMatcher>| glob.as_ref().is_some_and(|glob| glob.is_match(relative));
        (directory.include.is_none() || matches(&include)) && !matches(&exclude)
    }
}

fn matcher(pattern: &Option<String>) -> Option<GlobMatcher> {
    patterns::glob(pattern.as_deref()?, false).ok()
}

pub fn read_file(job: &mut Job, mount: &Mount, file: &str) -> Result<Vec<Object>, Stop> {
    let Some(text) = job.read_text(mount, file)?.filter(|text| !text.contains(SKIP_MARK)) else {
        return Ok(Vec::new());
    };
    let origin = Origin {
        file: mount.tree.resolve(file).ok().filter(|_| mount.is_here()),
        ..Origin::default()
    };
    // Argo CD passes over what it cannot read, unless it looks like a manifest.
    let looks_like_one = ["apiVersion", "kind", "metadata"].iter().all(|key| text.contains(key));
    let documents = match manifest::parse(&text) {
        Err(error) if looks_like_one => return Err(syntax_fault(mount, file, &error)),
        parsed => parsed.unwrap_or_default(),
    };
    let is_kindless = |document: &&Node| {
        document.child("kind").is_none() && document.child("apiVersion").is_some()
    };
    if let Some(kindless) = documents.iter().find(is_kindless).filter(|_| looks_like_one) {
        let cause = format!("an object in `{file}` has no `kind`");
        return Err(mount.fault(file, kindless.span.line, cause));
    }
    job.render.repeats_keys |= documents.iter().any(|own| !own.repeats().is_empty());
    let mut found = objects::of_values(documents.iter().map(Node::to_value).collect(), &origin);
    found.retain(|object| object.body["kind"].is_string());
    job.render.barren.extend(origin.file.filter(|_| found.is_empty()));
    Ok(found)
}

pub fn syntax_fault(mount: &Mount, file: &str, error: &manifest::ParseError) -> Stop {
    mount.fault(file, error.line, format!("`{file}` does not parse at {error}"))
}
