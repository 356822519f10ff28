//! What the discovery of an edited tree can take over from that of the tree before.

use std::fmt;
use std::sync::Arc;

use super::Survey;
use super::argo::Installation;
use super::plans::Plans;
use crate::git::Tree;

#[derive(Clone)]
pub struct Groundwork {
    pub tree: Tree,
    pub survey: Arc<Survey>,
    pub installation: Arc<Installation>,
    pub plans: Arc<Plans>,
}

impl Groundwork {
    /// Only trees with the same paths share a survey.
    pub fn holds_for(&self, tree: &Tree, survey: &Arc<Survey>) -> bool {
        let is_untouched = |file| tree.id(file) == self.tree.id(file);
        Arc::ptr_eq(&self.survey, survey)
            && survey.files_where(|facts| facts.configures_argo).into_iter().all(is_untouched)
    }
}

impl fmt::Debug for Groundwork {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Groundwork").finish_non_exhaustive()
    }
}
