use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::FieldPath;
use crate::model::{ImageOverride, Snapshot};
use crate::rules::{Change, Finding, Outcome, Rule, listed};

pub const RULE: Rule =
    Rule::new("apply/override-no-effect", include_str!("override_no_effect.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let entries = change.applications().flat_map(|application| {
        application.image_overrides().into_iter().map(move |entry| (application, entry))
    });
    entries.filter_map(|(application, entry)| finding(change.after, application, entry)).collect()
}

fn finding(
    snapshot: &Snapshot,
    application: &Arc<Application>,
    entry: ImageOverride,
) -> Option<Finding> {
    let may_match = |user: &Application| {
        let mut entries = user.image_overrides().into_iter().filter(|own| own.name == entry.name);
        entries.any(|own| !user.is_seen_whole() || user.resources().is_empty() || user.shows(&own))
    };
    let mut sharers =
        snapshot.applications().iter().filter(|own| may_share(snapshot, own, application));
    if may_match(application) || sharers.any(|own| may_match(own)) {
        return None;
    }
    let declaration = snapshot.declaration_of(application)?;
    let is_generated = declaration.id.kind == "ApplicationSet";
    let field = if is_generated { FieldPath::of("spec.template") } else { FieldPath::default() };
    let field = FieldPath([field.0, entry.field.0.clone()].concat());
    let images = application.image_names();
    let others = match images.is_empty() {
        true => "It has no containers of its own.".to_owned(),
        false => format!(
            "Write the name as the manifests have it: they have {}.",
            listed(images.iter().map(|name| format!("`{name}`")))
        ),
    };
    let message = format!(
        "This override does nothing: no container of `{}` has the image `{}`, and kustomize accepts that in silence. {others}",
        application.name, entry.name
    );
    // A new tag for an entry that was dead before is one more edit in vain.
    let written = entry.field.get(application.manifest())?.to_string();
    Some(
        declaration
            .warning(Outcome::NoEffect, field, message)
            .about(written)
            .concerning(application),
    )
}

/// Whether one template, file or patch may have given an entry to both.
fn may_share(snapshot: &Snapshot, one: &Application, other: &Application) -> bool {
    let (Some(one), Some(other)) = (&one.declaration, &other.declaration) else { return false };
    let parent = snapshot.application(&one.parent).filter(|_| one.parent == other.parent);
    one.resource.origin.file == other.resource.origin.file
        || parent.is_some_and(|parent| !parent.kustomizations().is_empty())
}
