//! The model against a real API server. It compares stored objects, which the command line does not show, so it
//! lives inside the crate. `docs/predictions.md` has the method and the figures.

#[path = "../../tests/it/engine/cluster.rs"]
mod cluster;
#[path = "../../tests/it/engine/generate.rs"]
pub(super) mod generate;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use self::cluster::Cluster;
use self::generate::{Generator, Sample, crds, setting};
use super::{Admission, Ground, Method, admit};
use crate::manifest::{FieldPath, Origin, Resource};
use crate::schema::{Crd, Schemas, Source};

#[test]
fn a_slice_of_objects_fares_as_on_a_real_api_server() {
    compare(400, [995, 985]);
}

#[test]
#[ignore = "long"]
fn thousands_of_objects_fare_as_on_a_real_api_server() {
    compare(setting("PRESYNC_TEST_COUNT", 6000), [994, 986]);
}

#[derive(Debug, Default)]
struct Tally {
    sent: usize,
    refused: usize,
    missed_refusals: usize,
    stored_differently: usize,
    false_refusals: usize,
}

/// `least` is the agreement in thousandths, on custom resources and on built-in kinds.
fn compare(count: u64, least: [usize; 2]) {
    let (crds, cluster) = (crds(), Cluster::start());
    cluster.install(&crds);
    let schemas = schemas(&crds);
    let mut generator = Generator::new(setting("PRESYNC_TEST_SEED", 1), crds);
    let (mut custom, mut built_in) = (Tally::default(), Tally::default());
    for number in 0..count {
        let mut sample = generator.sample(&format!("case-{number}"));
        let way = generator.below(3);
        let method = if way == 0 { Method::Whole } else { Method::ServerSide };
        let previous = (way == 2 && send(&cluster, &sample, method, "").is_ok())
            .then(|| sample.object.clone());
        if previous.is_some() && sample.object["kind"] == "CustomResourceDefinition" {
            // Its kind can be changed until it is established.
            let path = format!(
                "{}/{}",
                sample.collection,
                sample.object["metadata"]["name"].as_str().unwrap()
            );
            cluster::wait_for(10, || {
                cluster
                    .get(&path)
                    .ok()
                    .filter(|crd| crd["status"]["conditions"][1]["status"] == "True")
            });
        }
        for _ in 0..generator.below(3).max(usize::from(previous.is_some())) {
            generator.mutate(&mut sample.object);
        }
        let real = send(&cluster, &sample, method, "&dryRun=All");
        let schema = schemas.of("", &resource(&sample.object));
        let model = admit(&schema, &sample.object, previous.as_ref(), method);
        let tally = if schema.is_built_in() { &mut built_in } else { &mut custom };
        if let Some(disagreement) = tally.count(real, &model, previous.is_some()) {
            println!(
                "{disagreement}\n  {method:?}, from {}\n  {}",
                previous.unwrap_or_default(),
                sample.object
            );
        }
    }
    println!("custom resources: {custom:?}\nbuilt-in kinds: {built_in:?}");
    for (tally, permille) in [custom, built_in].into_iter().zip(least) {
        assert_eq!(tally.false_refusals, 0);
        assert!(
            (tally.missed_refusals + tally.stored_differently) * 1000
                <= tally.sent * (1000 - permille),
            "agreement is below {permille} in 1,000"
        );
        assert!(
            tally.refused * 10 > tally.sent && tally.refused * 10 < tally.sent * 9,
            "the objects are too alike to show anything"
        );
    }
}

impl Tally {
    fn count(
        &mut self,
        real: Result<Value, String>,
        model: &Admission,
        is_update: bool,
    ) -> Option<String> {
        self.sent += 1;
        self.refused += usize::from(real.is_err());
        match (
            real,
            model.refusals.iter().find(|refusal| {
                !matches!(refusal.ground, Ground::LikelyImmutable | Ground::NextSync)
            }),
        ) {
            (Err(_), Some(_)) => None,
            (Err(reason), None) => {
                self.missed_refusals += 1;
                Some(format!("missed: {reason}"))
            }
            (Ok(_), Some(refusal)) => {
                self.false_refusals += 1;
                Some(format!("false refusal: {} {}", refusal.path, refusal.problem))
            }
            // The model does not keep what earlier versions left in the live object.
            (Ok(_), None) if is_update => None,
            (Ok(stored), None) => {
                let (real, model) = (comparable(&stored), comparable(&model.stored));
                let field = real
                    .keys()
                    .chain(model.keys())
                    .find(|field| real.get(*field) != model.get(*field))?;
                self.stored_differently += 1;
                Some(format!(
                    "stored differently: {} {field} is {:?}, not {:?}",
                    stored["kind"],
                    real.get(field),
                    model.get(field)
                ))
            }
        }
    }
}

/// The leaves of an object, less what the server allocates or keeps for its own books.
fn comparable(object: &Value) -> BTreeMap<String, Value> {
    let ids =
        ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "namespace"]
            .map(|key| format!("metadata.{key}"));
    let is_assigned = |field: &str| {
        let has = |words: &[&str]| words.iter().any(|word| field.contains(word));
        field.starts_with("status")
            || ids.iter().any(|id| field.starts_with(id))
            || object["kind"] == "Service" && has(&["clusterIP", "ipFamil", "odePort"])
            || object["kind"] == "Job" && has(&["metadata", "spec.selector"])
            || object["kind"] == "DaemonSet" && has(&["metadata.annotations"])
    };
    let leaves = FieldPath::leaves(object)
        .into_iter()
        .map(|(field, value)| (field.to_string(), value.clone()));
    // Go writes an empty list as null.
    leaves
        .filter(|(field, value)| {
            !is_assigned(field)
                && (!value.is_null()
                    || object["apiVersion"]
                        .as_str()
                        .is_some_and(|version| version.contains("example.com")))
        })
        .collect()
}

fn send(
    cluster: &Cluster,
    Sample { object, collection }: &Sample,
    method: Method,
    more: &str,
) -> Result<Value, String> {
    match (method, object["metadata"]["name"].as_str()) {
        (Method::ServerSide, Some(name)) => {
            let path = format!("{collection}/{name}?fieldManager=test&force=true{more}");
            cluster.send(reqwest::Method::PATCH, &path, "application/apply-patch+yaml", object)
        }
        _ => cluster.create(&format!("{collection}?fieldManager=test{more}"), object),
    }
}

fn resource(object: &Value) -> Resource {
    Resource::new(object.clone(), Origin::default()).unwrap()
}

fn schemas(crds: &[Value]) -> Schemas {
    let crd = |crd| Crd {
        resource: Arc::new(resource(crd)),
        source: Source::Supplied("the test".into()),
        cluster: None,
    };
    Schemas::new(crds.iter().map(crd).collect(), BTreeMap::new())
}
