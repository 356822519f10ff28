//! A change to a repository, and what Flux made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Files = BTreeMap<String, String>;

/// Stands in the files for the address of the chart repository.
pub const CHARTS: &str = "https://charts.example.com";

/// Each commit has a `sync.yaml`, which is applied by hand and declares the source and the root.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    /// A word of every namespace and cluster-wide name in it, so that changes can share a cluster.
    pub name: String,
    pub about: String,
    /// A commit before the base, for a state that cannot be reached at once.
    pub earlier: Option<Files>,
    pub base: Files,
    pub head: Files,
    /// Where two objects race, the one that reconciles last.
    pub late: Option<String>,
}

impl Change {
    pub fn digest(&self) -> String {
        format!("{:.12}", blake3::hash(&serde_json::to_vec(self).unwrap()).to_hex())
    }
}

/// Objects are `Kind/namespace/name`. One that was replaced is both deleted and created.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub name: String,
    pub about: String,
    pub digest: String,
    /// Flux's objects that are not ready afterwards, with their messages.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failed: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub created: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changed: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub deleted: BTreeSet<String>,
}

/// By the name of the change. A file that is not there has none.
pub fn read(file: &Path) -> BTreeMap<String, Record> {
    let text = if file.exists() { std::fs::read_to_string(file).unwrap() } else { String::new() };
    let records = text.lines().map(|line| serde_json::from_str::<Record>(line).unwrap());
    records.map(|record| (record.name.clone(), record)).collect()
}

pub fn write(file: &Path, records: &BTreeMap<String, Record>) {
    let lines = records.values().map(|record| serde_json::to_string(record).unwrap() + "\n");
    std::fs::write(file, lines.collect::<String>()).unwrap();
}
