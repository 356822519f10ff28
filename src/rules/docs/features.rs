//! What a workload has or lacks, and the words in which a doc says so.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::{Value, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Placed, Snapshot};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    /// Completes "gives it …".
    pub called: &'static str,
    /// Each completes "it is …", "it has …" or "it does …".
    pub phrases: &'static [&'static str],
}

const fn feature(called: &'static str, phrases: &'static [&'static str]) -> Feature {
    Feature { called, phrases }
}

const AUTOSCALER: Feature = feature(
    "an autoscaler",
    &["autoscaled", "auto-scaled", "autoscaler", "hpa", "horizontalpodautoscaler"],
);
const CPU_LIMIT: Feature = feature("a CPU limit", &["cpu limit"]);
const MEMORY_LIMIT: Feature = feature("a memory limit", &["memory limit"]);
const STORAGE: Feature = feature("a persistent volume", &["persistent", "persistence", "pvc"]);
const ROOT: Feature = feature("the root user", &["run as root"]);
const PRIVILEGE: Feature = feature("a privileged container", &["privileged", "run privileged"]);
const HOST_NETWORK: Feature = feature("the host's network", &["host network", "hostnetwork"]);
const SUSPENSION: Feature = feature("`suspend: true`", &["suspended"]);

/// A feature of the workload or application with this name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Held<'a> {
    cluster: &'a str,
    namespace: &'a str,
    pub name: &'a str,
    pub feature: &'static Feature,
}

/// All that the applications hold, each with the object that provides it.
pub fn held<'a>(
    snapshot: &'a Snapshot,
    applications: Vec<&'a Arc<Application>>,
) -> BTreeMap<Held<'a>, Placed<'a>> {
    let mut all = BTreeMap::new();
    for placed in
        applications.into_iter().flat_map(|application| snapshot.resources_of(application))
    {
        let (cluster, namespace) = (placed.application.cluster.as_str(), placed.namespace());
        for feature in provided_by(placed) {
            let own = [placed.resource.id.name.as_str(), &placed.application.name];
            let names = own.into_iter().chain(placed.body().str_at("spec.scaleTargetRef.name"));
            all.extend(names.map(|name| (Held { cluster, namespace, name, feature }, placed)));
        }
    }
    all
}

fn provided_by(placed: Placed) -> Vec<&'static Feature> {
    match placed.id.kind.as_str() {
        "HorizontalPodAutoscaler" | "ScaledObject" => vec![&AUTOSCALER],
        _ => Workload::of(placed).map(of_pods).unwrap_or_default(),
    }
}

fn of_pods(workload: Workload) -> Vec<&'static Feature> {
    let (spec, pod) = (&workload.placed.body()["spec"], &workload.template()["spec"]);
    let any_container = |test: fn(&Value) -> bool| pod.items_at("containers").iter().any(test);
    let is_root = |holder: &Value| *holder.at("securityContext.runAsUser") == 0;
    let has_claim = !spec.items_at("volumeClaimTemplates").is_empty()
        || pod.items_at("volumes").iter().any(|volume| volume["persistentVolumeClaim"].is_object());
    let features = [
        (&CPU_LIMIT, any_container(|one| !one.at("resources.limits.cpu").is_null())),
        (&MEMORY_LIMIT, any_container(|one| !one.at("resources.limits.memory").is_null())),
        (&PRIVILEGE, any_container(|one| one.is_true_at("securityContext.privileged"))),
        (&ROOT, is_root(pod) || any_container(is_root)),
        (&STORAGE, has_claim),
        (&HOST_NETWORK, pod.is_true_at("hostNetwork")),
        (&SUSPENSION, spec.is_true_at("suspend")),
    ];
    features.into_iter().filter_map(|(feature, has)| has.then_some(feature)).collect()
}
