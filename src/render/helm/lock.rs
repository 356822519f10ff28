//! What a chart's lock file says of its dependencies.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::manifest::{Map, Value, ValueExt};
use crate::render::version;

/// In the order in which Helm writes them.
const FIELDS: [&str; 8] =
    ["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];

/// The entry for the dependency at `index`. It has no alias, so those of one name go by their order.
pub fn entry<'a>(lock: &'a Value, dependencies: &[Value], index: usize) -> Option<&'a Value> {
    let name = &dependencies.get(index)?["name"];
    let is_namesake = |other: &&Value| other["name"] == *name;
    let earlier = dependencies.iter().take(index).filter(is_namesake).count();
    lock.items_at("dependencies").iter().filter(is_namesake).nth(earlier)
}

/// Whether the entry has a version that the dependency still asks for.
pub fn fits(entry: &Value, dependency: &Value) -> bool {
    let [locked, wanted] =
        [entry, dependency].map(|own| own.text_at("version").unwrap_or_default());
    !version::is_outside(&locked, &wanted)
}

/// Whether it was written for other dependencies than these. False if that cannot be told.
pub fn is_stale(lock: &Value, dependencies: &[Value]) -> bool {
    let written = |list: &[Value]| list.iter().map(as_helm_writes).collect::<Option<Value>>();
    let both = written(dependencies).zip(written(lock.items_at("dependencies")));
    both.is_some_and(|(wanted, locked)| {
        let by_helm_2 = digest(&json!({"dependencies": wanted}));
        lock["digest"] != digest(&json!([wanted, locked])) && lock["digest"] != by_helm_2
    })
}

/// `None` where Helm would first convert a value, clean it, or look up a repository by its name.
fn as_helm_writes(dependency: &Value) -> Option<Value> {
    let mut written = Map::new();
    for field in FIELDS {
        let entries = dependency.entries_at("");
        let given = entries.into_iter().find(|(key, _)| key.eq_ignore_ascii_case(field));
        let mut value = given.map_or(Value::Null, |(_, value)| value.clone());
        if value.is_null() || [json!(""), json!([]), json!(false)].contains(&value) {
            if !matches!(field, "name" | "repository") {
                continue;
            }
            value = "".into();
        }
        if !is_plain(&value) && (field != "enabled" || value != true) {
            return None;
        }
        value.sort_all_objects();
        written.insert(field.into(), value);
    }
    let repository = written.get("repository")?.as_str()?;
    (!repository.starts_with('@') && !repository.starts_with("alias:")).then(|| written.into())
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::String(text) => text.bytes().all(|byte| (b' '..=b'~').contains(&byte)),
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(map) => map.values().all(is_plain),
        _ => false,
    }
}

/// Go's JSON escapes what means something in HTML.
fn digest(value: &Value) -> String {
    let text =
        value.to_string().replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}
