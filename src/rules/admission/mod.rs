//! Objects and pods that the cluster's admission refuses.

mod comparison;
mod deletion;
mod denial;
mod doubt;
mod excess;
mod fault;
mod foreign;
mod pod_security;
mod policy;
mod quota;

pub use self::foreign::policies_not_run;
use super::Rule;

pub const RULES: &[Rule] = &[pod_security::RULE, quota::RULE, policy::RULE];
