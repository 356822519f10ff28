//! presync against Flux itself. `docs/predictions.md` has the method and the figures.

mod changes;
mod controllers;
mod live;
mod record;
mod recorder;
mod rendering;
mod replay;
mod versions;
