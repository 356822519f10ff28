//! How a change alters words. Several rules ask, and many applications may hold one object.

use std::sync::{Arc, OnceLock};

use crate::locks::Done;
use crate::prose::edits::Swap;

#[derive(Default)]
pub struct Rewordings {
    pub(super) of_files: OnceLock<Vec<Edited>>,
    /// With the new text, by the digests of both sides.
    pub(super) of_objects: Done<Arc<(Vec<Swap>, String)>>,
}

pub struct Edited {
    pub file: String,
    pub is_deployed: bool,
    pub before: String,
    pub after: String,
    pub swaps: Arc<[Swap]>,
}
