//! A model of the API server: what it stores for a manifest, what it changes on the way, and why it refuses one.

mod builtin;
mod cel;
mod cel_cost;
mod decode;
mod defaults;
mod formats;
mod nulls;
mod prune;
mod quantity;
mod refusal;
mod size;
mod spot;
mod update;
mod validate;

use serde_json::Value;

use self::refusal::Refusals;
pub use self::refusal::{Ground, Meant, Refusal};
use self::update::Update;
use crate::budget::Bound;
use crate::manifest::{FieldPath, Step, UNKNOWN};
use crate::schema::{Node, Schema};

/// How a manifest reaches the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// `kubectl apply`, which drops nulls and keeps a copy of the manifest in an annotation.
    ClientSide,
    ServerSide,
    /// A plain create or update, as with `Replace=true` and Helm.
    Whole,
}

/// One way in which the stored object departs from the manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct Alteration {
    pub path: FieldPath,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The schema has no such field.
    Unknown,
    Null,
    /// `""`, `0`, `false`, `[]` or `{}` where a Go type cannot tell it from nothing.
    Empty,
    Defaulted,
    /// A Go type writes the field out though nobody gave it and no default names it.
    Serialized,
    /// Added by the conversion from the server's internal type.
    Converted,
    /// A quantity, spelt the canonical way.
    Canonical,
    /// Overwritten from another field.
    Rewritten,
}

pub struct Admission {
    pub stored: Value,
    pub alterations: Vec<Alteration>,
    pub refusals: Vec<Refusal>,
    /// Faults that pass only because the live object has them too.
    pub ratcheted: Vec<Refusal>,
    /// CEL rules that could not be evaluated.
    pub unchecked: usize,
    /// The limit past which some of the schema was not checked.
    pub passed: Option<Bound>,
}

/// Sends `manifest` to the model. `previous` is the manifest that the live object was made from, if it exists.
pub fn admit(
    schema: &Schema,
    manifest: &Value,
    previous: Option<&Value>,
    method: Method,
) -> Admission {
    let mut refusals = Refusals::about(manifest);

    let update = previous.map(|previous| {
        let (live, _) =
            store(schema, previous.clone(), Method::ClientSide, &mut Refusals::about(previous));
        Update { live, manifest, previous, method }
    });
    let live = update.as_ref().map(|update| &update.live);
    let sent = update
        .as_ref()
        .map_or_else(|| manifest.clone(), |update| update.effective_manifest(&schema.root));
    let (mut stored, alterations) = store(schema, sent, method, &mut refusals);

    let (mut ratcheted, mut unchecked) = (Refusals::about(manifest), cel::Unchecked::default());
    let mut passed = None;
    // A value of the wrong type stops the real server here, and what follows from it would be noise.
    if !refusals.any(Ground::Invalid) {
        update.iter().for_each(|update| update.carry_over(schema, &mut stored, &mut refusals));
        builtin::validate(schema, &stored, &mut refusals);
        passed = formats::limit_passed(&schema.root, &stored);
        if passed != Some(Bound::PatternSteps) {
            validate::validate(&schema.root, &stored, live, &mut refusals, &mut ratcheted);
        }
        if !refusals.any(Ground::Invalid) {
            unchecked = cel::validate(&schema.root, &stored, live, &mut refusals, &mut ratcheted);
        }
        match &update {
            Some(update) if schema.is_built_in() => {
                builtin::validate_update(update, &stored, &mut refusals)
            }
            Some(update) => update.refuse_emptied_maps(&schema.root, &mut refusals),
            None => {}
        }
    }
    size::validate(schema, manifest, method, &mut refusals);
    let mut refusals = refusals.into_list();
    if let Some(update) = &update {
        refusals.retain(|refusal| !update.is_merged_away(&schema.root, &refusal.path));
    }
    Admission {
        stored,
        alterations,
        refusals,
        ratcheted: ratcheted.into_list(),
        unchecked: unchecked.rules,
        passed: passed.or(unchecked.passed),
    }
}

fn store(
    schema: &Schema,
    mut object: Value,
    method: Method,
    refusals: &mut Refusals,
) -> (Value, Vec<Alteration>) {
    let (root, mut alterations) = (&schema.root, Vec::new());
    if let Some(fields) = object.as_object_mut() {
        // The controller strips this when it decrypts.
        fields.shift_remove("sops");
    }
    alterations.extend(prune::prune(root, &mut object));
    if method == Method::ServerSide {
        for unknown in &alterations {
            refusals.push(Ground::UnknownField, &unknown.path.0, "is not a field of the schema");
        }
    }
    if method == Method::ClientSide {
        alterations.extend(nulls::drop_all(&mut object));
    }
    alterations.extend(nulls::drop_untyped(root, &mut object, method));
    alterations.extend(decode::decode(root, &mut object, method, refusals));
    if let Some(fields) = object.as_object_mut().filter(|_| schema.has_status) {
        fields.shift_remove("status");
    }
    alterations.extend(defaults::fill(root, &mut object));
    if method == Method::ServerSide {
        validate::merge_keys(root, &object, refusals);
    }
    if let Some(fields) = object.as_object_mut().filter(|_| schema.has_status) {
        fields.shift_remove("status");
    }
    (object, alterations)
}

impl Alteration {
    fn new(parent: &[Step], key: &str, cause: Cause) -> Self {
        Self { path: FieldPath(parent.to_vec()).key(key), cause }
    }
}

/// Visits a value, then whatever is in it afterwards that the schema describes.
fn walk_mut(
    node: &Node,
    value: &mut Value,
    path: &mut Vec<Step>,
    visit: &mut impl FnMut(&Node, &mut Value, &[Step]),
) {
    visit(node, value, path);
    let mut descend = |step: Step, child: &mut Value| {
        if let Some(node) = node.child(&step) {
            path.push(step);
            walk_mut(node, child, path, visit);
            path.pop();
        }
    };
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, child)| descend(Step::Key(key.clone()), child))
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(index, child)| descend(Step::Index(index), child)),
        _ => {}
    }
}

fn walk(
    node: &Node,
    value: &Value,
    path: &mut Vec<Step>,
    visit: &mut impl FnMut(&Node, &Value, &[Step]),
) {
    visit(node, value, path);
    for (step, child) in children(value) {
        if let Some(node) = node.child(&step) {
            path.push(step);
            walk(node, child, path, visit);
            path.pop();
        }
    }
}

pub(super) fn children(value: &Value) -> impl Iterator<Item = (Step, &Value)> {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, child)| (Step::Key(key.clone()), child));
    fields.chain(
        value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, child)| (Step::Index(index), child)),
    )
}

fn is_unknown_key(key: &str) -> bool {
    key.contains(UNKNOWN)
}
