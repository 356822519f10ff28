//! Sprig's common functions, and the few that Argo CD adds.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::budget::{Bound, Budget, steps_for, weight};
use crate::git::path;
use crate::manifest::{self, Value, ValueExt, scalar_text};
use crate::patterns::{self, Refused};

const WIDEST_INDENT: i64 = 200;

pub fn has(name: &str) -> bool {
    call(name, &[]).is_some()
}

/// The caller has paid for reading the arguments. `None` if the function fails on them.
pub fn call_within(
    name: &str,
    arguments: &[gotmpl::Value],
    budget: &Budget,
) -> Result<Option<gotmpl::Value>, Bound> {
    let arguments: Vec<_> = arguments.iter().map(from_template).collect();
    budget.spend(steps_to_call(name, &arguments)?)?;
    Ok(call(name, &arguments).as_ref().map(to_template))
}

/// At most, before the work is done.
fn steps_to_call(name: &str, arguments: &[Value]) -> Result<usize, Bound> {
    let text = |index: usize| arguments.get(index).and_then(scalar_text).unwrap_or_default();
    let size = |index: usize| arguments.get(index).map_or(1, weight);
    let times = |count: usize, bytes: usize| count.saturating_mul(steps_for(bytes));
    Ok(match name {
        "replace" => times(text(2).matches(&text(0)).count(), text(1).len()),
        "split" | "splitList" => 4 * text(1).matches(&text(0)).count(),
        "join" => times(size(1), text(0).len()),
        "trimAll" => times(text(1).len(), text(0).len()),
        "indent" | "nindent" => times(text(1).matches('\n').count(), WIDEST_INDENT as usize),
        "fromJson" | "fromYaml" | "fromYamlArray" => text(0).len(),
        "toYaml" => 16 * size(0),
        "regexMatch" | "regexFind" | "regexReplaceAll" => match patterns::regex(&text(0)) {
            // A replacement may repeat the whole match at each `$`.
            Ok(own) if name == "regexReplaceAll" => {
                [own.size, own.steps_on_all_of(&text(1)), times(1 + text(1).len(), text(2).len())]
                    .into_iter()
                    .fold(0, usize::saturating_add)
            }
            Ok(own) => own.steps_on(&text(1)).saturating_add(own.size),
            Err(Refused::Past(bound)) => return Err(bound),
            Err(Refused::Invalid(_)) => 0,
        },
        // Most others go through their text letter by letter.
        _ => arguments.iter().filter_map(Value::as_str).map(|text| text.len() / 8).sum(),
    })
}

/// `None` if there is no such function.
fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let value = |index: usize| arguments.get(index).unwrap_or(&Value::Null);
    let text = |index: usize| scalar_text(value(index)).unwrap_or_default();
    let number = |index: usize| text(index).parse::<i64>().unwrap_or_default();
    let items = |index: usize| value(index).items_at("");
    let last = arguments.last().unwrap_or(&Value::Null);
    let split = || text(1).split(&text(0)).map(String::from).collect::<Vec<_>>();
    let regex = || patterns::regex(&text(0)).ok();
    let indent = || {
        let padding = " ".repeat(number(0).clamp(0, WIDEST_INDENT) as usize);
        format!("{padding}{}", text(1).replace('\n', &format!("\n{padding}")))
    };
    Some(match name {
        "lower" => text(0).to_lowercase().into(),
        "upper" => text(0).to_uppercase().into(),
        "title" => text(0)
            .split(' ')
            .map(|word| {
                word.chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(word.chars().skip(1))
                    .collect::<String>()
            })
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        "trim" => text(0).trim().into(),
        "trimAll" => {
            let letters = text(0);
            text(1).trim_matches(|letter| letters.contains(letter)).into()
        }
        "trimPrefix" => text(1).strip_prefix(&text(0)).unwrap_or(&text(1)).into(),
        "trimSuffix" => text(1).strip_suffix(&text(0)).unwrap_or(&text(1)).into(),
        "nospace" => text(0).split_whitespace().collect::<String>().into(),
        "replace" => text(2).replace(&text(0), &text(1)).into(),
        "trunc" if number(0) < 0 => text(1)
            .chars()
            .skip(text(1).chars().count().saturating_sub(number(0).unsigned_abs() as usize))
            .collect::<String>()
            .into(),
        "trunc" => text(1).chars().take(number(0) as usize).collect::<String>().into(),
        "substr" => text(2)
            .chars()
            .take(usize::try_from(number(1)).unwrap_or(usize::MAX))
            .skip(number(0).max(0) as usize)
            .collect::<String>()
            .into(),
        "contains" => text(1).contains(&text(0)).into(),
        "hasPrefix" => text(1).starts_with(&text(0)).into(),
        "hasSuffix" => text(1).ends_with(&text(0)).into(),
        "quote" => Value::from(text(0)).to_string().into(),
        "squote" => format!("'{}'", text(0)).into(),
        "cat" => arguments.iter().filter_map(scalar_text).collect::<Vec<_>>().join(" ").into(),
        "indent" => indent().into(),
        "nindent" => format!("\n{}", indent()).into(),
        "toString" => text(0).into(),
        "normalize" => normalized(&text(0)).into(),
        "slugify" => {
            let slug = normalized(&scalar_text(last).unwrap_or_default())
                .split(['-', '.'])
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join("-");
            slug.chars()
                .take(if arguments.len() > 1 { number(0) as usize } else { 50 })
                .collect::<String>()
                .trim_end_matches('-')
                .into()
        }
        "base" => path::name(text(0).trim_end_matches('/')).into(),
        "dir" => {
            Some(path::parent(&text(0))).filter(|folder| !folder.is_empty()).unwrap_or(".").into()
        }
        "ext" => path::name(&text(0))
            .rsplit_once('.')
            .map(|(_, ending)| format!(".{ending}"))
            .unwrap_or_default()
            .into(),
        "b64enc" => STANDARD.encode(text(0)).into(),
        "b64dec" => String::from_utf8_lossy(&STANDARD.decode(text(0)).ok()?).into(),
        "sha256sum" => hex::encode(Sha256::digest(text(0))).into(),
        "regexMatch" => regex()?.regex.is_match(&text(1)).into(),
        "regexFind" => regex()?.regex.find(&text(1)).map_or("", |found| found.as_str()).into(),
        "regexReplaceAll" => regex()?.regex.replace_all(&text(1), text(2)).into(),
        "splitList" => split().into(),
        "split" => split()
            .into_iter()
            .enumerate()
            .map(|(index, part)| (format!("_{index}"), part))
            .collect(),
        "join" => items(1).iter().filter_map(scalar_text).collect::<Vec<_>>().join(&text(0)).into(),
        "default" => if is_empty(value(1)) { value(0) } else { value(1) }.clone(),
        "empty" => is_empty(value(0)).into(),
        "coalesce" => {
            arguments.iter().find(|argument| !is_empty(argument)).cloned().unwrap_or_default()
        }
        "ternary" => if *value(2) == true { value(0) } else { value(1) }.clone(),
        "int" | "int64" | "atoi" => number(0).into(),
        "add" => (0..arguments.len()).map(number).fold(0, i64::wrapping_add).into(),
        "add1" => number(0).wrapping_add(1).into(),
        "sub" => number(0).wrapping_sub(number(1)).into(),
        "mul" => number(0).wrapping_mul(number(1)).into(),
        "list" => arguments.into(),
        "first" => items(0).first().cloned().unwrap_or_default(),
        "last" => items(0).last().cloned().unwrap_or_default(),
        "rest" => items(0).iter().skip(1).cloned().collect(),
        "initial" => items(0).split_last().map_or(&[][..], |(_, initial)| initial).into(),
        "append" => items(0).iter().chain([value(1)]).cloned().collect(),
        "concat" => (0..arguments.len()).flat_map(items).cloned().collect(),
        "has" => items(1).contains(value(0)).into(),
        "dict" => (0..arguments.len() / 2)
            .map(|pair| (text(2 * pair), value(2 * pair + 1).clone()))
            .collect(),
        "get" => value(0).get(text(1)).cloned().unwrap_or(json!("")),
        "hasKey" => value(0).get(text(1)).is_some().into(),
        "keys" => value(0).entries_at("").into_iter().map(|(key, _)| key).collect(),
        "dig" => {
            let keys = arguments.len().saturating_sub(2);
            (0..keys)
                .try_fold(last, |map, index| map.get(text(index)))
                .unwrap_or(value(keys))
                .clone()
        }
        "toJson" | "toRawJson" | "mustToJson" | "toPrettyJson" => value(0).to_string().into(),
        "toYaml" => serde_yaml::to_string(value(0)).ok()?.trim_end().into(),
        "fromJson" | "fromYaml" | "fromYamlArray" => manifest::parse_value(&text(0)).ok()?,
        _ => return None,
    })
}

fn is_empty(value: &Value) -> bool {
    !to_template(value).is_truthy()
}

pub fn to_template(value: &Value) -> gotmpl::Value {
    use gotmpl::Value as Go;
    match value {
        Value::Null => Go::Nil,
        Value::Bool(flag) => Go::Bool(*flag),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| Go::Float(number.as_f64().unwrap_or_default()), Go::Int)
        }
        Value::String(text) => Go::String(text.as_str().into()),
        Value::Array(items) => Go::List(items.iter().map(to_template).collect()),
        Value::Object(map) => Go::Map(Arc::new(
            map.iter().map(|(key, value)| (key.as_str().into(), to_template(value))).collect(),
        )),
    }
}

fn from_template(value: &gotmpl::Value) -> Value {
    use gotmpl::Value as Go;
    match value {
        Go::Bool(flag) => (*flag).into(),
        Go::Int(number) => (*number).into(),
        Go::Uint(number) => (*number).into(),
        Go::Float(number) => (*number).into(),
        Go::String(text) => text.as_ref().into(),
        Go::List(items) => items.iter().map(from_template).collect(),
        Go::Map(map) => {
            map.iter().map(|(key, value)| (key.to_string(), from_template(value))).collect()
        }
        _ => Value::Null,
    }
}

/// A name with all that DNS forbids turned into hyphens.
pub fn normalized(name: &str) -> String {
    let allowed =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '.' { letter } else { '-' };
    name.to_lowercase()
        .chars()
        .map(allowed)
        .take(253)
        .collect::<String>()
        .trim_matches(['-', '.'])
        .into()
}
