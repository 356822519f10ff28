//! Files inside a ConfigMap.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::{self, FieldPath, Node, Step, Value};
use crate::rules::docs::wording::pattern;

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
    // Something fills these in before the file is read.
    let text = PLACEHOLDER.replace_all(text.trim_start_matches('\u{FEFF}'), "0");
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
pub fn settings(name: &str, text: &str) -> Option<BTreeSet<String>> {
    if [".properties", ".ini", ".env", ".cnf", ".cfg"].iter().any(|ending| name.ends_with(ending)) {
        let mut section = String::new();
        let setting = |line: &str| {
            if let Some(title) =
                line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
            {
                section = format!("{title}.");
            }
            Some(format!("{section}{}", &ASSIGNMENT.captures(line)?[1]))
        };
        return Some(text.lines().filter_map(setting).collect());
    }
    let value = parse(name, text)
        .or_else(|| {
            parse("file.yaml", text).filter(|_| !name.contains('.') && text.contains('\n'))
        })?
        .ok()
        .filter(Value::is_object)?;
    let mut names = BTreeSet::new();
    for (field, _) in FieldPath::leaves(&value) {
        let keys: Vec<_> = field
            .0
            .iter()
            .map_while(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
            .collect();
        names.extend((1..=keys.len()).map(|depth| keys[..depth].join(".")));
    }
    Some(names)
}
