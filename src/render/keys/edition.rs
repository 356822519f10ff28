//! What tells one version of a chart from another, beside its templates.

use super::paths::Segment;
use crate::manifest::{self, Value, ValueExt};

#[derive(Default)]
pub struct Edition {
    /// Its own name and version, and then those of its direct subcharts.
    pub versions: Vec<(String, String)>,
    /// With those of its subcharts, each under its key.
    pub defaults: Value,
}

impl Edition {
    /// A parent must be added before its subcharts, whose defaults it overrides.
    pub(super) fn add(&mut self, at: &[Segment], about: &Value, defaults: &Value) {
        if at.len() <= 1 {
            self.versions.extend(about.text_at("name").zip(about.text_at("version")));
        }
        let own = Value::Object(defaults.as_object().cloned().unwrap_or_default());
        let keys = at.iter().flatten().rev();
        let mut all = keys.fold(own, |below, key| [(key.to_string(), below)].into_iter().collect());
        if self.defaults.is_object() {
            manifest::merge(&mut all, &self.defaults);
        }
        self.defaults = all;
    }
}
