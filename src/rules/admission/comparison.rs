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
    /// What they have in each, on both sides.
    contents: BTreeMap<Namespace<'a>, Vec<Placed<'a>>>,
}

pub struct Spaces<'a> {
    pub change: &'a Change<'a>,
    pub before: Space<'a>,
    pub after: Space<'a>,
    contents: &'a [Placed<'a>],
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
        let mut all = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for snapshot in [change.before, change.after] {
            let mut applications: Vec<_> =
                change.scope.iter().filter_map(|key| snapshot.application(key)).collect();
            applications.sort_by_cached_key(|own| snapshot.position_of(&own.key));
            for application in applications {
                let own = all
                    .entry(Address::in_cluster_of(application, Namespace::ClusterScoped))
                    .or_default();
                let mut named = Vec::from_iter(application.namespace.as_deref());
                for placed in snapshot.resources_of(application) {
                    let key = placed.key();
                    own.entry(key.namespace).or_default().push(placed);
                    named.extend(key.is("", "Namespace").then_some(key.name));
                }
                named
                    .into_iter()
                    .for_each(|name| _ = own.entry(Namespace::Named(name)).or_default());
            }
        }
        let both = |(address, contents): (_, BTreeMap<_, _>)| {
            let [before, after] =
                [change.before, change.after].map(|own| Cluster::new(own, address));
            Self { change, before, after, namespaces: contents.keys().copied().collect(), contents }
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
            let contents = self.contents.get(namespace).map_or(&[][..], Vec::as_slice);
            work(&Spaces { change: self.change, before, after, contents })
        };
        namespaces.par_iter().flat_map_iter(in_one).collect()
    }
}

impl<'a> Spaces<'a> {
    /// The objects of one side that belong to the applications in scope.
    pub fn in_scope(
        &self,
        side: &Space<'a>,
        is_wanted: impl Fn(&Placed<'a>) -> bool,
    ) -> Vec<Placed<'a>> {
        let own =
            self.contents.iter().filter(|own| std::ptr::eq(own.snapshot, side.cluster.snapshot));
        side.applied(own.copied().filter(is_wanted).collect())
    }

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
