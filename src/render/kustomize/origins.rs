//! Which file each object of a build comes from.
//!
//! kustomize can be asked, but then it notes every transformer on every object, which makes a large
//! build several times slower. So it is asked only where identities leave a doubt.

use std::collections::HashMap;

use super::effects::Effect;
use super::foresight::Foresight;
use super::written::{Role, Written};
use crate::git::{Tree, path};
use crate::limits;
use crate::manifest::{self, Origin, ResourceId, Value, ValueExt, without_hash};
use crate::render::job::HERE;

const ANNOTATION: &str = "config.kubernetes.io/origin";

/// A group and kind, then perhaps a name, and then perhaps a namespace.
type Key = ([String; 2], Option<String>, Option<String>);
/// A file of the workspace, and whether it generates the object.
type Source<'a> = (&'a str, bool);

/// `None` where objects of several files could have the key.
pub struct Origins<'a>(HashMap<Key, Option<Source<'a>>>);

impl<'a> Origins<'a> {
    /// `None` if an object could be taken for another.
    pub fn of(Foresight { written, effects }: &'a Foresight) -> Option<Self> {
        (written.len() <= limits::RESOURCES_PER_APPLICATION).then_some(())?;
        let is_renamed = effects.reaching(|own| matches!(own, Effect::Renames(_)));
        let is_moved = effects.reaching(|own| matches!(own, Effect::Moves(_)));
        let written = || written.iter().filter(|own| own.role != Role::Merger);
        let mut sources = HashMap::new();
        for own in written() {
            let source = Some((&*own.file, own.role == Role::Generator));
            // Some kinds take no namespace, and some no prefix.
            for id in [own.sketch.id.clone(), expected(own)].into_iter().chain(own.moved()) {
                let depth =
                    if is_renamed(&id.kind) { 1 } else { 3 - usize::from(is_moved(&id.kind)) };
                let unmoved =
                    ResourceId { namespace: own.sketch.id.namespace.clone(), ..id.clone() };
                for key in [id, unmoved]
                    .iter()
                    .flat_map(|id| keys_of(id, &id.name).into_iter().take(depth))
                {
                    let known = sources.entry(key).or_insert(source);
                    *known = known.filter(|_| *known == source);
                }
            }
        }
        let origins = Self(sources);
        written().all(|own| origins.source_of(&expected(own)).is_some()).then_some(origins)
    }

    pub fn find(&self, body: &Value, tree: &Tree) -> Option<Origin> {
        let (file, generated) = self.source_of(&ResourceId::of(body)?)?;
        Some(Origin { file: in_tree(file, tree), generated, source: 0 })
    }

    fn source_of(&self, id: &ResourceId) -> Option<Source<'a>> {
        let names = [id.name.as_str(), without_hash(&id.name)];
        let [whole, stem] = names.map(|name| keys_of(id, name));
        whole.iter().zip(&stem).find_map(|keys| match (self.0.get(keys.0), self.0.get(keys.1)) {
            (Some(one), Some(other)) if one != other => None,
            (one, other) => *one.or(other)?,
        })
    }
}

fn expected(written: &Written) -> ResourceId {
    let (id, above) = (written.moved().unwrap_or(written.sketch.id.clone()), &written.above);
    match id.kind.as_str() {
        "Namespace" | "CustomResourceDefinition" | "APIService" => id,
        _ => ResourceId { name: format!("{}{}{}", above.prefix, id.name, above.suffix), ..id },
    }
}

/// The widest first.
fn keys_of(id: &ResourceId, name: &str) -> [Key; 3] {
    let kind = || [id.group.clone(), id.kind.clone()];
    [
        (kind(), None, None),
        (kind(), Some(name.into()), None),
        (kind(), Some(name.into()), Some(id.namespace.clone())),
    ]
}

/// What kustomize has noted on the object, if it was asked.
pub fn take_noted(body: &mut Value, root: &str, tree: &Tree) -> Option<Origin> {
    let metadata = body.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
    let noted = annotations.shift_remove(ANNOTATION);
    if annotations.is_empty() {
        metadata.shift_remove("annotations");
    }
    let noted = manifest::parse_value(noted?.as_str()?).ok()?;
    let file = noted.str_at("path").or(noted.str_at("configuredIn"));
    let file = file.and_then(|relative| in_tree(&path::join(root, relative)?, tree));
    Some(Origin { file, generated: noted.get("configuredIn").is_some(), source: 0 })
}

fn in_tree(file: &str, tree: &Tree) -> Option<String> {
    tree.resolve(path::within(file, HERE)?).ok()
}
