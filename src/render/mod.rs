//! A source becomes resources that remember where they were written.

mod artifact;
mod cache;
mod directory;
mod gap;
mod helm;
mod job;
mod kustomize;
mod memory;
mod objects;
mod recipe;
mod remote;
mod renderer;
mod result;
pub mod sandbox;
mod source_ignore;
mod substitute;
mod tool;
mod view;
mod workspace;

pub use artifact::{Artifact, Copying, Filter, Strategy};
pub use cache::{Cache, key_of};
pub use gap::{Flaw, Gap, Limit, Unreachable};
pub use kustomize::{is_kustomization, kustomization_in, local_references};
pub use objects::{flaw_of, replace_strings};
pub use recipe::{
    Chart, Directory, Helm, Home, Kustomize, Location, Parameter, Recipe, Source, Values,
};
pub use remote::{Credential, Remote, RemotePolicy};
pub use renderer::{Renderer, Served, Statistics};
pub use result::{Failure, Fault, Input, NeededOption, Render, Stop};
pub use source_ignore::FILE_NAME as SOURCE_IGNORE;
pub use substitute::{LostVariable, Variables};
pub use tool::{Tool, own_identity};
pub use workspace::folder_in_memory;
