//! Names what a merged finding stands for.

use std::collections::BTreeMap;

use crate::report::{self, Member, listed};
use crate::rules::Place;

/// `places` are those of the findings that were merged, the one that is shown first.
pub fn name<'a>(shown: &mut report::Finding, places: impl Iterator<Item = &'a Place>) {
    let mut members = BTreeMap::new();
    let mut others = Vec::new();
    let mut first = None;
    for place in places {
        let Place::Field { resource, field, .. } = place else { continue };
        let title = format!("{} `{}`", resource.id.kind, resource.lasting_name());
        let member = Member {
            resource: resource.id.to_string(),
            field: Some(field).filter(|field| !field.is_root()).map(ToString::to_string),
        };
        let identity = (title.clone(), field.identity(resource.body()));
        if members.insert(identity, member).is_some() {
            continue;
        }
        match first.get_or_insert_with(|| title.clone()) {
            _ if members.len() == 1 => {}
            first if *first == title => others.push(format!("`{field}`")),
            _ if others.contains(&title) => {}
            _ => others.push(title),
        }
    }
    if !others.is_empty() {
        shown.message += &format!(" The same goes for {}.", listed(&others, str::to_owned));
        shown.members = members.into_values().collect();
    }
}
