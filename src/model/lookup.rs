//! Look-ups that tell what is absent from what is unseen.

use super::identity::{Namespace, ObjectKey};
use super::kinds;
use super::snapshot::{Placed, Snapshot};
use super::sought::Sought;
use crate::discover::{Application, Controller};

/// It has no conversion to `Option`, so that each rule says what `Unseen` means for it.
pub enum Lookup<'a, T> {
    Found(T),
    /// Git supplies none, and no gap could hide one. An operator may still create it.
    Absent,
    /// What was not seen of these applications could hold it.
    Unseen(Vec<&'a Application>),
}

impl<'a, T> Lookup<'a, T> {
    fn behind(hiders: impl Iterator<Item = &'a Application>) -> Self {
        let hiders: Vec<_> = hiders.collect();
        if hiders.is_empty() { Self::Absent } else { Self::Unseen(hiders) }
    }
}

impl Snapshot {
    /// The resource itself. `resolve` also knows what controllers make.
    pub fn find<'a>(&'a self, key: ObjectKey) -> Lookup<'a, Placed<'a>> {
        self.in_sight(key).map_or_else(|| self.lacking(key, |_| true), Lookup::Found)
    }

    /// The same for whoever takes absent and unseen alike, and so spares the renders that tell them apart.
    pub fn in_sight<'a>(&'a self, key: ObjectKey) -> Option<Placed<'a>> {
        self.copies_of(key).into_iter().find(|placed| placed.key() == key)
    }

    /// What another snapshot's resource is in this one: in its own application, or else anywhere
    /// in its cluster. Only that application can hide it.
    pub fn counterpart<'a>(&'a self, placed: Placed) -> Lookup<'a, Placed<'a>> {
        let key = placed.key();
        let is_it = |other: &Placed| {
            other.is(key.group, key.kind) && other.namespace() == key.namespace.name()
        };
        let in_own = self.named_in(&placed.application.key, key.name).into_iter().find(is_it);
        let found = in_own.or_else(|| self.copies_of(key).into_iter().next());
        let own = self.application(&placed.application.key).into_iter();
        let hiders = own.map(AsRef::as_ref).filter(|own| !own.is_seen_whole());
        found.map_or_else(|| Lookup::behind(hiders), Lookup::Found)
    }

    /// The answer for an object that no render holds. Only the applications that pass the test count.
    pub fn lacking<T>(
        &self,
        key: ObjectKey,
        may_hide: impl Fn(&Application) -> bool,
    ) -> Lookup<'_, T> {
        let outside_charts = kinds::of(key.group, key.kind).outside_charts;
        let reaches =
            |application: &Application, has_any_in: &dyn Fn(&str) -> bool| match key.namespace {
                Namespace::ClusterScoped => true,
                Namespace::OfApplication(own) => application.key == own,
                Namespace::Named(name) => {
                    application.namespace.as_ref().is_none_or(|own| own == name) || has_any_in(name)
                }
            };
        let near = self.not_seen_whole(|own| {
            let may_be_in =
                |name: &str| Sought::default().at((key.cluster, name)).may_be_in(own, |_| true);
            own.cluster == key.cluster
                && !(outside_charts && own.controller == Controller::FluxHelmRelease)
                && may_hide(own)
                && reaches(own, &may_be_in)
        });
        Lookup::behind(near.into_iter().filter(|own| {
            reaches(own, &|name| own.resources().iter().any(|own| own.id.namespace == name))
        }))
    }
}
