//! The `images` entries of an application's declaration, and whether its render shows them.

use std::collections::BTreeSet;

use super::fields::Fields;
use crate::discover::{Application, image_entry};
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};

const LISTS: [&str; 4] = [
    "spec.source.kustomize.images[]",
    "spec.sources[].kustomize.images[]",
    "spec.images[]",
    "spec.postRenderers[].kustomize.images[]",
];

pub struct ImageOverride {
    pub field: FieldPath,
    pub name: String,
    /// The name that a matching image has afterwards.
    result: String,
    sets_version: bool,
}

impl Application {
    /// Without those whose names are patterns or hold variables.
    pub fn image_overrides(&self) -> Vec<ImageOverride> {
        let written =
            LISTS.iter().flat_map(|list| Fields::from(list.to_string()).of(self.manifest()));
        let read = |(field, written): (FieldPath, &Value)| {
            let entry = written.as_str().map_or_else(|| written.clone(), image_entry);
            let name = entry.text_at("name")?;
            let result = entry.text_at("newName").filter(|own| own != "*").unwrap_or(name.clone());
            let sets_version = entry.text_at("newTag").or(entry.text_at("digest")).is_some();
            let is_plain = |name: &String| !name.contains(['$', '*', '{', '(', '[', '|']);
            (is_plain(&name) && is_plain(&result) && !holds_unknown(&entry))
                .then_some(ImageOverride { field, name, result, sets_version })
        };
        written.filter_map(read).collect()
    }

    /// True also if an unknown image, or a later entry, may hide it.
    pub fn shows(&self, entry: &ImageOverride) -> bool {
        let is_it = |image: &Value| {
            let rest = image.as_str().and_then(|own| own.strip_prefix(&entry.result));
            holds_unknown(image)
                || rest.is_some_and(|rest| {
                    rest.starts_with([':', '@']) || rest.is_empty() && !entry.sets_version
                })
        };
        let is_renamed = |own: &ImageOverride| own.name == entry.result && own.field != entry.field;
        self.images().any(|(_, image)| is_it(image))
            || self.image_overrides().iter().any(is_renamed)
    }

    /// Of its containers, without their tags.
    pub fn image_names(&self) -> BTreeSet<String> {
        let of_containers = self.images().filter(|(field, _)| field.last_key() == Some("image"));
        of_containers
            .filter_map(|(_, image)| image_entry(image.as_str()?).text_at("name"))
            .collect()
    }

    /// A kustomization may teach kustomize any field, so all that speak of an image count.
    fn images(&self) -> impl Iterator<Item = (FieldPath, &Value)> {
        let leaves = self.resources().iter().flat_map(|own| FieldPath::leaves(own.body()));
        leaves.filter(|(field, value)| {
            let has_a_tag =
                value.as_str().is_some_and(|own| own.contains([':', '@']) && !own.contains(' '));
            has_a_tag || field.last_key().is_some_and(|key| key.to_lowercase().contains("image"))
        })
    }
}
