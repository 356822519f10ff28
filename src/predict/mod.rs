//! What the API server and the controller will do.

pub mod admission;
mod delivery;
mod diff;
#[cfg(test)]
mod differential;
mod ignore;
mod intent;
mod jq;
mod order;
#[cfg(test)]
mod properties;
mod server;

pub use delivery::{Delivery, DiffMode, is_hook};
pub use diff::{diff_refusals, differences, null_annotations};
pub use ignore::Ignored;
pub use intent::{Intent, UnknownField, unknown_fields};
pub use order::{DELETE_POLICY, HOOK, SyncStep, WAVE, holds_its_step};
pub use server::{Admission, Alteration, Cause, Ground, Meant, Method, Refusal, admit};
