//! A set of paths into a chart's values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::manifest::{FieldPath, Step};

/// A key, or `None` for any key or list item.
pub type Segment = Option<Arc<str>>;
pub type Names = BTreeSet<Arc<str>>;

#[derive(Clone, Debug, Default)]
pub struct Paths {
    named: BTreeMap<Arc<str>, Paths>,
    any: Option<Box<Paths>>,
    /// Set if all that lies below is taken as it is, but for these keys.
    whole: Option<Names>,
}

impl Paths {
    pub fn add(&mut self, path: &[Segment]) -> &mut Self {
        path.iter().fold(self, |paths, segment| match segment {
            Some(key) => paths.named.entry(key.clone()).or_default(),
            None => paths.any.get_or_insert_default(),
        })
    }

    pub fn take_whole(&mut self, except: &Names) {
        self.whole.get_or_insert_with(|| except.clone()).retain(|key| except.contains(key));
    }

    pub fn join(&mut self, other: &Self) {
        other.named.iter().for_each(|(key, below)| self.add(&[Some(key.clone())]).join(below));
        other.any.iter().for_each(|below| self.add(&[None]).join(below));
        other.whole.iter().for_each(|except| self.take_whole(except));
    }

    /// A subchart is given its parent's `global`, so what it reads there the parent's is read for.
    pub fn lend_globals(&mut self, subchart: &[Segment]) {
        let Some((_, parent)) = subchart.split_last() else { return };
        let own = self.add(subchart);
        let mut globals = own.named.get("global").cloned();
        if own.whole.is_some() {
            globals.get_or_insert_default().take_whole(&Names::new());
        }
        if let Some(globals) = globals {
            self.add(parent).add(&[Some("global".into())]).join(&globals);
        }
    }

    /// A path matches by name and as any key, so it can lead to several places.
    pub fn at(&self, path: &[Step]) -> Vec<&Self> {
        path.iter().fold(vec![self], |places, step| Self::below(&places, step))
    }

    pub fn below<'a>(places: &[&'a Self], step: &Step) -> Vec<&'a Self> {
        let of = |place: &&'a Self| place.named(step).into_iter().chain(place.any.as_deref());
        places.iter().flat_map(of).collect()
    }

    pub fn named(&self, step: &Step) -> Option<&Self> {
        match step {
            Step::Key(key) => self.named.get(key.as_str()),
            Step::Index(_) => None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named.keys().map(|key| &**key)
    }

    pub fn takes_unread(&self, step: &Step) -> bool {
        let is_excepted =
            |except: &Names| matches!(step, Step::Key(key) if except.contains(&**key));
        self.whole.as_ref().is_some_and(|except| !is_excepted(except))
    }

    /// Those that consist of names alone.
    pub fn list(&self, above: &FieldPath, into: &mut BTreeSet<FieldPath>) {
        for (key, below) in &self.named {
            let path = above.key(key);
            below.list(&path, into);
            into.insert(path);
        }
    }
}
