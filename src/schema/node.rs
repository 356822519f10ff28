//! One node of a structural schema, whether it comes from a CRD or from a built-in type.

use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use kube_cel::cel::IdedExpr;
use serde_json::Value;

use crate::budget;
use crate::manifest::Step;
use crate::patterns::{Expression, Refused};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Any,
    Object,
    List,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
    Quantity,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    Keyed(Vec<String>),
}

pub(super) enum Fields {
    Own(IndexMap<String, Node>),
    /// Shared and parsed on first use, which also lets a type contain itself.
    Named(&'static Definition),
}

/// A compiled-in type.
pub(super) struct Definition {
    pub name: &'static str,
    pub atomic: bool,
    pub parsed: LazyLock<Parsed, Box<dyn FnOnce() -> Parsed + Send>>,
}

#[derive(Default)]
pub(super) struct Parsed {
    pub fields: IndexMap<String, Node>,
    pub required: Vec<String>,
}

impl Default for Fields {
    fn default() -> Self {
        Self::Own(IndexMap::new())
    }
}

#[derive(Default)]
pub struct Node {
    pub holds: Type,
    pub(super) fields: Fields,
    /// The items of a list.
    pub items: Option<Box<Node>>,
    /// The values of a map whose keys are free.
    pub values: Option<Box<Node>>,
    /// Fields that the schema does not name are kept.
    pub open: bool,
    /// Set for a whole object, which has `apiVersion`, `kind` and this `metadata`.
    pub metadata: Option<&'static Node>,
    pub nullable: bool,
    pub default: Option<Value>,
    pub list: ListType,
    pub(super) atomic_map: bool,
    /// Set where the server decodes into a Go type rather than keeping the JSON.
    pub go: Option<GoField>,
    pub constraints: Constraints,
}

/// What a round trip through a Go struct does to a field.
#[derive(Default)]
pub struct GoField {
    /// `""`, `0` and `false` cannot be told from a missing field.
    pub zero_is_unset: bool,
    /// The field is written out even when it was not given.
    pub always: bool,
    /// Server-side apply has no schema for what it holds.
    pub untyped: bool,
    /// Client-side apply merges the list by this key instead of replacing it.
    pub merge_key: Option<&'static str>,
}

#[derive(Default)]
pub struct Constraints {
    pub(super) required: Vec<String>,
    pub allowed: Vec<Value>,
    pub format: Option<String>,
    pub pattern: Option<Pattern>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
    /// Characters of a string, items of a list or keys of a map.
    pub min_size: Option<usize>,
    pub max_size: Option<usize>,
    pub all_of: Vec<Node>,
    pub any_of: Vec<Node>,
    pub one_of: Vec<Node>,
    pub not: Option<Box<Node>>,
    pub rules: Vec<CelRule>,
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub limit: f64,
    pub exclusive: bool,
}

pub struct Pattern {
    pub text: String,
    pub compiled: OnceLock<Result<Arc<Expression>, Refused>>,
}

pub struct CelRule {
    pub text: String,
    pub message: Option<String>,
    /// Where below the node the server reports a failure, such as `.spec.port`.
    pub field_path: Option<String>,
    pub optional_old_self: bool,
    pub compiled: OnceLock<Result<Option<IdedExpr>, budget::Bound>>,
}

impl Node {
    pub fn fields(&self) -> &IndexMap<String, Node> {
        match &self.fields {
            Fields::Own(fields) => fields,
            Fields::Named(definition) => &definition.parsed.fields,
        }
    }

    /// The name of a compiled-in type, such as `core.v1.Container`.
    pub fn type_name(&self) -> Option<&'static str> {
        match self.fields {
            Fields::Own(_) => None,
            Fields::Named(definition) => Some(definition.name),
        }
    }

    pub fn required(&self) -> &[String] {
        match &self.fields {
            Fields::Own(_) => &self.constraints.required,
            Fields::Named(definition) => &definition.parsed.required,
        }
    }

    /// The schema of the value under `key`. A CRD cannot redefine an object's own metadata.
    pub fn field(&self, key: &str) -> Option<&Node> {
        static NAME: LazyLock<Node> =
            LazyLock::new(|| Node { holds: Type::String, ..Node::default() });
        match key {
            "metadata" if self.metadata.is_some() => self.metadata,
            "apiVersion" | "kind" if self.metadata.is_some() => Some(&NAME),
            _ => self.fields().get(key).or(self.values.as_deref()),
        }
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.field(key),
            Step::Index(_) => self.items.as_deref(),
        }
    }

    pub fn at(&self, steps: &[Step]) -> Option<&Node> {
        steps.iter().try_fold(self, Node::child)
    }

    /// Server-side apply replaces such a value whole.
    pub fn is_atomic(&self) -> bool {
        match (&self.fields, self.holds) {
            (_, Type::List) => self.list == ListType::Atomic,
            (Fields::Named(definition), _) => self.atomic_map || definition.atomic,
            _ => self.atomic_map,
        }
    }
}
