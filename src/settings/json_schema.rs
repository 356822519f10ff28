//! The settings as a JSON Schema, for editors.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::Settings;

/// In draft 7, which all editors read.
pub fn json_schema(rule_ids: &[&str]) -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<Settings>().to_value();
    schema["title"] = "presync settings".into();
    // As properties, the ids are offered for completion.
    let rules = &mut schema["properties"]["rules"];
    let each = std::mem::replace(&mut rules["additionalProperties"], json!(false));
    rules["properties"] = rule_ids.iter().map(|id| (*id, each.clone())).collect();
    schema
}
