//! Which values a chart reads, told from its text.

mod chart;
mod declared;
mod edition;
mod flow;
mod functions;
mod known;
mod paths;
mod reads;
#[cfg(test)]
mod tests;
mod thing;

pub(super) use chart::Reading;
pub use known::{ChartKeys, KeyUse};
