//! What each file of a tree is, at a glance. It is remembered, so a review reads only new files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::git::{Tree, path};
use crate::manifest::{self, FieldPath, Node, Value, ValueExt};
use crate::render::{self, Cache};
use crate::settings::{self, Settings};

static KIND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(?:^|[{,])\s*(?:- )?"?kind"?\s*:\s*["']?(\w+)"#).expect("valid pattern")
});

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
    /// The paths that a kustomization names.
    #[serde(skip_serializing_if = "is_default")]
    pub references: Vec<String>,
    /// The names of the files that an Application hands to Helm as parameters.
    #[serde(skip_serializing_if = "is_default")]
    pub parameter_files: Vec<String>,
    /// The git sources that it names.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<GitSource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitSource {
    pub url: String,
    pub revision: String,
    pub path: String,
}

#[derive(Debug, Default)]
pub struct Survey {
    files: BTreeMap<String, Arc<Facts>>,
    /// For each file or folder, the folders of the kustomizations that name it.
    includers: HashMap<String, Vec<String>>,
    pub kustomize_folders: BTreeSet<String>,
    pub chart_folders: BTreeSet<String>,
}

impl Survey {
    pub fn facts(&self, file: &str) -> Option<&Facts> {
        self.files.get(file).map(Arc::as_ref)
    }

    pub fn files_where(&self, wanted: impl Fn(&Facts) -> bool) -> Vec<&str> {
        self.files
            .iter()
            .filter(|(_, facts)| wanted(facts))
            .map(|(file, _)| file.as_str())
            .collect()
    }

    pub fn sources(&self) -> impl Iterator<Item = &GitSource> {
        self.files
            .iter()
            .filter(|(file, facts)| !facts.sources.is_empty() && !super::is_example(file))
            .flat_map(|(_, facts)| &facts.sources)
    }

    pub fn names_in_declarations(&self, file_name: &str) -> bool {
        self.files
            .values()
            .flat_map(|facts| &facts.parameter_files)
            .any(|named| named == file_name || named.contains("{{"))
    }

    pub fn is_included(&self, path: &str) -> bool {
        self.includers.contains_key(path)
    }

    /// Whether a kustomization includes another that is under this folder.
    pub fn has_included_folder_in(&self, folder: &str) -> bool {
        self.kustomize_folders
            .range(folder.to_owned()..)
            .take_while(|inner| inner.starts_with(folder))
            .any(|inner| path::within(inner, folder).is_some() && self.is_included(inner))
    }

    /// The folders of all kustomizations that include `path`, directly or through others.
    pub fn includers_of(&self, path: &str) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<_> = self.includers.get(path).into_iter().flatten().collect();
        while let Some(next) = waiting.pop() {
            if found.insert(next.as_str()) {
                waiting.extend(self.includers.get(next).into_iter().flatten());
            }
        }
        found
    }

    /// The nearest folder above `path` that has a kustomization.
    pub fn kustomization_above<'a>(&self, path: &'a str) -> Option<&'a str> {
        path::ancestors(path).find(|folder| self.kustomize_folders.contains(*folder))
    }

    /// The outermost chart that `path` is in.
    pub fn chart_above<'a>(&self, path: &'a str) -> Option<&'a str> {
        path::ancestors(path).filter(|folder| self.chart_folders.contains(*folder)).last()
    }

    pub fn is_component(&self, folder: &str) -> bool {
        ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|name| {
            self.facts(&path::child(folder, name)).is_some_and(|facts| facts.is_component)
        })
    }
}

/// By path: the content that was seen there, and its facts.
type Known = HashMap<String, (String, Arc<Facts>)>;

pub struct Surveyor {
    cache: Cache,
    key: String,
    known: Known,
    has_learnt: bool,
}

impl Surveyor {
    pub fn new(cache: &Cache, repository: &str) -> Self {
        let key = render::key_of(format!("{repository} {:?}", render::own_identity()).as_bytes());
        let known = cache
            .get(Cache::SURVEYS, &key)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        Self { cache: cache.clone(), key, known, has_learnt: false }
    }

    /// With `remember`, this tree's facts replace those known so far.
    pub fn survey(&mut self, tree: &Tree, settings: &Settings, remember: bool) -> Arc<Survey> {
        let mut files = tree.files_with_ids("");
        files.retain(|(file, _)| {
            (path::is_manifest(file) || render::is_kustomization(file))
                && !settings::covers(&settings.exclude, file)
        });
        let recalled = |file: &str, id: &str| {
            self.known.get(file).filter(|(known, _)| known == id).map(|(_, facts)| facts.clone())
        };
        let facts: Vec<_> = files
            .par_iter()
            .map(|(file, id)| {
                recalled(file, id)
                    .ok_or_else(|| tree.text(file).ok().map(|text| Arc::new(examine(file, &text))))
            })
            .collect();
        let mut survey = Survey::default();
        let mut noteworthy = Vec::with_capacity(files.len());
        let mut known = Known::new();
        let has_learnt = remember && facts.iter().any(|facts| matches!(facts, Err(Some(_))));
        for ((file, id), facts) in files.into_iter().zip(facts) {
            if render::is_kustomization(file) {
                survey.kustomize_folders.insert(path::parent(file).into());
            } else if path::name(file) == "Chart.yaml" {
                survey.chart_folders.insert(path::parent(file).into());
            }
            let (Ok(facts) | Err(Some(facts))) = facts else { continue };
            for target in &facts.references {
                survey.includers.entry(target.clone()).or_default().push(path::parent(file).into());
            }
            if has_learnt {
                known.insert(file.into(), (id.into(), facts.clone()));
            }
            noteworthy.push((file.to_owned(), facts));
        }
        survey.files = noteworthy.into_iter().collect();
        if has_learnt {
            (self.known, self.has_learnt) = (known, true);
        }
        Arc::new(survey)
    }

    pub fn save(&self) {
        if self.has_learnt {
            self.cache.put(
                Cache::SURVEYS,
                &self.key,
                &serde_json::to_vec(&self.known).unwrap_or_default(),
            );
        }
    }
}

fn examine(file: &str, text: &str) -> Facts {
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
    let mut facts = Facts { objects, crds, configures_argo, ..Facts::default() };
    let is_argo = text.contains("argoproj.io/v1alpha1")
        && ["Application", "ApplicationSet", "AppProject"].iter().any(|kind| kinds.contains(kind));
    let is_flux = text.contains("fluxcd.")
        && ["Kustomization", "GitRepository", "FluxInstance"]
            .iter()
            .any(|kind| kinds.contains(kind));
    if objects && (is_argo || is_flux) {
        match manifest::parse(text) {
            Ok(documents) => documents
                .iter()
                .map(Node::to_value)
                .for_each(|document| examine_declaration(&document, &mut facts)),
            // A chart's template, or a broken file whose fault must be reported.
            Err(_) => facts.declares = is_argo || kinds.contains("Kustomization"),
        }
    }
    facts
}

fn examine_declaration(document: &Value, facts: &mut Facts) {
    document.items_at("items").iter().for_each(|item| examine_declaration(item, facts));
    let spec = &document["spec"];
    let source = |url: Option<String>, revision: Option<String>, path: Option<String>| {
        Some(GitSource {
            url: url?,
            revision: revision.unwrap_or_default(),
            path: path.unwrap_or_default(),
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
