//! The base branch and the merge result as read-only trees, and their difference.

mod address;
mod cat_file;
mod checkout;
mod diff;
mod environment;
mod listing;
mod log;
mod objects;
pub mod path;
mod repository;
mod ssh_address;
mod store;
mod text;
mod tree;

pub use address::Address;
pub use checkout::{Replacement, replace_files};
pub use diff::{ChangedFile, Diff, LineChanges};
pub use environment::{fetching_git, network_variables};
pub use listing::Listing;
pub use log::{Commit, Log};
pub use repository::{Comparison, Repository};
pub use ssh_address::ssh_url;
pub use text::{ReadError, Text, decode, read_text};
pub use tree::{Entry, Tree};
