//! What docs, comments and scripts say, read without regard to any cluster.

pub mod claims;
pub mod code;
mod document;
pub mod edits;
pub mod kubectl;
pub mod live_writes;
pub mod passages;
mod shell;
mod stance;
pub mod statements;
pub mod wording;

pub use document::Document;
