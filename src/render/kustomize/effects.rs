//! What a build's patches, replacements and components can do, told from its kustomizations.

use std::collections::HashSet;

use super::gather::{Gathering, NAMESPACE_PLUGIN, NamespacePlugins};
use crate::manifest::{self, Node, Value, ValueExt};
use crate::render::sketch;

/// The fields that leave every object's identity alone, or that are read here or in `written`.
const UNDERSTOOD: &str = "apiVersion kind metadata resources bases components images imageTags replicas \
    labels commonLabels commonAnnotations generatorOptions buildMetadata sortOptions openapi vars helmGlobals \
    helmCharts configMapGenerator secretGenerator namespace namePrefix nameSuffix patches patchesJson6902 \
    patchesStrategicMerge replacements configurations transformers";
/// They set only texts and numbers, and none of an identity.
const HARMLESS_PLUGINS: [&str; 4] = [
    "AnnotationsTransformer",
    "LabelTransformer",
    "ImageTagTransformer",
    "ReplicaCountTransformer",
];

/// Gives the text of a file that a kustomization names.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub struct Effects(pub Vec<Aimed>);

pub struct Aimed {
    /// `None` if it may reach any.
    pub kind: Option<String>,
    pub effect: Effect,
}

#[derive(PartialEq)]
pub enum Effect {
    /// To this, if that is known.
    Renames(Option<String>),
    Moves(Option<String>),
    /// By a strategic merge.
    Merges,
    AddsList,
    AddsTypedPart,
}

impl Effects {
    /// `None` if a plugin, or an edit of a kind, could bring anything.
    pub fn of(gathering: &Gathering, namespace_plugins: &NamespacePlugins) -> Option<Self> {
        let is_understood =
            |kind: &String| kind == NAMESPACE_PLUGIN || HARMLESS_PLUGINS.contains(&kind.as_str());
        gathering.plugins.iter().all(is_understood).then_some(())?;
        let mut effects = Self::default();
        for (file, kustomization) in &gathering.kustomizations {
            effects.read(kustomization, &|name| gathering.text_beside(file, name))?;
            let is_like_the_field = |own: &Value| {
                kustomization["kind"] != "Component"
                    && has_only(own, "apiVersion kind metadata fieldSpecs setRoleBindingSubjects")
            };
            namespace_plugins.get(file)?.iter().all(is_like_the_field).then_some(())?;
            // A component acts on its parent's objects too.
            if kustomization["kind"] == "Component" {
                effects.move_all(kustomization);
                if ["namePrefix", "nameSuffix"].iter().any(|own| !kustomization[own].is_null()) {
                    effects.add(None, Effect::Renames(None));
                }
            }
        }
        Some(effects)
    }

    /// Of a kustomization that names no file, on objects that are already there.
    pub fn of_last(kustomization: &Value) -> Option<Self> {
        let mut effects = Self::default();
        effects
            .read(kustomization, &|_| None)
            .filter(|()| kustomization["transformers"].is_null())?;
        effects.move_all(kustomization);
        Some(effects)
    }

    fn add(&mut self, kind: Option<&str>, effect: Effect) {
        // A selector's kind is a regular expression.
        let kind = kind.filter(|kind| !kind.is_empty() && kind.chars().all(char::is_alphanumeric));
        self.0.push(Aimed { kind: kind.map(String::from), effect });
    }

    fn move_all(&mut self, kustomization: &Value) {
        if let Some(namespace) = kustomization.text_at("namespace") {
            self.add(Some("Namespace"), Effect::Renames(Some(namespace.clone())));
            self.add(None, Effect::Moves(Some(namespace)));
        }
    }

    fn read(&mut self, kustomization: &Value, read: Read) -> Option<()> {
        has_only(kustomization, UNDERSTOOD).then_some(())?;
        for entry in
            ["patches", "patchesJson6902"].iter().flat_map(|list| kustomization.items_at(list))
        {
            has_only(entry, "patch path target options").then_some(())?;
            let text = entry.text_at("patch").or_else(|| read(entry.str_at("path")?))?;
            self.patch(entry, &text)?;
        }
        for entry in kustomization.strings_at("patchesStrategicMerge") {
            self.patch(&Value::Null, &read(entry).unwrap_or(entry.into()))?;
        }
        for entry in kustomization.items_at("replacements") {
            match entry.str_at("path") {
                Some(file) => self.replace(&manifest::parse_value(&read(file)?).ok()?)?,
                None => self.replace(entry)?,
            }
        }
        let may_rename = |file| read(file).is_none_or(|text| text.contains("metadata/name"));
        if kustomization.strings_at("configurations").into_iter().any(may_rename) {
            self.write(None, "metadata", None)?;
        }
        Some(())
    }

    /// A strategic merge keeps its target's identity, unless it has leave to change it.
    fn patch(&mut self, entry: &Value, text: &str) -> Option<()> {
        let (all, aim) = (format!("{entry} {text}").to_lowercase(), entry.str_at("target.kind"));
        (!all.contains("allowkindchange")).then_some(())?;
        if all.contains("allownamechange") {
            self.add(aim, Effect::Renames(None));
        }
        let names_a_type = sketch::names_a_type(text);
        for document in manifest::parse(text).ok()?.iter().map(Node::to_value) {
            if names_a_type || sketch::embeds_one(&document) {
                self.add(None, Effect::AddsTypedPart);
            }
            match &document {
                Value::Array(all) => all.iter().try_for_each(|own| self.operation(aim, own))?,
                _ if document["$patch"] == "delete" => {}
                _ => {
                    let is_named = entry["target"].is_null() && document["items"].is_null();
                    let aim = if is_named { document.str_at("kind") } else { aim };
                    self.add(aim, Effect::Merges);
                    if sketch::has_list(&document) {
                        self.add(aim, Effect::AddsList);
                    }
                }
            }
        }
        Some(())
    }

    fn operation(&mut self, kind: Option<&str>, operation: &Value) -> Option<()> {
        let (value, from) = (&operation["value"], operation.str_at("from"));
        self.write(kind, operation.str_at("path")?, value.as_str())?;
        if from.is_some() || sketch::has_list(value) {
            self.add(kind, Effect::AddsList);
        }
        let left = from.filter(|_| operation["op"] == "move");
        left.map_or(Some(()), |left| self.write(kind, left, None))
    }

    fn replace(&mut self, replacement: &Value) -> Option<()> {
        if let Value::Array(all) = replacement {
            return all.iter().try_for_each(|own| self.replace(own));
        }
        replacement["targets"].as_array()?.iter().try_for_each(|target| {
            let (kind, mut fields) =
                (target.str_at("select.kind"), target.strings_at("fieldPaths"));
            fields.extend(fields.is_empty().then_some("metadata.name"));
            self.add(kind, Effect::AddsList);
            fields.into_iter().try_for_each(|field| self.write(kind, field, None))
        })
    }

    /// To a field, given as a JSON pointer or with dots. Without `value` it may be any.
    fn write(&mut self, kind: Option<&str>, field: &str, value: Option<&str>) -> Option<()> {
        let (renames, moves) =
            match field.replace(|sign: char| !sign.is_alphanumeric(), "").as_str() {
                "" | "kind" | "apiVersion" => return None,
                "metadata" => (true, true),
                "metadataname" => (true, false),
                "metadatanamespace" => (false, true),
                _ => return Some(()),
            };
        if renames {
            self.add(kind, Effect::Renames(value.map(String::from)));
        }
        if moves {
            self.add(kind, Effect::Moves(value.map(String::from)));
        }
        Some(())
    }

    /// Tells of a kind whether an effect that passes the test may reach it.
    pub fn reaching(&self, test: impl Fn(&Effect) -> bool) -> impl Fn(&str) -> bool {
        let aimed = self.0.iter().filter(|own| test(&own.effect));
        let kinds: HashSet<_> = aimed.map(|own| own.kind.as_deref()).collect();
        move |kind| kinds.contains(&None) || kinds.contains(&Some(kind))
    }
}

/// kustomize reads its keys in any letter case, so one that is spelt otherwise may mean anything.
pub fn has_only(fields: &Value, keys: &str) -> bool {
    let is_known = |key: &str| keys.split_whitespace().any(|own| own == key);
    fields.entries_at("").iter().all(|(key, value)| value.is_null() || is_known(key))
}
