//! What kustomize-controller makes of a folder before it builds it.

use serde_json::json;

use super::kustomization_in;
use crate::git::{decode, path};
use crate::manifest::{FieldPath, Map, Node, Step, Value, ValueExt};
use crate::render::Listing;
use crate::render::job::Mount;

const GENERATOR: &str = "name namespace behavior literals files envs env options type";
/// The keys that Flux keeps, by the keys of the lists and maps that lead to them.
const KNOWN: [(&str, &str); 8] = [
    (
        "",
        "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels \
         commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements \
         replicas vars sortOptions resources components crds bases configMapGenerator secretGenerator \
         helmGlobals helmCharts helmChartInflationGenerator generatorOptions configurations generators \
         transformers validators buildMetadata",
    ),
    ("images", "name newName newTag tagSuffix digest"),
    ("labels", "pairs includeSelectors includeTemplates fields"),
    ("replicas", "name count"),
    ("patches", "path patch target options"),
    ("patches.target", "group version kind name namespace labelSelector annotationSelector"),
    ("configMapGenerator", GENERATOR),
    ("secretGenerator", GENERATOR),
];

/// The files and folders of the kustomization that Flux writes for a folder without one.
pub fn listed<'a>(mount: &'a Mount, folder: &str, listing: Listing) -> Vec<&'a str> {
    let mut entries = Vec::new();
    for file in mount.tree.files(folder) {
        let inner_folders = path::ancestors(file).take_while(|above| *above != folder);
        let nested =
            inner_folders.filter(|above| kustomization_in(&mount.tree, above).is_some()).last();
        let is_hidden = path::within(file, folder)
            .is_some_and(|relative| relative.split('/').any(|part| part.starts_with('.')));
        // A file that cannot be read is listed, so that the reason is reported.
        let is_manifest = || {
            let text = mount.tree.content(file).map(decode).ok();
            text.is_none_or(|text| text.contains("apiVersion") && text.contains("kind"))
        };
        let takes_all = listing == Listing::AllYaml;
        let is_listed =
            || mount.tree.is_submodule(file) || path::is_yaml(file) && (takes_all || is_manifest());
        let entry = nested.or_else(|| is_listed().then_some(file));
        entries.extend(entry.filter(|_| takes_all || !is_hidden));
    }
    entries.dedup();
    entries
}

pub fn kustomization_of(folder: &str, entries: &[&str]) -> Value {
    let relative = entries.iter().map(|entry| format!("./{}", path::relative(folder, entry)));
    json!({ "resources": relative.collect::<Vec<_>>() })
}

/// The line of the first document that is neither empty nor an object, and what it lacks.
pub fn stray_document(documents: &[Node]) -> Option<(usize, &'static str)> {
    documents.iter().find_map(|document| {
        let value = document.to_value();
        let is_list = value.str_at("kind").is_some_and(|kind| kind.ends_with("List"));
        let is_fine = value.is_null() || value == json!({}) || is_list;
        let lacking = ["kind", "metadata.name"].into_iter().find(|key| value.at(key).is_null());
        Some((document.span.line, lacking.filter(|_| !is_fine)?))
    })
}

/// Flux reads the outermost kustomization into a Go type and writes it again. kustomize itself
/// would refuse the fields that are lost on the way.
pub fn drop_unknown_fields(value: &mut Value, at: &FieldPath, dropped: &mut Vec<FieldPath>) {
    let keys = at.0.iter().filter(|step| matches!(step, Step::Key(_)));
    let place = FieldPath(keys.cloned().collect());
    let Some((_, known)) = KNOWN.iter().find(|(own, _)| FieldPath::of(own) == place) else {
        return;
    };
    match value {
        Value::Array(items) => (items.iter_mut().enumerate())
            .for_each(|(index, item)| drop_unknown_fields(item, &at.index(index), dropped)),
        Value::Object(map) => map.retain(|key, inner| {
            let is_known = known.split_whitespace().any(|own| own.eq_ignore_ascii_case(key));
            match is_known {
                true => drop_unknown_fields(inner, &at.key(key), dropped),
                false => dropped.push(at.key(key)),
            }
            is_known
        }),
        _ => {}
    }
}

/// An image of the declaration keeps what it leaves open of the kustomization's entry of its name.
pub fn complete_images(kustomization: &Value, edits: &mut Map<String, Value>) {
    let Some(Value::Array(images)) = edits.get_mut("images") else { return };
    for image in images.iter_mut().filter_map(Value::as_object_mut) {
        let mut own = kustomization.items_at("images").iter();
        let Some(own) = own.find(|own| own.get("name") == image.get("name")) else { continue };
        for keys in [&["newName"][..], &["newTag", "digest"]] {
            if keys.iter().all(|key| !image.contains_key(*key)) {
                image.extend(
                    keys.iter().filter_map(|key| Some((key.to_string(), own.get(key)?.clone()))),
                );
            }
        }
    }
}
