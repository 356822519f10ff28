//! The objects that go into a build, each with what the kustomizations above it make of its identity.

use std::collections::HashSet;
use std::sync::Arc;

use super::gather::{Gathering, NamespacePlugins};
use crate::git::{decode, path};
use crate::limits;
use crate::locks::once;
use crate::manifest::{ResourceId, Value, ValueExt};
use crate::render::key_of;
use crate::render::sketch::Sketch;

/// What an entry or an object counts for, beside the bytes of the files.
const ITEM_BYTES: usize = 64;

pub struct Written {
    pub sketch: Sketch,
    /// In the workspace. For what is generated, the kustomization.
    pub file: Arc<str>,
    pub role: Role,
    pub above: Arc<Above>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Manifest,
    Generator,
    /// A generator that adds to another object.
    Merger,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Above {
    /// The outermost.
    pub namespace: Option<String>,
    pub prefix: String,
    pub suffix: String,
}

impl Above {
    fn with(&self, kustomization: &Value, namespace_plugins: &[Value]) -> Self {
        let mut of_plugins =
            namespace_plugins.iter().filter_map(|own| own.text_at("metadata.namespace"));
        let own = |field| kustomization.text_at(field).filter(|text| !text.is_empty());
        Self {
            namespace: self
                .namespace
                .clone()
                .or(of_plugins.rfind(|own| !own.is_empty()))
                .or(own("namespace")),
            prefix: self.prefix.clone() + &own("namePrefix").unwrap_or_default(),
            suffix: own("nameSuffix").unwrap_or_default() + &self.suffix,
        }
    }

    fn bytes(&self) -> usize {
        ITEM_BYTES
            + self.namespace.as_ref().map_or(0, String::len)
            + self.prefix.len()
            + self.suffix.len()
    }
}

impl Written {
    /// As the outermost `namespace` leaves it, if there is one.
    pub fn moved(&self) -> Option<ResourceId> {
        let (id, namespace) = (&self.sketch.id, self.above.namespace.as_ref()?);
        let name = if id.kind == "Namespace" { namespace } else { &id.name };
        Some(ResourceId { namespace: namespace.clone(), name: name.clone(), ..id.clone() })
    }
}

/// `None` if an identity cannot be read, or there are too many.
pub fn below(
    gathering: &Gathering,
    root: &str,
    namespace_plugins: &NamespacePlugins,
) -> Option<Vec<Written>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = vec![(root.to_owned(), Arc::<Above>::default())];
    // A base counts once for each namespace and name that it is given.
    let mut room = limits::RENDER_BYTES / 8;
    while let Some((place, mut above)) = waiting.pop() {
        room = room.checked_sub(above.bytes())?;
        if !seen.insert((place.clone(), above.clone())) {
            continue;
        }
        let (file, objects): (_, Vec<_>) = match gathering.files.files.get(&place) {
            Some(content) => {
                room = room.checked_sub(content.len())?;
                let known = &gathering.job.outputs.sketches;
                let all = once(known, &key_of(content), || Sketch::all_in(&decode(content)))?;
                (&place, all.iter().map(|own| (own.clone(), Role::Manifest)).collect())
            }
            None => {
                let (file, own) = gathering.kustomization_in(&place)?;
                above = Arc::new(above.with(own, namespace_plugins.get(file)?));
                for entry in ["resources", "bases", "components"]
                    .iter()
                    .flat_map(|list| own.strings_at(list))
                {
                    waiting.push((path::join(&place, entry)?, above.clone()));
                }
                (file, generated_by(own).collect())
            }
        };
        room = room.checked_sub(above.bytes() * objects.len())?;
        let file: Arc<str> = file.as_str().into();
        let written =
            |(sketch, role)| Written { sketch, file: file.clone(), role, above: above.clone() };
        found.extend(objects.into_iter().map(written));
    }
    Some(found)
}

fn generated_by(kustomization: &Value) -> impl Iterator<Item = (Sketch, Role)> {
    let of = |kind: &str, entry: &Value| {
        let id = ResourceId {
            group: String::new(),
            kind: kind.into(),
            namespace: entry.text_at("namespace").unwrap_or_default(),
            name: entry.text_at("name").unwrap_or_default(),
        };
        let role = if entry["behavior"] == "merge" { Role::Merger } else { Role::Generator };
        (Sketch { id, ..Sketch::default() }, role)
    };
    [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")].into_iter().flat_map(
        move |(list, kind)| kustomization.items_at(list).iter().map(move |entry| of(kind, entry)),
    )
}
