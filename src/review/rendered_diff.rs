//! What the change does to the rendered output.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Sides;
use super::churn::is_churn;
use super::findings::lasting_name;
use super::like_changes::Groups;
use crate::manifest::{FieldPath, Resource, UNKNOWN, Value, scalar_text};
use crate::model::{Placed, Snapshot};
use crate::report::{Action, ImageChange, LikeChanges, ResourceChange};
use crate::secrets::Secrets;

/// A resource before and after. At least one side is there.
pub struct Difference<'a> {
    pub old: Option<Placed<'a>>,
    pub new: Option<Placed<'a>>,
    either: Placed<'a>,
}

impl<'a> Difference<'a> {
    pub fn resource(&self) -> &'a Resource {
        self.either.resource
    }

    pub fn action(&self) -> Action {
        match (self.old, self.new) {
            (None, _) => Action::Added,
            (_, None) => Action::Removed,
            _ => Action::Changed,
        }
    }
}

/// The resources of one application that differ.
pub fn differences<'a>(sides: &Sides<'a>, key: &str) -> Vec<Difference<'a>> {
    let side = |snapshot: &'a Snapshot| -> BTreeMap<_, _> {
        snapshot
            .resources_in(key)
            .map(|placed| ((lasting_name(placed.resource), placed.namespace()), placed))
            .collect()
    };
    let (mut old, new) = (side(sides.before), side(sides.after));
    let mut found: Vec<_> = new
        .into_iter()
        .map(|(name, new)| Difference { old: old.remove(&name), new: Some(new), either: new })
        .collect();
    // The digest also tells the order of keys, which a post-renderer or a new kustomization changes.
    found.retain(|Difference { old, either, .. }| {
        old.is_none_or(|old| old.digest != either.digest && old.body() != either.body())
    });
    // What is missing from a render that lost a piece has not been removed.
    let earlier = sides.before.application(key);
    if !sides.after.application(key).is_some_and(|now| now.sees_less_than(earlier)) {
        found.extend(old.into_values().map(|old| Difference {
            old: Some(old),
            new: None,
            either: old,
        }));
    }
    found
}

/// With the secrets of the objects that differ.
pub fn of(sides: &Sides) -> (Vec<ResourceChange>, Vec<LikeChanges>, Vec<ImageChange>, Secrets) {
    let mut alike = Groups::default();
    let mut secrets = Secrets::default();
    let mut changes: Vec<ResourceChange> = Vec::new();
    let mut positions = HashMap::new();
    let mut images: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for difference in sides.scope.applications.iter().flat_map(|key| differences(sides, key)) {
        let application = difference.either.application;
        let (old, new) =
            (difference.old.map(|old| old.body()), difference.new.map(|new| new.body()));
        for pair in image_changes(old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null)) {
            images.entry(pair).or_default().insert(application.name.clone());
        }
        let (diff, folded) = text_diff(old, new, &mut secrets);
        if let Some((old, new)) = difference.old.zip(difference.new) {
            alike.add(old, new, &diff);
        }
        // The context may hold a name or namespace of its own, so only the changed lines must be the same.
        let changed_lines: String =
            diff.lines().filter(|line| line.starts_with(['+', '-'])).collect();
        let resource = difference.resource();
        let likeness = (
            resource.id.kind.clone(),
            resource
                .origin
                .file
                .clone()
                .filter(|_| old.is_some() && new.is_some())
                .unwrap_or(resource.id.name.clone()),
            changed_lines,
            folded.clone(),
        );
        let position = *positions
            .entry(likeness)
            .and_modify(|position: &mut usize| {
                if changes[*position].applications.last() == Some(&application.name)
                    && changes[*position].clusters.last() == Some(&application.cluster)
                {
                    *position = changes.len()
                }
            })
            .or_insert(changes.len());
        if position == changes.len() {
            changes.push(ResourceChange {
                resource: resource.id.to_string(),
                action: difference.action(),
                applications: Vec::new(),
                clusters: Vec::new(),
                diff,
                folded,
            });
        }
        changes[position].applications.push(application.name.clone());
        changes[position].clusters.push(application.cluster.clone());
    }
    for names in
        changes.iter_mut().flat_map(|change| [&mut change.applications, &mut change.clusters])
    {
        names.sort();
        names.dedup();
    }
    changes.sort_by_key(|change| change.diff.is_empty());
    (
        changes,
        alike.told(),
        images
            .into_iter()
            .map(|((after, before), applications)| ImageChange {
                before,
                after,
                applications: applications.into_iter().collect(),
            })
            .collect(),
        secrets,
    )
}

/// Pairs of the new image and the one before it.
fn image_changes(old: &Value, new: &Value) -> Vec<(String, Option<String>)> {
    let images = |body: &Value| -> BTreeMap<String, String> {
        let leaves = FieldPath::leaves(&body["spec"])
            .into_iter()
            .filter(|(field, _)| matches!(field.last_key(), Some("image" | "imageName")));
        leaves
            .filter_map(|(field, image)| {
                Some((field.identity(&body["spec"]), image.as_str()?.replace(UNKNOWN, "(unknown)")))
            })
            .collect()
    };
    let old = images(old);
    images(new)
        .into_iter()
        .map(|(field, image)| (image, old.get(&field).cloned()))
        .filter(|(after, before)| before.as_ref() != Some(after))
        .collect()
}

fn text_diff(
    old: Option<&Value>,
    new: Option<&Value>,
    secrets: &mut Secrets,
) -> (String, Vec<String>) {
    let (mut before, after) = (old.cloned().unwrap_or_default(), new.cloned().unwrap_or_default());
    let mut folded = Vec::new();
    for (field, value) in FieldPath::leaves(new.unwrap_or(&Value::Null))
        .into_iter()
        .filter(|(field, _)| is_churn(field))
    {
        if let Some(earlier) = field.get_mut(&mut before).filter(|earlier| *earlier != value) {
            folded.push(format!(
                "{field}: {} -> {}",
                scalar_text(earlier).unwrap_or_default(),
                scalar_text(value).unwrap_or_default()
            ));
            earlier.clone_from(value);
        }
    }
    let [before, after] = [before, after].map(|body| {
        if body.is_null() {
            String::new()
        } else {
            serde_yaml::to_string(&body).unwrap_or_default().replace(UNKNOWN, "(unknown)")
        }
    });
    (secrets.diff("", &before, &after), folded)
}
