//! The CEL of admission policies.
//!
//! The crate's own evaluator has no unknown values, stops a loop at its first error and reads a
//! field of a non-map as `false`. So the tree is walked here, and the crate supplies the functions.

mod expression;
mod scope;
mod values;

pub use expression::{Expression, is_readable};
pub use scope::Scope;
pub use values::Stop;
