//! A folder of plain manifests, as Argo CD reads it.

use globset::{Glob, GlobMatcher};

use super::job::{Job, Mount};
use super::objects::{self, Object};
use super::{Directory, Gap, Stop};
use crate::git::path;
use crate::manifest::{self, Origin};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub fn render(job: &mut Job, directory: &Directory) -> Result<Vec<Object>, Stop> {
    let (mount, folder) = job.open_folder(&directory.at)?;
    job.note(&mount, &folder);
    let (include, exclude) = (matcher(&directory.include), matcher(&directory.exclude));
    let mut found = Vec::new();
    for file in mount.tree.files(&folder) {
        let relative = path::within(file, &folder).unwrap_or(file);
        let is_chosen = (directory.recurse || !relative.contains('/'))
            && (directory.include.is_none()
                || include.as_ref().is_some_and(|glob| glob.is_match(relative)))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(relative));
        if is_chosen && file.ends_with(".jsonnet") {
            job.note_whole(&mount, &folder);
            job.render.gaps.push(Gap::new(
                format!("`{file}` is jsonnet, which presync does not evaluate"),
                "Commit the rendered manifests to have them checked.",
            ));
        } else if is_chosen && path::is_manifest(file) {
            match read_file(job, &mount, file) {
                Ok(objects) => found.extend(objects),
                Err(Stop::Gap(gap)) => job.render.gaps.push(gap),
                Err(failure) => return Err(failure),
            }
        }
    }
    Ok(found)
}

fn matcher(pattern: &Option<String>) -> Option<GlobMatcher> {
    Some(Glob::new(pattern.as_deref()?).ok()?.compile_matcher())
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
    if !["apiVersion", "kind", "metadata"].iter().all(|key| text.contains(key)) {
        return Ok(objects::parse(&text, &origin).unwrap_or_default());
    }
    let found =
        objects::parse(&text, &origin).map_err(|error| syntax_fault(mount, file, &error))?;
    let documents = manifest::parse(&text).unwrap_or_default();
    match documents
        .iter()
        .find(|document| document.child("kind").is_none() && document.child("apiVersion").is_some())
    {
        Some(kindless) => Err(mount.fault(
            file,
            kindless.span.line,
            format!("an object in `{file}` has no `kind`"),
        )),
        None => Ok(found),
    }
}

pub fn syntax_fault(mount: &Mount, file: &str, error: &manifest::ParseError) -> Stop {
    mount.fault(file, error.line, format!("`{file}` does not parse at {error}"))
}
