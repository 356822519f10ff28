//! Structural schemas by group, version and kind, and where each came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::manifest::Resource;

/// Where a CRD came from, in order of precedence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Rendered by this application.
    Rendered(String),
    /// From `--schemas` or the store, with words that say which.
    Supplied(String),
    /// A file in the repository that nothing deploys to this cluster.
    File(String),
}

#[derive(Clone, Debug)]
pub struct Crd {
    /// Its name ends in its group, so only the CRDs of a wanted group need their bodies read.
    pub resource: Arc<Resource>,
    pub source: Source,
    /// `None` stands for every cluster.
    pub cluster: Option<String>,
}

pub struct Schemas {}

impl Schemas {
    /// `versions` has the Kubernetes version, such as `1.34`, of each cluster for which it is known.
    pub fn new(_crds: Vec<Crd>, _versions: BTreeMap<String, String>) -> Self {
        Self {}
    }

    /// `None` if nothing says.
    pub fn is_cluster_scoped(&self, _cluster: &str, _group: &str, _kind: &str) -> Option<bool> {
        None
    }

    /// Whether more than its metadata can be checked.
    pub fn knows(&self, _cluster: &str, _resource: &Resource) -> bool {
        false
    }
}
