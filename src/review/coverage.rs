//! What a review could not see, apart from applications.

use std::collections::BTreeSet;

use super::Sides;
use super::rendered_diff::differences;
use crate::discover::is_example;
use crate::report::NotChecked;
use crate::rules;
use crate::settings::{self, Settings};

pub fn unseen(sides: &Sides, settings: &Settings) -> Vec<NotChecked> {
    let item = |subject: &str, reason: &str, remedy: &str| NotChecked {
        subject: subject.into(),
        reason: reason.into(),
        remedy: remedy.into(),
    };
    let after = sides.after;
    let mut items = BTreeSet::new();
    for placed in sides
        .scope
        .applications
        .iter()
        .flat_map(|key| differences(sides, key))
        .filter_map(|difference| difference.new)
    {
        if !after.schemas.knows(&placed.application.cluster, placed.resource) {
            let kind = format!("{}/{}", placed.id.group, placed.id.kind);
            items.insert(item(
                &kind,
                "no schema for this kind is known, so only its metadata was checked",
                "Store its CRD with `presync schemas sync` or `presync schemas import`.",
            ));
        }
    }
    let may_deploy = |file: &&String| {
        after
            .deployment
            .survey
            .facts(file)
            .is_some_and(|facts| facts.objects || !facts.references.is_empty())
    };
    for file in sides
        .scope
        .files_after
        .iter()
        .filter(may_deploy)
        .filter(|file| !is_example(file) && !settings::covers(&settings.exclude, file))
    {
        let in_scope = sides.scope.applications.iter().filter_map(|key| after.application(key));
        if !in_scope.chain(after.applications()).any(|application| {
            application.render.reads(file)
                || application.render.failure.is_some()
                    && sides.scope.applications.contains(&application.key)
        }) {
            items.insert(item(file, "no application that follows this branch reads it", "If something else deploys it, list its root under `roots` in `.github/presync.yml`."));
        }
    }
    if settings::FILES.iter().any(|file| sides.diff.touches(file)) {
        items.insert(match Settings::load(&after.tree, &rules::ids()) {
            Ok(_) => item(
                settings::FILES[0],
                "settings are read from the base branch",
                "These apply after the merge.",
            ),
            Err(invalid) => item(
                invalid.file,
                &format!(
                    "after the merge every review will stop at line {}: {}",
                    invalid.line, invalid.cause
                ),
                "Correct it first.",
            ),
        });
    }
    items.into_iter().collect()
}
