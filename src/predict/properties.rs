//! Properties of the model that hold for any schema and any object.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::differential::generate::{Generator, crds};
use super::{Cause, Delivery, DiffMode, Method, admit, differences};
use crate::manifest::{FieldPath, Origin, Resource, UNKNOWN};
use crate::schema::{Crd, Schema, Schemas, Source};

/// Words of schemas and of built-in kinds, so that random values reach the code that reads them.
const WORDS: &str = "type object array string integer properties items additionalProperties default required enum pattern oneOf not \
    nullable x-kubernetes-list-type map set x-kubernetes-list-map-keys x-kubernetes-validations rule self spec template containers \
    name ports port selector matchLabels volumes data stringData metadata labels versions strategy é[";

fn any_value() -> impl Strategy<Value = Value> {
    let word = || prop::sample::select(WORDS.split_whitespace().collect::<Vec<_>>());
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        word().prop_map(Value::from)
    ];
    scalar.prop_recursive(5, 60, 8, move |inner| {
        let map = prop::collection::vec((word(), inner.clone()), 0..8)
            .prop_map(|entries| entries.into_iter().collect());
        prop_oneof![3 => map, 1 => prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    })
}

fn schema_of(object: &Value, spec_schema: &Value) -> Arc<Schema> {
    let resource = |body: &Value| Resource::new(body.clone(), Origin::default()).unwrap();
    let root = json!({"type": "object", "properties": {"spec": spec_schema}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "things.example.com"},
        "spec": {"names": {"kind": "Thing"}, "versions": [{"name": "v1", "schema": {"openAPIV3Schema": root}}]}});
    let crd = Crd {
        resource: Arc::new(resource(&crd)),
        source: Source::Supplied("the test".into()),
        cluster: None,
    };
    Schemas::new(vec![crd], BTreeMap::new()).of("", &resource(object))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pruning_removes_what_it_reports_and_only_that_can_differ(
        (api_version, kind) in prop::sample::select(vec![("example.com/v1", "Thing"), ("apps/v1", "Deployment"), ("v1", "Service"), ("v1", "Secret")]),
        method in prop::sample::select(vec![Method::ClientSide, Method::ServerSide, Method::Whole]),
        (schema, spec, earlier) in (any_value(), any_value(), any_value()),
    ) {
        let object = |spec| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
        let (manifest, previous) = (object(spec), object(earlier));
        let schema = schema_of(&manifest, &schema);
        let admission = admit(&schema, &manifest, Some(&previous), method);
        for pruned in admission.alterations.iter().filter(|alteration| alteration.cause == Cause::Unknown) {
            prop_assert!(pruned.path.get(&manifest).is_some() && pruned.path.get(&admission.stored).is_none(), "{}", pruned.path);
        }
        for diff in [DiffMode::ThreeWay, DiffMode::StructuredMerge] {
            let found = differences(&schema, &manifest, &admission, Delivery { method, diff: Some(diff), recreates: false, decodes: false });
            prop_assert!(found.iter().all(|difference| admission.alterations.contains(difference)));
        }
    }
}

#[test]
fn no_valid_object_is_refused_for_having_an_unknown_value_anywhere() {
    let mut generator = Generator::new(1, crds());
    let mut tried = 0;
    for _ in 0..120 {
        let valid = generator.sample("a").object;
        let schema = schema_of(&valid, &Value::Null);
        if !schema.is_built_in() {
            continue;
        }
        assert_eq!(admit(&schema, &valid, None, Method::ClientSide).refusals, []);
        let leaves = FieldPath::leaves(&valid).into_iter().map(|(leaf, _)| leaf);
        let places: BTreeSet<_> =
            leaves.flat_map(|leaf| std::iter::successors(Some(leaf), FieldPath::parent)).collect();
        for place in places.iter().filter(|place| place.0.len() > 1) {
            let mut manifest = valid.clone();
            *place.get_mut(&mut manifest).unwrap() = UNKNOWN.into();
            let refusals = admit(&schema, &manifest, Some(&valid), Method::ServerSide).refusals;
            assert!(refusals.is_empty(), "{} {place}: {refusals:?}", valid["kind"]);
            tried += 1;
        }
    }
    assert!(tried > 500);
}
