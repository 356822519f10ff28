//! What rendering an application gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Gap, Helm, LostVariable};
use crate::budget::Bound;
use crate::git::{Tree, path};
use crate::manifest::Resource;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Render {
    pub resources: Vec<Arc<Resource>>,
    /// Every file and folder that the result depends on, those looked for in vain included.
    pub inputs: Vec<Input>,
    /// Manifests that were read and gave no object.
    pub barren: Vec<String>,
    /// The kustomization files that were read, outermost first.
    pub kustomizations: Vec<String>,
    /// The charts that these inflate, each as a recipe of its own.
    pub inflated: Vec<Helm>,
    /// The names of the CRDs that a chart has in `crds/`, and in no template.
    pub in_crds_folder: Vec<String>,
    /// Dependencies that Flux takes from a lock, though the chart asks for another version.
    pub held_by_lock: Vec<HeldByLock>,
    /// Pieces that were out of reach. What they would have added is unknown.
    pub gaps: Vec<Gap>,
    /// Why the controller will fail to render this too. There are no resources then.
    pub failure: Option<Failure>,
    /// Entries of kustomizations that only build with one of kustomize's options.
    pub needs_options: Vec<NeededOption>,
    /// What Flux's `postBuild` blanks or chokes on.
    pub lost: Vec<LostVariable>,
    /// The API versions that a chart asked about, and whether it was told that they are served.
    pub capabilities: Vec<(String, bool)>,
    /// Inputs whose content the clone lacked. A later fetch may bring it.
    pub not_in_clone: Vec<String>,
    /// It rests on something outside the tree that may move, so it is not kept between reviews.
    pub volatile: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldByLock {
    pub name: String,
    /// That of the lock.
    pub version: String,
    /// Where the chart asks for another.
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeededOption {
    pub option: String,
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    pub path: String,
    /// `None` if there was nothing.
    pub id: Option<String>,
    /// A folder whose every file counts as read, as a chart's do. Others are only listed.
    pub whole: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// The file and line at fault. Line 0 means somewhere in the file, and no file
    /// the application's own declaration.
    pub at: Option<(String, usize)>,
    /// Text on the line of the declaration that is at fault.
    pub mentions: Option<String>,
    pub fault: Fault,
}

/// What a failure says about a declaration that was only inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// Whoever renders these files fails.
    InFiles,
    /// Other values might render.
    WithTheseValues,
    /// The folder or values file that the declaration names is not there.
    NoTarget,
    /// kustomize refuses a manifest or a patch that holds a key twice.
    RepeatedKey,
}

impl Render {
    /// Whether `resources` is all that the controller will apply.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.failure.is_none()
    }

    /// Whether the file is an input, or lies in a folder that is one.
    pub fn reads(&self, file: &str) -> bool {
        self.inputs.iter().any(|input| {
            input.id.is_some()
                && (input.path == file || input.whole && path::within(file, &input.path).is_some())
        })
    }

    pub fn holds_in(&self, tree: &Tree) -> bool {
        self.inputs.iter().all(|input| tree.id(&input.path) == input.id.as_deref())
            && self.not_in_clone.iter().all(|file| tree.bytes(file).is_err())
    }
}

/// Why a source gave no resources.
#[derive(Clone, Debug, Serialize)]
pub enum Stop {
    /// presync cannot see it; the controller may.
    Gap(Gap),
    Failure(Failure),
}

impl Stop {
    pub fn at(file: &str, line: usize, cause: impl Into<String>) -> Self {
        Self::Failure(Failure {
            cause: cause.into(),
            at: Some((file.into(), line)),
            mentions: None,
            fault: Fault::InFiles,
        })
    }

    /// A fault of the declaration, on the line that holds `mentions`.
    pub fn declared(mentions: &str, cause: impl Into<String>) -> Self {
        let (cause, mentions) = (cause.into(), Some(mentions.into()));
        Self::Failure(Failure { cause, at: None, mentions, fault: Fault::InFiles })
    }

    pub fn of_kind(self, fault: Fault) -> Self {
        match self {
            Self::Failure(failure) => Self::Failure(Failure { fault, ..failure }),
            gap => gap,
        }
    }
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}

impl From<Bound> for Stop {
    fn from(bound: Bound) -> Self {
        Self::Gap(bound.into())
    }
}
