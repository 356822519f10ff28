//! The applications that were not rendered when a snapshot was first searched, by what they could hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::sought::Sought;
use crate::discover::Application;
use crate::render::Choices;

/// Positions of applications, each list in order.
#[derive(Default)]
pub struct Drafts {
    all: Vec<usize>,
    by_kind: Index,
    by_namespace: Index,
}

#[derive(Default)]
struct Index {
    by_text: HashMap<String, Vec<usize>>,
    /// Those that could have any.
    open: Vec<usize>,
}

impl Drafts {
    pub fn of(applications: &[Arc<Application>]) -> Self {
        let mut drafts = Self::default();
        for (position, application) in applications.iter().enumerate() {
            let render = &application.render;
            let Some(outline) = render.outline().filter(|_| !render.is_finished()) else {
                continue;
            };
            let mut own = Choices::default();
            application.namespace.iter().for_each(|namespace| own.add(namespace));
            let shapes = outline.shapes.iter();
            drafts.all.push(position);
            drafts.by_kind.add(position, shapes.clone().map(|shape| &shape.kinds));
            drafts.by_namespace.add(position, shapes.map(|shape| &shape.namespaces).chain([&own]));
        }
        drafts
    }

    pub fn contains(&self, position: usize) -> bool {
        self.all.binary_search(&position).is_ok()
    }

    /// No other can have it.
    pub fn candidates(&self, sought: &Sought) -> impl Iterator<Item = usize> {
        let lists = match (sought.namespace.filter(|own| !own.is_empty()), sought.kind) {
            (Some(namespace), _) => self.by_namespace.get(namespace),
            (None, Some(kind)) => self.by_kind.get(kind),
            (None, None) => [&self.all[..], &[]],
        };
        lists.into_iter().flatten().copied()
    }
}

impl Index {
    fn add<'a>(&mut self, position: usize, all: impl Iterator<Item = &'a Choices>) {
        let Some(lists) = all.map(Choices::listed).collect::<Option<Vec<_>>>() else {
            return self.open.push(position);
        };
        for text in BTreeSet::from_iter(lists.into_iter().flatten()) {
            self.by_text.entry(text.clone()).or_default().push(position);
        }
    }

    fn get(&self, text: &str) -> [&[usize]; 2] {
        [self.by_text.get(text).map_or(&[], Vec::as_slice), &self.open]
    }
}
