//! What one file is, at a glance.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::git::path;
use crate::manifest::{self, FieldPath, Node, Value, ValueExt};
use crate::patterns::fixed;
use crate::render;

static KIND: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"(?m)(?:^|[{,])\s*(?:- )?"?kind"?\s*:\s*["']?([[:word:]]+)"#));

static TOP_KEY: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"(?mR)^["']?([[:word:][:^ascii:].-]+)["']?:(?:\s|$)"#));
static VALUE: LazyLock<Regex> = LazyLock::new(|| fixed(r"\.Values\.([[:word:][:^ascii:]]+)"));

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// It holds Kubernetes objects.
    #[serde(skip_serializing_if = "is_default")]
    pub objects: bool,
    /// Among them an Application, an ApplicationSet, an AppProject or a Flux Kustomization.
    #[serde(skip_serializing_if = "is_default")]
    pub declares: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub declares_for_flux: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub crds: bool,
    /// Settings, plugins or clusters of Argo CD.
    #[serde(skip_serializing_if = "is_default")]
    pub configures_argo: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_component: bool,
    /// It has statements of Jinja, Go templates or ytt where YAML has none.
    #[serde(skip_serializing_if = "is_default")]
    pub is_template: bool,
    /// It is no manifest, but holds the makings of an Application for a chart to complete.
    #[serde(skip_serializing_if = "is_default")]
    pub declares_in_values: bool,
    /// Its top-level keys, if it is no manifest.
    #[serde(skip_serializing_if = "is_default")]
    pub keys: BTreeSet<String>,
    /// The top-level values that it reads, as a chart's template.
    #[serde(skip_serializing_if = "is_default")]
    pub values: BTreeSet<String>,
    /// The paths that a kustomization names.
    #[serde(skip_serializing_if = "is_default")]
    pub references: Vec<String>,
    /// The names of the files that an Application hands to Helm as parameters.
    #[serde(skip_serializing_if = "is_default")]
    pub parameter_files: Vec<String>,
    /// The git sources that it names.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<GitSource>,
    /// What stands after `path:`, if it declares and does not parse.
    #[serde(skip_serializing_if = "is_default")]
    pub paths_in_template: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitSource {
    pub url: String,
    pub revision: String,
    pub path: String,
    /// The name of the object that names it.
    pub owner: String,
    /// A plugin may read any file.
    pub has_plugin: bool,
}

pub fn examine(file: &str, text: &str) -> Facts {
    let kinds: BTreeSet<_> =
        KIND.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let configures_argo = ["argocd-cm", "argocd.argoproj.io/secret-type", "ConfigManagementPlugin"]
        .iter()
        .any(|sign| text.contains(sign))
        || kinds.contains("ArgoCD")
        || text.contains("configs:") && (file.contains("argo") || text.contains("argo"));
    if render::is_kustomization(file) && !text.contains("apiVersion: kustomize.toolkit.fluxcd.io")
        || render::is_kustomization(file) && text.contains("kustomize.config.k8s.io")
    {
        return Facts {
            configures_argo,
            is_component: kinds.contains("Component"),
            references: render::local_references(file, text),
            ..Facts::default()
        };
    }
    let objects = !kinds.is_empty() && text.contains("apiVersion") && text.contains("metadata");
    let crds = objects
        && kinds.contains("CustomResourceDefinition")
        && text.contains("apiextensions.k8s.io/v1")
        && text.contains("names");
    let all =
        |pattern: &Regex| pattern.captures_iter(text).map(|found| found[1].to_owned()).collect();
    let mut keys: BTreeSet<_> = all(&TOP_KEY);
    if objects && keys.contains("apiVersion") {
        keys.clear();
    }
    let mut facts = Facts {
        objects,
        crds,
        configures_argo,
        is_template: text.split(['\n', '\r']).any(is_statement),
        declares_in_values: !keys.is_empty()
            && text.contains("repoURL:")
            && text.contains("destination:"),
        keys,
        values: if text.contains(".Values.") { all(&VALUE) } else { BTreeSet::new() },
        ..Facts::default()
    };
    let is_argo = text.contains("argoproj.io/v")
        && ["Application", "ApplicationSet", "AppProject"].iter().any(|kind| kinds.contains(kind));
    let is_flux = text.contains("fluxcd.")
        && ["Kustomization", "GitRepository", "FluxInstance", "ResourceSet"]
            .iter()
            .any(|kind| kinds.contains(kind));
    if objects && (is_argo || is_flux) {
        match manifest::parse(text) {
            Ok(documents) => documents
                .iter()
                .map(Node::to_value)
                .for_each(|document| examine_declaration(&document, &mut facts)),
            // A chart's template, or a broken file whose fault must be reported.
            Err(_) => {
                facts.declares = is_argo || kinds.contains("Kustomization");
                let paths = text.lines().filter_map(|line| line.trim().strip_prefix("path:"));
                facts.paths_in_template =
                    paths.map(|own| own.trim_matches([' ', '"', '\'']).into()).collect();
            }
        }
    }
    facts
}

fn is_statement(line: &str) -> bool {
    ["{%", "{{", "#@"].iter().any(|start| line.starts_with(start))
}

fn examine_declaration(document: &Value, facts: &mut Facts) {
    document.items_at("items").iter().for_each(|item| examine_declaration(item, facts));
    let spec = &document["spec"];
    let source = |url: Option<String>, revision: Option<String>, path: Option<String>| {
        Some(GitSource {
            url: url?,
            revision: revision.unwrap_or_default(),
            path: path.unwrap_or_default(),
            owner: document.text_at("metadata.name").unwrap_or_default(),
            has_plugin: spec.to_string().contains("\"plugin\":"),
        })
    };
    match (
        document.str_at("apiVersion").and_then(|version| version.split('/').next()),
        document.str_at("kind"),
    ) {
        (Some("argoproj.io"), Some("Application" | "ApplicationSet" | "AppProject"))
            if spec.is_object() =>
        {
            facts.declares = true;
            let lists = FieldPath::leaves(spec).into_iter().filter(|(field, _)| {
                field.last_key() == Some("path") && field.to_string().contains("fileParameters")
            });
            facts
                .parameter_files
                .extend(lists.filter_map(|(_, file)| Some(path::name(file.as_str()?).into())));
            let holders = FieldPath::leaves(spec)
                .into_iter()
                .filter(|(field, _)| field.last_key() == Some("repoURL"))
                .filter_map(|(field, _)| field.parent()?.get(spec));
            for holder in holders.filter(|holder| holder.get("chart").is_none()) {
                let path = holder.text_at("path").or_else(|| {
                    holder
                        .items_at("directories")
                        .first()
                        .or(holder.items_at("files").first())?
                        .text_at("path")
                });
                facts.sources.extend(source(
                    holder.text_at("repoURL"),
                    holder.text_at("targetRevision").or(holder.text_at("revision")),
                    path,
                ));
            }
        }
        (Some("kustomize.toolkit.fluxcd.io"), Some("Kustomization")) => {
            facts.declares_for_flux |= spec["sourceRef"].is_object();
            facts.declares |= facts.declares_for_flux;
        }
        (Some("fluxcd.controlplane.io"), Some("FluxInstance")) => {
            facts.declares |= spec["sync"].is_object()
        }
        (Some("fluxcd.controlplane.io"), Some("ResourceSet")) => {
            facts.declares_for_flux |= spec.to_string().contains("kustomize.toolkit.fluxcd.io");
            facts.declares |= facts.declares_for_flux;
        }
        (Some("source.toolkit.fluxcd.io"), Some("GitRepository")) => {
            let own_folder = (document.at("metadata.name") == "flux-system").then(|| ".".into());
            facts.sources.extend(source(
                spec.text_at("url"),
                spec.text_at("ref.branch"),
                own_folder,
            ));
        }
        _ => {}
    }
}
