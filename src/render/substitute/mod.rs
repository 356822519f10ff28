//! Flux's `postBuild` substitution of `${VAR}`.

mod expansion;
mod operators;
mod style;
#[cfg(test)]
mod tests;
mod variables;

use expansion::Expansion;
use serde::{Deserialize, Serialize};
use style::Style;
pub use variables::{Fate, Variables};

use crate::budget::{Bound, Budget, steps_for, weight};
use crate::limits;
use crate::manifest::{FieldPath, Step, UNKNOWN, Value};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// A substitution that goes wrong, or whose result is in doubt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Substitution {
    /// An index into the render's resources.
    pub resource: usize,
    pub field: FieldPath,
    /// As written, such as `${HOME}`.
    pub expression: String,
    pub fate: Fate,
}

impl Variables {
    /// With what is not defined left unknown.
    pub fn expand(&self, text: &str) -> String {
        let variables = &Self { open: true, ..self.clone() };
        Expansion::of(text, variables, &budget()).text
    }
}

/// For one application.
pub fn budget() -> Budget {
    Budget::new(limits::SUBSTITUTION_STEPS, Bound::SubstitutionSteps)
}

/// Substitutes throughout the object. Past the budget, each variable is unknown.
pub fn apply(
    body: &mut Value,
    variables: &Variables,
    resource: usize,
    budget: &Budget,
) -> Vec<Substitution> {
    let mut pass = Pass { variables, resource, noted: Vec::new(), budget };
    if ["annotations", "labels"].iter().all(|place| body["metadata"][place][SWITCH] != "disabled") {
        pass.walk(body, FieldPath::default());
    }
    // Without a name the object would vanish, and with it the reason.
    if let Some(name) = body.pointer_mut("/metadata/name").filter(|name| !name.is_string()) {
        *name = UNKNOWN.into();
    }
    pass.noted
}

struct Pass<'a> {
    variables: &'a Variables,
    resource: usize,
    noted: Vec<Substitution>,
    budget: &'a Budget,
}

impl Pass<'_> {
    fn walk(&mut self, value: &mut Value, path: FieldPath) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| self.walk(item, path.index(index))),
            Value::Object(map) => {
                for (mut key, mut item) in std::mem::take(map) {
                    if key.contains('$') {
                        let Expansion { text, fates, .. } =
                            Expansion::of(&key, self.variables, self.budget);
                        self.note(&path, fates);
                        key = text;
                    }
                    self.walk(&mut item, path.key(&key));
                    map.insert(key, item);
                }
            }
            Value::String(text) if text.contains("${") || text.contains("$$") => {
                *value = self.scalar(text, &path);
                if self.budget.spend(weight(value)).is_err() {
                    *value = UNKNOWN.into();
                }
            }
            _ => {}
        }
    }

    /// Flux substitutes in the YAML text that kustomize writes, and then reads that again.
    fn scalar(&mut self, text: &str, path: &FieldPath) -> Value {
        let style = Style::of(text);
        let Expansion { text: written, mut fates, filled } =
            Expansion::of(&style.write(text), self.variables, self.budget);
        let is_item = matches!(path.0.last(), Some(Step::Index(_)));
        let is_affordable = self.budget.spend(written.len() / 16).is_ok();
        let value = is_affordable.then(|| style.read(&written, is_item)).flatten();
        if value.is_none() && is_affordable && fates.is_empty() && !written.contains(UNKNOWN) {
            fates.extend(filled.map(|expression| (expression, Fate::BreaksYaml)));
        }
        self.note(path, fates);
        value.unwrap_or(UNKNOWN.into())
    }

    fn note(&mut self, field: &FieldPath, fates: Vec<(String, Fate)>) {
        for (expression, fate) in fates {
            if self.budget.spend(steps_for(field.to_string().len()) + field.0.len()).is_err() {
                return;
            }
            let (resource, field) = (self.resource, field.clone());
            self.noted.push(Substitution { resource, field, expression, fate });
        }
    }
}
