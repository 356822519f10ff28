//! The two template syntaxes of an ApplicationSet. Each string is filled in on its own.

use gotmpl::{MissingKey, Value as Go};

use super::go_template::{self, Dialect, Unfilled, fits};
use super::sprig;
use crate::budget::{Bound, Budget, steps_for, weight};
use crate::limits;
use crate::manifest::{Value, ValueExt};

/// What is kept costs memory too, and is copied several times on its way to a report.
const STEPS_TO_KEEP: usize = 8;

#[derive(Clone, Copy)]
enum Syntax {
    /// `{{name}}`, left as it is when nothing has that name.
    Plain,
    Go(MissingKey),
}

/// Fills the templates of one set, all within one budget.
#[derive(Clone)]
pub struct Filler {
    syntax: Syntax,
    pub budget: Budget,
}

/// Parameters, and the same for Go templates.
type Parameters<'a> = (&'a Value, &'a Go);

impl Filler {
    pub fn of(spec: &Value) -> Self {
        let is_strict = spec.strings_at("goTemplateOptions").contains(&"missingkey=error");
        let syntax = match spec.is_true_at("goTemplate") {
            true if is_strict => Syntax::Go(MissingKey::Error),
            true => Syntax::Go(MissingKey::default()),
            false => Syntax::Plain,
        };
        Self { syntax, budget: Budget::new(limits::SET_STEPS, Bound::SetSteps) }
    }

    pub fn is_go(&self) -> bool {
        matches!(self.syntax, Syntax::Go(_))
    }

    /// Pays for holding on to a value.
    pub fn keep(&self, value: &Value) -> Result<(), Bound> {
        self.budget.spend(STEPS_TO_KEEP * weight(value))
    }

    pub fn fill(&self, template: &Value, parameters: &Value) -> Result<Value, Unfilled> {
        self.fill_but(template, (parameters, &self.for_go(parameters)?), "")
    }

    /// A generator's `values` are filled in later, from its own parameters.
    pub fn fill_generator(&self, generator: &Value, parameters: &Value) -> Result<Value, Unfilled> {
        let parameters = (parameters, &self.for_go(parameters)?);
        let mut filled = self.fill_but(generator, parameters, "values")?;
        let syntax = if self.is_go() { Syntax::Go(MissingKey::Error) } else { self.syntax };
        let strict = Self { syntax, ..self.clone() };
        for (kind, options) in generator.entries_at("") {
            for (key, value) in options.entries_at("values") {
                if let Some(slot) =
                    filled.get_mut(kind).and_then(|options| options.get_mut("values")?.get_mut(key))
                {
                    *slot =
                        strict.fill_but(value, parameters, "").unwrap_or_else(|_| value.clone());
                }
            }
        }
        self.budget.check()?;
        Ok(filled)
    }

    /// As the Flux Operator fills a ResourceSet's text: between `<<` and `>>`, with `inputs` as a function.
    pub fn fill_with_inputs(&self, text: &str, inputs: &Value) -> Result<String, Unfilled> {
        fits(text.len())?;
        self.budget.spend(weight(inputs))?;
        let inputs = Some(sprig::to_template(inputs));
        let dialect = Dialect { delimiters: ["<<", ">>"], missing: MissingKey::Error, inputs };
        let filled = go_template::run(text, &Go::Nil, &dialect, &self.budget)?;
        // It is about to be read as YAML.
        self.budget.spend(filled.len() / 8)?;
        Ok(filled)
    }

    fn for_go(&self, parameters: &Value) -> Result<Go, Bound> {
        if !self.is_go() {
            return Ok(Go::Nil);
        }
        self.budget.spend(weight(parameters))?;
        Ok(sprig::to_template(parameters))
    }

    fn fill_but(&self, template: &Value, given: Parameters, kept: &str) -> Result<Value, Unfilled> {
        self.budget.spend(1)?;
        let entry = |(key, value): (&String, &Value)| {
            let value = if key == kept && value.is_object() {
                self.budget.spend(weight(value))?;
                value.clone()
            } else {
                self.fill_but(value, given, kept)?
            };
            Ok((self.fill_text(key, given)?, value))
        };
        match template {
            Value::String(text) => Ok(self.fill_text(text, given)?.into()),
            Value::Array(items) => {
                items.iter().map(|item| self.fill_but(item, given, kept)).collect()
            }
            Value::Object(map) => map.iter().map(entry).collect(),
            other => Ok(other.clone()),
        }
    }

    fn fill_text(&self, text: &str, (plain, go): Parameters) -> Result<String, Unfilled> {
        let filled = match self.syntax {
            _ if !text.contains("{{") => text.into(),
            Syntax::Plain => fits(text.len()).and_then(|()| self.fill_plain(text, plain))?,
            Syntax::Go(missing) => {
                fits(text.len())?;
                let dialect = Dialect { delimiters: ["{{", "}}"], missing, inputs: None };
                go_template::run(text, go, &dialect, &self.budget)?
            }
        };
        self.budget.spend(STEPS_TO_KEEP / 2 * (filled.len() / 64))?;
        Ok(filled)
    }

    fn fill_plain(&self, text: &str, parameters: &Value) -> Result<String, Bound> {
        let mut parts = text.split("{{");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let named = part.split_once("}}");
            let known =
                named.and_then(|(name, rest)| Some([parameters[name.trim()].as_str()?, rest]));
            let pieces = known.unwrap_or(["{{", part]);
            self.budget.spend(steps_for(part.len() + pieces[0].len()))?;
            fits(filled.len() + pieces[0].len() + pieces[1].len())?;
            filled.extend(pieces);
        }
        Ok(filled)
    }
}
