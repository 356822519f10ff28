//! The webhook and its workers.
