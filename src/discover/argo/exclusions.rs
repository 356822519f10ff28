//! `resource.exclusions`: the kinds that Argo CD neither applies nor watches.

use globset::GlobMatcher;

use crate::discover::ArgoSettings;
use crate::manifest::{self, Resource, Value, ValueExt};
use crate::render::Shape;

pub struct Exclusion {
    groups: Vec<GlobMatcher>,
    kinds: Vec<GlobMatcher>,
    /// Of servers' addresses.
    clusters: Vec<GlobMatcher>,
}

impl Exclusion {
    pub fn all_of(settings: &ArgoSettings) -> Vec<Self> {
        let text = settings.config.get("resource.exclusions").map_or("", String::as_str);
        manifest::parse_value(text).unwrap_or_default().items_at("").iter().map(Self::new).collect()
    }

    fn new(entry: &Value) -> Self {
        let globs = |key| {
            let texts = entry.strings_at(key).into_iter();
            texts.filter_map(|text| crate::patterns::glob(text, false).ok()).collect()
        };
        Self { groups: globs("apiGroups"), kinds: globs("kinds"), clusters: globs("clusters") }
    }

    /// `server` is empty if git does not show it, and then only `*` matches.
    pub fn covers(&self, resource: &Resource, server: &str) -> bool {
        any(&self.kinds, &resource.id.kind)
            && any(&self.groups, &resource.id.group)
            && any(&self.clusters, server)
    }

    pub fn may_cover(&self, shape: &Shape) -> bool {
        shape.kinds.may_pass(|kind| any(&self.kinds, kind))
            && shape.groups.may_pass(|group| any(&self.groups, group))
    }
}

fn any(globs: &[GlobMatcher], text: &str) -> bool {
    globs.is_empty() || globs.iter().any(|glob| glob.is_match(text))
}
