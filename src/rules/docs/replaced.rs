//! The values that a change replaces, and what each belongs to.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::budget::Bound;
use crate::discover::{Application, is_bootstrap};
use crate::git::path;
use crate::limits;
use crate::manifest::{FieldPath, Step, UNKNOWN, Value, ValueExt, scalar_text};
use crate::model::Placed;
use crate::model::workload::Workload;
use crate::prose::wording::environments;
use crate::rules::Change;
use crate::secrets::is_sensitive_key;

/// Names too common to say which thing a doc speaks of.
const COMMON: [&str; 16] = [
    "app",
    "apps",
    "base",
    "main",
    "default",
    "config",
    "values",
    "server",
    "controller",
    "controllers",
    "infrastructure",
    "kustomization",
    "overlays",
    "k8s",
    "charts",
    "templates",
];

/// A thing has a few environments. More namesakes than this are other things.
const TWINS: usize = 20;

/// A field, with its old value and its new one.
type Difference = (FieldPath, String, String);

#[derive(Default)]
pub struct Replaced {
    pub old: String,
    pub new: String,
    pub field: FieldPath,
    pub key: String,
    /// Such as "Deployment `web`", or a file's name.
    pub owner: String,
    /// What a doc may call the owner.
    pub names: BTreeSet<String>,
    /// The changed files that it may come from.
    pub files: Vec<String>,
    /// Set where the value is known to stand on this line of the only file.
    pub line: Option<usize>,
    /// Another of the owner's fields has the old value.
    pub still_has_it: bool,
    /// Where the owner keeps the old value, and where it gets the new one.
    pub kept_in: Vec<String>,
    pub changed_in: Vec<String>,
    /// Only the values of some environments change it, so the chart's default stays.
    pub is_an_override: bool,
    pub application: Option<Arc<Application>>,
}

/// With the limit, if there are more.
pub fn by(change: &Change) -> (Vec<Replaced>, Option<Bound>) {
    // A base that many applications share is looked at once for each way in which it changes.
    let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
    for placed in change
        .resources()
        .filter(|placed| placed.id.kind != "Secret" && placed.id.kind != "CustomResourceDefinition")
    {
        let Some(old) = change.earlier(placed).filter(|old| old.digest != placed.digest) else {
            continue;
        };
        for difference in differing(old.body(), placed.body()) {
            alike
                .entry((&placed.resource.id.kind, &placed.resource.id.name, difference))
                .or_default()
                .push((old, placed));
        }
    }
    let rendered = alike
        .into_iter()
        .filter_map(|((_, _, difference), pairs)| in_resources(change, difference, &pairs));
    let written = change
        .files
        .iter()
        .filter(|file| path::is_yaml(file))
        .flat_map(|file| in_file(change, file));
    let survey = &change.after.deployment.survey;
    let is_environment =
        |file: &String| path::ancestors(file).any(|chart| survey.is_environment_of(chart, file));
    let written: Vec<_> = written.take(limits::REPLACED_VALUES + 1).collect();
    let in_defaults = written.iter().filter(|value| !value.files.iter().any(is_environment));
    let in_defaults: BTreeSet<_> =
        in_defaults.map(|value| (value.old.clone(), value.new.clone())).collect();
    let marked = |value: Replaced| Replaced {
        is_an_override: value.files.iter().any(is_environment)
            && !in_defaults.contains(&(value.old.clone(), value.new.clone())),
        ..value
    };
    let rendered: Vec<_> = rendered.take(limits::REPLACED_VALUES + 1).collect();
    let is_cut = rendered.len().max(written.len()) > limits::REPLACED_VALUES;
    let all = rendered.into_iter().chain(written).map(marked).collect();
    (all, is_cut.then_some(Bound::ReplacedValues))
}

/// Each field whose value differs, with the old and the new. Of an image, the part that differs.
pub fn differing(old: &Value, new: &Value) -> Vec<Difference> {
    let is_plain = |text: &str| {
        !text.is_empty() && text.len() < 120 && !text.contains('\n') && !text.contains(UNKNOWN)
    };
    let pair = |(field, value): (FieldPath, &Value)| {
        let (was, is) = (scalar_text(counterpart(old, new, &field)?)?, scalar_text(value)?);
        let (was, is) =
            if field.last_key() == Some("image") { differing_part(&was, &is) } else { (was, is) };
        (was != is && is_plain(&was) && is_plain(&is)).then_some((field, was, is))
    };
    let is_bookkeeping = |field: &FieldPath| {
        is_under(field, &["labels", "matchLabels", "status"])
            || *field == FieldPath::of("metadata.name")
    };
    FieldPath::leaves(new)
        .into_iter()
        .filter(|(field, _)| !is_bookkeeping(field))
        .filter_map(pair)
        .collect()
}

pub fn is_under(field: &FieldPath, keys: &[&str]) -> bool {
    field.0.iter().any(|step| matches!(step, Step::Key(key) if keys.contains(&key.as_str())))
}

/// What stood in `old` where `field` stands in `new`. List items pair by name, and those without
/// one by position, if none came, went or merely moved.
fn counterpart<'a>(old: &'a Value, new: &Value, field: &FieldPath) -> Option<&'a Value> {
    let (mut was, mut is) = (old, new);
    for step in &field.0 {
        let next = step.get(is)?;
        was = match (was.as_array(), next.get("name")) {
            (Some(items), Some(name)) => {
                items.iter().find(|item| item.get("name") == Some(name))?
            }
            (Some(items), None) if items.len() != is.as_array()?.len() || items.contains(next) => {
                return None;
            }
            _ => step.get(was)?,
        };
        is = next;
    }
    Some(was)
}

fn differing_part(old: &str, new: &str) -> (String, String) {
    let parts = |image: &str| {
        let image = image.split('@').next().unwrap_or(image);
        image
            .rsplit_once(':')
            .map_or((image.to_owned(), String::new()), |(name, tag)| (name.into(), tag.into()))
    };
    let ((old_name, old_tag), (new_name, new_tag)) = (parts(old), parts(new));
    if old_name == new_name { (old_tag, new_tag) } else { (old_name, new_name) }
}

/// `None` if its key marks it as a secret.
fn described(body: &Value, (field, old, new): Difference, owner: String) -> Option<Replaced> {
    let key = key_of(body, &field).filter(|key| !is_sensitive_key(key))?.to_owned();
    let still_has_it = body.has_text(&|text| {
        text == old || old.len() > 4 && text.contains(&old) && !text.contains(&new)
    });
    Some(Replaced { old, new, field, key, owner, still_has_it, ..Replaced::default() })
}

/// The key, or a variable's name, that a value stands under.
pub fn key_of<'a>(body: &'a Value, field: &'a FieldPath) -> Option<&'a str> {
    let item = field.parent().filter(|_| field.last_key() == Some("value"));
    item.and_then(|item| item.get(body)?["name"].as_str()).or(field.last_key())
}

fn telling<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    names
        .into_iter()
        .filter(|name| {
            name.len() > 2
                && !COMMON.contains(name)
                && environments(name).first().is_none_or(|_| name.contains('-'))
        })
        .map(String::from)
        .collect()
}

/// `pairs` are the resources, before and after, that have this difference.
fn in_resources(
    change: &Change,
    difference: Difference,
    pairs: &[(Placed, Placed)],
) -> Option<Replaced> {
    let (old, placed) = *pairs.first()?;
    let application = placed.application;
    let files = change.files.iter().filter(|file| application.reads(file)).cloned().collect();
    let is_alone = change.after.resources_of(application).filter_map(Workload::of).count() <= 1
        && !is_bootstrap(&placed);
    let applications =
        pairs.iter().filter(|_| is_alone).map(|(_, new)| new.application.name.as_str()).take(20);
    let names = telling(applications.chain([placed.lasting_name()]));

    let setting = |twin: &Placed| {
        let Application { cluster, name, recipe, .. } = &**twin.application;
        format!("{cluster} {name} {} {}", twin.namespace(), recipe.folders().join(" "))
    };
    let is_twin = |twin: &Placed| {
        twin.application.key != application.key
            && (twin.id.name == placed.id.name
                || twin.origin == placed.origin
                    && twin.origin.file.is_some()
                    && !placed.origin.generated)
    };
    let field = &difference.0;
    let twins = change.after.of_kind(&placed.id.group, &placed.id.kind).into_iter().filter(is_twin);
    let kept_in = twins
        .take(TWINS)
        .filter(|twin| field.get(twin.body()) == field.get(old.body()))
        .map(|twin| setting(&twin))
        .collect();
    let changed_in = pairs.iter().map(|(_, new)| setting(new)).collect();
    let application = (!application.is_entry_file).then(|| application.clone());
    let plain = described(placed.body(), difference, placed.title())?;
    Some(Replaced { names, files, kept_in, changed_in, application, ..plain })
}

/// A file's own values count too: comments speak of them, and a chart may be out of reach.
fn in_file(change: &Change, file: &str) -> Vec<Replaced> {
    let Some([old, new]) = change.texts.changed(file).map(|text| text.documents()) else {
        return Vec::new();
    };
    let is_rendered = change
        .applications()
        .any(|application| application.reads(file) && application.is_seen_whole());
    let mut found = Vec::new();
    for (old, node) in old.iter().zip(&new).filter(|_| old.len() == new.len()) {
        let body = node.to_value();
        if body["kind"] == "Secret" || body.get("secretGenerator").is_some() {
            continue;
        }
        let room = (limits::REPLACED_VALUES + 1).saturating_sub(found.len());
        for difference in differing(&old.to_value(), &body).into_iter().take(room) {
            let Some(plain) = described(&body, difference, format!("`{file}`")) else { continue };
            let item = plain.field.parent().filter(|_| plain.field.last_key() != Some("value"));
            let name = item.and_then(|item| item.get(&body)?["name"].as_str());
            let names = name.into_iter().chain([path::parent(file)]).map(path::name);
            let names = telling(names.filter(|_| !is_rendered));
            let (line, files) = (Some(node.span_of(&plain.field).line), vec![file.to_owned()]);
            found.push(Replaced { names, line, changed_in: files.clone(), files, ..plain });
        }
    }
    found
}
