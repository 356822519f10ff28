//! Files inside a ConfigMap.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::budget::{Bound, Budget, steps_for};
use crate::git::decode;
use crate::manifest::{self, Node, Value};
use crate::prose::passages;
use crate::prose::wording::pattern;

static PLACEHOLDER: LazyLock<Regex> =
    pattern!(r"\$\{[^}\n]*\}|\$\(\w+\)|\$\w+|%\w+%|@\w+@|__\w+__|presync-unknown-value");
static ASSIGNMENT: LazyLock<Regex> = pattern!(r"^\s*([a-z_][a-z0-9_.-]*)\s*[=:]");

pub struct Fault {
    pub format: &'static str,
    pub line: usize,
    pub cause: String,
}

/// `None` if its name gives no format that can be checked.
pub fn parse(name: &str, text: &str) -> Option<Result<Value, Fault>> {
    let text = decode(text);
    // Something fills these in before the file is read.
    let text = PLACEHOLDER.replace_all(&text, "0");
    let fault = |format, line, cause: &str| Fault {
        format,
        line,
        cause: cause.split(" at line ").next().unwrap_or(cause).into(),
    };
    Some(match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "json" => {
            let values: Result<Vec<Value>, _> =
                serde_json::Deserializer::from_str(&text).into_iter().collect();
            values
                .map(|mut values| values.pop().unwrap_or_default())
                .map_err(|error| fault("JSON", error.line(), &error.to_string()))
        }
        "yaml" | "yml" => manifest::parse(&text)
            .map(|documents| documents.first().map_or(Value::Null, Node::to_value))
            .map_err(|error| fault("YAML", error.line, &error.cause)),
        "toml" => match text.parse::<toml::Table>() {
            Ok(table) => Ok(serde_json::to_value(table).unwrap_or_default()),
            Err(error) => Err(fault(
                "TOML",
                error
                    .span()
                    .and_then(|span| text.get(..span.start))
                    .map_or(0, |before| before.matches('\n').count())
                    + 1,
                error.message(),
            )),
        },
        _ => return None,
    })
}

/// The dotted names of its settings. A list counts as one.
pub fn settings(name: &str, text: &str) -> Result<Option<BTreeSet<String>>, Bound> {
    // Each name repeats all the names above it.
    let budget = passages::budget();
    let mut names = BTreeSet::new();
    if [".properties", ".ini", ".env", ".cnf", ".cfg"].iter().any(|ending| name.ends_with(ending)) {
        let mut section = String::new();
        for line in text.lines() {
            if let Some(title) =
                line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
            {
                section = format!("{title}.");
            } else if let Some(assigned) = ASSIGNMENT.captures(line) {
                budget.spend(steps_for(section.len()))?;
                names.insert(format!("{section}{}", &assigned[1]));
            }
        }
        return Ok(Some(names));
    }
    let as_yaml =
        || parse("file.yaml", text).filter(|_| !name.contains('.') && text.contains('\n'));
    let Some(Ok(value @ Value::Object(_))) = parse(name, text).or_else(as_yaml) else {
        return Ok(None);
    };
    add_keys(&value, "", &mut names, &budget)?;
    Ok(Some(names))
}

fn add_keys(
    value: &Value,
    above: &str,
    names: &mut BTreeSet<String>,
    budget: &Budget,
) -> Result<(), Bound> {
    for (key, inner) in value.as_object().into_iter().flatten() {
        budget.spend(steps_for(above.len()))?;
        add_keys(inner, &format!("{above}{key}."), names, budget)?;
        names.insert(format!("{above}{key}"));
    }
    Ok(())
}
