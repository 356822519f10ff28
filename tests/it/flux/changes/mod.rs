//! Seeded changes to a small Flux repository: a base with drawn options, and one edit of it.
//! They know nothing of presync's model, nor of what Flux will do.

pub mod chart;
mod kustomizations;
mod releases;
mod variables;
mod world;

use std::path::{Path, PathBuf};

use world::World;

use super::record::Change;

/// It prepares the base, calls `World::branch`, and edits.
type Edit = fn(&mut World);

pub fn of(seed: u64, count: u64) -> Vec<Change> {
    let all = [kustomizations::EDITS, variables::EDITS, releases::EDITS].concat();
    let weighted: Vec<_> =
        all.iter().flat_map(|edit @ (weight, ..)| std::iter::repeat_n(edit, *weight)).collect();
    let change = |index: u64| {
        let (_, about, edit) = weighted[index as usize % weighted.len()];
        let mut world = World::new(format!("s{seed}n{index:03}"), seed << 32 | index);
        edit(&mut world);
        world.into_change(about)
    };
    (0..count).map(change).collect()
}

pub fn recorded_in(seed: u64) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/flux/recorded/seed-{seed}.jsonl"))
}
