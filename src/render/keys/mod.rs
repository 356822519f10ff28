//! Which values and files a chart reads, told from its text.

mod chart;
mod declared;
mod edition;
mod files;
mod flow;
mod functions;
mod known;
mod paths;
mod reads;
mod syntax;
#[cfg(test)]
mod tests;
mod thing;

pub(super) use chart::Reading;
pub(super) use files::FileReads;
pub(super) use flow::file_reads;
pub use known::{ChartKeys, KeyUse};
