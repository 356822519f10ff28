//! How a rule asks what a render would be after an edit, or what a registry holds. `review` finds out.

use std::sync::Arc;

use super::Finding;
use crate::discover::Application;
use crate::manifest::{Image, Resource};
use crate::model::{Gap, Snapshot};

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
}

type Judge<'a, T> = Box<dyn FnOnce(T) -> Probe<'a> + Send + 'a>;

impl<'a> Trial<'a> {
    pub fn then(self, judge: impl FnOnce(Effect) -> Probe<'a> + Send + 'a) -> Probe<'a> {
        Probe::Pending(self, Box::new(judge))
    }
}
