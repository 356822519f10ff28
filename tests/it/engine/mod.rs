//! Schemas, predictions, and the rules that rest on them.
