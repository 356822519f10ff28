//! Which patch, transformer, generator or base set a field.

use super::{File, Holds, Locator, Spot, SpotOf, Wanted, helm, may_become, targets};
use crate::git::path;
use crate::manifest::{FieldPath, Node, Step, Value, ValueExt, scalar_text};

/// A kustomization, or the part of a declaration that is written into one.
struct Layer<'a> {
    fields: Value,
    /// Where the files that it names are.
    folder: &'a str,
    spot_of: Box<SpotOf<'a>>,
}

pub fn locate(locator: &Locator, wanted: &Wanted, depth: usize) -> Option<Spot> {
    let layers = layers(locator, wanted, depth);
    let origin = locator.in_origin(wanted);
    let own = origin.clone().filter(|(_, gives_it)| *gives_it).map(|(spot, _)| spot);
    let patches = layers.iter().flat_map(|layer| patches(locator, wanted, layer));
    let transformers = layers.iter().flat_map(|layer| transformers(locator, wanted, layer));
    let generated = layers.iter().filter_map(|layer| generator(locator, wanted, layer));
    let spots: Vec<_> = match wanted.value {
        // Several places add to a collection, and its home is the base.
        Value::Object(_) | Value::Array(_) => {
            own.into_iter().chain(patches).chain(generated).chain(transformers).collect()
        }
        _ => patches.chain(own).chain(generated).chain(transformers).collect(),
    };
    locator.best(spots).or_else(|| chart(locator, wanted)).or(origin.map(|(spot, _)| spot))
}

/// The last to be applied comes first.
fn layers<'a>(locator: &'a Locator, wanted: &'a Wanted, depth: usize) -> Vec<Layer<'a>> {
    let application = wanted.application;
    let declaration = locator.declaration(application).unwrap_or(&Value::Null);
    let mut places = vec![FieldPath::of("spec")];
    places.extend(FieldPath::leaves(declaration).into_iter().filter_map(|(field, _)| {
        let end = field.0.iter().position(|step| *step == Step::Key("kustomize".into()))?;
        Some(FieldPath(field.0[..=end].to_vec()))
    }));
    places.dedup();
    let declared = places.into_iter().filter_map(|place| {
        let fields = place.get(declaration)?.clone();
        Some(Layer {
            fields,
            folder: "",
            spot_of: Box::new(move |below| {
                locator.in_declaration(
                    application,
                    &FieldPath([place.0.clone(), below.0.clone()].concat()),
                    depth,
                )
            }),
        })
    });
    let files = application.render.kustomizations.iter().filter_map(|name| {
        let file = locator.file(name);
        Some(Layer {
            fields: file.documents.first()?.to_value(),
            folder: path::parent(name),
            spot_of: Box::new(move |below| Some(file.spot(0, below, below))),
        })
    });
    declared.chain(files).collect()
}

fn patches(locator: &Locator, wanted: &Wanted, layer: &Layer) -> Vec<Spot> {
    let mut spots = Vec::new();
    for list in ["patchesJson6902", "patches", "patchesStrategicMerge"] {
        for (index, entry) in layer.fields.items_at(list).iter().enumerate().rev() {
            let target = entry.get("target");
            if target.is_some_and(|target| !targets(target, wanted.resource)) {
                continue;
            }
            let inline =
                entry.str_at("patch").or(entry.as_str().filter(|text| text.contains('\n')));
            if let Some(text) = inline {
                let file = File::embedded(text);
                let holder = FieldPath::of(list).index(index);
                let holder = if entry.is_string() { holder } else { holder.key("patch") };
                spots.extend(in_patch(wanted, &file, target.is_some()).and_then(|inner| {
                    Some(Spot { written: None, ..(layer.spot_of)(&holder)?.inside(inner.line) })
                }));
            } else if let Some(name) = entry
                .str_at("path")
                .or(entry.as_str())
                .and_then(|name| path::join(layer.folder, name))
            {
                spots.extend(in_patch(wanted, &locator.file(&name), target.is_some()));
            }
        }
    }
    spots
}

fn in_patch(wanted: &Wanted, file: &File, has_target: bool) -> Option<Spot> {
    file.documents.iter().enumerate().rev().find_map(|(index, document)| {
        if document.entries().is_empty() {
            let mut operations = document.items().iter().enumerate().rev();
            let path = operations.find_map(|(position, operation)| {
                Some([vec![Step::Index(position)], in_operation(wanted, operation)?.0].concat())
            })?;
            return Some(file.spot(index, &FieldPath(path), wanted.field));
        }
        let (path, gives_it) = wanted.in_node(document);
        let is_address = wanted.field.0.len() < 2
            || ["metadata.name", "metadata.namespace"]
                .iter()
                .any(|field| *wanted.field == FieldPath::of(field));
        let is_own_part = !is_address
            || !matches!(
                wanted.field.last_key(),
                None | Some("name" | "namespace" | "kind" | "apiVersion")
            );
        (gives_it && is_own_part && (has_target || targets(&document.to_value(), wanted.resource)))
            .then(|| file.spot(index, &path, wanted.field))
    })
}

/// The place in a JSON patch's operation that gives the field.
fn in_operation(wanted: &Wanted, operation: &Node) -> Option<FieldPath> {
    let tokens = crate::manifest::pointer_steps(operation.child("path")?.as_str()?)?;
    let agrees = tokens.iter().zip(&wanted.field.0).all(|(token, step)| match step {
        Step::Key(key) => key == token,
        Step::Index(index) => token == "-" || *token == index.to_string(),
    });
    let Some(rest) = wanted.field.0.get(tokens.len()..) else {
        return agrees.then(|| FieldPath::of("path"));
    };
    let rest = FieldPath(rest.to_vec());
    let given = operation.child("value").filter(|_| agrees)?.get(&rest)?;
    let is_the_key = rest.is_root() && !given.entries().is_empty();
    may_become(&given.to_value(), wanted.value).then(|| {
        if is_the_key {
            FieldPath::of("path")
        } else {
            FieldPath([FieldPath::of("value").0, rest.0].concat())
        }
    })
}

fn transformers(locator: &Locator, wanted: &Wanted, layer: &Layer) -> Vec<Spot> {
    let leaves = wanted.leaves();
    let sets = |(entry, value): &(FieldPath, &Value)| {
        let (Some(Step::Key(section)), Some(text)) = (entry.0.first(), scalar_text(value)) else {
            return false;
        };
        leaves.iter().any(|(field, rendered)| match (section.as_str(), field.last_key()) {
            ("images", Some("image")) => {
                entry.last_key() != Some("name")
                    && rendered.contains(text.rsplit('=').next().unwrap_or(&text))
            }
            ("replicas", Some("replicas")) => {
                entry.last_key() == Some("count") && *rendered == text
            }
            ("namespace" | "targetNamespace", Some("namespace")) => *rendered == text,
            ("namePrefix" | "nameSuffix", Some(key)) => {
                key.to_lowercase().ends_with("name") && rendered.contains(&text)
            }
            (
                "commonLabels" | "labels" | "commonAnnotations" | "commonMetadata"
                | "generatorOptions",
                key,
            ) => key == entry.last_key() && *rendered == text,
            _ => false,
        })
    };
    let spots = FieldPath::leaves(&layer.fields)
        .into_iter()
        .filter(sets)
        .filter_map(|(entry, _)| (layer.spot_of)(&entry));
    let is_collection = scalar_text(wanted.value).is_none();
    spots
        .filter(|spot| !is_collection || locator.is_changed(spot))
        .map(|spot| Spot { written: None, ..spot })
        .collect()
}

fn generator(locator: &Locator, wanted: &Wanted, layer: &Layer) -> Option<Spot> {
    let list = match wanted.resource.id.kind.as_str() {
        "ConfigMap" => "configMapGenerator",
        "Secret" => "secretGenerator",
        _ => return None,
    };
    let named = layer.fields.items_at(list).iter().enumerate().filter(|(_, entry)| {
        entry.str_at("name").is_some_and(|name| wanted.resource.id.name.contains(name))
    });
    let (index, entry) = named.max_by_key(|(_, entry)| entry.str_at("name").map(str::len))?;
    let place = FieldPath::of(list).index(index);
    let in_layer = |place: &FieldPath| Some(Spot { written: None, ..(layer.spot_of)(place)? });
    let [Step::Key(data), Step::Key(key)] = wanted.field.0.as_slice() else {
        return in_layer(&place);
    };
    if !data.to_lowercase().ends_with("data") || data == "metadata" {
        return in_layer(&place);
    }
    let assigns = |line: &str| {
        line.trim_start().strip_prefix(key.as_str()).is_some_and(|rest| rest.starts_with('='))
    };
    if let Some(position) = entry.strings_at("literals").into_iter().position(assigns) {
        return in_layer(&place.key("literals").index(position));
    }
    if let Some(source) = entry
        .strings_at("files")
        .into_iter()
        .find(|source| assigns(source) || path::name(source) == key)
    {
        let name = path::join(layer.folder, source.rsplit('=').next()?)
            .filter(|name| locator.sides.after.tree.is_file(name))?;
        return Some(Spot {
            block_start: Some(1),
            ..locator.first_change_in(&name).unwrap_or_else(|| Spot::at_line(&name, 1))
        });
    }
    let mut files =
        entry.strings_at("envs").into_iter().filter_map(|name| path::join(layer.folder, name));
    files.find_map(|name| {
        Some(Spot::at_line(&name, locator.file(&name).text.lines().position(assigns)? + 1))
    })
}

/// A resource that `helmCharts` inflated: its values, or else the chart's entry.
fn chart(locator: &Locator, wanted: &Wanted) -> Option<Spot> {
    let origin = &wanted.resource.origin;
    let file = locator.file(origin.file.as_deref().filter(|_| origin.generated)?);
    let fields = file.documents.first()?.to_value();
    let mut search = helm::Search::new(locator, wanted);
    let mut entries = Vec::new();
    for (index, chart) in fields.items_at("helmCharts").iter().enumerate() {
        let place = FieldPath::of("helmCharts").index(index);
        search.in_values(&chart["valuesInline"], &|below| {
            Some(file.spot(
                0,
                &FieldPath([place.key("valuesInline").0, below.0.clone()].concat()),
                below,
            ))
        });
        for name in chart
            .strings_at("additionalValuesFiles")
            .into_iter()
            .rev()
            .chain(chart.str_at("valuesFile"))
        {
            path::join(path::parent(&file.name), name)
                .into_iter()
                .for_each(|name| search.in_file(&name));
        }
        entries.push(Spot {
            written: None,
            holds: Holds::Nothing,
            ..file.spot(0, &place.key("version"), wanted.field)
        });
    }
    search.best(None).or_else(|| locator.best(entries))
}
