//! Predictions that several rules read, made once for each change.

#[derive(Default)]
pub struct Memo {}
