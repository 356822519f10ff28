//! The source map: from a rendered field back to the line that a person would edit.
//!
//! Renderers say only which file an object came from. So each place that could have set the field
//! is searched for its value, the most specific first, and a line that the change edits wins.

mod foreign;
mod helm;
mod kustomize;
mod locator;
mod spot;

pub use locator::Locator;
use locator::{Wanted, may_become, targets};
use spot::{File, Holds, SpotOf};
pub use spot::{Spot, Written};

use crate::render::Source;
use crate::rules::{Finding, Place};

pub fn spot(locator: &Locator, finding: &Finding) -> Spot {
    let found = locator.spot(finding);
    match &finding.place {
        Place::Field { application, resource, field } => {
            foreign::upgrade_behind(locator, finding, &found)
                .unwrap_or_else(|| foreign::settle(locator, application, resource, field, found))
        }
        Place::Line { .. } => found,
    }
}

pub fn in_source(locator: &Locator, wanted: &Wanted, depth: usize) -> Option<Spot> {
    match wanted.application.recipe.sources.get(wanted.resource.origin.source) {
        Some(Source::Helm(helm)) => helm::locate(locator, wanted, helm, depth),
        Some(Source::Kustomize(_)) => kustomize::locate(locator, wanted, depth),
        _ => locator.in_origin(wanted).map(|(spot, _)| spot),
    }
}
