//! What a workload has or lacks, and the words in which a doc says so.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::discover::Application;
use crate::manifest::{Value, ValueExt};
use crate::model::workload::Workload;
use crate::model::{Placed, Role, Snapshot};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    /// Completes "gives it …".
    pub called: &'static str,
    /// Each completes "it is …", "it has …" or "it does …".
    pub phrases: &'static [&'static str],
    /// Words that a denial may add and still be wrong.
    pub reach: &'static str,
}

const fn feature(called: &'static str, phrases: &'static [&'static str]) -> Feature {
    Feature { called, phrases, reach: "" }
}

const WAY_IN: Feature = Feature {
    reach: "exposed reachable outside externally cluster",
    ..feature("a way in from outside the cluster", &["exposed", "reachable", "externally"])
};
const PUBLIC: Feature = Feature {
    reach: "exposed reachable outside internet public publicly endpoint",
    ..feature("a public address", &["exposed", "reachable", "accessible", "public", "publicly"])
};
const INGRESS: Feature = feature("an Ingress", &["ingress"]);
const MONITOR: Feature =
    Feature { reach: "prometheus", ..feature("a monitor", &["monitored", "scraped"]) };
const NETWORK_POLICY: Feature = feature("a NetworkPolicy", &["networkpolicy", "network policy"]);
const BUDGET: Feature =
    feature("a PodDisruptionBudget", &["poddisruptionbudget", "pdb", "disruption budget"]);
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

/// A feature of the workload, Service or application with this name.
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
            let names = own.into_iter().chain(served_by(placed));
            all.extend(names.map(|name| (Held { cluster, namespace, name, feature }, placed)));
        }
    }
    all
}

/// All that `held` reads of a resource, whether that provides a feature or is selected by one that does.
pub fn bearing(placed: Placed) -> Option<String> {
    let features = provided_by(placed);
    match Workload::of(placed) {
        Some(workload) => {
            let served = Vec::from_iter(named_by(placed));
            Some(format!("{features:?} {} {served:?}", workload.labels()))
        }
        None if features.is_empty() && !placed.is("", "Service") => None,
        None => Some(placed.digest.to_string()),
    }
}

fn provided_by(placed: Placed) -> Vec<&'static Feature> {
    let way_in = || {
        // A load balancer or gateway may be a private one, so only one that does not say so is public.
        let says_so =
            |text: &str| ["internal", "private", "tailscale"].iter().any(|own| text.contains(own));
        if placed.body().has_text(&says_so) { vec![&WAY_IN] } else { vec![&WAY_IN, &PUBLIC] }
    };
    match placed.id.kind.as_str() {
        "Service" if placed.body().at("spec.type") == "LoadBalancer" => way_in(),
        "HTTPRoute" | "Route" | "IngressRoute" => way_in(),
        "Ingress" => [way_in(), vec![&INGRESS]].concat(),
        "ServiceMonitor" | "PodMonitor" => vec![&MONITOR],
        "NetworkPolicy" => vec![&NETWORK_POLICY],
        "PodDisruptionBudget" => vec![&BUDGET],
        "HorizontalPodAutoscaler" | "ScaledObject" => vec![&AUTOSCALER],
        _ => Workload::of(placed).map(of_pods).unwrap_or_default(),
    }
}

/// The names of what it scales, routes to or selects.
fn served_by(placed: Placed<'_>) -> impl Iterator<Item = &str> {
    let selected = placed.selected().into_iter().flatten();
    named_by(placed).chain(selected.map(|own| own.key().name))
}

fn named_by(placed: Placed<'_>) -> impl Iterator<Item = &str> {
    let named = placed.references().into_iter();
    named.filter(|own| own.role == Role::Scaled || own.to.is("", "Service")).map(|own| own.to.name)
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
