//! The two template syntaxes of an ApplicationSet. Each string is filled in on its own.

use gotmpl::{MissingKey, Template};

use super::sprig;
use crate::limits;
use crate::manifest::{Value, ValueExt};
use crate::render::{Gap, Stop};

#[derive(Clone, Copy)]
pub enum Syntax {
    /// `{{name}}`, left as it is when nothing has that name.
    Plain,
    Go {
        missing_is_error: bool,
    },
}

impl Syntax {
    pub fn of(spec: &Value) -> Self {
        if spec.is_true_at("goTemplate") {
            Self::Go {
                missing_is_error: spec
                    .strings_at("goTemplateOptions")
                    .contains(&"missingkey=error"),
            }
        } else {
            Self::Plain
        }
    }

    pub fn is_go(self) -> bool {
        matches!(self, Self::Go { .. })
    }

    pub fn fill(self, template: &Value, parameters: &Value) -> Result<Value, Stop> {
        self.fill_but(template, parameters, "")
    }

    /// A generator's `values` are filled in later, from its own parameters.
    pub fn fill_generator(self, generator: &Value, parameters: &Value) -> Result<Value, Stop> {
        let mut filled = self.fill_but(generator, parameters, "values")?;
        for (kind, options) in generator.entries_at("") {
            for (key, value) in options.entries_at("values") {
                if let Some(slot) =
                    filled.get_mut(kind).and_then(|options| options.get_mut("values")?.get_mut(key))
                {
                    *slot = self.strict().fill(value, parameters).unwrap_or_else(|_| value.clone());
                }
            }
        }
        Ok(filled)
    }

    fn strict(self) -> Self {
        if self.is_go() { Self::Go { missing_is_error: true } } else { self }
    }

    fn fill_but(self, template: &Value, parameters: &Value, kept: &str) -> Result<Value, Stop> {
        let entry = |(key, value): (&String, &Value)| {
            let value = if key == kept && value.is_object() {
                value.clone()
            } else {
                self.fill_but(value, parameters, kept)?
            };
            Ok((self.fill_text(key, parameters)?, value))
        };
        match template {
            Value::String(text) => Ok(self.fill_text(text, parameters)?.into()),
            Value::Array(items) => {
                items.iter().map(|item| self.fill_but(item, parameters, kept)).collect()
            }
            Value::Object(map) => map.iter().map(entry).collect(),
            other => Ok(other.clone()),
        }
    }

    pub fn fill_text(self, text: &str, parameters: &Value) -> Result<String, Stop> {
        match self {
            _ if !text.contains("{{") => Ok(text.into()),
            Self::Plain => Ok(fill_plain(text, parameters)),
            Self::Go { missing_is_error } => fill_go(text, parameters, missing_is_error),
        }
    }
}

fn fill_plain(text: &str, parameters: &Value) -> String {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_once("}}")
            .and_then(|(name, rest)| Some((parameters[name.trim()].as_str()?, rest)))
        {
            Some((value, rest)) if filled.len() < limits::FILE_BYTES => {
                filled.extend([value, rest])
            }
            _ => filled.extend(["{{", part]),
        }
    }
    filled
}

/// As the Flux Operator fills a ResourceSet's text: between `<<` and `>>`, with `inputs` as a function.
pub fn fill_with_inputs(text: &str, inputs: &Value) -> Result<String, Stop> {
    let given = sprig::to_template(inputs);
    let template = Template::new("").delims("<<", ">>").func("inputs", move |_| Ok(given.clone()));
    run(template.missing_key(MissingKey::Error), text, &Value::Null)
}

fn fill_go(text: &str, parameters: &Value, missing_is_error: bool) -> Result<String, Stop> {
    let missing = if missing_is_error { MissingKey::Error } else { MissingKey::default() };
    run(Template::new("").missing_key(missing), text, parameters)
}

fn run(template: Template, text: &str, parameters: &Value) -> Result<String, Stop> {
    let template = template.max_range_iters(100_000).funcs(sprig::functions(text));
    let mut filled = Bounded(String::new());
    let result = template
        .parse(text)
        .and_then(|template| template.execute_fmt(&mut filled, &sprig::to_template(parameters)));
    match result {
        Ok(()) => Ok(filled.0),
        Err(gotmpl::TemplateError::MissingKey { key, .. }) => Err(Stop::declared(
            text,
            format!("the template uses `{key}`, which a generator does not give"),
        )),
        Err(error) => Err(Gap::Template { cause: error.to_string(), folder: String::new() }.into()),
    }
}

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > sprig::LONGEST { Err(std::fmt::Error) } else { Ok(()) }
    }
}
