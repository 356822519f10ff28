//! A model of the API server: what it stores for a manifest, what it changes on the way, and why it refuses one.

mod alteration;
mod builtin;
mod cel;
pub(super) mod cel_cost;
mod decode;
mod defaults;
mod formats;
mod nulls;
mod prune;
mod quantity;
mod refusal;
mod size;
mod spot;
mod traverse;
mod update;
mod validate;

use serde_json::Value;

pub use self::alteration::{Alteration, Cause, Method};
pub(super) use self::cel::steps_on as cel_steps_on;
pub(super) use self::formats::from_go;
pub(super) use self::quantity::Quantity;
use self::refusal::Refusals;
pub use self::refusal::{Ground, Meant, Refusal};
pub(super) use self::spot::Spot;
pub(super) use self::traverse::children;
use self::traverse::{is_unknown_key, walk, walk_mut};
use self::update::Update;
use crate::budget::Bound;
use crate::schema::Schema;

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

    let update = previous.map(|previous| Update {
        live: stored(schema, previous),
        manifest,
        previous,
        method,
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

/// What a client keeps of a manifest that it reads into the kind's Go type, and what it loses.
/// `None` if a value does not fit its type.
pub(super) fn through_go_type(
    schema: &Schema,
    manifest: &Value,
) -> Option<(Value, Vec<Alteration>)> {
    let (mut object, mut refusals) = (manifest.clone(), Refusals::about(manifest));
    let mut lost = prune::prune(&schema.root, &mut object);
    lost.extend(decode::decode(&schema.root, &mut object, Method::ServerSide, &mut refusals));
    (schema.is_built_in() && !refusals.any(Ground::Invalid)).then_some((object, lost))
}

/// The object with its defaults, whether or not the server would take it.
pub(super) fn stored(schema: &Schema, manifest: &Value) -> Value {
    store(schema, manifest.clone(), Method::ClientSide, &mut Refusals::about(manifest)).0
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
