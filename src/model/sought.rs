//! What a search is for, and whether an application that is still a draft could have it.

use super::identity::ObjectKey;
use crate::discover::Application;
use crate::render::{CRD, Shape};

/// What is left out may be anything.
#[derive(Clone, Copy, Default)]
pub struct Sought<'a> {
    pub cluster: Option<&'a str>,
    pub group: Option<&'a str>,
    pub kind: Option<&'a str>,
    /// Empty for what has none, or is not known to.
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    /// The group of a CRD.
    pub defining: Option<&'a str>,
    /// The manifest that it comes from.
    pub file: Option<&'a str>,
}

impl<'a> Sought<'a> {
    pub fn kind(group: &'a str, kind: &'a str) -> Self {
        Self { group: Some(group), kind: Some(kind), ..Self::default() }
    }

    pub fn definitions(group: &'a str) -> Self {
        Self { defining: Some(group), ..Self::kind(CRD.0, CRD.1) }
    }

    pub fn key(ObjectKey { cluster, group, kind, namespace, name }: ObjectKey<'a>) -> Self {
        Self::kind(group, kind).at((cluster, namespace.name())).named(name)
    }

    pub fn in_cluster(self, cluster: &'a str) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    pub fn at(self, (cluster, namespace): (&'a str, &'a str)) -> Self {
        Self { namespace: Some(namespace), ..self.in_cluster(cluster) }
    }

    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// `fits` narrows it further.
    pub(super) fn may_be_in(
        &self,
        application: &Application,
        fits: impl Fn(&Shape) -> bool,
    ) -> bool {
        let is_in_cluster = self.cluster.is_none_or(|own| own == application.cluster);
        let Some(outline) = application.render.outline().filter(|_| is_in_cluster) else {
            return is_in_cluster;
        };
        let may_be_it = |shape: &Shape| {
            let may_live_in = |namespace: &str| {
                namespace.is_empty()
                    || shape.namespaces.has(namespace)
                    || application.namespace.as_deref() == Some(namespace)
            };
            self.kind.is_none_or(|own| shape.kinds.has(own))
                && self.group.is_none_or(|own| shape.groups.has(own))
                && self.name.is_none_or(|own| shape.names.has(own))
                && self.namespace.is_none_or(may_live_in)
                && fits(shape)
        };
        self.defining.is_none_or(|own| outline.defines.has(own))
            && outline.shapes.iter().any(may_be_it)
            && self.file.is_none_or(|own| application.render.known().reads(own))
    }
}
