//! How Argo CD itself is set up: its settings, its plugins and its clusters.

use std::collections::BTreeMap;

use base64::Engine;
use serde_json::json;

use super::OWN_SERVER;
use crate::discover::{ArgoSettings, DEFAULT_CLUSTER, Survey};
use crate::git::Tree;
use crate::manifest::{self, Node, Value, ValueExt, scalar_text};
use crate::settings::{Settings, Wrapped};

#[derive(Clone, Debug)]
pub struct KnownCluster {
    pub name: String,
    pub server: String,
    /// Its `labels` and `annotations`.
    pub metadata: Value,
}

#[derive(Debug, Default)]
pub struct Installation {
    /// Of the file that is being read.
    settings: ArgoSettings,
    /// The files that give settings. Which installation each is for shows only after the walk.
    pub files: Vec<(String, ArgoSettings)>,
    pub plugins: BTreeMap<String, Wrapped>,
    pub clusters: Vec<KnownCluster>,
}

impl Installation {
    pub fn of(settings: &Settings) -> Self {
        let mut found = Self::default();
        for (name, cluster) in &settings.clusters {
            let mut labels = json!(cluster.labels);
            labels[SECRET_TYPE] = "cluster".into();
            found.clusters.push(KnownCluster {
                name: name.clone(),
                server: cluster.server.clone().unwrap_or_default(),
                metadata: json!({"labels": labels, "annotations": cluster.annotations}),
            });
        }
        found
    }

    /// Reads files, not renders, because Argo CD's own chart is often out of reach or installed by other means.
    /// `owner` goes before their names.
    pub fn read(&mut self, owner: &str, tree: &Tree, survey: &Survey) {
        let files = survey.files_where(|facts| facts.configures_argo).into_iter();
        for file in files.filter(|file| !survey.is_example(file)) {
            self.read_text(&tree.text(file).unwrap_or_default(), 0);
            let settings = std::mem::take(&mut self.settings);
            if settings != ArgoSettings::default() {
                self.files.push((format!("{owner}{file}"), settings));
            }
        }
    }

    fn read_text(&mut self, text: &str, depth: usize) {
        for document in manifest::parse(text).unwrap_or_default().iter().map(Node::to_value) {
            self.read_object(&document);
            self.read_nested(&document, depth);
        }
    }

    fn read_object(&mut self, object: &Value) {
        match (
            object.str_at("kind").unwrap_or_default(),
            object.str_at("metadata.name").unwrap_or_default(),
        ) {
            ("ConfigMap", "argocd-cm") => flatten("", &object["data"], &mut self.settings.config),
            ("ConfigMap", "argocd-cmd-params-cm") => {
                flatten("", &object["data"], &mut self.settings.params)
            }
            ("ConfigManagementPlugin", name) => self.read_plugin(name, &object["spec"]),
            ("ArgoCD", _) => self.read_operator(&object["spec"]),
            ("Secret", _) if object["metadata"]["labels"][SECRET_TYPE] == "cluster" => {
                self.read_cluster(object)
            }
            _ => {}
        }
    }

    /// Chart values may be a file, a part of one, or text inside another object.
    fn read_nested(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Object(map) => {
                flatten("", value.at("configs.cm"), &mut self.settings.config);
                flatten("", value.at("configs.params"), &mut self.settings.params);
                value
                    .entries_at("configs.cmp.plugins")
                    .into_iter()
                    .for_each(|(name, plugin)| self.read_plugin(name, plugin));
                map.values().for_each(|inner| self.read_nested(inner, depth));
            }
            Value::Array(items) => items.iter().for_each(|inner| self.read_nested(inner, depth)),
            Value::String(text)
                if depth < 2
                    && ["configs:", "ConfigManagementPlugin", "name: argocd-cm"]
                        .iter()
                        .any(|sign| text.contains(sign)) =>
            {
                self.read_text(text, depth + 1)
            }
            _ => {}
        }
    }

    /// A plugin whose whole command is `kustomize build` can be stood in for.
    fn read_plugin(&mut self, name: &str, plugin: &Value) {
        let command = [plugin.strings_at("generate.command"), plugin.strings_at("generate.args")]
            .concat()
            .join(" ");
        let is_harmless = |word: &&str| {
            matches!(
                *word,
                "sh" | "bash"
                    | "/bin/sh"
                    | "/bin/bash"
                    | "-c"
                    | "."
                    | "--enable-helm"
                    | "--load-restrictor"
            ) || word.ends_with("LoadRestrictionsNone")
        };
        if plugin.get("init").is_none()
            && command
                .split_whitespace()
                .filter(|word| !is_harmless(word))
                .eq(["kustomize", "build"])
        {
            self.plugins.insert(name.into(), Wrapped::Kustomize);
        }
    }

    fn read_operator(&mut self, spec: &Value) {
        let config = &mut self.settings.config;
        for (key, field) in [
            ("kustomize.buildOptions", "kustomizeBuildOptions"),
            ("resource.exclusions", "resourceExclusions"),
            ("resource.customizations", "resourceCustomizations"),
        ] {
            config.extend(spec.text_at(field).map(|value| (key.into(), value)));
        }
        let suffix = |entry: &Value| {
            [entry.text_at("group"), entry.text_at("kind")]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("_")
        };
        let ignores = &spec["resourceIgnoreDifferences"];
        config.extend(
            ignores.get("all").map(|all| {
                ("resource.customizations.ignoreDifferences.all".into(), all.to_string())
            }),
        );
        config.extend(ignores.items_at("resourceIdentifiers").iter().map(|entry| {
            (
                format!("resource.customizations.ignoreDifferences.{}", suffix(entry)),
                entry["customization"].to_string(),
            )
        }));
        config.extend(spec.items_at("resourceHealthChecks").iter().map(|entry| {
            (
                format!("resource.customizations.health.{}", suffix(entry)),
                entry.text_at("check").unwrap_or_default(),
            )
        }));
        flatten("", &spec["extraConfig"], config);
        flatten("", &spec["cmdParams"], &mut self.settings.params);
        let diff = spec
            .items_at("controller.env")
            .iter()
            .find(|variable| variable["name"] == "ARGOCD_APPLICATION_CONTROLLER_SERVER_SIDE_DIFF");
        self.settings.params.extend(
            diff.and_then(|variable| Some((SERVER_SIDE_DIFF.into(), variable.text_at("value")?))),
        );
    }

    fn read_cluster(&mut self, secret: &Value) {
        let decoded = |key: &str| {
            String::from_utf8(
                base64::engine::general_purpose::STANDARD
                    .decode(secret["data"].str_at(key)?)
                    .ok()?,
            )
            .ok()
        };
        let field = |key: &str| {
            secret["stringData"]
                .text_at(key)
                .or_else(|| decoded(key))
                .filter(|text| !text.starts_with("ENC["))
        };
        if let Some(name) =
            field("name").filter(|name| self.clusters.iter().all(|known| known.name != *name))
        {
            let metadata = ["labels", "annotations"]
                .into_iter()
                .filter_map(|key| Some((key, secret["metadata"].get(key)?.clone())))
                .collect();
            self.clusters.push(KnownCluster {
                name,
                server: field("server").unwrap_or_default(),
                metadata,
            });
        }
    }

    /// What Argo CD's own cluster is called, where `cluster` is the one that it runs in.
    pub fn own_cluster<'a>(&'a self, cluster: &'a str) -> &'a str {
        let named = self.clusters.iter().find(|known| known.server == OWN_SERVER);
        named.filter(|_| cluster == DEFAULT_CLUSTER).map_or(cluster, |known| &known.name)
    }

    pub fn settings_in(object: &Value) -> ArgoSettings {
        let mut found = Self::default();
        found.read_object(object);
        found.settings
    }
}

const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
pub const SERVER_SIDE_DIFF: &str = "controller.diff.server.side";

fn flatten(prefix: &str, map: &Value, into: &mut BTreeMap<String, String>) {
    for (key, value) in map.entries_at("") {
        match scalar_text(value) {
            Some(text) => drop(into.insert(format!("{prefix}{key}"), text)),
            None => flatten(&format!("{prefix}{key}."), value, into),
        }
    }
}
