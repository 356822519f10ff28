//! Which objects a renderer could print, told from its input. It may allow for more than comes, never for less.

use serde::{Deserialize, Serialize, Serializer};

use super::Choices;
use crate::manifest::ResourceId;

/// Its group and kind.
pub const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub shapes: Vec<Shape>,
    /// The groups of its CRDs.
    pub defines: Choices,
}

/// Any object that takes one of each.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Shape {
    pub groups: Choices,
    pub kinds: Choices,
    pub names: Choices,
    /// With the empty one if an object that needs one may name none.
    pub namespaces: Choices,
}

/// As a list, which keeps the index small.
impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { groups, kinds, names, namespaces } = self;
        (groups, kinds, names, namespaces).serialize(serializer)
    }
}

impl Shape {
    pub fn may_be(&self, group: &str, kind: &str) -> bool {
        self.kinds.has(kind) && self.groups.has(group)
    }

    pub(super) fn may_be_a_crd(&self) -> bool {
        self.may_be(CRD.0, CRD.1)
    }
}

impl Outline {
    pub(super) fn of<'a>(objects: impl Iterator<Item = &'a ResourceId>) -> Self {
        let (mut outline, mut objects) = (Self::default(), Vec::from_iter(objects));
        objects.sort();
        for alike in
            objects.chunk_by(|one, other| (&one.group, &one.kind) == (&other.group, &other.kind))
        {
            let mut shape = Shape::default();
            for id in alike {
                shape.groups.add(&id.group);
                shape.kinds.add(&id.kind);
                shape.names.add(&id.name);
                shape.namespaces.add(&id.namespace);
            }
            if shape.may_be_a_crd() {
                alike.iter().for_each(|id| outline.defines.add(group_defined_by(&id.name)));
            }
            outline.shapes.push(shape);
        }
        outline
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.shapes.extend(other.shapes);
        self.defines.merge(other.defines);
    }

    pub fn may_hold(&self, group: &str, kind: &str) -> bool {
        self.shapes.iter().any(|shape| shape.may_be(group, kind))
    }

    pub(super) fn allows_for(&self, id: &ResourceId) -> bool {
        let is_it = |shape: &Shape| {
            shape.may_be(&id.group, &id.kind)
                && shape.names.has(&id.name)
                && (id.namespace.is_empty() || shape.namespaces.has(&id.namespace))
        };
        let is_crd = (id.group.as_str(), id.kind.as_str()) == CRD;
        self.shapes.iter().any(is_it) && (!is_crd || self.defines.has(group_defined_by(&id.name)))
    }
}

/// By a CRD's name.
pub fn group_defined_by(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, group)| group)
}
