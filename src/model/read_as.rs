//! What a file is to an application that reads it.

use super::{Entry, Snapshot};
use crate::discover::Application;
use crate::git::path;
use crate::render::{Source, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadAs {
    /// Applied as it is written.
    Manifest,
    Kustomization,
    /// Built by kustomize.
    Resource,
    Patch,
    Values,
}

impl Snapshot {
    /// `None` for a template, and for a file that is only data to the renderer.
    pub fn read_as(&self, application: &Application, file: &str) -> Option<ReadAs> {
        let sources = &application.recipe.sources;
        let is_applied = application.resources().iter().any(|resource| {
            resource.origin.file.as_deref() == Some(file)
                && matches!(
                    sources.get(resource.origin.source),
                    Some(Source::Directory(_) | Source::File(_))
                )
        });
        let survey = &self.deployment.survey;
        let is_default =
            path::name(file) == "values.yaml" && survey.chart_folders.contains(path::parent(file));
        if is_applied {
            Some(ReadAs::Manifest)
        } else if application.kustomizations().iter().any(|own| own == file) {
            Some(ReadAs::Kustomization)
        } else if is_default || sources.iter().any(|source| has_values_in(source, file)) {
            Some(ReadAs::Values)
        } else {
            let is_built = sources.iter().any(|source| matches!(source, Source::Kustomize(_)));
            is_built.then(|| self.read_by_kustomize(application, file))?
        }
    }

    fn read_by_kustomize(&self, application: &Application, file: &str) -> Option<ReadAs> {
        let names_it = |entry: &Entry| entry.files.iter().any(|own| own == file);
        for own in application.kustomizations().iter().filter_map(|own| self.kustomization(own)) {
            if own.values_files().iter().any(|values| values == file) {
                return Some(ReadAs::Values);
            }
            if let Some(entry) = own.entries().into_iter().find(names_it) {
                return (!entry.is_generator()).then_some(ReadAs::Patch);
            }
        }
        self.deployment.survey.chart_above(file).is_none().then_some(ReadAs::Resource)
    }
}

impl Application {
    /// Whether it has only plain manifests, and none of them has a key twice.
    pub fn is_known_to_repeat_no_key(&self) -> bool {
        self.recipe.sources.iter().all(|own| matches!(own, Source::Directory(_)))
            && !self.render.repeats_keys
    }
}

fn has_values_in(source: &Source, file: &str) -> bool {
    let is_it =
        |values: &Values| matches!(values, Values::File { at, .. } if at.here() == Some(file));
    matches!(source, Source::Helm(helm) if helm.values.iter().any(is_it))
}
