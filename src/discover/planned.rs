//! An application as Argo CD's declaration gives it, wherever that stands.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::generated::Generated;
use super::pending::Pending;
use super::{Application, Controller, Declaration, Inference};
use crate::render::Recipe;

#[derive(Default, Serialize, Deserialize)]
pub struct Planned {
    pub key: String,
    pub name: String,
    pub cluster: String,
    pub namespace: Option<String>,
    pub generated: Option<Arc<Generated>>,
    pub inference: Option<Arc<Inference>>,
    pub sync_options: Vec<String>,
    /// If its annotation says.
    pub server_side_diff: Option<bool>,
    pub recipe: Arc<Recipe>,
}

impl Planned {
    pub fn declared_by(&self, pending: &Pending) -> Application {
        let Self { key, name, cluster, recipe, .. } = self;
        Application {
            namespace: self.namespace.clone(),
            declaration: Some(Declaration {
                generated: self.generated.clone(),
                ..pending.declaration()
            }),
            inferences: Vec::from_iter(self.inference.clone()),
            sync_options: self.sync_options.clone(),
            server_side_diff: self.server_side_diff,
            ..Application::new(key.clone(), name, Controller::Argo, cluster, recipe.clone())
        }
    }
}
