use crate::discover::Controller;
use crate::manifest::{FieldPath, ValueExt, holds_unknown, parse_value};
use crate::model::Placed;
use crate::predict::{DiffMode, is_hook};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/controller-owned-field", include_str!("controller_owned_field.md"), check);

/// The fields for the least and the most replicas, with their defaults.
type Bounds = [(&'static str, i64); 2];

const AUTOSCALERS: [(&str, &str, Bounds); 2] = [
    ("autoscaling", "HorizontalPodAutoscaler", [("spec.minReplicas", 1), ("spec.maxReplicas", 1)]),
    ("keda.sh", "ScaledObject", [("spec.minReplicaCount", 0), ("spec.maxReplicaCount", 100)]),
];
const INJECTORS: [(&str, &str); 4] = [
    ("cert-manager.io/inject-ca-from", "cert-manager"),
    ("cert-manager.io/inject-ca-from-secret", "cert-manager"),
    ("cert-manager.io/inject-apiserver-ca", "cert-manager"),
    ("service.beta.openshift.io/inject-cabundle", "OpenShift's service CA"),
];

/// A field that git sets and `owner` rewrites.
struct Contested<'a> {
    placed: Placed<'a>,
    field: FieldPath,
    owner: String,
    /// Words in the names under which the owner manages fields.
    managers: &'static [&'static str],
}

fn check(change: &Change) -> Vec<Finding> {
    let own = change
        .resources()
        .flat_map(|placed| injected_bundle(placed).into_iter().chain(aggregated_rules(placed)));
    scaled_replicas(change).into_iter().chain(own).filter_map(finding).collect()
}

fn scaled_replicas<'a>(change: &Change<'a>) -> Vec<Contested<'a>> {
    let in_scope = |placed: Placed| change.scope.contains(&placed.application.key);
    let mut found = Vec::new();
    for (group, kind, bounds) in AUTOSCALERS {
        for scaler in change.after.of_kind(group, kind) {
            let Some(target) =
                target_of(scaler).filter(|target| in_scope(*target) || in_scope(scaler))
            else {
                continue;
            };
            let replicas = target.body().at("spec.replicas");
            let pinned = bounds.iter().all(|(field, default)| {
                let bound = scaler.body().at(field);
                holds_unknown(bound) || replicas == bound.as_i64().unwrap_or(*default)
            });
            let paused = ["autoscaling.keda.sh/paused", "autoscaling.keda.sh/paused-replicas"]
                .iter()
                .any(|key| scaler.annotation(key).is_some_and(|value| value != "false"));
            // An autoscaler leaves a workload at zero alone; KEDA does not.
            let parked = replicas == 0 && group == "autoscaling";
            if replicas.is_number() && !pinned && !paused && !parked {
                found.push(Contested {
                    placed: target,
                    field: FieldPath::of("spec.replicas"),
                    owner: scaler.title(),
                    managers: &["kube-controller-manager", "keda", "k3s"],
                });
            }
        }
    }
    found
}

fn target_of(scaler: Placed) -> Option<Placed> {
    let target = scaler.body().at("spec.scaleTargetRef");
    let group = target
        .str_at("apiVersion")
        .and_then(|version| version.split_once('/'))
        .map_or("apps", |(group, _)| group);
    let (kind, name) = (target.str_at("kind").unwrap_or("Deployment"), target.str_at("name")?);
    let is_target = |placed: &Placed| {
        placed.id.name == name && placed.is(group, kind) && placed.namespace() == scaler.namespace()
    };
    let elsewhere =
        || scaler.snapshot.find(&scaler.application.cluster, group, kind, scaler.namespace(), name);
    let is_deployed = scaler.application.controller != Controller::Unknown;
    scaler
        .snapshot
        .resources_of(scaler.application)
        .find(is_target)
        .or_else(|| elsewhere().filter(|_| is_deployed))
}

fn injected_bundle(placed: Placed) -> Option<Contested> {
    let fields = match placed.id.kind.as_str() {
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            (0..placed.body().items_at("webhooks").len())
                .map(|index| FieldPath::of("webhooks").index(index).join("clientConfig.caBundle"))
                .collect()
        }
        "CustomResourceDefinition" => {
            vec![FieldPath::of("spec.conversion.webhook.clientConfig.caBundle")]
        }
        "APIService" => vec![FieldPath::of("spec.caBundle")],
        _ => return None,
    };
    let (_, owner) = INJECTORS
        .iter()
        .find(|(key, _)| placed.annotation(key).is_some_and(|value| value != "false"))?;
    let field = fields.into_iter().find(|field| {
        field.get(placed.body()).is_some_and(|bundle| bundle.is_string() && !holds_unknown(bundle))
    })?;
    Some(Contested {
        placed,
        field,
        owner: (*owner).to_owned(),
        managers: &["cainjector", "service-ca"],
    })
}

fn aggregated_rules(placed: Placed) -> Option<Contested> {
    if !placed.is("rbac.authorization.k8s.io", "ClusterRole")
        || !placed.body()["aggregationRule"].is_object()
    {
        return None;
    }
    let options = placed
        .application
        .argo
        .config
        .get("resource.compareoptions")
        .and_then(|text| parse_value(text).ok());
    let is_ignored = !placed.application.is_flux()
        && options.is_some_and(|options| options.is_true_at("ignoreAggregatedRoles"));
    // A dry run of an empty list leaves the controller's rules in place.
    let dry_runs =
        placed.deliveries().iter().any(|delivery| delivery.diff == Some(DiffMode::ServerSide));
    let rules = placed.body()["rules"]
        .as_array()
        .filter(|rules| !(is_ignored || rules.is_empty() && dry_runs));
    rules.map(|_| Contested {
        placed,
        field: FieldPath::of("rules"),
        owner: "Kubernetes' role aggregation".to_owned(),
        managers: &["aggregation", "kube-controller-manager"],
    })
}

fn finding(Contested { placed, field, owner, managers }: Contested) -> Option<Finding> {
    let ignored = placed.ignored(&[placed.body()]);
    if is_hook(&placed)
        || placed.deliveries().is_empty()
        || ignored.covers(&field)
        || ignored.trusts(|manager| managers.iter().any(|word| manager.contains(word)))
    {
        return placed.unjudged(&ignored);
    }
    let (application, title) = (placed.application, placed.title());
    let fight = format!("Flux and {owner} will keep undoing each other");
    let (severity, outcome, consequence) = match application.controller {
        Controller::Argo => (
            Severity::Warning,
            Outcome::OutOfSync,
            format!("`{}` will keep going OutOfSync", application.name),
        ),
        Controller::Unknown => (
            Severity::Notice,
            Outcome::OutOfSync,
            format!("`{}` may keep going OutOfSync", application.name),
        ),
        Controller::FluxKustomization
            if placed.annotation("kustomize.toolkit.fluxcd.io/ssa").is_none() =>
        {
            (Severity::Warning, Outcome::Runtime, fight)
        }
        Controller::FluxHelmRelease
            if application.manifest().at("spec.driftDetection.mode") == "enabled" =>
        {
            (Severity::Warning, Outcome::Runtime, fight)
        }
        _ => return None,
    };
    let other_way = if application.is_flux() {
        ""
    } else {
        ", or list it in `ignoreDifferences` and set `RespectIgnoreDifferences=true`"
    };
    let message = format!(
        "{consequence}. Git sets `{field}` of {title}, {owner} rewrites it, and each sync puts git's value back. Remove it from git{other_way}."
    );
    Some(
        Finding::new(severity, outcome, placed.place(field.clone()), message)
            .unsafe_fix([Edit::Remove(field)]),
    )
}
