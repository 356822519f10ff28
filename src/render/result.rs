//! What rendering an application gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::git::{Tree, path};
use crate::manifest::Resource;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Render {
    pub resources: Vec<Arc<Resource>>,
    /// Every file and folder that the result depends on, those looked for in vain included.
    pub inputs: Vec<Input>,
    /// The kustomization files that were read, outermost first.
    pub kustomizations: Vec<String>,
    /// Pieces that were out of reach. What they would have added is unknown.
    pub gaps: Vec<Gap>,
    /// Why the controller will fail to render this too. There are no resources then.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    pub path: String,
    /// `None` if there was nothing.
    pub id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub reason: String,
    pub remedy: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// The file and line at fault. Without one it is the application's own declaration.
    pub at: Option<(String, usize)>,
    /// Text on the line of the declaration that is at fault.
    pub mentions: Option<String>,
}

impl Render {
    /// Whether `resources` is all that the controller will apply.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.failure.is_none()
    }

    /// Whether the file is an input, or lies in a folder that is one.
    pub fn reads(&self, file: &str) -> bool {
        self.inputs
            .iter()
            .any(|input| input.id.is_some() && path::within(file, &input.path).is_some())
    }

    pub fn holds_in(&self, tree: &Tree) -> bool {
        self.inputs.iter().all(|input| tree.id(&input.path) == input.id.as_deref())
    }
}
