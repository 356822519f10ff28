//! An application as Argo CD's declaration gives it, wherever that stands.

use std::ops::Range;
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
    #[serde(skip)]
    pub generated: Option<Arc<Generated>>,
    pub inference: Option<Arc<Inference>>,
    pub sync_options: Vec<String>,
    /// If its annotation says.
    pub server_side_diff: Option<bool>,
    pub recipe: Arc<Recipe>,
}

impl Planned {
    /// As one line. What was generated stands last, so that it need not be read.
    pub fn write(&self) -> serde_json::Result<String> {
        let generated = self.generated.as_deref().map_or("", Generated::written);
        Ok(format!("{}\t{generated}", serde_json::to_string(self)?))
    }

    pub fn read(text: &Arc<String>, line: Range<usize>) -> Option<Self> {
        let (own, generated) = text[line.clone()].split_once('\t')?;
        let place = Some(line.end - generated.len()..line.end).filter(|own| !own.is_empty());
        let generated = place.map(|own| Arc::new(Generated::within(text, own)));
        Some(Self { generated, ..serde_json::from_str(own).ok()? })
    }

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
