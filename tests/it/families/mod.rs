//! The rules on sync order, ConfigMaps, docs, references, policy and load: the variants and near
//! misses that their pages do not show.

mod configmap;
mod docs;
mod reference;
mod wave;
