//! For the JSON Schema: text that needs no quotes, as `1.33` and `true` do not.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};

pub struct Word;

impl JsonSchema for Word {
    fn schema_name() -> Cow<'static, str> {
        "Word".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": ["string", "number", "boolean"]})
    }
}
