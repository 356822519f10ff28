//! Reading plain values.

use serde_json::Value;

/// Stands in a string for text that git does not show: SOPS, an unseen variable, a random value.
pub const UNKNOWN: &str = "presync-unknown-value";

/// Whether the value cannot be known. It may then be of any type, and nothing may judge it.
pub fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(UNKNOWN))
}

/// Whether the value, or any key or value inside it, cannot be known.
pub fn holds_unknown(value: &Value) -> bool {
    value.has_text(&|text| text.contains(UNKNOWN))
}

/// A string, number or boolean as text, without quotes.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Merges maps key by key; any other value of `over` replaces that of `under`.
pub fn merge(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            for (key, value) in over {
                merge(under.entry(key).or_insert(Value::Null), value);
            }
        }
        (under, over) => *under = over.clone(),
    }
}

/// Look-ups by dotted path. What is absent or of another type reads as empty.
pub trait ValueExt {
    fn at(&self, dotted: &str) -> &Value;

    fn str_at(&self, dotted: &str) -> Option<&str> {
        self.at(dotted).as_str()
    }

    /// A scalar of any type as text, unless it is empty.
    fn text_at(&self, dotted: &str) -> Option<String> {
        scalar_text(self.at(dotted)).filter(|text| !text.is_empty())
    }

    fn is_true_at(&self, dotted: &str) -> bool {
        self.at(dotted).as_bool() == Some(true)
    }

    fn items_at(&self, dotted: &str) -> &[Value] {
        self.at(dotted).as_array().map_or(&[], Vec::as_slice)
    }

    fn strings_at(&self, dotted: &str) -> Vec<&str> {
        self.items_at(dotted).iter().filter_map(Value::as_str).collect()
    }

    /// Whether any key or value inside, as text, passes the test.
    fn has_text(&self, test: &dyn Fn(&str) -> bool) -> bool {
        match self.at("") {
            Value::Array(items) => items.iter().any(|item| item.has_text(test)),
            Value::Object(map) => map.iter().any(|(key, value)| test(key) || value.has_text(test)),
            Value::String(text) => test(text),
            other => scalar_text(other).is_some_and(|text| test(&text)),
        }
    }

    fn entries_at(&self, dotted: &str) -> Vec<(&str, &Value)> {
        let entries = self.at(dotted).as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.as_str(), value)).collect()
    }
}

impl ValueExt for Value {
    fn at(&self, dotted: &str) -> &Value {
        dotted.split('.').filter(|key| !key.is_empty()).fold(self, |value, key| &value[key])
    }
}
