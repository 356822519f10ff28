//! How far a change reaches for one rule. An old fault is not told, so a rule need not look, and
//! nothing need be rendered, where all that it reads is as it was.

use std::collections::HashMap;
use std::hash::Hash;

use super::Change;
use crate::model::{Placed, Snapshot};

impl<'a> Change<'a> {
    /// Whether what `reads` gives of the resources comes, goes or differs, or an application is seen
    /// otherwise. It is true of an audit and of the run on "no change", which want every fault.
    pub fn alters<T: Eq + Hash>(&self, reads: impl Fn(Placed<'a>) -> Option<T>) -> bool {
        let read = |side: &'a Snapshot, key: &str| {
            let all = side.resources_in(key).filter_map(|own| Some((own.key(), reads(own)?)));
            all.fold(HashMap::<_, usize>::new(), |mut counts, own| {
                *counts.entry(own).or_default() += 1;
                counts
            })
        };
        let is_altered =
            |key: &String| match [self.before, self.after].map(|side| side.application(key)) {
                [Some(old), Some(new)] => {
                    (old.gaps(), old.failure(), &old.cluster, &old.namespace)
                        != (new.gaps(), new.failure(), &new.cluster, &new.namespace)
                        || read(self.before, key) != read(self.after, key)
                }
                _ => true,
            };
        self.is_audit() || self.is_no_change() || self.scope.iter().any(is_altered)
    }

    /// The resources in scope that are new or differ.
    pub fn edited(&self) -> impl Iterator<Item = Placed<'a>> {
        self.resources().filter(|own| self.earlier(*own).is_none_or(|old| old.digest != own.digest))
    }
}
