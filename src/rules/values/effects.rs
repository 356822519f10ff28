//! What a value does to a render, and whether another render has that too.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::manifest::{FieldPath, Resource, UNKNOWN, Value, scalar_text};
use crate::spelling::has_word;

type Objects = [Arc<Resource>];

pub enum Effect<'a> {
    Brings(&'a Resource),
    Drops(&'a Resource),
    /// With the text that it puts there, of which a field of many lines has several.
    Sets(&'a Resource, FieldPath, Vec<String>),
    Omits(&'a Resource, FieldPath),
}

/// `varied` is the render with another value in place of `value`.
pub fn between<'a>(usual: &'a Objects, varied: &'a Objects, value: &Value) -> Vec<Effect<'a>> {
    let only = |ones: &'a Objects, others: &'a Objects| {
        ones.iter().map(Arc::as_ref).filter(move |one| namesake(others, one).is_none())
    };
    let mut effects: Vec<_> = only(usual, varied).map(Effect::Brings).collect();
    if effects.is_empty() {
        effects.extend(only(varied, usual).map(Effect::Drops));
    }
    for own in usual {
        let Some(other) = namesake(varied, own).filter(|other| other.digest != own.digest) else {
            continue;
        };
        let (fields, others) = (fields(own), fields(other));
        let count = effects.len();
        for (identity, (field, text)) in &fields {
            let instead = others.get(identity).map_or("", |(_, text)| text);
            if text != instead {
                effects.push(Effect::Sets(own, field.clone(), marks(text, instead, value)));
            }
        }
        let mut added = others.into_iter().filter(|(identity, _)| !fields.contains_key(identity));
        let first = added.next().filter(|_| effects.len() == count);
        effects.extend(first.map(|(_, (field, _))| Effect::Omits(other, field)));
    }
    effects
}

impl Effect<'_> {
    /// A new chart renames and rearranges, so anything of the same kind may show it.
    pub fn holds_in(&self, render: &Objects) -> bool {
        let of_kind = |like: &Resource| -> Vec<&Resource> {
            let all = render.iter().map(Arc::as_ref).filter(|own| own.id.kind == like.id.kind);
            namesake(render, like).map_or_else(|| all.collect(), |same| vec![same])
        };
        match self {
            Self::Brings(resource) => !of_kind(resource).is_empty(),
            Self::Drops(resource) => namesake(render, resource).is_none(),
            Self::Sets(resource, field, marks) => {
                let all = of_kind(resource).into_iter().flat_map(|own| fields(own).into_values());
                let mut alike = all.filter(|(own, _)| own.last_key() == field.last_key());
                alike.any(|(_, text)| marks.iter().all(|mark| has_word(&text, mark)))
            }
            Self::Omits(resource, field) => {
                let identity = field.identity(resource.body());
                of_kind(resource).into_iter().all(|own| !fields(own).contains_key(&identity))
            }
        }
    }

    /// Completes "it used to …".
    pub fn told(&self) -> String {
        let title = |own: &Resource| format!("{} `{}`", own.id.kind, own.id.name);
        match self {
            Self::Brings(resource) => format!("bring {}", title(resource)),
            Self::Drops(resource) => format!("leave out {}", title(resource)),
            Self::Sets(resource, field, _) => format!("set `{field}` of {}", title(resource)),
            Self::Omits(resource, field) => format!("keep `{field}` out of {}", title(resource)),
        }
    }
}

fn namesake<'a>(render: &'a Objects, of: &Resource) -> Option<&'a Resource> {
    render
        .iter()
        .map(Arc::as_ref)
        .find(|own| own.id.kind == of.id.kind && own.id.name == of.id.name)
}

/// By identity, without checksums and what is unknown.
fn fields(resource: &Resource) -> BTreeMap<String, (FieldPath, String)> {
    let is_hash = |text: &str| text.len() >= 32 && text.bytes().all(|own| own.is_ascii_hexdigit());
    let leaves = FieldPath::leaves(resource.body()).into_iter();
    leaves
        .filter_map(|(field, value)| Some((field, scalar_text(value)?)))
        .filter(|(_, text)| !is_hash(text) && !text.contains(UNKNOWN))
        .map(|(field, text)| (field.identity(resource.body()), (field, text)))
        .collect()
}

/// What tells `text` from `instead`. A text is often more than the value, such as an image's tag.
fn marks(text: &str, instead: &str, value: &Value) -> Vec<String> {
    if let Some(own) = value.as_str().filter(|own| own.len() > 3 && has_word(text, own)) {
        return vec![own.into()];
    }
    let others: HashSet<_> = instead.lines().collect();
    text.lines().filter(|line| !others.contains(line)).map(|line| line.trim().into()).collect()
}
