//! What matters in a rendered diff.

mod charts;
mod crds;
mod point;
mod resources;
mod rights;

use std::collections::{BTreeMap, BTreeSet};

use point::Point;
use rayon::prelude::*;

use super::Sides;
use super::rendered_diff::differences;
use super::session::Session;
use crate::manifest::UNKNOWN;
use crate::report::{Highlight, ImageChange, Topic};

pub fn of(session: &Session, sides: &Sides, images: &[ImageChange]) -> Vec<Highlight> {
    let of_application = |key: &String| {
        let differences = differences(sides, key);
        let mut points = charts::upgraded(session, sides, key);
        // What only comes into sight has not been added.
        if !sides.scope.revealed.contains(key) {
            points.extend(differences.iter().filter_map(resources::fate));
            points.extend(differences.iter().flat_map(crds::losses));
            points.extend(rights::gained(sides, key, &differences));
        }
        (sides.either(key).map(|application| application.name.clone()), points)
    };
    let found: Vec<_> = sides.scope.applications.par_iter().map(of_application).collect();
    let mut all: BTreeMap<Point, BTreeSet<String>> = BTreeMap::new();
    for (name, points) in found {
        points.into_iter().for_each(|point| all.entry(point).or_default().extend(name.clone()));
    }
    let replacing: BTreeSet<_> =
        images.iter().filter(|image| image.before.is_some()).map(|image| &image.after).collect();
    for image in images.iter().filter(|own| own.before.is_some() || !replacing.contains(&own.after))
    {
        let rank = usize::from(image.before.is_none());
        let point = Point { topic: Topic::Image, rank, text: image.told() };
        all.entry(point).or_default().extend(image.applications.clone());
    }
    let highlight = |(Point { topic, text, .. }, applications)| Highlight {
        topic,
        text: text.replace(UNKNOWN, "(unknown)"),
        applications: Vec::from_iter(applications),
    };
    all.into_iter().map(highlight).collect()
}
