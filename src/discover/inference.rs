//! What presync had to assume, where git does not say.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::settings::EntryPoint;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Inference {
    /// Something outside git installs a chart with these values.
    Installed(EntryPoint),
    /// Nothing in sight deploys a changed chart or kustomization, so it is rendered by itself.
    Alone(EntryPoint),
    /// An ApplicationSet finds a cluster whose Secret git does not hold.
    Cluster(AssumedCluster),
    /// A variable that git does not define picks this folder.
    Folder(String),
    /// A Flux source that git does not describe holds this folder.
    Source { kind: String, name: String, folder: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AssumedCluster {
    /// `None` for one that stands for all that a selector may find.
    pub name: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// A list in git names it. Otherwise only folders hint at it, if anything does.
    pub is_listed: bool,
}

impl AssumedCluster {
    /// Its name, or else all that is known of it.
    pub fn title(&self) -> String {
        let short = |(key, value): (&String, &String)| {
            format!("{}={value}", key.rsplit('/').next().unwrap_or(key))
        };
        let known: Vec<_> = self.labels.iter().chain(&self.annotations).map(short).collect();
        self.name.clone().unwrap_or_else(|| format!("any[{}]", known.join(",")))
    }
}
