//! YAML and JSON as Kubernetes reads them, with positions; field paths; resource identity.

pub mod edit;
mod field;
mod image;
mod node;
mod parse;
mod repeats;
mod resource;
mod scalar;
mod value;

pub use field::{FieldPath, Step, pointer_steps};
pub use image::Image;
pub use node::{Entry, Node, NodeKind, Span, Style};
pub use parse::{ParseError, comments, parse, parse_value};
pub use repeats::Repeat;
pub use resource::{Origin, Resource, ResourceId, without_hash};
pub use serde_json::{Map, Value};
pub use value::{UNKNOWN, ValueExt, holds_unknown, is_unknown, merge, scalar_text};
