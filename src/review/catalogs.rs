//! Looks up in catalogs the kinds that a change deploys without a CRD in sight.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use rayon::prelude::*;

use super::Sides;
use super::session::Session;
use crate::git::{self, Tree, path};
use crate::limits;
use crate::report::gaps;
use crate::schema::{Api, CatalogFile, api_of};
use crate::settings::SchemaLocation;

pub fn stock(session: &Session, sides: &Sides) {
    let resources = sides.scope.applications.iter().flat_map(|key| sides.after.resources_in(key));
    let unknown = resources.filter(|own| sides.after.schemas.lacks_crd(own.cluster(), own));
    let mut wanted: BTreeSet<_> = unknown.map(|own| api_of(&own)).collect();
    if wanted.is_empty() {
        return;
    }

    let given = session.request.schema_locations.as_ref();
    let locations = given.or(session.settings.schema_locations.as_ref());
    let locations = locations.cloned().unwrap_or_else(SchemaLocation::public);
    // Settings are a repository's, which must not read the machine's files.
    let folders_in = given.is_none().then_some(&sides.after.tree);
    wanted.retain(|api| !locations.is_empty() && !session.published.has_looked_for(api));
    Vec::from_iter(wanted).into_par_iter().enumerate().for_each(|(position, api)| {
        let found = match position < limits::CATALOG_KINDS {
            true => first_of(session, &locations, folders_in, &api),
            false => Err(format!("catalogs are asked for {} kinds at most", limits::CATALOG_KINDS)),
        };
        session.published.add(api, found);
    });
}

/// A location that fails is told only if no other has the kind.
fn first_of(
    session: &Session,
    locations: &[SchemaLocation],
    folders_in: Option<&Tree>,
    [group, kind, version]: &Api,
) -> Result<Option<CatalogFile>, String> {
    let mut nothing = Ok(None);
    for address in locations.iter().flat_map(|own| own.addresses(group, kind, version)) {
        // A user or a query may hold a token.
        let shown = || crate::secrets::hide(address.split('?').next().unwrap_or_default());
        let file = text_at(session, folders_in, &address).and_then(|text| {
            (!text.is_empty()).then(|| CatalogFile::new(shown(), text)).transpose()
        });
        match file {
            Ok(Some(file)) => return Ok(Some(file)),
            other => nothing = nothing.and(other),
        }
    }
    nothing
}

/// Empty if there is no such file.
fn text_at(session: &Session, folders_in: Option<&Tree>, address: &str) -> Result<String, String> {
    if address.contains("://") {
        let content = session.renderer.trees.remote.schema(address);
        return content.map(git::decode).map_err(|gap| gaps::reason(&gap));
    }
    let Some(tree) = folders_in else {
        return match std::fs::read(address) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => read.map(git::decode).map_err(|error| format!("`{address}`: {error}")),
        };
    };
    let file = path::join("", address).filter(|file| tree.is_file(file));
    file.map_or(Ok(String::new()), |file| {
        tree.text(&file).map_err(|error| format!("`{file}` {error}"))
    })
}
