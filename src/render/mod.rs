//! A source becomes resources that remember where they were written.

mod cache;
mod directory;
mod helm;
mod job;
mod kustomize;
mod memory;
mod objects;
mod recipe;
mod redact;
mod remote;
mod renderer;
mod result;
pub mod sandbox;
mod substitute;
mod tool;
mod workspace;

pub use cache::{Cache, key_of};
pub use kustomize::{is_kustomization, kustomization_in, local_references};
pub use objects::replace_strings;
pub use recipe::{
    Chart, Directory, Helm, Home, Kustomize, Location, Parameter, Recipe, Source, Values,
};
pub use redact::Secrets;
pub use remote::{Remote, RemotePolicy};
pub use renderer::{Renderer, Served, Statistics};
pub use result::{Failure, Gap, Input, NeededOption, Render, Stop};
pub use substitute::{LostVariable, Variables};
pub use tool::{Tool, own_identity};
