//! What rendering an application gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::{Failure, Gap, Helm, Outline, Substitution};
use crate::git::{Tree, path};
use crate::manifest::{FieldPath, Resource, ResourceId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Render {
    pub resources: Vec<Arc<Resource>>,
    /// Every file and folder that the result depends on, those looked for in vain included.
    pub inputs: Vec<Input>,
    /// Manifests that were read and gave no object.
    pub barren: Vec<String>,
    /// A plain manifest of it has a key twice.
    pub repeats_keys: bool,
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
    /// What Flux's `postBuild` blanks, chokes on, or may fill in otherwise.
    pub substitutions: Vec<Substitution>,
    /// What Flux drops from the outermost kustomization.
    pub unread_fields: Vec<UnreadField>,
    /// The Secrets that SOPS encrypted.
    pub encrypted_secrets: Vec<ResourceId>,
    /// The name that a Flux release's chart gives itself.
    pub chart_name: Option<String>,
    /// The API versions that a chart asked about, and whether it was told that they are served.
    pub capabilities: Vec<(String, bool)>,
    /// Inputs whose content the clone lacked. A later fetch may bring it.
    pub not_in_clone: Vec<String>,
    /// It rests on something outside the tree that may move, so it is not kept between reviews.
    pub volatile: bool,
    /// Set in a draft, for which no renderer has run. It stands in for the resources.
    pub outline: Option<Outline>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnreadField {
    pub field: FieldPath,
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Input {
    pub path: String,
    /// `None` if there was nothing.
    pub id: Option<String>,
    /// A folder whose every file counts as read, as a chart's do. Others are only listed.
    pub whole: bool,
}

/// As a list, which keeps the index small.
impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { path, id, whole } = self;
        (path, id, whole).serialize(serializer)
    }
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

    pub fn was_served(&self, api: &str) -> bool {
        self.capabilities.iter().any(|(asked, answer)| asked == api && *answer)
    }

    pub fn holds_in(&self, tree: &Tree) -> bool {
        self.inputs.iter().all(|input| tree.id(&input.path) == input.id.as_deref())
            && self.not_in_clone.iter().all(|file| tree.bytes(file).is_err())
    }
}
