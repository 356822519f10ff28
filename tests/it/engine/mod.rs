//! Schemas, predictions, and the rules that rest on them.

mod argo;
mod argo_differential;
pub mod cluster;
mod generate;
