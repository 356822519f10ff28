//! A place in a kustomization, for faults to point at.

use crate::manifest::{FieldPath, Node};
use crate::render::job::{Job, Mount};
use crate::render::{NeededOption, Stop};

/// The kustomization that is being read.
pub struct Site<'a> {
    pub mount: &'a Mount,
    pub folder: &'a str,
    pub file: &'a str,
    pub node: Option<&'a Node>,
    /// Its resources are plugin configurations for the kustomization in this folder.
    pub plugins_for: Option<&'a str>,
}

impl Site<'_> {
    fn line_of(&self, field: &FieldPath) -> usize {
        self.node.map_or(1, |node| node.span_of(field).line)
    }

    pub fn fault(&self, field: &FieldPath, target: &str, cause: String) -> Stop {
        match self.node.and_then(|node| node.get(field)) {
            Some(_) => self.mount.fault(self.file, self.line_of(field), cause),
            None => Stop::declared(target, cause),
        }
    }

    pub fn needs_option(&self, job: &mut Job, field: &FieldPath, option: &str) {
        if self.mount.is_here() {
            let (option, file) = (option.into(), self.file.into());
            job.render.needs_options.push(NeededOption { option, file, line: self.line_of(field) });
        }
    }
}
