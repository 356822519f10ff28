//! Bounds on untrusted input, set well above real repositories. `docs/limits.md` lists them.

use std::time::Duration;

pub const FILE_BYTES: usize = 32 << 20;
pub const NESTING: usize = 120;
/// What the aliases of one file may add to it, in values and in bytes of text.
pub const ALIAS_VALUES: usize = 1_000_000;
pub const ALIAS_BYTES: usize = 64 << 20;
/// What the edits of one fix may read again: their number times the size of the file.
pub const FIX_BYTES: usize = 16 << 20;
pub const APPLICATIONS: usize = 20_000;
pub const RESOURCES_PER_APPLICATION: usize = 20_000;
/// What one render may read, print or unpack.
pub const RENDER_BYTES: usize = 256 << 20;
pub const RENDER_FILES: usize = 50_000;
pub const RENDER_MEMORY_BYTES: u64 = 4 << 30;
pub const RENDER_TIME: Duration = Duration::from_secs(120);
pub const DOWNLOAD_BYTES: usize = 128 << 20;
