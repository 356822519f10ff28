//! Objects on their way from text to resources.

use super::Flaw;
use crate::manifest::{
    self, FieldPath, Node, Origin, ParseError, Repeat, Resource, UNKNOWN, Value, ValueExt,
};

#[derive(Clone)]
pub struct Object {
    pub body: Value,
    pub origin: Origin,
    pub unstable: Vec<FieldPath>,
    pub repeats: Vec<Repeat>,
}

/// The objects of a text, with lists unpacked. Documents that are not objects are left out.
pub fn parse(text: &str, origin: &Origin) -> Result<Vec<Object>, ParseError> {
    Ok(manifest::parse(text)?.iter().flat_map(|document| of_node(document, origin)).collect())
}

fn of_node(document: &Node, origin: &Origin) -> Vec<Object> {
    let mut found = of_values(vec![document.to_value()], origin);
    if let ([object], None) = (found.as_mut_slice(), document.child("items")) {
        object.repeats = document.repeats();
    }
    found
}

pub fn of_values(documents: Vec<Value>, origin: &Origin) -> Vec<Object> {
    let mut bodies = Vec::new();
    documents.into_iter().for_each(|document| unpack(document, &mut bodies));
    let object =
        |body| Object { body, origin: origin.clone(), unstable: Vec::new(), repeats: Vec::new() };
    bodies.into_iter().map(object).collect()
}

fn unpack(mut value: Value, bodies: &mut Vec<Value>) {
    let is_list = value.str_at("kind").is_some_and(|kind| kind.ends_with("List"));
    let has = |key: &str| value[key].is_string();
    if is_list && value.get("items").is_some() {
        if let Value::Array(items) = value["items"].take() {
            items.into_iter().for_each(|item| unpack(item, bodies));
        }
    } else if has("apiVersion") && has("kind")
        || (has("apiVersion") || has("kind")) && value["metadata"].is_object()
    {
        bodies.push(value);
    }
}

/// What keeps a text from being a manifest, if it does not parse or has a part of an object's head.
pub fn flaw_of(text: &str) -> Option<Flaw> {
    let documents = match manifest::parse(text) {
        Ok(documents) => documents,
        Err(error) => return Some(Flaw::Syntax { line: error.line }),
    };
    documents.iter().find_map(|document| {
        let value = document.to_value();
        let has_like = |key: &&&str| {
            value.entries_at("").iter().any(|(written, _)| written.eq_ignore_ascii_case(key))
        };
        let is_nearly_one = ["apiVersion", "kind", "metadata"].iter().filter(has_like).count() > 1;
        let key = missing_key(&value).filter(|_| is_nearly_one)?;
        Some(Flaw::Lacks { key: key.into(), line: document.span.line })
    })
}

fn missing_key(body: &Value) -> Option<&'static str> {
    ["apiVersion", "kind"].into_iter().find(|key| !body[key].is_string())
}

impl Object {
    pub fn missing_key(&self) -> Option<&'static str> {
        missing_key(&self.body)
    }

    pub fn has_identity_of(&self, other: &Self) -> bool {
        ["kind", "metadata.name", "metadata.namespace", "apiVersion"]
            .iter()
            .all(|field| self.body.at(field) == other.body.at(field))
    }

    pub fn into_resource(self) -> Option<Resource> {
        let mut resource = Resource::new(self.body, self.origin)?;
        (resource.unstable, resource.repeats) = (self.unstable, self.repeats);
        Some(resource)
    }
}

/// What SOPS encrypted becomes unknown, yet still differs when the ciphertext does.
pub fn hide_encrypted(document: &mut Value) {
    if document["sops"].is_object()
        && document.as_object_mut().and_then(|fields| fields.shift_remove("sops")).is_some()
    {
        replace_strings(document, &|text| {
            text.starts_with("ENC[")
                .then(|| format!("{UNKNOWN}-{:.8}", blake3::hash(text.as_bytes()).to_hex()).into())
        });
    }
}

/// Makes unknown each field that a template left blank, for want of values that are out of sight.
pub fn hide_blanks(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(hide_blanks),
        Value::Object(map) => {
            map.values_mut().for_each(|field| match field.is_null() || *field == "" {
                true => *field = UNKNOWN.into(),
                false => hide_blanks(field),
            })
        }
        _ => {}
    }
}

pub fn replace_strings(value: &mut Value, replacement: &impl Fn(&str) -> Option<Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_strings(item, replacement)),
        Value::Object(map) => map.values_mut().for_each(|item| replace_strings(item, replacement)),
        Value::String(text) => {
            if let Some(new) = replacement(text) {
                *value = new;
            }
        }
        _ => {}
    }
}

/// Makes unknown whatever differs in a second render. With `unstable`, those fields are recorded.
pub fn blur(objects: &mut [Object], again: &[Object], unstable: bool) {
    let same_order = objects.len() == again.len();
    for (index, object) in objects.iter_mut().enumerate() {
        let by_position = again
            .get(index)
            .filter(|other| same_order && other.body["kind"] == object.body["kind"]);
        let Some(other) = again.iter().find(|other| other.has_identity_of(object)).or(by_position)
        else {
            continue;
        };
        let mut fields = Vec::new();
        blur_value(&mut object.body, &other.body, FieldPath::default(), &mut fields);
        if unstable {
            object.unstable = fields;
        }
    }
}

fn blur_value(value: &mut Value, other: &Value, path: FieldPath, fields: &mut Vec<FieldPath>) {
    if value == other {
        return;
    }
    match (value, other) {
        (Value::Object(map), Value::Object(_)) => map
            .iter_mut()
            .for_each(|(key, value)| blur_value(value, &other[key], path.key(key), fields)),
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (index, (item, other)) in items.iter_mut().zip(others).enumerate() {
                blur_value(item, other, path.index(index), fields);
            }
        }
        (value, _) => {
            if !manifest::is_unknown(value) {
                *value = UNKNOWN.into();
            }
            fields.push(path);
        }
    }
}
