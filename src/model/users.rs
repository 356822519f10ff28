//! The reference graph read backwards: what names an object.

use std::collections::{BTreeSet, HashSet};

use super::identity::ObjectKey;
use super::kinds::{self, Form, Name};
use super::references::Reference;
use super::snapshot::{Placed, Snapshot};
use super::sought::Sought;
use crate::schema::is_built_in_group;

impl Snapshot {
    /// The resources that could name an object in one of these clusters and namespaces through an
    /// entry that `fits`. No body is read to find them.
    pub fn users<'a>(
        &'a self,
        places: &BTreeSet<(&str, &str)>,
        fits: impl Fn(&Name) -> bool,
    ) -> Vec<Placed<'a>> {
        let reaches_far = |name: &&Name| {
            let mut targets = name.to.iter().map(|target| target.parts());
            name.across
                || name.form != Form::Name
                || targets.any(|(group, kind)| self.is_cluster_wide("", group, kind))
        };
        let clusters: HashSet<_> = places.iter().map(|(cluster, _)| *cluster).collect();
        let mut found = Vec::new();
        for (group, kind, about) in kinds::all() {
            let entries: Vec<_> = about.all_names().into_iter().filter(|name| fits(name)).collect();
            let of_kind = Sought::kind(group, kind);
            if entries.iter().any(reaches_far) {
                found.extend(self.search(clusters.iter().map(|own| of_kind.in_cluster(own))));
            } else if !entries.is_empty() {
                found.extend(self.search(places.iter().map(|own| of_kind.at(*own))));
            }
        }
        found
    }

    /// The listed references to any of these, then the guessed ones from their own namespaces.
    pub fn references_to<'a>(&'a self, keys: &HashSet<ObjectKey>) -> Vec<Reference<'a>> {
        let places = keys.iter().map(|key| (key.cluster, key.namespace.name())).collect();
        let kinds: HashSet<_> = keys.iter().map(|key| (key.group, key.kind)).collect();
        let fits = |name: &Name| name.to.iter().any(|target| kinds.contains(&target.parts()));
        let listed = self.users(&places, fits).into_iter().flat_map(Placed::references);
        let near = Vec::from_iter(places.iter().map(|own| Sought::default().at(*own)));
        let custom = self.around(&near, |group| !is_built_in_group(group));
        let custom = custom.filter(|own| places.contains(&(own.cluster(), own.namespace())));
        let all = listed.chain(custom.flat_map(Placed::guessed_references));
        all.filter(|reference| keys.contains(&reference.to)).collect()
    }
}
