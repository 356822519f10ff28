//! The fields of an object that git sets and a controller writes too, as `kinds.yaml` lists them.

use super::kinds::{self, Overwrites, When, Writer, Written};
use super::workload::Workload;
use super::{ObjectKey, Placed, Snapshot, Sought, kyverno};
use crate::discover::Controller;
use crate::locks::once;
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};

pub struct Rewrite<'a> {
    /// All that the writer may take, of which git sets each.
    pub fields: Vec<FieldPath>,
    pub by: &'static Writer,
    pub does: Option<&'static str>,
    pub to: Option<&'static str>,
    /// The object that has the writer do it, if that is another.
    pub asked_by: Option<Placed<'a>>,
    /// It happens in a webhook, so a dry run shows it.
    pub is_on_admission: bool,
}

impl<'a> Placed<'a> {
    pub fn rewrites(self) -> Vec<Rewrite<'a>> {
        let own = self.kind().written.iter().map(|row| (row, FieldPath::default()));
        let in_pods = Workload::of(self).into_iter().flat_map(|workload| {
            kinds::TABLE.written_in_pods.iter().map(move |row| (row, workload.spec_field()))
        });
        let listed = own.chain(in_pods).filter_map(|(row, at)| self.rewrite(row, &at));
        let suppliers = self.is("", "Secret").then(|| self.sharing(self.key()));
        listed
            .chain(suppliers.into_iter().flatten().filter_map(|own| self.overwrite(own)))
            .collect()
    }

    /// The Secrets of git that a controller writes for this object too.
    pub fn overwritten(self) -> Vec<Self> {
        let made = self.overwrites().into_iter().flat_map(|_| self.supplies());
        let targets = made.filter(|own| own.kind == "Secret").flat_map(|own| {
            self.sharing(ObjectKey { group: "", kind: "Secret", name: &own.name, ..self.key() })
        });
        targets.filter(|own| own.is("", "Secret")).collect()
    }

    pub fn is_marked(&self, key: &str) -> bool {
        self.annotation(key).or_else(|| self.label(key)).is_some_and(|value| value != "false")
    }

    fn rewrite(self, row: &'static Written, at: &FieldPath) -> Option<Rewrite<'a>> {
        let is_at_odds = |value: &Value| match value {
            _ if row.if_blank => value == "",
            Value::String(text) => row.to.as_ref() != Some(text) && !holds_unknown(value),
            Value::Array(items) => !items.is_empty(),
            Value::Object(map) => !map.is_empty(),
            _ => false,
        };
        let mut set = row.field.below(self.body(), at);
        set.retain(|(_, value)| is_at_odds(value));
        let mut asked_by = None;
        set.retain(|(_, value)| match &row.when {
            When::Marked(keys) => keys.iter().any(|key| self.is_marked(key)),
            When::Openshift => self.snapshot.is_openshift(self.cluster()),
            When::Verified => {
                let policy = value.as_str().and_then(|image| kyverno::pinning(self, image));
                asked_by = asked_by.or(policy);
                policy.is_some()
            }
        });
        (!set.is_empty()).then(|| Rewrite {
            fields: set.into_iter().map(|(field, _)| field).collect(),
            by: &row.by,
            does: row.does.as_deref(),
            to: row.to.as_deref(),
            asked_by,
            is_on_admission: matches!(row.when, When::Verified),
        })
    }

    /// What supplies an object of exactly this name. Bare roots are only presumed to share a cluster.
    fn sharing(self, key: ObjectKey) -> Vec<Self> {
        let all = self.snapshot.suppliers(key);
        let is_deployed = |own: &Placed| own.application.controller != Controller::Unknown;
        let is_near = |own: &Placed| {
            own.application.key == self.application.key || is_deployed(own) && is_deployed(&self)
        };
        all.iter()
            .filter(|own| own.name == key.name)
            .map(|own| own.placed)
            .filter(is_near)
            .collect()
    }

    pub fn overwrites(self) -> Option<&'static Overwrites> {
        self.kind().supplies.iter().find_map(|made| made.overwrites.as_ref())
    }

    fn overwrite(self, supplier: Self) -> Option<Rewrite<'a>> {
        let (row, asking) = (supplier.overwrites()?, supplier.body());
        let policy = row.policy.as_ref().map_or(&Value::Null, |field| asking.at(field));
        let is_among = |policies: &[String]| policies.iter().any(|own| policy == own);
        let names = |(_, value): (FieldPath, &'a Value)| {
            value.entries_at("").into_iter().map(|(key, _)| key).chain(value.as_str())
        };
        let mut merged =
            row.merged.iter().map(|own| Vec::from_iter(own.of(asking).into_iter().flat_map(names)));
        let merged = merged.find(|keys| !keys.is_empty()).unwrap_or_default();
        let is_taken = |key: &str| match row.policy {
            None => row.keys.iter().any(|own| own == key),
            _ if is_among(&row.merging) => merged.contains(&key),
            _ => !is_among(&row.idle) && !holds_unknown(policy),
        };
        let taken = ["data", "stringData"].into_iter().flat_map(|map| {
            let keys = self.body().entries_at(map).into_iter().filter(|(key, _)| is_taken(key));
            keys.map(move |(key, _)| FieldPath::of(map).key(key))
        });
        Some(Rewrite {
            fields: Some(Vec::from_iter(taken)).filter(|all| !all.is_empty())?,
            by: &row.by,
            does: Some("overwrites or removes it"),
            to: None,
            asked_by: Some(supplier),
            is_on_admission: false,
        })
    }
}

impl Snapshot {
    /// Whether git puts a kind of OpenShift into the cluster, or OpenShift's own Argo CD runs there.
    fn is_openshift(&self, cluster: &str) -> bool {
        let shows_it = |own: Placed| {
            own.id.group.ends_with(".openshift.io")
                || own.id.group == "argoproj.io" && own.id.namespace == "openshift-gitops"
        };
        let whole = Sought::default().in_cluster(cluster);
        let argo = Sought { group: Some("argoproj.io"), ..whole.at((cluster, "openshift-gitops")) };
        once(&self.openshift, cluster, || {
            let own = self.around(&[whole], |group| group.ends_with(".openshift.io"));
            own.chain(self.search([argo])).any(|own| own.cluster() == cluster && shows_it(own))
        })
    }
}
