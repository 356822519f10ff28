//! Finds resources across applications: by an index in what is rendered, and by rendering the drafts that could have them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::drafts::Drafts;
use super::identity::ObjectKey;
use super::snapshot::{Kind, Placed, Position, Snapshot};
use super::sought::Sought;
use crate::discover::Application;
use crate::manifest::ValueExt;
use crate::render::{Rendering, Shape, group_defined_by};

impl Snapshot {
    /// All that is one of these, in the order of the applications.
    pub fn search<'a, 's>(
        &'a self,
        sought: impl IntoIterator<Item = Sought<'s>>,
    ) -> Vec<Placed<'a>> {
        let sought = Vec::from_iter(sought);
        self.render_drafts(&sought, |_| true);
        let mut found: Vec<_> = sought.iter().flat_map(|own| self.positions(own, own)).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|position| self.placed(position)).collect()
    }

    /// The resources of a kind in every application and cluster.
    pub fn of_kind<'a>(&'a self, group: &str, kind: &str) -> Vec<Placed<'a>> {
        self.search([Sought::kind(group, kind)])
    }

    pub fn in_cluster<'a>(&'a self, cluster: &str, group: &str, kind: &str) -> Vec<Placed<'a>> {
        self.search([Sought::kind(group, kind).in_cluster(cluster)])
    }

    /// `namespace` is empty for a cluster-scoped kind.
    pub fn in_namespace<'a>(
        &'a self,
        cluster: &str,
        group: &str,
        kind: &str,
        namespace: &str,
    ) -> Vec<Placed<'a>> {
        self.search([Sought::kind(group, kind).at((cluster, namespace))])
    }

    /// Those with this identity, in any application. The namespace goes by its name alone.
    pub fn copies_of<'a>(&'a self, key: ObjectKey) -> Vec<Placed<'a>> {
        self.search([Sought::key(key)])
    }

    /// Those of this name whose kind passes a test.
    pub fn named<'a>(&'a self, name: &str, is_kind: impl Fn(&str) -> bool) -> Vec<Placed<'a>> {
        let sought = Sought::default().named(name);
        let drafts = self.render_drafts(&[sought], |shape| shape.kinds.may_pass(&is_kind));
        let all = self.with_drafts(&sought, &drafts).into_iter().map(|own| self.placed(own));
        all.filter(|own| is_kind(&own.id.kind)).collect()
    }

    /// Those whose name passes a test.
    pub fn named_like<'a>(
        &'a self,
        sought: Sought,
        is_name: impl Fn(&str) -> bool,
    ) -> Vec<Placed<'a>> {
        let drafts = self.render_drafts(&[sought], |shape| shape.names.may_pass(&is_name));
        let all = self.with_drafts(&sought, &drafts).into_iter().map(|own| self.placed(own));
        all.filter(|own| is_name(&own.id.name)).collect()
    }

    /// Those of one application that have this name, whatever their kind.
    pub fn named_in<'a>(&'a self, key: &str, name: &str) -> Vec<Placed<'a>> {
        let Some(outer) = self.position_of(key) else { return Vec::new() };
        let resources = self.applications()[outer].resources();
        let all = || Vec::from_iter(0..resources.len());
        let found = equal_in(
            &self.names_within[outer],
            all,
            |inner| resources[*inner].id.name.as_str(),
            name,
        );
        found.iter().map(|inner| self.placed((outer, *inner))).collect()
    }

    /// The resources whose group passes a test, of the applications that may have one of these.
    /// The caller picks from them.
    pub fn around<'a, Test: Fn(&str) -> bool>(
        &'a self,
        sought: &[Sought],
        is_group: Test,
    ) -> impl Iterator<Item = Placed<'a>> + use<'a, Test> {
        let near = self.render_drafts(sought, |shape| shape.groups.may_pass(&is_group));
        let all = self.applications().iter().enumerate().filter(move |(position, _)| {
            !self.drafts().contains(*position) || near.binary_search(position).is_ok()
        });
        all.flat_map(|(_, own)| self.resources_of(own)).filter(move |own| is_group(&own.id.group))
    }

    /// The part of a search that `around(&[], …)` lacks.
    pub fn in_drafts<'a>(&'a self, sought: Sought) -> impl Iterator<Item = Placed<'a>> {
        let drafts = self.render_drafts(&[sought], |_| true).into_iter();
        let all = drafts.flat_map(|outer| self.resources_of(&self.applications()[outer]));
        all.filter(move |own| own.is_sought(&sought))
    }

    /// All that goes to a cluster.
    pub fn contents_of<'a>(&'a self, cluster: &str) -> impl Iterator<Item = Placed<'a>> {
        let all = self.around(&[Sought::default().in_cluster(cluster)], |_| true);
        all.filter(move |own| own.cluster() == cluster)
    }

    /// The applications that pass a test, and that fail or lack a piece.
    pub fn not_seen_whole(&self, test: impl Fn(&Application) -> bool) -> Vec<&Application> {
        let mut all: Vec<_> =
            self.applications().iter().map(Arc::as_ref).filter(|own| test(own)).collect();
        Rendering::finish_all(all.iter().map(|own| &own.render));
        all.retain(|own| !own.is_seen_whole());
        all
    }

    /// The CRDs of a kind. Without a cluster, those of every one.
    pub fn definitions_of<'a>(
        &'a self,
        cluster: Option<&str>,
        group: &str,
        kind: &str,
    ) -> Vec<Placed<'a>> {
        let mut found = self.search([Sought { cluster, ..Sought::definitions(group) }]);
        found.retain(|crd| crd.body().at("spec.names.kind") == kind);
        found
    }

    /// The kind's name in RBAC and webhook rules: from its CRD, or else as English has it.
    pub fn plural_of(&self, group: &str, kind: &str) -> String {
        let definitions = self.definitions_of(None, group, kind);
        let defined = definitions.first().and_then(|crd| crd.body().text_at("spec.names.plural"));
        let kind = kind.to_lowercase();
        defined.unwrap_or_else(|| {
            match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
                Some(stem) => format!("{stem}ies"),
                None if kind == "endpoints" => kind,
                None if kind.ends_with(['s', 'x']) || kind.ends_with("ch") => format!("{kind}es"),
                None => format!("{kind}s"),
            }
        })
    }

    /// What is `sought`, in what is rendered and in the drafts that may have what is `needed`.
    pub(super) fn positions(&self, sought: &Sought, needed: &Sought) -> Vec<Position> {
        self.with_drafts(sought, &self.render_drafts(&[*needed], |_| true))
    }

    /// Returns the positions of those that may have one of these, in order.
    pub(super) fn render_drafts(
        &self,
        sought: &[Sought],
        fits: impl Fn(&Shape) -> bool,
    ) -> Vec<usize> {
        let (applications, mut found) = (self.applications(), Vec::new());
        for own in sought {
            let candidates = self.drafts().candidates(applications, own).into_iter();
            found.extend(candidates.filter(|at| self.may_have(&applications[*at], own, &fits)));
        }
        found.sort_unstable();
        found.dedup();
        Rendering::finish_all(found.iter().map(|at| &applications[*at].render));
        found
    }

    fn may_have(
        &self,
        draft: &Application,
        sought: &Sought,
        fits: impl Fn(&Shape) -> bool,
    ) -> bool {
        let may_lack_namespace = |shape: &Shape| {
            let is_cluster_wide = |(group, kind)| self.is_cluster_wide(&draft.cluster, group, kind);
            draft.namespace.as_deref().is_none_or(str::is_empty) && shape.namespaces.has("")
                || sought.group.zip(sought.kind).is_none_or(is_cluster_wide)
        };
        sought.may_be_in(draft, |shape| {
            fits(shape) && (sought.namespace != Some("") || may_lack_namespace(shape))
        })
    }

    fn drafts(&self) -> &Drafts {
        self.drafts.get_or_init(|| Drafts::of(self.applications()))
    }

    fn with_drafts(&self, sought: &Sought, drafts: &[usize]) -> Vec<Position> {
        let late = drafts.iter().flat_map(|outer| self.positions_in(*outer));
        let all = self.indexed(sought).iter().copied().chain(late);
        let mut found: Vec<_> = all.filter(|own| self.placed(*own).is_sought(sought)).collect();
        found.sort_unstable();
        found
    }

    fn positions_in(&self, outer: usize) -> impl Iterator<Item = Position> {
        (0..self.applications()[outer].resources().len()).map(move |inner| (outer, inner))
    }

    /// Of the applications that are no drafts.
    fn rendered(&self) -> &[Position] {
        self.rendered.get_or_init(|| {
            let all = (0..self.applications().len()).filter(|own| !self.drafts().contains(*own));
            all.flat_map(|outer| self.positions_in(outer)).collect()
        })
    }

    /// The part of `rendered` that is worth looking at.
    fn indexed(&self, sought: &Sought) -> &[Position] {
        let name_at = |position: &Position| self.placed(*position).resource.id.name.as_str();
        let Some(kind) = sought.kind else {
            let Some(name) = sought.name else { return self.rendered() };
            return equal_in(&self.by_name, || self.rendered().into(), name_at, name);
        };
        let Some(kind) = self.by_kind().get(kind) else { return &[] };
        let place_at = |position: &Position| {
            let key = self.placed(*position).key();
            (key.namespace.name(), key.cluster)
        };
        let all = || kind.all.clone();
        match (sought.namespace.zip(sought.cluster), sought.name) {
            (Some(place), Some(name)) => {
                equal_in(&kind.by_key, all, |own| (name_at(own), place_at(own)), (name, place))
            }
            (Some(place), None) => equal_in(&kind.by_namespace, all, place_at, place),
            (None, Some(name)) => equal_in(&kind.by_name, all, name_at, name),
            (None, None) => &kind.all,
        }
    }

    fn by_kind(&self) -> &HashMap<String, Kind> {
        self.by_kind.get_or_init(|| {
            let mut index: HashMap<&str, Kind> = HashMap::new();
            for position in self.rendered() {
                index
                    .entry(&self.placed(*position).resource.id.kind)
                    .or_default()
                    .all
                    .push(*position);
            }
            index.into_iter().map(|(name, kind)| (name.into(), kind)).collect()
        })
    }
}

impl<'a> Placed<'a> {
    /// The CRDs of its kind that are rendered into its cluster.
    pub fn definitions(&self) -> Vec<Placed<'a>> {
        self.snapshot.definitions_of(Some(self.cluster()), &self.id.group, &self.id.kind)
    }

    fn is_sought(&self, sought: &Sought) -> bool {
        let is = |wanted: Option<&str>, own: &str| wanted.is_none_or(|wanted| wanted == own);
        is(sought.kind, &self.id.kind)
            && is(sought.group, &self.id.group)
            && is(sought.cluster, self.cluster())
            && is(sought.name, &self.id.name)
            && sought.defining.is_none_or(|own| own == group_defined_by(&self.id.name))
            && sought.file.is_none_or(|own| self.origin.file.as_deref() == Some(own))
            && sought.namespace.is_none_or(|own| own == self.namespace())
    }
}

/// The items that have the wanted key, in their first order. `index` is sorted on first use.
fn equal_in<T, K: Ord>(
    index: &OnceLock<Vec<T>>,
    items: impl FnOnce() -> Vec<T>,
    key: impl Fn(&T) -> K,
    wanted: K,
) -> &[T] {
    let sorted = index.get_or_init(|| {
        let mut all = items();
        all.sort_by_cached_key(&key);
        all
    });
    let from_first = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    &from_first[..from_first.partition_point(|item| key(item) == wanted)]
}
