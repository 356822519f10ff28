//! The rules on sync order, ConfigMaps, docs, references, policy and load: the variants and near
//! misses that their pages do not show.

mod across;
mod admission;
mod configmap;
mod docs;
mod duplicate_key;
mod incidents;
mod model;
mod objects;
mod reference;
mod wave;
mod wording;
