//! Label selectors.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;

use crate::manifest::{Value, ValueExt, scalar_text};

/// `None` if the selector is not valid. An empty one selects everything.
pub fn selects(selector: &Value, labels: &Value) -> Option<bool> {
    let selector = Option::<LabelSelector>::deserialize(selector).ok()?.unwrap_or_default();
    let text = |(key, value): (&str, &Value)| Some((key.to_owned(), scalar_text(value)?));
    let labels = labels.entries_at("").into_iter().filter_map(text).collect();
    Some(Selector::try_from(selector).ok()?.matches(&labels))
}

/// Whether all of a plain map of labels, such as a Service's selector, is among the labels.
pub fn has_labels(wanted: &Value, labels: &Value) -> bool {
    wanted.entries_at("").iter().all(|(key, value)| scalar_text(&labels[key]) == scalar_text(value))
}
