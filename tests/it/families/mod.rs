//! The rules on sync order, ConfigMaps, docs, references, policy and load.

mod incidents;
