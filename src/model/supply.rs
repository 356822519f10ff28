//! What in git brings an object about: its own manifest, or one that a controller makes it for.

use std::collections::BTreeSet;

use super::identity::{Namespace, ObjectKey};
use super::kinds::{self, Supplied};
use super::lookup::Lookup;
use super::snapshot::{Placed, Snapshot};
use crate::manifest::{UNKNOWN, Value, ValueExt};
use crate::patterns::glob_matches;

/// In the annotations of an object that a controller copies to other namespaces.
const COPIED: [&str; 3] = ["reflection-auto-enabled", "/replicate-to", "kubed.appscode.com/sync"];

#[derive(Clone)]
pub struct Supply<'a> {
    pub placed: Placed<'a>,
    pub group: &'a str,
    pub kind: &'a str,
    /// `*` stands for what git does not fix.
    pub name: String,
}

impl<'a> Placed<'a> {
    /// Itself, and what controllers make for it.
    pub fn supplies(self) -> Vec<Supply<'a>> {
        let made = self.kind().supplies.iter().flat_map(|made| self.made(made));
        made.chain([self.itself()]).collect()
    }

    fn itself(self) -> Supply<'a> {
        let id = &self.resource.id;
        Supply {
            placed: self,
            group: &id.group,
            kind: &id.kind,
            name: id.name.replace(UNKNOWN, "*"),
        }
    }

    fn made(self, made: &'static Supplied) -> Vec<Supply<'a>> {
        let (own, (group, kind)) = (self.resource.id.name.as_str(), made.kind.parts());
        let is_asked = |key: &&str| made.if_annotated.iter().any(|start| key.starts_with(start));
        if !made.if_annotated.is_empty() {
            let annotations = self.body().entries_at("metadata.annotations");
            if !annotations.iter().any(|(key, _)| is_asked(key)) {
                return Vec::new();
            }
        }
        let given = made.field.iter().flat_map(|field| field.of(self.body()));
        let mut given: Vec<_> = given.filter_map(|(_, name)| name.as_str()).collect();
        if given.is_empty() && (made.field.is_none() || made.or_own) {
            given.push(own);
        }
        let names = given.into_iter().flat_map(|given| {
            made.named.iter().map(move |form| form.replace("{own}", own).replace("{}", given))
        });
        names
            .map(|name| Supply { placed: self, group, kind, name: name.replace(UNKNOWN, "*") })
            .collect()
    }
}

impl Snapshot {
    pub fn resolve<'a>(&'a self, key: ObjectKey) -> Lookup<'a, Vec<Supply<'a>>> {
        let fits = |supply: &Supply| supply.fits(key.name);
        let mut found = self.supplies_beside(key);
        found.retain(fits);
        if found.is_empty() {
            found = self.supplies_in(key, |made| made.anywhere, None);
            found.retain(|supply| fits(supply) && !supply.placed.is(key.group, key.kind));
        }
        if found.is_empty() { self.lacking(key) } else { Lookup::Found(found) }
    }

    /// What supplies objects of this one's kind in its namespace, under any name.
    pub fn supplies_beside<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        let mut found = self.supplies_in(key, |made| !made.anywhere, Some(key.namespace.name()));
        if let Namespace::OfApplication(own) = key.namespace {
            found.retain(|supply| supply.placed.application.key == own);
        }
        found
    }

    /// What supplies objects of this one's kind and name, in any namespace of its cluster.
    pub fn namesakes<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        let mut found = self.supplies_in(key, |_| true, None);
        found.retain(|supply| supply.name == key.name);
        found
    }

    fn supplies_in<'a>(
        &'a self,
        key: ObjectKey,
        counts: fn(&Supplied) -> bool,
        namespace: Option<&str>,
    ) -> Vec<Supply<'a>> {
        let near = |group: &str, kind: &str| {
            let mut all = match namespace {
                Some(namespace) => self.in_namespace(key.cluster, group, kind, namespace),
                None => self.of_kind(group, kind),
            };
            all.retain(|placed| placed.cluster() == key.cluster);
            all.into_iter()
        };
        let mut found: Vec<_> = near(key.group, key.kind).map(Placed::itself).collect();
        for (group, kind, about) in kinds::all() {
            let makes_it = |made: &&Supplied| made.kind.parts() == (key.group, key.kind);
            for made in about.supplies.iter().filter(makes_it).filter(|made| counts(made)) {
                found.extend(near(group, kind).flat_map(|placed| placed.made(made)));
            }
        }
        found
    }

    /// Whether the cluster, a sync option or a copying controller brings it, without a manifest.
    pub fn comes_by_itself(&self, key: ObjectKey) -> bool {
        let creates_it = || {
            self.applications().iter().any(|own| {
                (own.cluster.as_str(), own.namespace.as_deref()) == (key.cluster, Some(key.name))
                    && own.policy().options.creates_namespace
            })
        };
        let is_copied = |supply: &Supply| {
            supply.placed.namespace().contains(UNKNOWN)
                || supply
                    .placed
                    .body()
                    .has_text(&|text| COPIED.iter().any(|own| text.contains(own)))
        };
        kinds::of(key.group, key.kind).built_in.iter().any(|name| glob_matches(name, key.name))
            || key.is("", "Namespace") && creates_it()
            || self.namesakes(key).iter().any(is_copied)
    }
}

impl<'a> Supply<'a> {
    fn fits(&self, name: &str) -> bool {
        self.name == name || self.name.contains('*') && glob_matches(&self.name, name)
    }

    pub fn key(&self) -> ObjectKey<'_> {
        ObjectKey { group: self.group, kind: self.kind, name: &self.name, ..self.placed.key() }
    }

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
            _ if self.name.contains('*') => return None,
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
