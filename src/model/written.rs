//! What is written in objects, and in the files that they come from.

use std::sync::Arc;

use super::{Placed, Snapshot};
use crate::manifest::Resource;

pub fn are_alike(ones: &[Arc<Resource>], others: &[Arc<Resource>]) -> bool {
    ones.iter().map(|one| one.digest).eq(others.iter().map(|other| other.digest))
}

impl Snapshot {
    /// Of the application with this key, if there is one.
    pub fn resources_in(&self, key: &str) -> impl Iterator<Item = Placed<'_>> + use<'_> {
        self.application(key).into_iter().flat_map(|application| self.resources_of(application))
    }

    /// The first line of a file that passes the test. A comment counts only if no other line does.
    pub fn line_in(&self, file: &str, is_it: impl Fn(&str) -> bool) -> Option<usize> {
        let text = self.tree.text(file).ok()?;
        let found = (1..).zip(text.lines()).filter(|(_, line)| is_it(line));
        found.min_by_key(|(_, line)| line.trim_start().starts_with('#')).map(|(number, _)| number)
    }
}
