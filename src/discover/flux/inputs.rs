//! The inputs that a ResourceSet fills its templates with.

use serde_json::json;

use super::Reading;
use crate::limits;
use crate::manifest::{UNKNOWN, Value, ValueExt};
use crate::render::{Gap, Limit, Stop};

/// An entry of `inputsFrom`, as other references are written.
pub fn provider(reference: &Value) -> Value {
    json!({"kind": "ResourceSetInputProvider", "name": reference["name"]})
}

/// Those that git shows, and why there may be more. An input's `id` is taken as unknown.
pub fn of(reading: &Reading) -> (Vec<Value>, Option<Stop>) {
    let (spec, set) = (reading.spec, &reading.pending.resource);
    let signed = |input: &Value, by: &Value| {
        let mut input = input.as_object().cloned().unwrap_or_default();
        let provider = json!({"apiVersion": by["apiVersion"], "kind": by["kind"],
            "name": by.at("metadata.name"), "namespace": reading.pending.namespace});
        input.insert("provider".into(), provider);
        Value::Object(input)
    };
    let (mut lists, mut gap) = (Vec::new(), None);
    for reference in spec.items_at("inputsFrom") {
        let found = reading.find(&provider(reference));
        match found.filter(|own| own.body().at("spec.type") == "Static") {
            Some(own) => {
                let mut input = signed(own.body().at("spec.defaultValues"), own.body());
                input["id"] = UNKNOWN.into();
                lists.push((own.id.name.as_str(), vec![input]));
            }
            None => gap = Some(Gap::Generator { kind: "inputsFrom".into(), folder: String::new() }),
        }
    }
    lists.sort_by_key(|(name, _)| *name);
    let own: Vec<_> = spec.items_at("inputs").iter().map(|own| signed(own, set.body())).collect();
    if !own.is_empty() {
        lists.insert(0, (&set.id.name, own));
    }
    let inputs = match gap {
        None if lists.is_empty() => vec![json!({})],
        _ if spec.at("inputStrategy.name") != "Permute" => {
            lists.into_iter().flat_map(|(_, inputs)| inputs).collect()
        }
        Some(_) => Vec::new(),
        None if lists.len() * lists[0].1.len() > limits::RESOURCES_PER_APPLICATION => {
            return (Vec::new(), Some(Gap::Limit(Limit::Resources).into()));
        }
        None => permuted(&lists),
    };
    (inputs, gap.map(Stop::from))
}

/// Each list's input stands under its name. Only the first list can have more than one.
fn permuted(lists: &[(&str, Vec<Value>)]) -> Vec<Value> {
    let Some(((first, inputs), others)) = lists.split_first() else { return Vec::new() };
    let key = |name: &str| {
        name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
    };
    let combined = |input: &Value| {
        let mut all = json!({key(first): input, "id": UNKNOWN});
        others.iter().for_each(|(name, own)| all[key(name)] = own[0].clone());
        all
    };
    inputs.iter().map(combined).collect()
}
