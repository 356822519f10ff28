//! GitHub: the App's authentication, its events, and a report as comments and a check.

mod app;
mod checks;
mod client;
mod commands;
mod described;
mod error;
mod events;
mod host;
mod hunks;
mod inline;
mod manifest;
mod marker;
mod mirror;
mod pace;
mod publication;
mod repository;
mod sha;
mod standing;
mod threads;
mod tokens;
mod transport;

pub use app::App;
pub use checks::{Annotation, CheckRun, Conclusion, Status, Verdict};
pub use commands::{Command, first_word};
pub use described::{
    Audience, Described, Remote, is_repository_name, opened_with, settings_repository_of,
};
pub use error::{Error, unless_denied, unless_missing, unless_refused};
pub use events::{Event, Request, Seen, Task};
pub use host::Host;
pub use manifest::Manifest;
pub use marker::Marker;
pub use mirror::{Mirror, Wanted};
pub use publication::Publication;
pub use repository::{Comment, Place, Pull, Repository};
pub use sha::Sha;
pub use standing::{Outcome, Standing};
pub use tokens::Permissions;
pub use transport::Transport;
