//! How a manifest is sent, and what the server changes in it.

use crate::manifest::{FieldPath, Step};

/// How a manifest reaches the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// `kubectl apply`, which drops nulls and keeps a copy of the manifest in an annotation.
    ClientSide,
    ServerSide,
    /// A plain create or update, as with `Replace=true` and Helm.
    Whole,
}

/// One way in which the stored object departs from the manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct Alteration {
    pub path: FieldPath,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The schema has no such field.
    Unknown,
    Null,
    /// `""`, `0`, `false`, `[]` or `{}` where a Go type cannot tell it from nothing.
    Empty,
    Defaulted,
    /// A Go type writes the field out though nobody gave it and no default names it.
    Serialized,
    /// Added by the conversion from the server's internal type.
    Converted,
    /// A quantity, spelt the canonical way.
    Canonical,
    /// Overwritten from another field.
    Rewritten,
}

impl Alteration {
    pub(super) fn new(parent: &[Step], key: &str, cause: Cause) -> Self {
        Self { path: FieldPath(parent.to_vec()).key(key), cause }
    }
}
