//! The content of a schema set, as it is stored and uploaded. Fields may be added, never renamed.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::manifest::ValueExt;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    /// By name.
    crds: BTreeMap<String, Value>,
    /// Such as `1.34`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argo: Option<Argo>,
}

/// What decides how a cluster's Argo CD compares and applies.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Argo {
    /// From `argocd-cm`.
    pub config: BTreeMap<String, String>,
    /// From `argocd-cmd-params-cm`.
    pub params: BTreeMap<String, String>,
    pub applications: Vec<Value>,
}

impl Bundle {
    pub fn parse(content: &[u8]) -> Result<Self> {
        let bundle: Self = serde_json::from_slice(content)?;
        for (name, crd) in &bundle.crds {
            ensure!(
                name_of(crd) == Some(name),
                "`{name}` is not a CustomResourceDefinition of that name"
            );
        }
        Ok(bundle)
    }

    /// Keeps the spec of a CRD, without the descriptions that make up most of it. Anything else is passed over.
    pub fn add(&mut self, object: &Value) {
        let Some(name) = name_of(object) else { return };
        let mut spec = object["spec"].clone();
        for version in spec.get_mut("versions").and_then(Value::as_array_mut).into_iter().flatten()
        {
            version.pointer_mut("/schema/openAPIV3Schema").into_iter().for_each(drop_descriptions);
        }
        let crd = json!({ "apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": { "name": name }, "spec": spec });
        self.crds.insert(name.to_owned(), crd);
    }

    pub fn len(&self) -> usize {
        self.crds.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.crds.keys().map(String::as_str)
    }

    pub(super) fn take_crds(&mut self) -> impl Iterator<Item = Value> + use<> {
        std::mem::take(&mut self.crds).into_values()
    }
}

fn name_of(object: &Value) -> Option<&str> {
    let is_crd = object["kind"] == "CustomResourceDefinition"
        && object.str_at("apiVersion")?.starts_with("apiextensions.k8s.io/");
    object.str_at("metadata.name").filter(|_| is_crd && object.str_at("spec.names.kind").is_some())
}

fn drop_descriptions(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.shift_remove("description");
    for (key, part) in schema {
        match (key.as_str(), part) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(drop_descriptions)
            }
            ("items" | "additionalProperties", inner) => drop_descriptions(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_named_description_survives() {
        let mut schema = json!({
            "description": "x",
            "properties": { "description": { "description": "x", "default": { "description": "kept" } } },
        });
        drop_descriptions(&mut schema);
        assert_eq!(
            schema,
            json!({ "properties": { "description": { "default": { "description": "kept" } } } })
        );
    }
}
