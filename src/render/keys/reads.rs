//! Notes which values and files are read, as things are taken apart and used up.

use super::files::FileReads;
use super::paths::{Names, Paths, Segment};
use super::thing::{Thing, Things, any_of, depth, other, weight};
use crate::budget::{Bound, Budget};
use crate::limits;

/// Past these a thing is not followed, and so counts as used whole.
const LONGEST_PATH: usize = 24;
const HEAVIEST: usize = 400;
const DEEPEST: usize = 8;

pub struct Reads {
    pub paths: Paths,
    pub files: FileReads,
    /// Where the values of the chart that is being read lie.
    pub chart: Vec<Segment>,
    pub budget: Budget,
}

impl Reads {
    pub fn new(paths: Paths) -> Self {
        let budget = Budget::new(limits::CHART_STEPS, Bound::TemplateSteps);
        Self { paths, files: FileReads::default(), chart: Vec::new(), budget }
    }

    pub fn field(&mut self, of: &Things, key: &Segment) -> Things {
        let is_top = |thing: &Thing| matches!(thing, Thing::Top(_));
        self.files.are_unbounded |=
            key.as_deref().map_or_else(|| of.iter().any(is_top), |key| key == "Files");
        self.joined(of, |reads, thing| match (thing, key.as_deref()) {
            (Thing::Given(_, omitted), Some(key)) if omitted.contains(key) => Things::new(),
            (Thing::Given(path, _), _) if path.len() < LONGEST_PATH => {
                let path = [path, std::slice::from_ref(key)].concat();
                reads.paths.add(&path);
                [Thing::given(path)].into()
            }
            (Thing::Given(..), _) => reads.use_up(&[thing.clone()].into()),
            (Thing::Top(chart), Some("Values")) => [Thing::given(chart.clone())].into(),
            (Thing::Top(chart), Some("Subcharts")) => {
                let subchart = |name: &str| {
                    let top = Thing::Top([chart, &[Some(name.into())][..]].concat());
                    (name.into(), [top].into())
                };
                [Thing::Dict(reads.paths.add(chart).names().map(subchart).collect())].into()
            }
            // Helpers are handed the top object in many wrappings.
            (Thing::Other, Some("Values")) => [Thing::given(reads.chart.clone())].into(),
            (Thing::Dict(entries), Some(key)) => entries.get(key).cloned().unwrap_or_else(other),
            (Thing::Dict(_) | Thing::List(_), _) => any_of(thing.members()),
            _ => other(),
        })
    }

    /// With a key that is itself worked out.
    pub fn entry(&mut self, of: &Things, key: &Things) -> Things {
        let is_list = |thing: &Thing| matches!(thing, Thing::List(_));
        self.joined(key, |reads, key| match key {
            Thing::Position(at) if of.iter().all(is_list) => reads.joined(of, |_, list| {
                let items = list.members();
                items.get(*at).map_or_else(|| any_of(items.clone()), |item| (*item).clone())
            }),
            _ => reads.field(of, &key.text().cloned()),
        })
    }

    fn joined(
        &mut self,
        things: &Things,
        mut each: impl FnMut(&mut Self, &Thing) -> Things,
    ) -> Things {
        let mut all = Things::new();
        for thing in things {
            if self.budget.check().is_ok() {
                let found = each(self, thing);
                let _ = self.budget.spend(1 + weight(&found));
                all.extend(found);
            }
        }
        all
    }

    /// For what is printed, or goes where it cannot be followed.
    pub fn use_up(&mut self, things: &Things) -> Things {
        self.give_away(things, true);
        other()
    }

    /// The same, where a top object goes to a template that is read anyway.
    pub fn hand_over(&mut self, things: &Things) -> Things {
        self.give_away(things, false);
        other()
    }

    fn give_away(&mut self, things: &Things, with_tops: bool) {
        for thing in things {
            self.files.are_unbounded |= matches!(thing, Thing::Top(_));
            match thing {
                Thing::Given(path, omitted) => self.paths.add(path).take_whole(omitted),
                Thing::Top(chart) if with_tops => self.paths.add(chart).take_whole(&Names::new()),
                _ => thing.members().into_iter().for_each(|own| self.give_away(own, with_tops)),
            }
        }
    }

    /// Pays for the things, and keeps them small enough to follow.
    pub fn bounded(&mut self, things: Things) -> Things {
        let weight = weight(&things);
        let _ = self.budget.spend(weight);
        if weight > HEAVIEST || depth(&things) > DEEPEST { self.hand_over(&things) } else { things }
    }
}
