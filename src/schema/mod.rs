//! Structural schemas by group, version and kind, and where each came from.

mod catalog;
mod deployed;
mod node;
mod openapi;
mod published;
mod releases;
mod types;

use std::fmt;
use std::sync::Arc;

pub use self::catalog::{Schemas, Shelf, Unserved, is_built_in_group};
pub use self::deployed::{deployed_crds, deployed_shelves};
pub use self::node::{CelRule, ListType, Node, Pattern, Type};
pub use self::published::{Api, CatalogFile, Published, api_of};
pub use self::releases::OLDEST_SUPPORTED;
use crate::manifest::Resource;

/// Where a CRD came from, in order of precedence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Source {
    /// Rendered by this application.
    Rendered(String),
    /// New in this release's `crds/`, from where Flux may or may not apply it over the old one.
    Offered(String),
    /// From `--schemas` or the store, with words that say which.
    Supplied(String),
    /// The one that this release had before the change, and is told not to upgrade.
    Kept(String),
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

/// What a schema rests on. It prints as the subject of a sentence, after "the".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    Crd(Source),
    BuiltIn,
    /// Our own list of the fields of Argo CD's and Flux's kinds.
    Listed,
    /// Of some version, not always the installed one. If it is no CRD's, it was made from Go types.
    Catalog {
        address: String,
        is_crd: bool,
    },
    /// Only the metadata is known.
    None,
}

pub struct Schema {
    pub root: Node,
    pub basis: Basis,
    pub namespaced: Option<bool>,
    /// `status` is a subresource, so applying it does nothing.
    pub has_status: bool,
}

impl Schema {
    pub fn is_built_in(&self) -> bool {
        self.basis == Basis::BuiltIn
    }

    pub fn is_from_catalog(&self) -> bool {
        matches!(self.basis, Basis::Catalog { .. })
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crd(Source::Rendered(application)) => {
                write!(out, "CRD that `{application}` deploys")
            }
            Self::Crd(Source::Offered(release)) => {
                write!(out, "new CRD of `{release}` (which `upgrade.crds: Create` may not apply)")
            }
            Self::Crd(Source::Kept(release)) => {
                write!(out, "old CRD of `{release}` (which `upgrade.crds: Skip` keeps)")
            }
            Self::Crd(Source::Supplied(origin)) => write!(out, "CRD from {origin}"),
            Self::Crd(Source::File(path)) => write!(out, "CRD in `{path}`"),
            Self::BuiltIn | Self::None => out.write_str("built-in Kubernetes schema"),
            Self::Catalog { address, .. } => write!(out, "schema in `{address}`"),
            Self::Listed => out.write_str("bundled schema"),
        }
    }
}
