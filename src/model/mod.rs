//! What the renders mean, read once.

mod coverage;
mod reach;
mod unread;

pub use coverage::{Coverage, FileStatus, Seen, Side, Subject};
pub use reach::Reach;
pub use unread::is_never_deployed;
