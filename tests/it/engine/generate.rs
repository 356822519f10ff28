//! Seeded objects for the differential tests: samples of built-in kinds and instances of CRDs, valid and broken.
//! It reads raw schemas and knows nothing of presync's model.

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The CRDs in the folder that `PRESYNC_TEST_CRDS` names, and our own.
pub fn crds() -> Vec<Value> {
    let given = std::env::var_os("PRESYNC_TEST_CRDS").map(|folder| crds_in(folder.as_ref()));
    [documents(include_str!("crds.yaml")), given.unwrap_or_default()].concat()
}

pub fn crds_in(folder: &std::path::Path) -> Vec<Value> {
    let mut files: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|end| end == "yaml"));
    files.sort();
    files.iter().flat_map(|file| documents(&std::fs::read_to_string(file).unwrap())).collect()
}

pub fn documents(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).unwrap())
        .collect()
}

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[derive(Clone)]
pub struct Sample {
    pub object: Value,
    /// Where objects of its kind are created.
    pub collection: String,
}

pub struct Generator {
    state: u64,
    crds: Vec<Value>,
    built_in: Vec<Value>,
    /// The optional parts of a pod.
    pod: Value,
}

const WORDS: [&str; 22] = [
    "web",
    "db-1",
    "example.com",
    "30s",
    "5m",
    "1Gi",
    "100m",
    "/api",
    "10",
    "10.0.0.1",
    "https://example.com/a",
    "HTTP",
    "Service",
    "a_b",
    "50%",
    "2025-01-31T12:00:00Z",
    "YWJj",
    "10.0.0.0/8",
    "X-Id",
    "1",
    "v1",
    "",
];
const BAD_WORDS: [&str; 14] = [
    "Web",
    "a b",
    "a_b",
    "-a",
    "a.b",
    "80",
    "10GB",
    "a/b",
    "../a",
    "*",
    "0",
    "25%",
    "None",
    "a-name-that-is-far-too-long-for-most-of-the-places-where-a-name-may-stand",
];

impl Generator {
    pub fn new(seed: u64, crds: Vec<Value>) -> Self {
        let mut built_in = documents(include_str!("samples.yaml"));
        Self { state: seed, crds, pod: built_in.remove(0), built_in }
    }

    /// SplitMix64.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// An object that is meant to be valid, in the namespace `default`. Half are custom resources.
    pub fn sample(&mut self, name: &str) -> Sample {
        let is_custom = self.below(2) == 0;
        let (mut object, plural, namespaced) =
            if is_custom { self.custom() } else { self.built_in() };
        object["metadata"]["name"] = name.into();
        if object["kind"] == "CustomResourceDefinition" {
            object["spec"]["group"] = format!("{name}.example.com").into();
            object["metadata"]["name"] = format!("things.{name}.example.com").into();
        }
        if self.below(3) == 0 {
            object["metadata"]["labels"] = json!({"team": "shop"});
            object["metadata"]["annotations"] = json!({"example.com/note": "text"});
        }
        let version = object["apiVersion"].as_str().unwrap();
        let collection = format!(
            "/{}/{version}{}/{plural}",
            if version == "v1" { "api" } else { "apis" },
            if namespaced { "/namespaces/default" } else { "" }
        );
        Sample { object, collection }
    }

    fn built_in(&mut self) -> (Value, String, bool) {
        let index = self.below(self.built_in.len());
        let mut object = self.optional_parts(&self.built_in[index].clone());
        let fields = object.as_object_mut().unwrap();
        let (plural, namespaced) =
            (fields.remove("plural").unwrap(), fields.remove("cluster").is_none());
        (object, plural.as_str().unwrap().to_owned(), namespaced)
    }

    /// A key that ends in `?` is kept one time in three, and `POD` stands for a pod.
    fn optional_parts(&mut self, template: &Value) -> Value {
        match template {
            Value::Object(fields) => {
                let mut kept = Map::new();
                for (key, value) in fields {
                    if key == "POD" {
                        kept.extend(
                            self.optional_parts(&self.pod.clone()).as_object().unwrap().clone(),
                        );
                    } else if !key.ends_with('?') || self.below(3) == 0 {
                        kept.insert(
                            key.trim_end_matches('?').to_owned(),
                            self.optional_parts(value),
                        );
                    }
                }
                kept.into()
            }
            Value::Array(items) => items.iter().map(|item| self.optional_parts(item)).collect(),
            scalar => scalar.clone(),
        }
    }

    fn custom(&mut self) -> (Value, String, bool) {
        let (index, crds) = (self.below(self.crds.len()), std::mem::take(&mut self.crds));
        let spec = &crds[index]["spec"];
        let version = spec["versions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|version| version["storage"] == true)
            .unwrap();
        let object = json!({
            "apiVersion": format!("{}/{}", spec["group"].as_str().unwrap(), version["name"].as_str().unwrap()),
            "kind": spec["names"]["kind"],
            "metadata": {},
            "spec": self.instance(&version["schema"]["openAPIV3Schema"]["properties"]["spec"], 0),
        });
        let made = (
            object,
            spec["names"]["plural"].as_str().unwrap().to_owned(),
            spec["scope"] == "Namespaced",
        );
        self.crds = crds;
        made
    }

    fn instance(&mut self, schema: &Value, depth: usize) -> Value {
        if let Some(allowed) = schema["enum"].as_array() {
            return self.pick(allowed);
        }
        if schema["x-kubernetes-embedded-resource"] == true {
            return json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "inner"}, "data": {"a": "b"}});
        }
        match schema["type"].as_str() {
            _ if schema["x-kubernetes-int-or-string"] == true => {
                self.pick(&[json!(1), json!("2"), json!("500m")])
            }
            Some("boolean") => json!(self.below(2) == 0),
            Some("integer" | "number") => {
                json!(schema["minimum"].as_f64().unwrap_or(0.0) as i64 + self.below(3) as i64)
            }
            Some("string") => self.text(schema),
            Some("array") => {
                let count = schema["minItems"].as_u64().unwrap_or(1).max(1) as usize
                    + usize::from(self.below(4) == 0);
                (0..count).map(|_| self.instance(&schema["items"], depth + 1)).collect()
            }
            _ if schema["additionalProperties"].is_object() => {
                json!({"key": self.instance(&schema["additionalProperties"], depth + 1)})
            }
            _ => {
                let Some(properties) = schema["properties"].as_object() else {
                    return if schema["x-kubernetes-preserve-unknown-fields"] == true {
                        json!({"free": [{"form": 1}]})
                    } else {
                        json!({})
                    };
                };
                let mut fields = Map::new();
                for (key, field) in properties {
                    let is_required = schema["required"]
                        .as_array()
                        .is_some_and(|required| required.contains(&json!(key)));
                    if is_required
                        || depth < 7
                            && self.below(properties.len().max(4)) < if depth == 0 { 3 } else { 2 }
                    {
                        fields.insert(key.clone(), self.instance(field, depth + 1));
                    }
                }
                fields.into()
            }
        }
    }

    fn text(&mut self, schema: &Value) -> Value {
        let pattern =
            schema["pattern"].as_str().and_then(|pattern| regex::Regex::new(pattern).ok());
        let fitting: Vec<_> = match schema["format"].as_str() {
            Some("date-time") => vec![WORDS[15]],
            Some("byte") => vec![WORDS[16]],
            Some("duration") => vec!["30s", "1h"],
            Some("ipv4") => vec![WORDS[9]],
            _ if pattern.is_none() => WORDS[..8].to_vec(),
            _ => WORDS
                .into_iter()
                .filter(|word| pattern.as_ref().is_some_and(|pattern| pattern.is_match(word)))
                .collect(),
        };
        if fitting.is_empty() { json!("web") } else { self.pick(&fitting).into() }
    }

    /// One slip of the kind that people make, anywhere but in the object's identity.
    pub fn mutate(&mut self, object: &mut Value) {
        let mut pointers = Vec::new();
        collect_pointers(object, "", &mut pointers);
        pointers.retain(|pointer| {
            !["/apiVersion", "/kind", "/metadata", "/metadata/name"].contains(&pointer.as_str())
        });
        if pointers.is_empty() {
            return;
        }
        let pointer = self.pick(&pointers);
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let (key, old) = (key.replace("~1", "/"), object.pointer(&pointer).unwrap().clone());
        let new = match (self.below(12), &old, object.pointer_mut(parent).unwrap()) {
            (0 | 1, _, Value::Object(fields)) => return drop(fields.shift_remove(&key)),
            (2, _, Value::Object(fields)) => {
                fields.shift_remove(&key);
                return drop(fields.insert(
                    self.pick(&[format!("{key}s"), key.to_lowercase(), key.to_uppercase()]),
                    old,
                ));
            }
            (3, _, Value::Object(fields)) => {
                return drop(
                    fields.insert("extra".into(), self.pick(&[json!(1), json!({}), json!("a")])),
                );
            }
            (0..=3, _, Value::Array(items)) => return items.push(old),
            (4, ..) => Value::Null,
            (5 | 6, Value::Object(_), _) => json!({}),
            (5 | 6, Value::Array(_), _) => json!([]),
            (5 | 6, Value::String(_), _) => json!(""),
            (5 | 6, Value::Number(_), _) => json!(0),
            (7, Value::String(_), _) => {
                self.pick(&[json!(8080), json!(true), json!(0.5), json!([old])])
            }
            (7, Value::Array(items), _) => items.first().cloned().unwrap_or(json!({})),
            (7, Value::Object(_), _) => json!([old]),
            (7, ..) => old.to_string().into(),
            (8, Value::String(text), _) => text.to_lowercase().into(),
            (9, Value::String(_), _) => self.pick(&WORDS).into(),
            (_, Value::String(_), _) => self.pick(&BAD_WORDS).into(),
            (_, Value::Number(_), _) => self.pick(&[
                json!(-1),
                json!(2),
                json!(700),
                json!(70000),
                json!(1.5),
                json!(5_000_000_000_i64),
            ]),
            (_, Value::Bool(flag), _) => json!(!flag),
            _ => return self.mutate(object),
        };
        *object.pointer_mut(&pointer).unwrap() = new;
    }
}

fn collect_pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('/', "~1"), child));
    for (step, child) in fields.chain(
        value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child)),
    ) {
        found.push(format!("{at}/{step}"));
        collect_pointers(child, &format!("{at}/{step}"), found);
    }
}
