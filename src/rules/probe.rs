//! How a rule asks what a render would be after an edit, or what a registry holds. `review` finds out.

use std::sync::Arc;

use super::Finding;
use crate::discover::Application;
use crate::manifest::{Image, Resource};
use crate::model::{ChartKeys, Gap, Release, Snapshot, Variation};

/// Another text for one file. The applications are rendered with it until one comes out different.
pub struct Trial<'a> {
    pub snapshot: &'a Snapshot,
    pub file: String,
    pub text: String,
    pub applications: Vec<&'a Arc<Application>>,
}

pub enum Effect {
    None,
    /// What the first application that differs has then. Nothing, if it is not rendered in full.
    Differs(Vec<Arc<Resource>>),
}

/// Findings, or the question that they still depend on.
pub enum Probe<'a> {
    Done(Vec<Finding>),
    Pending(Trial<'a>, Judge<'a, Effect>),
    /// Whether the image exists. The judge is not called if its registry may not be asked.
    Asking {
        image: Image,
        position: usize,
        judge: Judge<'a, Result<bool, Gap>>,
    },
    /// Which keys each chart reads, if it is in sight.
    Reading(Vec<Release<'a>>, Judge<'a, Vec<Option<Arc<ChartKeys>>>>),
    Varying(Vec<Variation<'a>>, Judge<'a, Vec<Rendered>>),
}

/// `None` if it is not rendered in full.
pub type Rendered = Option<Vec<Arc<Resource>>>;

impl<'a> Probe<'a> {
    pub fn reading(
        releases: Vec<Release<'a>>,
        judge: impl FnOnce(Vec<Option<Arc<ChartKeys>>>) -> Self + Send + 'a,
    ) -> Self {
        Self::Reading(releases, Box::new(judge))
    }

    pub fn varying(
        variations: Vec<Variation<'a>>,
        judge: impl FnOnce(Vec<Rendered>) -> Self + Send + 'a,
    ) -> Self {
        Self::Varying(variations, Box::new(judge))
    }
}

type Judge<'a, T> = Box<dyn FnOnce(T) -> Probe<'a> + Send + 'a>;

impl<'a> Trial<'a> {
    pub fn then(self, judge: impl FnOnce(Effect) -> Probe<'a> + Send + 'a) -> Probe<'a> {
        Probe::Pending(self, Box::new(judge))
    }
}
