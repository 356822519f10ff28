//! Schemas, predictions, and the rules that rest on them.

mod admission_differential;
mod apply;
mod argo;
mod argo_differential;
pub mod cluster;
mod drift;
mod fixtures;
pub mod generate;
