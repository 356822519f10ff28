//! Schemas from catalogs, which hold each version of a CRD as a JSON Schema.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Basis, Schema, Type, openapi, types};
use crate::locks::lock;
use crate::manifest::{Resource, ValueExt};

/// Group, kind and version.
pub type Api = [String; 3];

/// An error says why a catalog could not answer.
type Answer = Result<Option<Arc<CatalogFile>>, String>;

/// What was looked up for one review.
#[derive(Default)]
pub struct Published(Mutex<HashMap<Api, Answer>>);

pub struct CatalogFile {
    address: String,
    text: String,
    schema: OnceLock<Option<Arc<Schema>>>,
}

pub fn api_of(resource: &Resource) -> Api {
    [&resource.id.group, &resource.id.kind, &resource.version].map(String::clone)
}

impl Published {
    pub fn has_looked_for(&self, api: &Api) -> bool {
        lock(&self.0).contains_key(api)
    }

    pub fn add(&self, api: Api, found: Result<Option<CatalogFile>, String>) {
        lock(&self.0).insert(api, found.map(|file| file.map(Arc::new)));
    }

    pub(super) fn of(&self, resource: &Resource) -> Result<Option<Arc<Schema>>, String> {
        let file = lock(&self.0).get(&api_of(resource)).cloned().unwrap_or(Ok(None))?;
        Ok(file.and_then(|file| file.schema.get_or_init(|| file.parse().map(Arc::new)).clone()))
    }
}

impl CatalogFile {
    pub fn new(address: String, text: String) -> Result<Self, String> {
        match serde_json::from_str::<HashMap<String, IgnoredAny>>(&text) {
            Ok(_) => Ok(Self { address, text, schema: OnceLock::new() }),
            Err(error) => Err(format!("`{address}` is no JSON object (line {})", error.line())),
        }
    }

    /// `None` if it describes no field.
    fn parse(&self) -> Option<Schema> {
        let mut whole: Value = serde_json::from_str(&self.text).ok()?;
        whole.get("properties")?;
        // A CRD may say nothing of the metadata but its name.
        let is_crd = whole.at("properties.metadata.properties.labels").is_null();
        make_structural(&mut whole, is_crd);
        let mut root = openapi::parse(&whole);
        (root.holds, root.metadata) = (Type::Object, Some(types::object_metadata()));
        root.constraints.required.retain(|field| field != "status");
        let basis = Basis::Catalog { address: self.address.clone(), is_crd };
        Some(Schema { root, basis, namespaced: None, has_status: true })
    }
}

/// Undoes what the catalogs' converters do. In a schema that was made from Go types and not from a
/// CRD, `default` is only a zero value.
fn make_structural(node: &mut Value, is_crd: bool) {
    let types = |node: &Value| match &node["type"] {
        Value::Array(several) => several.clone(),
        one => vec![one.clone()],
    };
    let branches = node.items_at("oneOf");
    let is_only_a_type = |own: &Value| own.as_object().is_some_and(|own| own.keys().eq(["type"]));
    let lists_types = !branches.is_empty() && branches.iter().all(is_only_a_type);
    let mut all = if lists_types { branches.iter().flat_map(types).collect() } else { types(node) };
    let is_nullable = all.contains(&json!("null"));
    all.retain(|name| name.is_string() && name != "null");

    let Some(fields) = node.as_object_mut() else { return };
    fields.retain(|key, _| match key.as_str() {
        "default" => is_crd,
        "oneOf" => !lists_types,
        key => key != "type",
    });
    let is_shapeless = !fields.contains_key("properties")
        && fields.get("additionalProperties").is_none_or(|values| !values.is_object());
    let takes = |name| all.contains(&json!(name));
    let flags = [
        ("nullable", is_nullable),
        ("x-kubernetes-int-or-string", all.len() == 2 && takes("string") && takes("integer")),
        ("x-kubernetes-preserve-unknown-fields", is_shapeless && takes("object")),
    ];
    fields.extend(
        flags.into_iter().filter(|(_, is_on)| *is_on).map(|(key, _)| (key.into(), json!(true))),
    );
    if let [only] = all.as_slice() {
        fields.insert("type".into(), only.clone());
    }
    for (key, inner) in fields {
        match (key.as_str(), inner) {
            ("properties", Value::Object(all)) => {
                all.values_mut().for_each(|own| make_structural(own, is_crd))
            }
            ("items" | "additionalProperties", own) => make_structural(own, is_crd),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(spec: Value, metadata: Value) -> Schema {
        let whole = json!({"properties": {"spec": spec, "metadata": {"properties": metadata}}});
        CatalogFile::new(String::new(), whole.to_string()).unwrap().parse().unwrap()
    }

    #[test]
    fn what_a_converter_rewrote_is_read_as_the_crd_had_it() {
        let spec = json!({"type": "object", "additionalProperties": false, "properties": {
            "port": {"oneOf": [{"type": "string"}, {"type": "integer"}], "default": 80},
            "type": {"type": "object"},
        }});
        let schema = read(spec, json!({}));
        let field = |name| schema.root.field("spec").unwrap().field(name);
        let port = field("port").unwrap();
        assert_eq!((port.holds, &port.default), (Type::IntOrString, &Some(json!(80))));
        assert!(field("type").unwrap().open && field("other").is_none());
    }

    #[test]
    fn go_types_have_no_defaults() {
        let spec = json!({"type": ["object", "null"], "default": {}});
        let schema = read(spec, json!({"labels": {}}));
        let spec = schema.root.field("spec").unwrap();
        assert!(spec.holds == Type::Object && spec.nullable);
        assert!(spec.default.is_none());
    }
}
