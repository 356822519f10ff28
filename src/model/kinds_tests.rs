//! Holds `kinds.yaml` to the schemas of its kinds.

use std::sync::Arc;

use serde_json::json;

use super::kinds::{self, Kind, Name};
use crate::manifest::{self, FieldPath, Origin, Resource, Step};
use crate::schema::{Crd, Node, Schemas, Source, Type};

fn of_names(names: &[Name], at: &FieldPath) -> Vec<FieldPath> {
    let of = |name: &Name| {
        let field = name.field.path(at, []);
        if let Some(shape) = &name.shape {
            return of_names(&kinds::TABLE.shapes[shape], &field);
        }
        assert!(!name.to.is_empty(), "{field} names no kind");
        let beside = name
            .key
            .iter()
            .chain(&name.port)
            .chain(&name.unless)
            .map(|own| kinds::beside(&field, own));
        beside.chain([field.clone()]).collect()
    };
    names.iter().flat_map(of).collect()
}

fn fields_of(kind: &Kind) -> Vec<FieldPath> {
    let root = FieldPath::default();
    let pods = kind.pods.iter().map(|template| FieldPath::of(template).key("spec"));
    let ports = kind.selects.iter().flat_map(|selects| &selects.ports);
    let overwrites = || kind.supplies.iter().flat_map(|made| &made.overwrites);
    let many = kind
        .supplies
        .iter()
        .flat_map(|made| &made.field)
        .chain(kind.written.iter().map(|own| &own.field))
        .chain(overwrites().flat_map(|own| &own.merged))
        .chain(&kind.image)
        .chain(ports);
    let single = kind.scales.iter().flat_map(|scales| scales.bounds.keys()).chain(&kind.holds_by);
    let single = single.chain(&kind.expires).chain(overwrites().flat_map(|own| &own.policy));
    (of_names(&kind.names, &root).into_iter())
        .chain(pods.flat_map(|spec| of_names(kinds::shape("pod"), &spec)))
        .chain(many.map(|fields| fields.path(&root, [])))
        .chain(single.map(|field| FieldPath::of(field)))
        .collect()
}

fn may_have(node: &Node, steps: &[Step]) -> bool {
    let Some((step, rest)) = steps.split_first() else { return true };
    let is_open = node.holds == Type::Any || node.open && node.fields().is_empty();
    node.child(step).map_or(is_open, |child| may_have(child, rest))
}

/// How many kinds have a schema. It fails on a field that no version of such a kind has.
fn kinds_held_to(crds: Vec<Crd>) -> usize {
    let schemas = Schemas::new(crds, Default::default());
    let (mut held, mut unknown) = (0, Vec::new());
    for (group, kind, about) in kinds::all() {
        let versions = ["v1", "v2", "v1beta1", "v1beta2", "v1beta3", "v1alpha1", "v1alpha2"];
        let probes = versions.iter().filter_map(|version| {
            let version = format!("{group}/{version}").trim_start_matches('/').to_owned();
            Resource::new(json!({"apiVersion": version, "kind": kind}), Origin::default())
        });
        let mut known: Vec<_> = probes.map(|probe| schemas.of("", &probe)).collect();
        known.retain(|schema| schema.namespaced.is_some());
        let is_unknown = |field: &FieldPath| {
            !known.is_empty() && known.iter().all(|schema| !may_have(&schema.root, &field.0))
        };
        let fields = fields_of(about).into_iter();
        unknown.extend(fields.filter(is_unknown).map(|field| format!("{kind} {field}")));
        held += usize::from(!known.is_empty());
    }
    assert_eq!(unknown, [""; 0]);
    held
}

#[test]
fn the_table_fits_the_bundled_schemas() {
    assert!(kinds_held_to(Vec::new()) >= 20);
}

#[test]
#[ignore = "needs a folder of CRDs in PRESYNC_TEST_CRDS"]
fn the_table_fits_real_crds() {
    let files = std::fs::read_dir(std::env::var("PRESYNC_TEST_CRDS").unwrap()).unwrap();
    let texts = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let documents = texts.flat_map(|text| manifest::parse(&text).unwrap_or_default());
    let resources = documents.filter_map(|own| Resource::new(own.to_value(), Origin::default()));
    let source = Source::Supplied(String::new());
    let crd = |own| Crd { resource: Arc::new(own), source: source.clone(), cluster: None };
    let held = kinds_held_to(resources.map(crd).collect());
    println!("{held} of {} kinds have a schema", kinds::all().count());
    assert!(held > kinds_held_to(Vec::new()));
}
