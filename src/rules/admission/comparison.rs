//! The clusters and namespaces that a change bears on, before and after it.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::model::{Namespace, Placed};
use crate::predict::admission::{Address, Cluster, Space};
use crate::predict::is_hook;
use crate::rules::Change;

pub struct Clusters<'a> {
    pub change: &'a Change<'a>,
    pub before: Cluster<'a>,
    pub after: Cluster<'a>,
    /// Those in which the applications in scope have, or had, anything.
    pub namespaces: BTreeSet<Namespace<'a>>,
}

pub struct Spaces<'a> {
    pub change: &'a Change<'a>,
    pub before: Space<'a>,
    pub after: Space<'a>,
}

/// What a change does to an object.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    Creation,
    Update(Placed<'a>),
    Nothing,
}

impl<'a> Clusters<'a> {
    pub fn of(change: &'a Change<'a>) -> Vec<Self> {
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        for snapshot in [change.before, change.after] {
            for application in change.scope.iter().filter_map(|key| snapshot.application(key)) {
                let own = all
                    .entry(Address::in_cluster_of(application, Namespace::ClusterScoped))
                    .or_default();
                own.extend(application.namespace.as_deref().map(Namespace::Named));
                for key in snapshot.resources_of(application).map(|placed| placed.key()) {
                    own.insert(key.namespace);
                    own.extend(key.is("", "Namespace").then_some(Namespace::Named(key.name)));
                }
            }
        }
        let both = |(address, namespaces)| {
            let [before, after] =
                [change.before, change.after].map(|own| Cluster::new(own, address));
            Self { change, before, after, namespaces }
        };
        all.into_iter().map(both).collect()
    }

    pub fn in_each<T: Send>(
        &'a self,
        namespaces: &BTreeSet<Namespace<'a>>,
        work: impl Fn(&Spaces<'a>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let in_one = |namespace: &Namespace<'a>| {
            let [before, after] =
                [&self.before, &self.after].map(|own| Space::new(own, *namespace));
            work(&Spaces { change: self.change, before, after })
        };
        namespaces.par_iter().flat_map_iter(in_one).collect()
    }
}

impl<'a> Spaces<'a> {
    /// The run on "no change" writes everything again, to learn what is refused already.
    pub fn write_of(&self, placed: Placed<'a>) -> Write<'a> {
        if !self.change.concerns(placed) {
            return Write::Nothing;
        }
        let recreates = || placed.deliveries().iter().all(|delivery| delivery.recreates);
        match self.change.earlier(placed) {
            Some(old) if old.digest == placed.digest && !self.change.is_no_change() => {
                Write::Nothing
            }
            Some(old) if !recreates() => Write::Update(old),
            _ => Write::Creation,
        }
    }

    pub fn is_written(&self, placed: Placed<'a>) -> bool {
        !matches!(self.write_of(placed), Write::Nothing)
    }

    /// Whether the Namespace or the objects of these core kinds differ.
    pub fn differ_in(&self, kinds: &[&str]) -> bool {
        let digests = |space: &Space| -> Vec<_> {
            kinds.iter().flat_map(|kind| space.of_kind("", kind)).map(|own| own.digest).collect()
        };
        self.before.metadata != self.after.metadata || digests(&self.before) != digests(&self.after)
    }
}

/// A Pod, or a Job that is no hook, has made its pods already unless it is written.
pub fn makes_more_pods(placed: Placed, write: Write) -> bool {
    !matches!(write, Write::Nothing)
        || !matches!(placed.id.kind.as_str(), "Pod" | "Job")
        || is_hook(&placed)
}
