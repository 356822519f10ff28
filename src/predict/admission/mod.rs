//! A model of admission: Pod Security, LimitRanges, quotas and ValidatingAdmissionPolicies, as git
//! deploys them to a cluster. What git does not show is never a refusal.

mod amounts;
mod cel;
mod cluster;
mod engines;
pub mod limit_range;
mod matching;
mod pod;
mod policy;
pub mod quota;
mod request;
pub mod security;
mod space;
mod standards;

pub use cel::is_readable;
pub use cluster::{Address, Cluster};
pub use engines::{Engine, Foreign};
pub use pod::Pod;
pub use policy::{Binding, Denial, Policy, Verdict, budget_for};
pub use request::{Operation, Request};
pub use space::Space;
