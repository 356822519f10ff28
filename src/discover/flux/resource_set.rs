//! The objects that the Flux Operator makes from a ResourceSet.

use std::collections::HashSet;

use serde_json::json;

use super::Reading;
use crate::discover::appset::Filler;
use crate::limits;
use crate::manifest::{self, Node, Value, ValueExt};
use crate::render::{Gap, Limit, Source, Stop};

const SWITCH: &str = "fluxcd.controlplane.io/reconcile";

pub fn sources(reading: &Reading) -> Vec<Source> {
    let spec = reading.spec;
    let mut inputs = spec.items_at("inputs").to_vec();
    let mut sources = Vec::new();
    for reference in spec.items_at("inputsFrom") {
        let provider = reading.find(&provider(reference)).map(|provider| &provider.body()["spec"]);
        match provider.filter(|provider| provider["type"] == "Static") {
            Some(provider) => inputs.push(provider["defaultValues"].clone()),
            None => sources.push(asks_a_service("inputsFrom")),
        }
    }
    if spec.at("inputStrategy.name") == "Permute" {
        return vec![asks_a_service("Permute")];
    }
    if inputs.is_empty() && sources.is_empty() {
        inputs.push(json!({}));
    }
    let file = reading.pending.resource.origin.file.clone();
    sources.push(
        objects(spec, &inputs)
            .map_or_else(Source::stopped, |bodies| Source::Objects { bodies, file }),
    );
    sources
}

/// An entry of `inputsFrom`, as other references are written.
pub fn provider(reference: &Value) -> Value {
    json!({"kind": "ResourceSetInputProvider", "name": reference["name"]})
}

fn asks_a_service(kind: &str) -> Source {
    Source::stopped(Gap::Generator { kind: kind.into(), folder: String::new() })
}

fn objects(spec: &Value, inputs: &[Value]) -> Result<Vec<Value>, Stop> {
    // The operator fills in the YAML text, so that a template can give a number or a whole map.
    let listed =
        spec.items_at("resources").iter().filter_map(|object| serde_yaml::to_string(object).ok());
    let templates: Vec<_> = listed.chain(spec.text_at("resourcesTemplate")).collect();
    let filler = Filler::of(spec);
    let (mut objects, mut made) = (Vec::new(), HashSet::new());
    for (template, input) in
        templates.iter().flat_map(|template| inputs.iter().map(move |input| (template, input)))
    {
        let text =
            filler.fill_with_inputs(template, input).map_err(|why| match Stop::from(why) {
                // The operator adds inputs of its own, such as `id`.
                Stop::Failure(failure) => {
                    Gap::Template { cause: failure.cause, folder: String::new() }.into()
                }
                gap => gap,
            })?;
        let documents = manifest::parse(&text).map_err(|error| {
            Stop::declared("", format!("a template does not give YAML: {error}"))
        })?;
        for object in documents.iter().map(Node::to_value) {
            filler.keep(&object)?;
            let identity = ["apiVersion", "kind", "metadata.namespace", "metadata.name"]
                .map(|field| object.text_at(field));
            if object["metadata"]["annotations"][SWITCH] != "disabled" && made.insert(identity) {
                objects.push(object);
            }
        }
        if objects.len() > limits::RESOURCES_PER_APPLICATION {
            return Err(Gap::Limit(Limit::Resources).into());
        }
    }
    Ok(objects)
}
