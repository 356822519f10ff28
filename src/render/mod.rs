//! A source becomes resources that remember where they were written.

mod artifact;
mod build;
mod cache;
mod choices;
mod directory;
mod failure;
mod gap;
mod helm;
mod job;
mod keys;
mod kustomize;
mod location;
mod memory;
mod objects;
mod outline;
mod recipe;
mod remote;
mod renderer;
mod rendering;
mod result;
pub mod sandbox;
mod sketch;
mod source_ignore;
mod substitute;
mod tool;
mod trees;
mod version;
mod view;
mod workspace;

pub use artifact::{Artifact, Copying, Filter, Strategy, is_glob};
pub use cache::{Cache, DOCS, LISTINGS, PLANS, SURVEYS, key_of, lines_of};
pub use choices::Choices;
pub use failure::{Failure, Fault, Stop};
pub use gap::{Flaw, Gap, Limit, Unreachable};
pub use job::Served;
pub use keys::{ChartKeys, KeyUse};
pub use kustomize::{is_kustomization, kustomization_in, local_references};
pub use location::{Home, Location};
pub use memory::Memory;
pub use objects::{flaw_of, replace_strings};
pub use outline::{CRD, Outline, Shape, group_defined_by};
pub use recipe::{Chart, Directory, Helm, Kustomize, Listing, Parameter, Recipe, Source, Values};
pub use remote::{
    Account, Credential, Remote, RemotePolicy, Sibling, Siblings, SshKey, read_credentials,
};
pub use renderer::{Renderer, Statistics};
pub use rendering::Rendering;
pub use result::{HeldByLock, Input, NeededOption, Render, UnreadField};
pub use source_ignore::FILE_NAME as SOURCE_IGNORE;
pub use substitute::{Fate, Substitution, Variables};
pub use tool::{Tool, own_identity};
pub use trees::{Reached, Trees};
pub use version::{Client, OciRepository, Selector};
pub use workspace::folder_in_memory;
