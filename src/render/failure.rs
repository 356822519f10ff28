//! Why a source gives no resources.

use serde::{Deserialize, Serialize};

use super::Gap;
use crate::budget::Bound;
use crate::manifest::FieldPath;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// The file and line at fault. Line 0 means somewhere in the file, and no file
    /// the application's own declaration.
    pub at: Option<(String, usize)>,
    /// Text on the line of the declaration that is at fault.
    pub mentions: Option<String>,
    /// Keys of the values, one of which a chart refuses.
    pub keys: Vec<FieldPath>,
    pub fault: Fault,
}

/// What a failure says about a declaration that was only inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// Whoever renders these files fails.
    InFiles,
    /// Other values might render.
    WithTheseValues,
    /// The folder or values file that the declaration names is not there.
    NoTarget,
    /// kustomize refuses a manifest or a patch that holds a key twice.
    RepeatedKey,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    /// presync cannot see it; the controller may.
    Gap(Gap),
    Failure(Failure),
}

impl Stop {
    pub fn at(file: &str, line: usize, cause: impl Into<String>) -> Self {
        Self::Failure(Failure {
            cause: cause.into(),
            at: Some((file.into(), line)),
            mentions: None,
            keys: Vec::new(),
            fault: Fault::InFiles,
        })
    }

    /// A fault of the declaration, on the line that holds `mentions`.
    pub fn declared(mentions: &str, cause: impl Into<String>) -> Self {
        let (cause, mentions) = (cause.into(), Some(mentions.into()));
        Self::Failure(Failure {
            cause,
            at: None,
            mentions,
            keys: Vec::new(),
            fault: Fault::InFiles,
        })
    }

    pub fn about_keys(self, keys: Vec<FieldPath>) -> Self {
        match self {
            Self::Failure(failure) => Self::Failure(Failure { keys, ..failure }),
            gap => gap,
        }
    }

    pub fn of_kind(self, fault: Fault) -> Self {
        match self {
            Self::Failure(failure) => Self::Failure(Failure { fault, ..failure }),
            gap => gap,
        }
    }
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}

impl From<Bound> for Stop {
    fn from(bound: Bound) -> Self {
        Self::Gap(bound.into())
    }
}
