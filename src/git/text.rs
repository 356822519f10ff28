//! Bytes as text, and why a file may have none.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::limits;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
pub enum ReadError {
    #[error("does not exist")]
    Absent,
    #[error("is missing from this partial clone")]
    NotInClone,
    #[error("is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("is in a submodule, or behind a link that leaves the repository")]
    Outside,
    #[error("is a pointer to Git LFS, which holds its content")]
    InLfs,
    #[error("holds bytes that are neither UTF-8 nor UTF-16")]
    Malformed,
}

/// UTF-8, or UTF-16 with a byte order mark, as go-yaml reads them.
pub struct Text {
    /// Without the mark.
    pub content: String,
    /// Set if `content` has U+FFFD in place of some bytes.
    pub flaw: Option<ReadError>,
}

impl Text {
    pub fn of(bytes: &[u8]) -> Self {
        let (content, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        Self { content: content.into_owned(), flaw: is_malformed.then_some(ReadError::Malformed) }
    }
}

/// For text that is only searched or quoted. Whoever takes values from it must heed `Text::flaw`.
pub fn decode(bytes: impl AsRef<[u8]>) -> String {
    Text::of(bytes.as_ref()).content
}

/// A file of this machine.
pub fn read_text(file: &Path) -> anyhow::Result<String> {
    let Text { content, flaw } = Text::of(&std::fs::read(file)?);
    flaw.map_or(Ok(content), |flaw| Err(anyhow::anyhow!("it {flaw}")))
}
