//! What in git brings an object about: its own manifest, or one that a controller makes it for.

use std::collections::BTreeSet;

use super::identity::{Namespace, ObjectKey};
use super::kinds;
use super::lookup::Lookup;
use super::snapshot::{Placed, Snapshot};
use crate::manifest::{UNKNOWN, Value, ValueExt};

#[derive(Clone, Copy)]
pub struct Supply<'a> {
    pub placed: Placed<'a>,
    pub name: &'a str,
}

impl Snapshot {
    pub fn resolve<'a>(&'a self, key: ObjectKey) -> Lookup<'a, Vec<Supply<'a>>> {
        let mut found = self.supplies_beside(key);
        found.retain(|supply| supply.name == key.name);
        if found.is_empty() { self.lacking(key) } else { Lookup::Found(found) }
    }

    /// What supplies objects of this one's kind in its namespace, under any name.
    pub fn supplies_beside<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        let near = |group, kind| {
            let all = self.in_namespace(key.cluster, group, kind, key.namespace.name());
            all.into_iter().filter(|placed| match key.namespace {
                Namespace::OfApplication(own) => placed.application.key == own,
                _ => true,
            })
        };
        let itself = |placed: Placed<'a>| Supply { placed, name: &placed.resource.id.name };
        let mut found: Vec<_> = near(key.group, key.kind).map(itself).collect();
        for (group, kind, about) in kinds::all() {
            for made in
                about.supplies.iter().filter(|own| own.kind.parts() == (key.group, key.kind))
            {
                found.extend(near(group, kind).map(|placed| {
                    let mut given = made.field.iter().flat_map(|field| field.of(placed.body()));
                    let name = given.find_map(|(_, name)| name.as_str());
                    name.map_or(itself(placed), |name| Supply { placed, name })
                }));
            }
        }
        found
    }
}

impl<'a> Supply<'a> {
    /// `None` where git does not show them all.
    pub fn keys(&self) -> Option<BTreeSet<&'a str>> {
        let body = self.placed.body();
        let keys_of = |fields: &[&str]| {
            fields
                .iter()
                .flat_map(|field| body.entries_at(field))
                .map(|(key, _)| key)
                .collect::<BTreeSet<_>>()
        };
        let keys = match self.placed.id.kind.as_str() {
            "ConfigMap" | "Secret" if !is_filled_by_others(body) => {
                keys_of(&["data", "binaryData", "stringData"])
            }
            "SealedSecret" if !is_filled_by_others(body) => {
                keys_of(&["spec.encryptedData", "spec.template.data"])
            }
            "ExternalSecret" => {
                let (spec, templated) = (&body["spec"], keys_of(&["spec.target.template.data"]));
                let keeps_fetched =
                    templated.is_empty() || spec.at("target.template.mergePolicy") == "Merge";
                let is_open = spec.at("target.creationPolicy") == "Merge"
                    || !spec.items_at("target.template.templateFrom").is_empty()
                    || keeps_fetched && !spec.items_at("dataFrom").is_empty();
                let fetched = spec
                    .items_at("data")
                    .iter()
                    .filter(|_| keeps_fetched)
                    .filter_map(|entry| entry.str_at("secretKey"));
                (!is_open).then(|| fetched.chain(templated).collect())?
            }
            _ => return None,
        };
        // An empty one is a shell for something else to fill.
        (!keys.is_empty() && keys.iter().all(|key| !key.contains(UNKNOWN))).then_some(keys)
    }
}

fn is_filled_by_others(body: &Value) -> bool {
    let mut marks = [body.entries_at("metadata.annotations"), body.entries_at("metadata.labels")]
        .concat()
        .into_iter();
    body["type"] == "kubernetes.io/service-account-token"
        || marks.any(|(key, _)| {
            ["inject", "generat", "replicate-from", "reflects", "/patch"]
                .iter()
                .any(|word| key.contains(word))
        })
}
