//! One Argo CD: which applications are its own, and what its settings mean.

use super::snapshot::Snapshot;
use crate::discover::{Application, ArgoSettings, Controller, DEFAULT_CLUSTER};
use crate::git::path;
use crate::manifest::{Value, ValueExt, parse_value};
use crate::patterns::glob_matches;

impl Snapshot {
    /// Of two applications with one cluster. Every Argo CD calls its own `in-cluster`, so there they
    /// must descend from one application, or from differently named ones declared in one folder.
    pub fn surely_installs_both<'a>(
        &'a self,
        one: &'a Application,
        other: &'a Application,
    ) -> bool {
        let top = |own: &'a Application| {
            let lineage = self.lineage(own).into_iter();
            lineage
                .take_while(|above| above.controller != Controller::Unknown)
                .last()
                .unwrap_or(own)
        };
        let (first, second) = (top(one), top(other));
        one.is_flux()
            || one.cluster != DEFAULT_CLUSTER
            || first.key == second.key
            || first.name != second.name && first.declared_in() == second.declared_in()
    }
}

impl Application {
    /// The folder.
    pub fn declared_in(&self) -> Option<&str> {
        self.declaration.as_ref()?.resource.origin.file.as_deref().map(path::parent)
    }
}

impl ArgoSettings {
    /// What `resource.customizations` gives a kind as `setting`: in the split keys, and under
    /// `older` in the single one.
    fn customizations(&self, setting: &str, older: &str, group: &str, kind: &str) -> Vec<String> {
        let applies = |name: &str, separator: char| {
            let (groups, kinds) = name.split_once(separator).unwrap_or(("", name));
            name == "all" || glob_matches(groups, group) && glob_matches(kinds, kind)
        };
        let prefix = format!("resource.customizations.{setting}.");
        let is_own = |key: &str| key.strip_prefix(&prefix).is_some_and(|name| applies(name, '_'));
        let split = self.config.iter().filter(|(key, _)| is_own(key)).map(|(_, text)| text.clone());
        let single = self.parsed("resource.customizations");
        let own = single.entries_at("").into_iter().filter(|(name, _)| applies(name, '/'));
        split.chain(own.filter_map(|(_, all)| Some(all[older].as_str()?.to_owned()))).collect()
    }

    fn parsed(&self, key: &str) -> Value {
        self.config.get(key).and_then(|text| parse_value(text).ok()).unwrap_or_default()
    }

    pub fn ignore_rules(&self, group: &str, kind: &str) -> Vec<Value> {
        let texts = self.customizations("ignoreDifferences", "ignoreDifferences", group, kind);
        texts.iter().filter_map(|text| parse_value(text).ok()).collect()
    }

    pub fn has_health_script(&self, group: &str, kind: &str) -> bool {
        !self.customizations("health", "health.lua", group, kind).is_empty()
    }

    pub fn ignores_aggregated_roles(&self) -> bool {
        self.parsed("resource.compareoptions").is_true_at("ignoreAggregatedRoles")
    }

    pub fn builds_with(&self, option: &str) -> bool {
        let mut all = self.config.iter();
        all.any(|(key, value)| key.starts_with("kustomize.buildOptions") && value.contains(option))
    }

    /// These lend their permissions to other projects by a label selector.
    pub fn has_global_projects(&self) -> bool {
        self.config.contains_key("globalProjects")
    }
}
