//! What is known of a build before it runs.

use super::effects::{Effect, Effects};
use super::gather::Gathering;
use super::written::{self, Written};
use crate::render::sketch::may_be_built_in;

pub struct Foresight {
    /// Without what charts bring.
    pub written: Vec<Written>,
    pub effects: Effects,
}

impl Foresight {
    pub fn of(gathering: &Gathering, root: &str) -> Option<Self> {
        let plugins = gathering.namespace_plugins()?;
        let effects = Effects::of(gathering, &plugins)?;
        Some(Self { effects, written: written::below(gathering, root, &plugins)? })
    }

    /// At its first strategic merge kustomize loads the schema of all built-in kinds, which takes
    /// longer than most builds. It uses it only for their lists.
    pub fn loads_schema_in_vain(&self) -> bool {
        let has = |effect| self.effects.0.iter().any(|own| own.effect == effect);
        let is_merged = self.effects.reaching(|own| *own == Effect::Merges);
        let gains_list = self.effects.reaching(|own| *own == Effect::AddsList);
        let needs_it = |Written { sketch, .. }: &Written| {
            let (group, kind) = (&sketch.id.group, &sketch.id.kind);
            sketch.has_typed_part
                || may_be_built_in(group)
                    && is_merged(kind)
                    && (sketch.has_list || gains_list(kind))
        };
        has(Effect::Merges) && !has(Effect::AddsTypedPart) && !self.written.iter().any(needs_it)
    }
}
