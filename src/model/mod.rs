//! What the renders mean, read once.

mod application;
mod coverage;
mod files;
mod kustomization;
mod reach;
mod snapshot;
pub mod supply;
mod unread;
pub mod workload;
mod written;

pub use coverage::{Coverage, FileStatus, Seen, Side, Subject};
pub use kustomization::Entry;
pub use reach::Reach;
pub use snapshot::{Placed, Snapshot};
pub use unread::is_never_deployed;
pub use written::{are_alike, has_text};

pub use crate::render::{Failure, Fault, Gap, LostVariable, NeededOption, is_kustomization};
