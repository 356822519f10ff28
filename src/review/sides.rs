//! The two states that a review compares.

use std::sync::Arc;

use super::scope::Scope;
use crate::discover::Application;
use crate::git::Diff;
use crate::model::Snapshot;
use crate::rules::Run;

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub run: Run,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    pub diff: &'a Diff,
    pub scope: &'a Scope,
}

impl<'a> Sides<'a> {
    pub fn is_audit(&self) -> bool {
        self.run == Run::Audit
    }

    /// As it is afterwards, or was if it is gone.
    pub fn either(&self, key: &str) -> Option<&'a Application> {
        self.after.application(key).or(self.before.application(key)).map(Arc::as_ref)
    }
}
