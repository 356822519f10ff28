//! What in git brings an object about: its own manifest, or one that a controller makes it for.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::identity::{Namespace, ObjectKey};
use super::kinds::{self, Supplied};
use super::lookup::Lookup;
use super::snapshot::{Names, Placed, Position, Snapshot};
use super::sought::Sought;
use crate::discover::Application;
use crate::locks::once;
use crate::manifest::{UNKNOWN, Value, ValueExt};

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

/// Where a supplier is looked for.
#[derive(Clone, Copy, Debug)]
enum Reach<'a> {
    Namespace(&'a str),
    /// The whole cluster, for those that write into any namespace.
    Afar,
    Cluster,
}

impl Snapshot {
    pub fn resolve<'a>(&'a self, key: ObjectKey) -> Lookup<'a, Vec<Supply<'a>>> {
        self.resolve_behind(key, |_| true)
    }

    /// Only the applications that pass the test can hide it.
    pub fn resolve_behind<'a>(
        &'a self,
        key: ObjectKey,
        may_hide: impl Fn(&Application) -> bool,
    ) -> Lookup<'a, Vec<Supply<'a>>> {
        let found = self.suppliers(key);
        if found.is_empty() { self.lacking(key, may_hide) } else { Lookup::Found(found) }
    }

    /// Empty whether it is absent or unseen.
    pub fn suppliers<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        let found = self.supplies_in(key, Reach::Namespace(key.namespace.name()), Some(key.name));
        if found.is_empty() { self.supplies_in(key, Reach::Afar, Some(key.name)) } else { found }
    }

    /// What supplies objects of this one's kind in its namespace, under any name.
    pub fn supplies_beside<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        self.supplies_in(key, Reach::Namespace(key.namespace.name()), None)
    }

    /// What supplies objects of this one's kind and name, in any namespace of its cluster.
    pub fn namesakes<'a>(&'a self, key: ObjectKey) -> Vec<Supply<'a>> {
        let mut found = self.supplies_in(key, Reach::Cluster, Some(key.name));
        found.retain(|supply| supply.name == key.name);
        found
    }

    fn supplies_in<'a>(
        &'a self,
        key: ObjectKey,
        reach: Reach,
        name: Option<&str>,
    ) -> Vec<Supply<'a>> {
        let ObjectKey { cluster, group, kind, .. } = key;
        let namespace = if let Reach::Namespace(name) = reach { Some(name) } else { None };
        let itself = Sought { namespace, name, ..Sought::kind(group, kind).in_cluster(cluster) };
        let needed = Vec::from_iter((!matches!(reach, Reach::Afar)).then_some(itself));
        // All names that need the same drafts share a shelf.
        let shelf =
            format!("{:?}", (cluster, group, kind, reach, self.render_drafts(&needed, |_| true)));
        let names = once(&self.supplied, &shelf, || Arc::new(self.names(key, reach, &itself)));
        let fixed: Vec<_> = match name {
            Some(name) => names.fixed.get_key_value(name).into_iter().collect(),
            None => names.fixed.iter().collect(),
        };
        let fixed =
            fixed.into_iter().flat_map(|(name, all)| all.iter().map(move |own| (name, *own)));
        let open = names.open.iter().filter(|(form, _)| name.is_none_or(|name| fits(form, name)));
        let supply = |(name, position): (&String, Position)| {
            let placed = self.placed(position);
            let mut made = placed.kind().supplies.iter().map(|made| made.kind.parts());
            let own = (placed.resource.id.group.as_str(), placed.resource.id.kind.as_str());
            let (group, kind) = made.find(|made| *made == (group, kind)).unwrap_or(own);
            Supply { placed, group, kind, name: name.clone() }
        };
        let is_near = |supply: &Supply| match (reach, key.namespace) {
            (Reach::Namespace(_), Namespace::OfApplication(own)) => {
                supply.placed.application.key == own
            }
            _ => true,
        };
        fixed.chain(open.map(|(form, own)| (form, *own))).map(supply).filter(is_near).collect()
    }

    fn names(&self, key: ObjectKey, reach: Reach, itself: &Sought) -> Names {
        let near =
            |group, kind| Sought { group: Some(group), kind: Some(kind), name: None, ..*itself };
        let mut names = Names::default();
        let mut add = |Supply { name, .. }, position| match name.contains('*') {
            true => names.open.push((name, position)),
            false => names.fixed.entry(name).or_default().push(position),
        };
        if !matches!(reach, Reach::Afar) {
            self.positions(&near(key.group, key.kind), itself)
                .into_iter()
                .for_each(|own| add(self.placed(own).itself(), own));
        }
        let counts = |made: &&Supplied| {
            made.kind.parts() == (key.group, key.kind)
                && (matches!(reach, Reach::Cluster)
                    || made.anywhere == matches!(reach, Reach::Afar))
        };
        for (group, kind, about) in kinds::all() {
            for made in about.supplies.iter().filter(counts) {
                for own in self.positions(&near(group, kind), &near(group, kind)) {
                    self.placed(own).made(made).into_iter().for_each(|supply| add(supply, own));
                }
            }
        }
        names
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
        kinds::of(key.group, key.kind).built_in.iter().any(|name| fits(name, key.name))
            || key.is("", "Namespace") && creates_it()
            || self.namesakes(key).iter().any(is_copied)
    }
}

impl<'a> Supply<'a> {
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

/// `*` in the form stands for any text. A namespace has hundreds of forms, too many to compile.
fn fits(form: &str, name: &str) -> bool {
    let mut parts = form.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back());
    let rest = name.strip_prefix(first);
    let rest =
        rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)))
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
