//! Flux's `postBuild` substitution of `${VAR}`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::budget::{Bound, Budget, steps_for, weight};
use crate::limits;
use crate::manifest::{self, FieldPath, UNKNOWN, Value};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Variables {
    pub defined: BTreeMap<String, String>,
    /// A source that git does not show may define any other.
    pub open: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LostVariable {
    /// An index into the render's resources.
    pub resource: usize,
    pub field: FieldPath,
    /// As written, such as `${HOME}`.
    pub expression: String,
    /// Flux cannot parse it, and the whole Kustomization fails. Otherwise it is undefined.
    pub refused: bool,
}

impl Variables {
    /// With what is not defined left unknown.
    pub fn expand(&self, text: &str) -> String {
        let variables = &Self { open: true, ..self.clone() };
        Pass::new(variables, 0, &budget()).expand(text, 0)
    }
}

/// For one application.
pub fn budget() -> Budget {
    Budget::new(limits::SUBSTITUTION_STEPS, Bound::SubstitutionSteps)
}

/// Substitutes throughout the object, and returns what was lost on the way. Past the budget, each
/// variable is unknown.
pub fn apply(
    body: &mut Value,
    variables: &Variables,
    resource: usize,
    budget: &Budget,
) -> Vec<LostVariable> {
    let mut pass = Pass::new(variables, resource, budget);
    if ["annotations", "labels"].iter().all(|place| body["metadata"][place][SWITCH] != "disabled") {
        pass.walk(body, FieldPath::default());
    }
    pass.lost
}

struct Pass<'a> {
    variables: &'a Variables,
    resource: usize,
    field: FieldPath,
    lost: Vec<LostVariable>,
    budget: &'a Budget,
}

impl<'a> Pass<'a> {
    fn new(variables: &'a Variables, resource: usize, budget: &'a Budget) -> Self {
        Self { variables, resource, field: FieldPath::default(), lost: Vec::new(), budget }
    }

    fn walk(&mut self, value: &mut Value, path: FieldPath) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| self.walk(item, path.index(index))),
            Value::Object(map) => {
                for (key, mut item) in std::mem::take(map) {
                    self.field = path.clone();
                    let key = self.expand(&key, 0);
                    self.walk(&mut item, path.key(&key));
                    map.insert(key, item);
                }
            }
            Value::String(text) if text.contains('$') => {
                self.field = path;
                let expanded = self.expand(text, 0);
                // Flux substitutes in YAML text, where a value that needed no quotes has none.
                let reread = (expanded != *text
                    && is_written_plain(text)
                    && self.budget.spend(expanded.len() / 16).is_ok())
                .then(|| manifest::parse_value(&format!("v: {expanded}")).ok())
                .flatten();
                *value = reread
                    .and_then(|mut map| map.get_mut("v").map(Value::take))
                    .unwrap_or(expanded.into());
                if self.budget.spend(weight(value)).is_err() {
                    *value = UNKNOWN.into();
                }
            }
            _ => {}
        }
    }

    fn expand(&mut self, text: &str, depth: usize) -> String {
        let (mut done, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            done.push_str(before);
            rest = if let Some(after) = after.strip_prefix('$') {
                done.push('$');
                after
            } else if let Some(inside) = after.strip_prefix('{') {
                let Some((expression, after)) = up_to_closing_brace(inside).filter(|_| depth < 8)
                else {
                    self.lose(inside.lines().next().unwrap_or_default(), true);
                    return done + UNKNOWN;
                };
                let value = self.evaluate(expression, depth);
                if self.budget.spend(steps_for(value.len())).is_err() {
                    return UNKNOWN.into();
                }
                done.push_str(&value);
                after
            } else {
                done.push('$');
                after
            };
        }
        done + rest
    }

    fn evaluate(&mut self, expression: &str, depth: usize) -> String {
        if self.budget.check().is_err() {
            return UNKNOWN.into();
        }
        let named = expression.strip_prefix('#').unwrap_or(expression);
        let (name, operation) = named.split_at(
            named
                .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .unwrap_or(named.len()),
        );
        if name.is_empty()
            || !operation.is_empty() && !operation.starts_with([':', '=', ',', '^', '/', '#', '%'])
        {
            self.lose(expression, true);
            return UNKNOWN.into();
        }
        let default =
            [":=", ":-", ":?", ":+", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        match (self.variables.defined.get(name), default) {
            (None, _) if self.variables.open => UNKNOWN.into(),
            (Some(value), Some(_)) if !value.is_empty() => value.clone(),
            (_, Some(default)) => self.expand(default, depth + 1),
            (None, None) => {
                self.lose(expression, false);
                String::new()
            }
            (Some(value), None) => match operation {
                _ if named != expression || value.contains(UNKNOWN) => UNKNOWN.into(),
                "" => value.clone(),
                "^^" => value.to_uppercase(),
                ",," => value.to_lowercase(),
                _ => UNKNOWN.into(),
            },
        }
    }

    fn lose(&mut self, expression: &str, refused: bool) {
        if self.budget.spend(steps_for(self.field.to_string().len()) + self.field.0.len()).is_err()
        {
            return;
        }
        let expression = format!("${{{}}}", expression.chars().take(80).collect::<String>());
        self.lost.push(LostVariable {
            resource: self.resource,
            field: self.field.clone(),
            expression,
            refused,
        });
    }
}

fn up_to_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open = 1;
    let (end, _) = text.char_indices().find(|(at, letter)| {
        open += i32::from(*letter == '{' && text[..*at].ends_with('$')) - i32::from(*letter == '}');
        open == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

fn is_written_plain(text: &str) -> bool {
    !text.contains('\n')
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.ends_with([' ', ':'])
        && !text.starts_with(|first| " -?:,[]{}#&*!|>'\"%@`".contains(first))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn substitutes_as_flux_does() {
        let variables = Variables { defined: [("PORT".into(), "80".into())].into(), open: false };
        let mut body = json!({"a": "${PORT}", "b": "$${PORT} $PORT", "c": "${GONE:=x${PORT}}", "d": "echo ${GONE}\n", "e": "${list[0]}"});
        let lost = apply(&mut body, &variables, 0, &budget());
        assert_eq!(
            body,
            json!({"a": 80, "b": "${PORT} $PORT", "c": "x80", "d": "echo \n", "e": UNKNOWN})
        );
        assert_eq!(
            lost.iter().map(|lost| (lost.expression.as_str(), lost.refused)).collect::<Vec<_>>(),
            [("${GONE}", false), ("${list[0]}", true)]
        );
    }
}
