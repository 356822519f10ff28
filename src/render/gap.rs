//! Why something is out of sight. `report` turns a gap into sentences.

use serde::{Deserialize, Serialize};

use super::Tool;
use crate::budget::Bound;
use crate::git::ReadError;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    Chart {
        name: String,
        why: Box<Gap>,
    },
    /// The address holds no secret.
    Remote {
        address: String,
        why: Unreachable,
    },
    BadArchive(String),
    BadRevision(String),
    RevisionNotInClone(String),
    Unreadable {
        file: String,
        why: ReadError,
    },
    InPublishedChart(String),
    Limit(Limit),
    ToolMissing(Tool),
    ToolBroken {
        tool: Tool,
        cause: String,
    },
    UnreadableOutput {
        tool: Tool,
        cause: String,
    },
    /// The tool's complaint, which what is out of sight might answer.
    RefusedInPart {
        tool: Tool,
        complaint: String,
    },
    ArgoPlugin(String),
    KustomizePlugin(String),
    Jsonnet(String),
    /// A `helmCharts` entry without a name, or with its home outside the repository.
    ChartEntry,
    NoSource,
    /// A path or address rests on a value that git does not show. The folder is its known start.
    Placeholder {
        folder: String,
    },
    /// What asks a service for its applications or inputs.
    Generator {
        kind: String,
        folder: String,
    },
    Template {
        cause: String,
        folder: String,
    },
    /// A Flux source that git does not declare, or that presync cannot open.
    FluxSource {
        kind: String,
        name: String,
    },
    ChartVersion,
    ValuesFrom {
        kind: String,
        name: String,
    },
    ValuesFile(String),
    EntryPointGone(String),
    /// A companion cannot be read, for this reason.
    Companion(Box<Gap>),
    /// The settings name a repository by a short name, and this one has no address to complete it.
    NoOwnAddress,

    // No render has the rest: they are found by comparing a change with all the renders.
    /// The controller will fail too, for this cause.
    RenderFails(String),
    ParentNotRendered(String),
    NoSchema,
    /// There is none because a catalog failed, with words that say how.
    Catalog(String),
    /// No application reads the file. `root` is what would deploy it.
    Unread {
        root: String,
    },
    /// An application deploys its folder, but at this revision.
    Pinned(String),
    /// No kustomization lists the file, though it lies below this one.
    Unlisted {
        kustomization: String,
    },
    /// Rules on docs and comments stopped at this line. What is deployed was still judged.
    Prose {
        line: usize,
        bound: Bound,
    },
    /// Its registry did not say whether it exists.
    Image {
        name: String,
        why: Box<Gap>,
    },
    /// The file is nearly a manifest, and controllers pass over it.
    NotAManifest(Flaw),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unreachable {
    Offline,
    NotAUrl,
    NotHttp,
    NotAllowed,
    NotPublic,
    NoVersion(String),
    Failed(String),
    /// It answered, with this status.
    Refused(u16),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Limit {
    Applications,
    Resources,
    Images,
    Input,
    KustomizationDepth,
    ChartDepth { folder: String, levels: usize },
    Time(Tool),
    Output(Tool),
    Memory(Tool),
    Work(Bound),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Flaw {
    Syntax { line: usize },
    Lacks { key: String, line: usize },
}

impl From<Bound> for Gap {
    fn from(bound: Bound) -> Self {
        Self::Limit(Limit::Work(bound))
    }
}

impl Gap {
    pub fn unreadable(file: &str, why: ReadError) -> Self {
        Self::Unreadable { file: file.into(), why }
    }

    /// Whether the review is complete all the same. A registry out of reach is as good as offline.
    pub fn is_minor(&self) -> bool {
        match self {
            Self::Image { why, .. } => {
                !matches!(**why, Self::Remote { why: Unreachable::Refused(_), .. } | Self::Limit(_))
            }
            other => matches!(other, Self::Prose { .. }),
        }
    }

    /// Whether a chart that has it may get values that git does not show.
    pub fn hides_values(&self) -> bool {
        matches!(self, Self::ValuesFile(_) | Self::ValuesFrom { .. } | Self::Remote { .. })
    }

    /// Whether only the choice of folders is unknown, so that each can still be rendered alone.
    pub fn hides_only_paths(&self) -> bool {
        matches!(self, Self::Placeholder { .. } | Self::Generator { .. } | Self::Template { .. })
    }
}
