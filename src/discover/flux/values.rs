//! A HelmRelease's `valuesFrom`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Reading;
use crate::manifest::{self, Resource, UNKNOWN, Value, ValueExt, holds_unknown};
use crate::render::{self, Gap, Helm, Parameter, Stop, Values};

pub fn add(reading: &Reading, reference: &Value, helm: &mut Helm) -> Result<(), Stop> {
    let text_of = |key| reference.str_at(key).unwrap_or_default();
    let (kind, name) = (text_of("kind"), text_of("name"));
    let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
    let (source, is_secret) = (reading.find(reference), kind == "Secret");
    let is_optional = reference.is_true_at("optional");
    if source.is_some_and(|source| lacks(source, key)) {
        let cause =
            format!("`valuesFrom` reads the key `{key}` of {kind} `{name}`, which has none such");
        let mentioned = reference.str_at("valuesKey").unwrap_or(name);
        return if is_optional { Ok(()) } else { Err(Stop::declared(mentioned, cause)) };
    }
    let text = source.and_then(|source| text_in(source, key));
    if let Some(target) = reference.text_at("targetPath") {
        // Flux lays `values` over the result once more, which undoes only what it set at the top.
        let given = reading.spec["values"].get(&target);
        if given.is_none_or(Value::is_string) {
            let text = text.filter(|_| !is_secret).unwrap_or(UNKNOWN.into());
            helm.parameters.push(parameter(target.clone(), text, reference.is_true_at("literal")));
        }
        let given = given.and_then(Value::as_str).map(String::from);
        helm.parameters.extend(given.map(|text| Parameter::SetString(target, text)));
        return Ok(());
    }
    let is_known =
        text.as_ref().is_some_and(|text| !text.contains(UNKNOWN) && !text.contains("${"));
    let values = text.and_then(|text| manifest::parse_value(&text).ok());
    match values.filter(|values| values.is_object() || values.is_null()) {
        Some(mut values) => {
            if is_secret {
                render::replace_strings(&mut values, &|_| Some(UNKNOWN.into()));
            }
            helm.values.extend(values.is_object().then_some(Values::Inline(values)));
            Ok(())
        }
        None if is_known => {
            let cause = format!("the key `{key}` of {kind} `{name}` holds no YAML map of values");
            Err(match source.and_then(|source| source.origin.file.as_deref()) {
                Some(file) => Stop::at(file, reading.line_of_key(file, key), cause),
                None => Stop::declared(name, cause),
            })
        }
        None if source.is_none() && is_optional => Ok(()),
        None => Err(Gap::ValuesFrom { kind: kind.into(), name: name.into() }.into()),
    }
}

/// One without data, or with a mark for Flux, may be filled by someone else.
fn lacks(source: &Resource, key: &str) -> bool {
    let all = ["data", "stringData"].map(|field| source.body().entries_at(field)).concat();
    !all.is_empty()
        && source.annotation("kustomize.toolkit.fluxcd.io/ssa").is_none()
        && all.iter().all(|(own, _)| *own != key && !holds_unknown(&[*own, key].into()))
}

fn text_in(source: &Resource, key: &str) -> Option<String> {
    match (source.body()["stringData"][key].as_str(), source.body()["data"][key].as_str()) {
        (None, Some(encoded)) if source.id.kind == "Secret" => {
            String::from_utf8(STANDARD.decode(encoded).ok()?).ok()
        }
        (plain, data) => plain.or(data).map(String::from),
    }
}

/// Flux reads the text as `--set` does, or in quotes as `--set-string` does.
fn parameter(name: String, text: String, is_literal: bool) -> Parameter {
    const QUOTES: [char; 2] = ['\'', '"'];
    let is_quoted = QUOTES.iter().any(|own| text.starts_with(*own) && text.ends_with(*own));
    let escaped = |letter| "\\,[]{}".contains(letter).then_some('\\').into_iter().chain([letter]);
    let text = match (is_literal, is_quoted) {
        (true, _) => text.chars().flat_map(escaped).collect(),
        (_, true) => text.trim_matches(QUOTES).into(),
        _ => text,
    };
    Parameter::Unescaped { name, text, is_string: is_literal || is_quoted }
}
