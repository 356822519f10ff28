//! Why one side of a change lacks an application: it is not declared there, or what would declare it is out of sight.

use std::collections::HashMap;

use crate::discover::{Application, Inference};
use crate::git::decode;
use crate::manifest::ResourceId;
use crate::model::Snapshot;
use crate::render::flaw_of;

pub struct Lineage<'a> {
    with: &'a Snapshot,
    without: &'a Snapshot,
    /// The ApplicationSets that could not generate, by their parent and identity.
    stopped: HashMap<(&'a str, &'a ResourceId), &'a Application>,
}

impl<'a> Lineage<'a> {
    pub fn new(with: &'a Snapshot, without: &'a Snapshot) -> Self {
        let stopped = without.applications().iter().filter_map(|application| {
            let declared = application.declaration.as_ref()?;
            let stands_for_its_set =
                declared.resource.id.kind == "ApplicationSet" && declared.generated.is_none();
            stands_for_its_set.then_some((
                (declared.parent.as_str(), &declared.resource.id),
                application.as_ref(),
            ))
        });
        Self { with, without, stopped: stopped.collect() }
    }

    /// The name of the ancestor that hides an application of `with` from `without`.
    pub fn hidden_by(&self, application: &'a Application) -> Option<&'a str> {
        for child in self.with.lineage(application) {
            let Some(declared) = &child.declaration else { break };
            let set = self.stopped.get(&(declared.parent.as_str(), &declared.resource.id)).copied();
            if let Some(set) = set.filter(|set| self.has_lost_sight(set)) {
                return Some(&set.name);
            }
            if let Some(parent) = self.without.application(&declared.parent) {
                return self.has_lost_sight(parent).then_some(&parent.name);
            }
        }
        if let Some(root) = self.without.application(&application.root) {
            return self.has_lost_sight(root).then_some(&root.name);
        }
        // The root is still there, but no longer parses, or presync's guess at its values is gone.
        let root =
            self.with.application(&application.root).filter(|root| root.key != application.key)?;
        let (tree, place) = (&self.without.tree, root.place.as_deref()?);
        let is_guess =
            root.inferences.iter().any(|inference| matches!(**inference, Inference::Installed(_)));
        let is_broken = || {
            tree.is_file(place)
                && tree.content(place).map_or(true, |text| flaw_of(&decode(text)).is_some())
        };
        (is_guess && tree.exists(place) || is_broken()).then_some(&root.name)
    }

    fn has_lost_sight(&self, application: &Application) -> bool {
        application.sees_less_than(self.with.application(&application.key))
    }
}
