//! Objects on their way from text to resources.

use crate::manifest::{self, FieldPath, Origin, ParseError, Resource, UNKNOWN, Value, ValueExt};

#[derive(Clone)]
pub struct Object {
    pub body: Value,
    pub origin: Origin,
    pub unstable: Vec<FieldPath>,
}

/// The objects of a text, with lists unpacked. Documents that are not objects are left out.
pub fn parse(text: &str, origin: &Origin) -> Result<Vec<Object>, ParseError> {
    let mut bodies = Vec::new();
    for document in manifest::parse(text)? {
        unpack(document.to_value(), &mut bodies);
    }
    Ok(bodies
        .into_iter()
        .map(|body| Object { body, origin: origin.clone(), unstable: Vec::new() })
        .collect())
}

fn unpack(mut value: Value, bodies: &mut Vec<Value>) {
    let Some(kind) = value.str_at("kind").filter(|_| value["apiVersion"].is_string()) else {
        return;
    };
    if !kind.ends_with("List") || value.get("items").is_none() {
        bodies.push(value);
    } else if let Value::Array(items) = value["items"].take() {
        items.into_iter().for_each(|item| unpack(item, bodies));
    }
}

impl Object {
    pub fn has_identity_of(&self, other: &Self) -> bool {
        ["kind", "metadata.name", "metadata.namespace", "apiVersion"]
            .iter()
            .all(|field| self.body.at(field) == other.body.at(field))
    }

    pub fn into_resource(self) -> Option<Resource> {
        let mut resource = Resource::new(self.body, self.origin)?;
        resource.unstable = self.unstable;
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
