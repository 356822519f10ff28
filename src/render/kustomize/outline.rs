//! What a build could print: the objects of its files, as far as its kustomizations could rename them.

use std::collections::HashSet;
use std::sync::Arc;

use super::gather::Gathering;
use super::references::FILE_NAMES;
use crate::git::{decode, path};
use crate::limits;
use crate::locks::once;
use crate::manifest::{self, Node, Origin, ResourceId, Value, ValueExt};
use crate::render::{Choices, Outline, helm, key_of, objects};

/// The fields that leave every object's identity alone, or that `edit` reads.
const UNDERSTOOD: &str = "apiVersion kind metadata resources bases components images imageTags replicas \
    labels commonLabels commonAnnotations generatorOptions buildMetadata sortOptions openapi vars helmGlobals \
    helmCharts configMapGenerator secretGenerator namespace namePrefix nameSuffix patches patchesJson6902 \
    patchesStrategicMerge replacements configurations";

const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
/// Each edit is tried on each kind. Past this a build, which has its own limits, is the cheaper way.
const MOST_KINDS: usize = 256;
/// What an entry or an object counts for, beside the bytes of the files.
const ITEM_BYTES: usize = 64;

/// Gives the text of a file that a kustomization names.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// `None` if a plugin, or an edit of a kind, could bring anything.
pub fn of(gathering: &Gathering, root: &str) -> Option<Outline> {
    let (files, kustomizations) = (&gathering.files.files, &gathering.kustomizations);
    let mut outline = Outline::of(objects_below(gathering, root)?.iter());
    (outline.shapes.len() <= MOST_KINDS).then_some(())?;
    if !gathering.charts.by_folder.is_empty() {
        let entries =
            Value::from_iter(kustomizations.values().map(|own| own["helmCharts"].clone()));
        let entries = entries.to_string();
        let others = files.iter().filter(|(file, _)| !gathering.resources.contains(*file));
        let charts = gathering.charts.by_folder.values().flat_map(|chart| chart.files());
        let all = others.chain(charts).map(|(file, content)| (file.as_str(), content.as_slice()));
        let mut inflated = helm::outline::of(all.chain([("", entries.as_bytes())]))?;
        let namespaces = kustomizations.values().filter_map(|own| own.text_at("namespace"));
        for namespace in namespaces.chain(["default".into()]) {
            inflated.shapes.iter_mut().for_each(|shape| shape.namespaces.add(&namespace));
        }
        outline.merge(inflated);
    }
    for (file, kustomization) in kustomizations {
        let read = |name: &str| files.get(&path::join(path::parent(file), name)?).map(decode);
        edit(&mut outline, kustomization, &read)?;
        // A component moves its parent's objects too.
        if kustomization["kind"] == "Component" {
            move_all(&mut outline, kustomization);
        }
    }
    kustomizations.values().for_each(|own| add_affixes(&mut outline, own));
    Some(outline)
}

/// The outline with the fields of one more kustomization, which names no file.
pub fn after(mut outline: Outline, kustomization: &Value) -> Option<Outline> {
    edit(&mut outline, kustomization, &|_| None)?;
    move_all(&mut outline, kustomization);
    add_affixes(&mut outline, kustomization);
    Some(outline)
}

/// Each as it is written, and as the outermost `namespace` above it leaves it.
fn objects_below(gathering: &Gathering, root: &str) -> Option<Vec<ResourceId>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = vec![(root.to_owned(), None)];
    // A base counts once for each namespace that it is put into.
    let mut room = limits::RENDER_BYTES / 8;
    while let Some(next) = waiting.pop() {
        room = room.checked_sub(ITEM_BYTES)?;
        if !seen.insert(next.clone()) {
            continue;
        }
        let (place, mut namespace): (String, Option<String>) = next;
        let written = match gathering.files.files.get(&place) {
            Some(content) => {
                room = room.checked_sub(content.len())?;
                let known = &gathering.job.outputs.identities;
                once(known, &key_of(content), || identities_in(content))?
            }
            None => {
                let own = FILE_NAMES
                    .iter()
                    .find_map(|name| gathering.kustomizations.get(&path::child(&place, name)))?;
                namespace = namespace.or(own.text_at("namespace").filter(|name| !name.is_empty()));
                for entry in ["resources", "bases", "components"]
                    .iter()
                    .flat_map(|list| own.strings_at(list))
                {
                    waiting.push((path::join(&place, entry)?, namespace.clone()));
                }
                generated_by(own).collect()
            }
        };
        room = room.checked_sub(ITEM_BYTES * written.len())?;
        for id in written.iter() {
            let moved = namespace.as_ref().map(|namespace| {
                let name = if id.kind == "Namespace" { namespace } else { &id.name };
                ResourceId { namespace: namespace.clone(), name: name.clone(), ..id.clone() }
            });
            // A kind without namespaces keeps what is written.
            let may_stay = moved.is_none() || !id.namespace.is_empty() || id.kind == "Namespace";
            found.extend(moved.into_iter().chain(may_stay.then(|| id.clone())));
        }
    }
    Some(found)
}

fn move_all(outline: &mut Outline, kustomization: &Value) {
    let Some(namespace) = kustomization.text_at("namespace") else { return };
    for shape in &mut outline.shapes {
        shape.namespaces.add(&namespace);
        if shape.may_be("", "Namespace") {
            shape.names.add(&namespace);
        }
    }
}

fn identities_in(content: &[u8]) -> Option<Arc<[ResourceId]>> {
    let identity = |object: objects::Object| {
        let takes_a_hash = !object.body["metadata"]["annotations"][NEEDS_HASH].is_null();
        let id = ResourceId::of(&object.body)?;
        // A variable may stand for the whole of `apiVersion`, or of `metadata`.
        let is_plain = !object.body.str_at("apiVersion")?.contains('$') && !id.name.is_empty();
        (is_plain && !takes_a_hash).then_some(id)
    };
    objects::parse(&decode(content), &Origin::default()).ok()?.into_iter().map(identity).collect()
}

fn generated_by(kustomization: &Value) -> impl Iterator<Item = ResourceId> {
    [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")].into_iter().flat_map(
        |(list, kind)| {
            kustomization.items_at(list).iter().map(|entry| ResourceId {
                group: String::new(),
                kind: kind.into(),
                namespace: entry.text_at("namespace").unwrap_or_default(),
                name: entry.text_at("name").unwrap_or_default() + "*",
            })
        },
    )
}

fn edit(outline: &mut Outline, kustomization: &Value, read: Read) -> Option<()> {
    let is_understood = |(key, value): &(&str, &Value)| {
        value.is_null() || UNDERSTOOD.split_whitespace().any(|own| own == *key)
    };
    kustomization.entries_at("").iter().all(is_understood).then_some(())?;
    for entry in ["patches", "patchesJson6902"].iter().flat_map(|list| kustomization.items_at(list))
    {
        let text = entry.text_at("patch").or_else(|| read(entry.str_at("path")?))?;
        patch(outline, entry, &text)?;
    }
    for entry in kustomization.strings_at("patchesStrategicMerge") {
        patch(outline, &Value::Null, &read(entry).unwrap_or(entry.into()))?;
    }
    for entry in kustomization.items_at("replacements") {
        match entry.str_at("path") {
            Some(file) => replace(outline, &manifest::parse_value(&read(file)?).ok()?)?,
            None => replace(outline, entry)?,
        }
    }
    let may_rename = |file| read(file).is_none_or(|text| text.contains("metadata/name"));
    if kustomization.strings_at("configurations").into_iter().any(may_rename) {
        write(outline, &Value::Null, "metadata", None)?;
    }
    Some(())
}

/// A strategic merge keeps its target's identity, unless it has leave to change it.
fn patch(outline: &mut Outline, entry: &Value, text: &str) -> Option<()> {
    let all = format!("{entry} {text}").to_lowercase();
    (!all.contains("allowkindchange")).then_some(())?;
    if all.contains("allownamechange") {
        write(outline, &entry["target"], "metadata.name", None)?;
    }
    for document in manifest::parse(text).ok()?.iter().map(Node::to_value) {
        for operation in document.items_at("") {
            let (field, value) = (operation.str_at("path")?, operation["value"].as_str());
            write(outline, &entry["target"], field, value)?;
            if let Some(left) = operation.str_at("from").filter(|_| operation["op"] == "move") {
                write(outline, &entry["target"], left, None)?;
            }
        }
    }
    Some(())
}

fn replace(outline: &mut Outline, replacement: &Value) -> Option<()> {
    if let Value::Array(all) = replacement {
        return all.iter().try_for_each(|own| replace(outline, own));
    }
    replacement["targets"].as_array()?.iter().try_for_each(|target| {
        let mut fields = target.strings_at("fieldPaths");
        fields.extend(fields.is_empty().then_some("metadata.name"));
        fields.into_iter().try_for_each(|field| write(outline, &target["select"], field, None))
    })
}

/// Allows for a write to a field, given as a JSON pointer or with dots. Without `value` it may be any.
fn write(outline: &mut Outline, selector: &Value, field: &str, value: Option<&str>) -> Option<()> {
    let (renames, moves) = match field.replace(|sign: char| !sign.is_alphanumeric(), "").as_str() {
        "" | "kind" | "apiVersion" => return None,
        "metadata" => (true, true),
        "metadataname" => (true, false),
        "metadatanamespace" => (false, true),
        _ => return Some(()),
    };
    let kind = selector
        .str_at("kind")
        .filter(|kind| !kind.is_empty() && kind.chars().all(char::is_alphanumeric));
    for shape in outline.shapes.iter_mut().filter(|own| kind.is_none_or(|kind| own.kinds.has(kind)))
    {
        if renames && shape.may_be_a_crd() {
            outline.defines = Choices::anything();
        }
        for (is_written, choices) in [(renames, &mut shape.names), (moves, &mut shape.namespaces)] {
            if is_written {
                choices.add(value.unwrap_or("*"));
            }
        }
    }
    Some(())
}

fn add_affixes(outline: &mut Outline, kustomization: &Value) {
    let affix = |field| kustomization.text_at(field).filter(|text| !text.is_empty());
    for shape in &mut outline.shapes {
        affix("namePrefix").iter().for_each(|prefix| shape.names.add_start(prefix));
        affix("nameSuffix").iter().for_each(|_| shape.names.allow_any_ending());
    }
}
