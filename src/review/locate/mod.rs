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

use crate::git::Address;
use crate::render::{Location, Source, Trees};
use crate::rules::{Finding, Place};

pub fn spot(locator: &Locator, finding: &Finding) -> Spot {
    if finding.place.application().is_some_and(|own| own.is_foreign) {
        return locator.nearest_here(&Vec::from_iter(finding.concerned()));
    }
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

/// A sentence with a space before it, if the finding's object is written in a companion.
pub fn in_companion(trees: &Trees, finding: &Finding) -> Option<String> {
    let Place::Field { application, resource, .. } = &finding.place else { return None };
    let source = application.recipe.sources.get(resource.origin.source)?;
    let Location::Git { url, path, .. } = source.location()? else { return None };
    let folder = if path.is_empty() { String::new() } else { format!("`{path}` in ") };
    (resource.origin.file.is_none() && trees.is_companion(url))
        .then(|| format!(" The object comes from {folder}`{}`.", Address::new(url).path()))
}
