//! The objects that the Flux Operator makes from a ResourceSet.

use std::collections::HashSet;

use super::{Reading, inputs};
use crate::discover::appset::Filler;
use crate::limits;
use crate::manifest::{self, Node, UNKNOWN, Value, ValueExt};
use crate::render::{Gap, Limit, Source, Stop};

const SWITCH: &str = "fluxcd.controlplane.io/reconcile";

pub fn sources(reading: &Reading) -> Vec<Source> {
    let (inputs, stop) = inputs::of(reading);
    let file = reading.pending.resource.origin.file.clone();
    let made = objects(reading.spec, &inputs)
        .map_or_else(Source::stopped, |bodies| Source::Objects { bodies, file });
    stop.map(Source::stopped).into_iter().chain([made]).collect()
}

/// The operator fills in the YAML text, so that a template can give a number or a whole map.
fn templates(step: &Value) -> impl Iterator<Item = String> {
    let listed = step.items_at("resources").iter();
    listed
        .filter_map(|own| serde_yaml::to_string(own).ok())
        .chain(step.text_at("resourcesTemplate"))
}

fn objects(spec: &Value, inputs: &[Value]) -> Result<Vec<Value>, Stop> {
    let templates: Vec<_> =
        [spec].into_iter().chain(spec.items_at("steps")).flat_map(templates).collect();
    let filler = Filler::of(spec);
    let (mut objects, mut made) = (Vec::new(), HashSet::new());
    for (template, input) in
        templates.iter().flat_map(|template| inputs.iter().map(move |input| (template, input)))
    {
        let text =
            filler.fill_with_inputs(template, input).map_err(|why| match Stop::from(why) {
                // The operator may know inputs and functions that presync does not.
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
            let is_open = identity.iter().flatten().any(|part| part.contains(UNKNOWN));
            if object["metadata"]["annotations"][SWITCH] != "disabled"
                && (is_open || made.insert(identity))
            {
                objects.push(object);
            }
        }
        if objects.len() > limits::RESOURCES_PER_APPLICATION {
            return Err(Gap::Limit(Limit::Resources).into());
        }
    }
    Ok(objects)
}
