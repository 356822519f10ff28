//! Look-ups that tell what is absent from what is unseen.

use super::identity::{Namespace, ObjectKey};
use super::kinds;
use super::snapshot::{Placed, Snapshot};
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
    /// Lets only the applications that pass the test hide anything.
    pub fn hidden_only_by(self, test: impl Fn(&Application) -> bool) -> Self {
        match self {
            Self::Unseen(all) => Self::behind(all.into_iter().filter(|hider| test(hider))),
            known => known,
        }
    }

    fn behind(hiders: impl Iterator<Item = &'a Application>) -> Self {
        let hiders: Vec<_> = hiders.collect();
        if hiders.is_empty() { Self::Absent } else { Self::Unseen(hiders) }
    }
}

impl Snapshot {
    /// The resource itself. `resolve` also knows what controllers make.
    pub fn find<'a>(&'a self, key: ObjectKey) -> Lookup<'a, Placed<'a>> {
        let found = self.copies_of(key).into_iter().find(|placed| placed.key() == key);
        found.map_or_else(|| self.lacking(key), Lookup::Found)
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

    /// The answer for an object that no render holds.
    pub(super) fn lacking<T>(&self, key: ObjectKey) -> Lookup<'_, T> {
        let reaches = |application: &Application| match key.namespace {
            Namespace::ClusterScoped => true,
            Namespace::OfApplication(own) => application.key == own,
            Namespace::Named(name) => {
                application.namespace.as_ref().is_none_or(|own| own == name)
                    || application.resources().iter().any(|own| own.id.namespace == name)
            }
        };
        let outside_charts = kinds::of(key.group, key.kind).outside_charts;
        let all = self.applications().iter().map(AsRef::as_ref);
        Lookup::behind(all.filter(|application| {
            !application.is_seen_whole()
                && application.cluster == key.cluster
                && !(outside_charts && application.controller == Controller::FluxHelmRelease)
                && reaches(application)
        }))
    }
}
