//! The references that a change can break.

use std::collections::{BTreeSet, HashSet};

use crate::model::{Lookup, Placed, Reference, Supply};
use crate::rules::Change;

impl<'a> Change<'a> {
    /// Those of new and edited resources, and all to what the change takes away.
    pub(super) fn references(&self) -> Vec<Reference<'a>> {
        let of = |placed: Placed<'a>| {
            let own = [placed.references(), placed.guessed_references()].concat();
            own.into_iter().chain(placed.namespace_reference())
        };
        let mut found: Vec<_> = self.edited().flat_map(of).collect();
        let lost = self.lost_supplies();
        let keys: HashSet<_> = lost.iter().map(Supply::key).collect();
        if keys.is_empty() {
            return found;
        }
        found.extend(self.after.references_to(&keys));
        // An address may stand in any text, so all are read only when a Service goes.
        let services = keys.iter().filter(|key| key.is("", "Service"));
        let clusters: BTreeSet<_> = services.map(|key| key.cluster).collect();
        let near = clusters.into_iter().flat_map(|own| self.after.contents_of(own));
        found.extend(near.flat_map(Placed::addresses).filter(|own| keys.contains(&own.to)));
        found
    }

    /// If not, each name leads to what it did.
    pub(super) fn alters_supplies(&self) -> bool {
        let named = |own: Supply<'a>| (own.group, own.kind, own.name);
        self.alters(|own| Some(Vec::from_iter(own.supplies().into_iter().map(named))))
    }

    fn lost_supplies(&self) -> Vec<Supply<'a>> {
        if !self.alters_supplies() {
            return Vec::new();
        }
        let is_altered = |old: &Placed| match self.after.counterpart(*old) {
            Lookup::Found(new) => new.digest != old.digest,
            Lookup::Absent => true,
            Lookup::Unseen(_) => false,
        };
        let is_lost =
            |old: &Supply| !old.name.contains('*') && self.after.suppliers(old.key()).is_empty();
        let before = self.before;
        let in_scope = self.scope.iter().filter_map(|key| before.application(key));
        let altered = in_scope.flat_map(|old| before.resources_of(old)).filter(is_altered);
        altered.flat_map(Placed::supplies).filter(is_lost).collect()
    }
}
