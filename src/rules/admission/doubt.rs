//! What may keep a refusal from happening.

use crate::discover::Controller;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::model::{Lookup, ObjectKey, Placed};
use crate::predict::admission::{Foreign, Pod, Request, Space};
use crate::rules::Severity;

/// What a pod lacks that a LimitRange could give it.
pub const RESOURCES: &str = "resources";

pub struct Doubt {
    pub most: Severity,
    /// Empty, or a clause that starts with a comma.
    pub unless: String,
}

impl Doubt {
    pub const NONE: Self = Self { most: Severity::Error, unless: String::new() };

    /// `lacks` is a field whose absence is the fault, and `written` where the demand comes from.
    pub fn about<'a>(
        space: &Space<'a>,
        placed: Placed<'a>,
        of_pods: bool,
        lacks: Option<&str>,
        written: &[(Placed, FieldPath)],
    ) -> Self {
        let pod = Pod::of(space, placed).filter(|pod| of_pods || pod.is_bare());
        let mut requests = vec![
            Request::writing(space, placed, None),
            Request::writing(space, placed, Some(placed)),
        ];
        requests.extend(pod.iter().map(|pod| Request::creating(space, pod)));
        let foreign = Foreign::all_in(space.cluster);
        let mut mutations = Vec::new();
        for own in &foreign {
            let parts = requests.iter().flat_map(|request| own.mutations_of(request));
            mutations.extend(parts.map(|part| (own.placed, part)));
        }
        // Of several, the one to name is one that reaches into the containers.
        mutations.sort_by_key(|(_, part)| !names(part, "containers"));
        let doubt = |(mutator, part): (Placed, &Value)| {
            let is_aimed = lacks.is_some_and(|field| names(part, field));
            let most = if is_aimed { Severity::Notice } else { Severity::Warning };
            (most, format!("{} changes that first", mutator.title()))
        };
        let mut doubts: Vec<_> = mutations.into_iter().map(doubt).collect();
        if lacks == Some(RESOURCES) {
            let maker = foreign.iter().find(|own| own.generates("LimitRange"));
            doubts.extend(maker.map(|own| {
                (
                    Severity::Notice,
                    format!("a LimitRange from {} fills that in", own.placed.title()),
                )
            }));
            let any_range = ObjectKey { group: "", kind: "LimitRange", name: "", ..placed.key() };
            if let Lookup::Unseen(_) = placed.snapshot.find(any_range) {
                doubts
                    .push((Severity::Warning, "what was not rendered brings a LimitRange".into()));
            }
        }
        if pod.is_some_and(|pod| pod.is_parked(space)) {
            doubts.push((Severity::Notice, "it stays suspended or scaled to zero".into()));
        }
        let is_apart = |(own, _): &(Placed, _)| {
            own.application.key != placed.application.key
                && [own, &placed].iter().any(|own| {
                    own.application.controller == Controller::Unknown
                        && !own.application.is_entry_file
                })
        };
        if written.iter().any(is_apart) {
            doubts.push((Severity::Warning, "the two go to different clusters".into()));
        }
        let worst = doubts.into_iter().min_by_key(|(most, _)| *most);
        worst.map_or(Self::NONE, |(most, clause)| Self {
            most,
            unless: format!(", unless {clause}"),
        })
    }
}

/// A patch may have the field as a key, in an anchor such as `+(key)`, or in a text.
fn names(value: &Value, field: &str) -> bool {
    match value {
        Value::Object(fields) => {
            let mut changes = fields.iter().filter(|(key, _)| {
                !matches!(key.as_str(), "match" | "exclude" | "rules" | "matchConstraints")
            });
            changes.any(|(key, value)| key.contains(field) || names(value, field))
        }
        Value::Array(items) => items.iter().any(|item| names(item, field)),
        text => text.has_text(&|text| text.contains(field)),
    }
}
