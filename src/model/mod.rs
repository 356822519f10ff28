//! What the renders mean, read once.

mod application;
mod chart_source;
mod configuration;
mod coverage;
mod drafts;
mod fields;
mod files;
mod flux;
mod graph;
mod guesses;
mod identity;
mod images;
mod installation;
pub mod kinds;
#[cfg(test)]
mod kinds_tests;
mod kustomization;
pub mod kyverno;
mod lookup;
mod policy;
mod reach;
mod read_as;
mod references;
mod release;
mod rewrites;
mod search;
mod selection;
mod snapshot;
mod sought;
mod supply;
mod unread;
mod users;
mod values_file;
pub mod workload;
mod written;

pub use coverage::{Coverage, FileStatus, Seen, Side, Subject};
pub use graph::{Cycle, Dependencies};
pub use identity::{Namespace, ObjectKey};
pub use images::ImageOverride;
pub use kinds::{Role, Waits};
pub use kustomization::Entry;
pub use lookup::Lookup;
pub use policy::{SYNC_OPTIONS, SyncOptions, is_marked_for_flux};
pub use reach::Reach;
pub use read_as::ReadAs;
pub use references::Reference;
pub use release::{Release, Variation};
pub use rewrites::Rewrite;
pub use snapshot::{Placed, Snapshot};
pub use sought::Sought;
pub use supply::Supply;
pub use unread::is_never_deployed;
pub use values_file::{ValuesFile, WrittenKey};
pub use written::are_alike;

pub use crate::render::{
    ChartKeys, Failure, Fate, Fault, Gap, KeyUse, NeededOption, SOURCE_IGNORE, Substitution,
    is_kustomization,
};
