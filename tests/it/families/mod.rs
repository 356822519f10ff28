//! The rules on sync order, ConfigMaps, Helm values, docs, references, policy and load: the variants and near
//! misses that their pages do not show.

mod across;
mod admission;
mod configmap;
mod controllers;
mod docs;
mod duplicate_key;
mod incidents;
mod model;
mod never_deployed;
mod objects;
mod reference;
mod values;
mod wave;
mod wording;
