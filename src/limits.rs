//! Bounds on untrusted input, set well above real repositories. `docs/limits.md` lists them.

use std::ops::RangeInclusive;
use std::time::Duration;

pub const FILE_BYTES: usize = 32 << 20;
pub const NESTING: usize = 120;
/// What the aliases of one file may add to it, in values and in bytes of text.
pub const ALIAS_VALUES: usize = 1_000_000;
pub const ALIAS_BYTES: usize = 64 << 20;
/// And for each value that is written out. go-yaml refuses at 100.
pub const ALIAS_FACTOR: usize = 200;
/// The paths to all the values of a document, taken together.
pub const PATH_BYTES: usize = 256 << 20;

/// Of a template, of its result, and of each text that a function gives.
pub const TEMPLATE_BYTES: usize = 2 << 20;
pub const TEMPLATE_BRANCHES: usize = 500;
/// The engine's own limit on blocks and `template` calls within each other.
pub const TEMPLATE_DEPTH: usize = 200;
pub const TEMPLATE_STEPS: usize = 1_000_000;
/// For all the generators and templates of an ApplicationSet or a ResourceSet.
pub const SET_STEPS: usize = 10_000_000;

/// To follow the values through one chart's templates.
pub const CHART_STEPS: usize = 5_000_000;

/// That one review asks registries about.
pub const IMAGES: usize = 200;
/// That one review looks for in schema catalogs.
pub const CATALOG_KINDS: usize = 500;

pub const CEL_BYTES: usize = 8 << 10;
pub const CEL_OPERATORS: usize = 600;
pub const CEL_BRACKETS: u16 = 24;
/// Of operators and calls on each other's results.
pub const CEL_DEPTH: usize = 80;
/// For all the rules on one object: so many for each of its values, within these two.
pub const CEL_STEPS_PER_VALUE: usize = 2_000;
pub const CEL_STEPS: RangeInclusive<usize> = 100_000..=4_000_000;
/// The least for all the policies on one object, of which a library has dozens.
pub const POLICY_STEPS: usize = 500_000;

pub const JQ_BYTES: usize = 2_000;
pub const JQ_OPERATORS: usize = 100;
/// What the expressions for one object may come to at worst.
pub const JQ_STEPS: usize = 1_000_000;

/// Of a regular expression or a glob.
pub const PATTERN_BYTES: usize = 8 << 10;
/// To compile a regular expression.
pub const REGEX_STEPS: usize = 500_000;
pub const GLOB_GROUPS: usize = 50;
/// What a schema's patterns may take on one object at worst.
pub const PATTERN_STEPS: usize = 10_000_000;

/// For Flux's substitution in one application.
pub const SUBSTITUTION_STEPS: usize = 1_000_000;
/// The undefined variables that are looked at in one application.
pub const LOST_VARIABLES: usize = 500;

pub const PROSE_BYTES: usize = 2 << 20;
/// Of a sentence, a heading, a table's row or a line of code.
pub const SENTENCE_BYTES: usize = 8 << 10;
/// For one rule on one file.
pub const PROSE_STEPS: usize = 2_000_000;
/// Of one file, whose comments are looked at for a notice.
pub const SETTINGS_WITH_COMMENTS: usize = 1_000;
/// The words of a change that docs are searched for.
pub const REPLACED_VALUES: usize = 20_000;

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
/// Of the list of a repository's tags in a registry.
pub const TAG_PAGES: usize = 100;
