//! What the renders mean, read once.

mod application;
mod coverage;
mod reach;
mod snapshot;
pub mod supply;
mod unread;
pub mod workload;

pub use coverage::{Coverage, FileStatus, Seen, Side, Subject};
pub use reach::Reach;
pub use snapshot::{Placed, Snapshot};
pub use unread::is_never_deployed;

pub use crate::render::{Failure, Fault, Gap, LostVariable, NeededOption};
