//! Label selectors.

use super::{Value, ValueExt, scalar_text};

/// Whether `matchLabels` and `matchExpressions` both hold for the labels. An empty selector does.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    let holds = |expression: &Value| {
        let label = labels[expression.str_at("key").unwrap_or_default()].as_str();
        let is_listed = label.is_some_and(|label| expression.strings_at("values").contains(&label));
        match expression.str_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => label.is_some(),
            _ => label.is_none(),
        }
    };
    has_labels(&selector["matchLabels"], labels)
        && selector.items_at("matchExpressions").iter().all(holds)
}

/// Whether all of a plain map of labels, such as a Service's selector, is among the labels.
pub fn has_labels(wanted: &Value, labels: &Value) -> bool {
    wanted.entries_at("").iter().all(|(key, value)| scalar_text(&labels[key]) == scalar_text(value))
}
