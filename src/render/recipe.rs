//! What to render, whichever controller asks for it.

use serde::{Deserialize, Serialize};

use super::{Artifact, Client, Location, Selector, Stop, Variables};
use crate::manifest::{Map, Value};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub sources: Vec<Source>,
    /// Flux's `postBuild`.
    pub variables: Option<Variables>,
    /// Flux's `commonMetadata`, which it sets on each object after all else.
    pub common_metadata: Value,
    /// What a Flux source makes of the tree under review. Paths in `sources` are paths in that.
    pub artifact: Option<Artifact>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    File(String),
    Directory(Directory),
    Kustomize(Kustomize),
    Helm(Box<Helm>),
    /// Made by a controller from a template in `file`.
    Objects {
        bodies: Vec<Value>,
        file: Option<String>,
    },
    /// Known not to render. A change under `folder` still concerns the application.
    Stopped {
        stop: Stop,
        folder: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Directory {
    pub at: Location,
    pub recurse: bool,
    pub include: Option<String>,
    pub exclude: Option<String>,
    /// The folders that its jsonnet may import from.
    pub libraries: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kustomize {
    pub at: Location,
    /// Set if Flux builds it.
    pub listing: Option<Listing>,
    /// Fields that the controller writes into the kustomization. Lists are appended.
    pub edits: Map<String, Value>,
    /// A component of `edits` that does not exist is left out.
    pub optional_components: bool,
}

/// The files that are built of a folder without a kustomization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listing {
    /// As Flux does.
    AllYaml,
    /// For a source that may leave out more than git shows.
    Manifests,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Chart {
    Folder(Location),
    /// In a Helm repository, or with `oci://` in a registry.
    Published {
        repository: String,
        name: String,
        version: Selector,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Values {
    File {
        at: Location,
        optional: bool,
    },
    Inline(Value),
    /// A file that presync cannot name or load. The chart is rendered without it.
    Unseen(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parameter {
    Set(String, String),
    SetString(String, String),
    SetFile(String, Location),
    /// In the syntax of `--set`, where a comma starts another key.
    Unescaped {
        name: String,
        text: String,
        is_string: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Helm {
    pub chart: Chart,
    pub release: String,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    /// How many of the first `values` stand in place of the chart's own, and not on top of them.
    pub replacing_defaults: usize,
    pub parameters: Vec<Parameter>,
    pub skip_crds: bool,
    pub skip_schema: bool,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// Kustomization fields to apply to the output, one after another.
    pub post_renderers: Vec<Map<String, Value>>,
    /// Some of its values are out of sight, so the chart's complaints about them prove nothing.
    pub values_unseen: bool,
    /// The controller answers `lookup` from the cluster, which presync cannot.
    pub looks_up: bool,
    /// Who builds the dependencies of a chart in git.
    pub client: Client,
}

impl Recipe {
    pub fn of(source: Source) -> Self {
        Self::of_all(vec![source])
    }

    pub fn of_all(sources: Vec<Source>) -> Self {
        Self { sources, ..Self::default() }
    }

    /// The folders of the tree under review that it deploys.
    pub fn folders(&self) -> Vec<String> {
        let folders = self.sources.iter().filter_map(Source::folder);
        match &self.artifact {
            Some(artifact) => folders.flat_map(|folder| artifact.origins_of(folder)).collect(),
            None => folders.map(String::from).collect(),
        }
    }

    pub fn key(&self) -> String {
        super::cache::key_of(&serde_json::to_vec(self).unwrap_or_default())
    }
}

impl Source {
    pub fn stopped(stop: impl Into<Stop>) -> Self {
        Self::Stopped { stop: stop.into(), folder: None }
    }

    /// Where its folder is.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Directory(Directory { at, .. }) | Self::Kustomize(Kustomize { at, .. }) => {
                Some(at)
            }
            Self::Helm(helm) => match &helm.chart {
                Chart::Folder(at) => Some(at),
                Chart::Published { .. } => None,
            },
            Self::File(_) | Self::Objects { .. } | Self::Stopped { .. } => None,
        }
    }

    fn folder(&self) -> Option<&str> {
        match self {
            Self::Stopped { folder, .. } => folder.as_deref(),
            _ => self.location()?.here(),
        }
    }
}

impl Directory {
    pub fn new(at: Location) -> Self {
        Self { at, recurse: false, include: None, exclude: None, libraries: Vec::new() }
    }
}

impl Kustomize {
    pub fn new(at: Location) -> Self {
        Self { at, listing: None, edits: Map::new(), optional_components: false }
    }
}

impl Helm {
    pub fn new(chart: Chart, release: &str) -> Self {
        Self {
            chart,
            release: release.into(),
            namespace: None,
            values: Vec::new(),
            replacing_defaults: 0,
            parameters: Vec::new(),
            skip_crds: false,
            skip_schema: false,
            kube_version: None,
            api_versions: Vec::new(),
            post_renderers: Vec::new(),
            values_unseen: false,
            looks_up: false,
            client: Client::Helm,
        }
    }
}
