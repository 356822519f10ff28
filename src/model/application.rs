//! What rules may know of an application's render.

use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::{Resource, ResourceId};
use crate::render::{Failure, Gap, Input, NeededOption, Source, Substitution, UnreadField};

impl Application {
    /// Whether `resources` is all that the controller will apply.
    pub fn is_seen_whole(&self) -> bool {
        self.render.is_complete()
    }

    pub fn resources(&self) -> &[Arc<Resource>] {
        &self.render.resources
    }

    /// Whether both have the very same render, which needs no comparing.
    pub fn renders_as(&self, other: &Self) -> bool {
        self.render.is_same_as(&other.render)
    }

    /// Whether it fails, or lacks a piece that its other version had.
    pub fn sees_less_than(&self, other: Option<&Arc<Self>>) -> bool {
        let known = other.map_or(&[][..], |other| other.gaps());
        self.failure().is_some() || self.gaps().iter().any(|gap| !known.contains(gap))
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.render.failure.as_ref()
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.render.gaps
    }

    pub fn lacks_chart(&self, chart: &str) -> bool {
        let is_it = |gap: &Gap| matches!(gap, Gap::Chart { name, .. } if name == chart);
        self.render.known().gaps.iter().any(is_it)
    }

    /// For a chart, beside its defaults. It is told without reading the declaration.
    pub fn may_have_values(&self) -> bool {
        self.recipe.sources.iter().any(|source| match source {
            Source::Helm(helm) => !helm.values.is_empty(),
            other => matches!(other, Source::Stopped { .. }),
        })
    }

    pub fn reads(&self, file: &str) -> bool {
        self.render.known().reads(file)
    }

    pub fn inputs(&self) -> &[Input] {
        &self.render.known().inputs
    }

    /// Outermost first.
    pub fn kustomizations(&self) -> &[String] {
        &self.render.known().kustomizations
    }

    pub fn substitutions(&self) -> &[Substitution] {
        &self.render.substitutions
    }

    pub fn unread_fields(&self) -> &[UnreadField] {
        &self.render.known().unread_fields
    }

    pub fn encrypted_secrets(&self) -> &[ResourceId] {
        &self.render.encrypted_secrets
    }

    pub fn needed_options(&self) -> &[NeededOption] {
        &self.render.known().needs_options
    }
}
