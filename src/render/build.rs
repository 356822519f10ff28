//! Renders each source of a recipe, and joins the results as a controller does.

use std::sync::Arc;

use super::job::Job;
use super::objects::{self, Object};
use super::{
    Flaw, Gap, Limit, Outline, Recipe, Render, Source, Stop, directory, helm, kustomize, substitute,
};
use crate::budget::Budget;
use crate::limits;
use crate::manifest::{Origin, Value};

pub fn run(mut job: Job, recipe: &Recipe) -> Render {
    let mut objects: Vec<Object> = Vec::new();
    for (index, source) in recipe.sources.iter().enumerate() {
        match objects_of(&mut job, source).and_then(|found| all_typed(&job, found)) {
            Ok(mut found) => {
                found.iter_mut().for_each(|object| object.origin.source = index);
                // Of two sources that give one resource, Argo CD takes the later.
                objects.retain(|earlier| !found.iter().any(|later| later.has_identity_of(earlier)));
                objects.extend(found);
            }
            Err(Stop::Gap(gap)) => job.render.gaps.push(gap),
            Err(Stop::Failure(failure)) => drop(job.render.failure.get_or_insert(failure)),
        }
    }
    if objects.len() > limits::RESOURCES_PER_APPLICATION {
        job.render.gaps.push(Gap::Limit(Limit::Resources));
    } else if job.render.failure.is_none() {
        let budget = substitute::budget();
        objects.into_iter().for_each(|object| keep(&mut job, object, recipe, &budget));
        job.render.gaps.extend(budget.check().err().map(Gap::from));
    }
    if let Some(outline) = &mut job.render.outline {
        let of_other_sources = std::mem::take(&mut job.render.resources);
        outline.merge(Outline::of(of_other_sources.iter().map(|own| &own.id)));
    }
    job.render.inputs.sort();
    job.render.inputs.dedup();
    job.render.gaps.sort();
    job.render.gaps.dedup();
    job.render
}

/// Both renderers print an object without an `apiVersion`, which no controller can apply.
fn all_typed(job: &Job, found: Vec<Object>) -> Result<Vec<Object>, Stop> {
    let untyped = found.iter().find_map(|object| Some((object, object.missing_key()?)));
    let Some((object, key)) = untyped else { return Ok(found) };
    let Some(file) = &object.origin.file else {
        return Err(Stop::declared("", format!("an object has no `{key}`")));
    };
    let line = match objects::flaw_of(&job.here.tree.text(file).unwrap_or_default()) {
        Some(Flaw::Lacks { line, .. }) => line,
        _ => 0,
    };
    Err(Stop::at(file, line, format!("an object in `{file}` has no `{key}`")))
}

fn keep(job: &mut Job, mut object: Object, recipe: &Recipe, budget: &Budget) {
    let is_encrypted = object.body["sops"].is_object();
    objects::hide_encrypted(&mut object.body);
    let index = job.render.resources.len();
    let substitutions = recipe
        .variables
        .as_ref()
        .map(|variables| substitute::apply(&mut object.body, variables, index, budget));
    add_metadata(&mut object.body, &recipe.common_metadata);
    if let Some(resource) = object.into_resource() {
        job.render.substitutions.extend(substitutions.into_iter().flatten());
        let is_secret = is_encrypted && resource.is("", "Secret");
        job.render.encrypted_secrets.extend(is_secret.then(|| resource.id.clone()));
        job.render.resources.push(Arc::new(resource));
    }
}

fn add_metadata(body: &mut Value, common: &Value) {
    let Some(Value::Object(metadata)) = body.get_mut("metadata") else { return };
    for place in ["labels", "annotations"] {
        let Some(common) = common[place].as_object() else { continue };
        let mut all = metadata.get(place).and_then(Value::as_object).cloned().unwrap_or_default();
        all.extend(common.clone());
        metadata.insert(place.into(), all.into());
    }
}

fn objects_of(job: &mut Job, source: &Source) -> Result<Vec<Object>, Stop> {
    match source {
        Source::File(file) => directory::read_file(job, &job.here.clone(), file),
        Source::Directory(directory) => directory::render(job, directory),
        // A build stops at its first fault, and the files after that one concern it too.
        Source::Kustomize(source) => kustomize::render(job, source).inspect_err(|_| {
            source.at.here().into_iter().for_each(|root| kustomize::note_named(job, root))
        }),
        Source::Objects { bodies, file } => {
            let origin = Origin { file: file.clone(), generated: true, source: 0 };
            Ok(objects::of_values(bodies.clone(), &origin))
        }
        Source::Helm(helm) => helm::render(job, helm),
        Source::Stopped { stop, folder } => {
            if let Some(folder) = folder {
                kustomize::note_reachable(job, folder);
            }
            Err(stop.clone())
        }
    }
}
