//! What objects take from a ResourceQuota. Each figure is the least that git shows.

use super::amounts::{self, Amount, LIMITS, REQUESTS};
use super::{Pod, Space};
use crate::manifest::{FieldPath, Value, ValueExt, holds_unknown};
use crate::model::Placed;
use crate::model::workload::{Workload, items};
use crate::predict::is_hook;
use crate::predict::server::Quantity;

const CLASS: &str = ".storageclass.storage.k8s.io/";
/// The kinds that a quota may count by their bare plural.
const COUNTED: [&str; 6] =
    ["pods", "services", "configmaps", "secrets", "resourcequotas", "replicationcontrollers"];

/// An amount that a quota counts, and a container leaves out.
pub struct Unstated {
    /// The key in the quota's `hard`.
    pub counted: String,
    /// Such as `requests.cpu`.
    pub amount: String,
    /// In the pod.
    pub field: FieldPath,
    pub container: String,
}

/// One key of a quota's `hard`, and what draws on it.
pub struct Account<'a> {
    pub name: &'a str,
    pub hard: Quantity,
    pub shares: Vec<Share<'a>>,
}

pub struct Share<'a> {
    pub placed: Placed<'a>,
    pub field: FieldPath,
    pub amount: Quantity,
    /// What one of its pods takes, if pods take it.
    pub per_pod: Option<Quantity>,
    /// It comes and goes, and need not fit together with others that do.
    pub is_passing: bool,
}

impl<'a> Account<'a> {
    pub fn excess(&self) -> i128 {
        self.used().nanos.saturating_sub(self.hard.nanos).max(0)
    }

    /// `placed` may be of another snapshot.
    pub fn share_of(&self, placed: Placed) -> Option<&Share<'a>> {
        self.shares.iter().find(|share| share.placed.key() == placed.key())
    }

    /// With the largest of what comes and goes.
    pub fn used(&self) -> Quantity {
        let passing = self.shares.iter().filter(|share| share.is_passing).map(|share| share.amount);
        passing.reduce(Quantity::max).into_iter().fold(self.lasting(), Quantity::plus)
    }

    pub fn lasting(&self) -> Quantity {
        let lasting = self.shares.iter().filter(|share| !share.is_passing);
        lasting.map(|share| share.amount).fold(self.hard.times(0), Quantity::plus)
    }
}

/// A quota on CPU or memory admits only pods that say how much they take.
pub fn unstated(quota: Placed, pod: &Value) -> Vec<Unstated> {
    let has_own =
        ["resources.requests", "resources.limits"].map(|side| !pod["spec"].at(side).is_null());
    if has_own.contains(&true)
        || pod["spec"]["resources"].is_string()
        || !covers_pod(quota.body(), pod)
    {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (at, container) in amounts::containers(pod) {
        for (counted, _) in quota.body().entries_at("spec.hard") {
            if let Some((side, resource @ ("cpu" | "memory"))) = computed(counted)
                && Amount::of(container, side, resource).is_unset()
            {
                let field = at.key("resources").key(side).key(resource);
                found.push(Unstated {
                    counted: counted.into(),
                    amount: format!("{side}.{resource}"),
                    field,
                    container: amounts::title(container),
                });
            }
        }
    }
    found
}

/// The side and resource of a pod that a key of `hard` counts.
fn computed(name: &str) -> Option<(&'static str, &str)> {
    let is_native = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    match name.split_once('.') {
        Some((LIMITS, resource)) => is_native(resource).then_some((LIMITS, resource)),
        Some((REQUESTS, resource)) => (resource != "storage").then_some((REQUESTS, resource)),
        _ => (is_native(name) || name.starts_with("hugepages-")).then_some((REQUESTS, name)),
    }
}

pub fn accounts<'a>(space: &Space<'a>, quota: Placed<'a>, pods: &[Pod<'a>]) -> Vec<Account<'a>> {
    let covered = pods.iter().filter(|pod| covers_pod(quota.body(), &pod.object));
    let covered: Vec<_> = covered.map(|pod| (pod, pod.replicas(space))).collect();
    let account = |(name, hard): (&'a str, &Value)| {
        let mut shares: Vec<_> =
            covered.iter().filter_map(|(pod, replicas)| of_pods(name, pod, *replicas)).collect();
        if scopes(quota.body()).is_empty() && !matches!(name, "pods" | "count/pods") {
            shares.extend(of_claims(space, name, pods));
            shares.extend(of_objects(space, name));
        }
        shares.retain(|share| share.amount.nanos > 0);
        Some(Account { name, hard: Quantity::of(hard)?, shares })
    };
    quota.body().entries_at("spec.hard").into_iter().filter_map(account).collect()
}

fn of_pods<'a>(name: &str, pod: &Pod<'a>, replicas: i64) -> Option<Share<'a>> {
    let (each, field) = match computed(name) {
        Some((side, resource)) => {
            let largest = amounts::containers(&pod.object).max_by_key(|(_, own)| {
                Amount::of(own, side, resource).known().map(|own| own.nanos)
            });
            let field = pod.written_at(&largest?.0.key("resources").key(side).key(resource));
            (Amount::of_pod(&pod.object["spec"], side, resource).known()?, field)
        }
        None if matches!(name, "pods" | "count/pods") => {
            (Quantity::count(1), FieldPath::of("spec.replicas"))
        }
        None => return None,
    };
    let ends = matches!(pod.object.str_at("spec.restartPolicy"), Some("Never" | "OnFailure"));
    let is_passing =
        is_hook(&pod.maker) || ends || !pod.is_bare() && !Workload::of(pod.maker)?.is_lasting();
    let amount = each.times(replicas);
    Some(Share { placed: pod.maker, field, amount, per_pod: Some(each), is_passing })
}

/// Whether a rollout starts a new pod before it stops any old one.
pub fn must_surge<'a>(space: &Space<'a>, placed: Placed<'a>) -> bool {
    let strategy = placed.body().at("spec.strategy");
    let replicas = Pod::of(space, placed).map_or(0, |pod| pod.replicas(space));
    let unavailable = match strategy.at("rollingUpdate.maxUnavailable") {
        Value::Null => Some(replicas / 4),
        Value::String(share) => share
            .trim_end_matches('%')
            .parse()
            .ok()
            .map(|own: i64| replicas.saturating_mul(own) / 100),
        number => number.as_i64(),
    };
    let surges = strategy
        .text_at("rollingUpdate.maxSurge")
        .is_none_or(|own| own.trim_end_matches('%') != "0");
    placed.is("apps", "Deployment")
        && strategy["type"] != "Recreate"
        && surges
        && unavailable == Some(0)
}

/// The claims that an object is or makes: where the spec of each stands, and that spec.
pub fn claims(placed: Placed<'_>) -> Vec<(FieldPath, &Value)> {
    let all = match placed.is("", "PersistentVolumeClaim") {
        true => vec![(FieldPath::default(), placed.body())],
        false if placed.is("apps", "StatefulSet") => {
            items(placed.body(), &FieldPath::default(), "spec.volumeClaimTemplates")
        }
        false => Vec::new(),
    };
    all.into_iter().map(|(at, claim)| (at.key("spec"), &claim["spec"])).collect()
}

fn of_claims<'a>(space: &Space<'a>, name: &str, pods: &[Pod<'a>]) -> Vec<Share<'a>> {
    let (class, what) =
        name.split_once(CLASS).map_or((None, name), |(class, what)| (Some(class), what));
    if !matches!(
        what,
        "requests.storage" | "persistentvolumeclaims" | "count/persistentvolumeclaims"
    ) {
        return Vec::new();
    }
    let written = space.of_kind("", "PersistentVolumeClaim");
    let share = |(placed, copies): (Placed<'a>, i64)| {
        let of_class = claims(placed)
            .into_iter()
            .filter(|(_, spec)| class.is_none_or(|class| spec["storageClassName"] == class));
        let amounts = of_class.filter_map(|(at, spec)| {
            // A StatefulSet takes over the claims that already have its names.
            let name = at.parent()?.get(placed.body())?.str_at("metadata.name").unwrap_or_default();
            let stem = format!("{name}-{}-", placed.id.name);
            let is_taken =
                |own: &&Placed| placed.id.kind == "StatefulSet" && own.id.name.starts_with(&stem);
            let copies = copies - i64::try_from(written.iter().filter(is_taken).count()).ok()?;
            let each = match what {
                "requests.storage" => Amount::of(spec, REQUESTS, "storage").known()?,
                _ => Quantity::count(1),
            };
            Some((at.join("resources.requests.storage"), each.times(copies.max(0))))
        });
        let (field, amount) = amounts.reduce(|(field, sum), (_, own)| (field, sum.plus(own)))?;
        Some(Share { placed, field, amount, per_pod: None, is_passing: is_hook(&placed) })
    };
    let sets = pods
        .iter()
        .filter(|pod| pod.maker.id.kind == "StatefulSet")
        .map(|pod| (pod.maker, pod.replicas(space)));
    written.iter().map(|claim| (*claim, 1)).chain(sets).filter_map(share).collect()
}

fn of_objects<'a>(space: &Space<'a>, name: &str) -> Vec<Share<'a>> {
    let (plural, group) = match name.strip_prefix("count/") {
        Some("persistentvolumeclaims") => return Vec::new(),
        Some(counted) => counted.split_once('.').unwrap_or((counted, "")),
        None if name.starts_with("services.") => ("services", ""),
        None if COUNTED.contains(&name) => (name, ""),
        None => return Vec::new(),
    };
    let share = |placed: Placed<'a>| {
        let spec = || &placed.body()["spec"];
        let (field, count) = match name {
            "services.loadbalancers" => {
                ("spec.type", usize::from(spec()["type"] == "LoadBalancer"))
            }
            "services.nodeports" => ("spec.type", node_ports(spec())),
            _ => ("metadata.name", usize::from(!name.starts_with("services."))),
        };
        let amount = Quantity::count(1).times(i64::try_from(count).ok()?);
        Some(Share {
            placed,
            field: FieldPath::of(field),
            amount,
            per_pod: None,
            is_passing: is_hook(&placed),
        })
    };
    let is_counted =
        |placed: &Placed| placed.id.group == group && space.cluster.plural(placed) == plural;
    space.objects(is_counted).into_iter().filter_map(share).collect()
}

fn node_ports(service: &Value) -> usize {
    let (ports, allocates) = (service.items_at("ports"), &service["allocateLoadBalancerNodePorts"]);
    match service.str_at("type") {
        Some("NodePort") => ports.len(),
        Some("LoadBalancer") if allocates.is_null() || allocates == true => ports.len(),
        Some("LoadBalancer") => {
            ports.iter().filter(|port| port["nodePort"].as_i64() > Some(0)).count()
        }
        _ => 0,
    }
}

/// Each as a name, an operator and values.
fn scopes(quota: &Value) -> Vec<(&str, &str, Vec<&str>)> {
    let plain =
        quota.strings_at("spec.scopes").into_iter().map(|name| (name, "Exists", Vec::new()));
    let selected = quota.items_at("spec.scopeSelector.matchExpressions").iter().map(|own| {
        let text = |key| own.str_at(key).unwrap_or_default();
        (text("scopeName"), text("operator"), own.strings_at("values"))
    });
    let is_open =
        ["spec.scopes", "spec.scopeSelector"].iter().any(|key| holds_unknown(quota.at(key)));
    plain.chain(selected).chain(is_open.then(Default::default)).collect()
}

/// False also where that is not known.
fn covers_pod(quota: &Value, pod: &Value) -> bool {
    let spec = &pod["spec"];
    let (deadline, class) = (&spec["activeDeadlineSeconds"], &spec["priorityClassName"]);
    let amounts = |of: fn(&Value, &str, &str) -> Amount| {
        let all = [REQUESTS, LIMITS].map(|side| ["cpu", "memory"].map(|name| of(spec, side, name)));
        all.into_iter().flatten()
    };
    let holds = |(name, operator, values): (&str, &str, Vec<&str>)| match (name, operator) {
        ("Terminating", _) => deadline.is_number(),
        ("NotTerminating", _) => deadline.is_null(),
        ("BestEffort", _) => amounts(Amount::of_pod)
            .all(|own| own.is_unset() || own.known().is_some_and(|own| own.nanos == 0)),
        // Beside `resources` of the pod's own, even empty ones, some releases pass over its containers'.
        ("NotBestEffort", _) if !spec["resources"].is_null() => {
            amounts(Amount::of).filter_map(Amount::known).any(|own| own.nanos > 0)
        }
        ("NotBestEffort", _) => {
            amounts(Amount::of_pod).filter_map(Amount::known).any(|own| own.nanos > 0)
        }
        ("PriorityClass", _) if holds_unknown(class) => false,
        ("PriorityClass", "Exists") => class.is_string(),
        ("PriorityClass", "DoesNotExist") => class.is_null(),
        ("PriorityClass", "In") => values.iter().any(|own| class == own),
        ("PriorityClass", "NotIn") => values.iter().all(|own| class != own),
        ("CrossNamespacePodAffinity", _) => {
            FieldPath::leaves(&spec["affinity"]).iter().any(|(field, _)| {
                let mut keys = std::iter::successors(Some(field.clone()), FieldPath::parent);
                keys.any(|field| {
                    matches!(field.last_key(), Some("namespaces" | "namespaceSelector"))
                })
            })
        }
        _ => false,
    };
    scopes(quota).into_iter().all(holds)
}
