use crate::discover::Controller;
use crate::manifest::{FieldPath, ValueExt, holds_unknown};
use crate::model::{Lookup, Placed, Role, is_marked_for_flux, kinds};
use crate::predict::{DiffMode, is_hook};
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/controller-owned-field", include_str!("controller_owned_field.md"), check);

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
    let scalers = kinds::all().filter(|(.., about)| about.scales.is_some());
    let scalers = scalers.flat_map(|(group, kind, _)| change.after.of_kind(group, kind));
    let contested = |scaler: Placed<'a>| {
        let scales = scaler.kind().scales.as_ref()?;
        let target =
            scaled_by(scaler).filter(|own| change.concerns(*own) || change.concerns(scaler))?;
        let replicas = target.body().at("spec.replicas");
        let pinned = scales.bounds.iter().all(|(field, default)| {
            let bound = scaler.body().at(field);
            holds_unknown(bound) || replicas == bound.as_i64().unwrap_or(*default)
        });
        let paused = scales.paused_by.iter().any(|key| is_on(scaler, key));
        let parked = replicas == 0 && !scales.wakes_from_zero;
        (replicas.is_number() && !pinned && !paused && !parked).then(|| Contested {
            placed: target,
            field: FieldPath::of("spec.replicas"),
            owner: scaler.title(),
            managers: &["kube-controller-manager", "keda", "k3s"],
        })
    };
    scalers.filter_map(contested).collect()
}

/// Bare roots are only presumed to share a cluster, so there it must be the autoscaler's own.
fn scaled_by(scaler: Placed) -> Option<Placed> {
    let target = scaler.references_as(Role::Scaled).next()?.to;
    let Lookup::Found(all) = scaler.snapshot.resolve(target) else { return None };
    let own = all.iter().find(|own| own.placed.application.key == scaler.application.key);
    let is_deployed = scaler.application.controller != Controller::Unknown;
    Some(own.or(all.first().filter(|_| is_deployed))?.placed)
}

fn is_on(placed: Placed, annotation: &str) -> bool {
    placed.annotation(annotation).is_some_and(|value| value != "false")
}

fn injected_bundle(placed: Placed) -> Option<Contested> {
    let mut bundles = placed.kind().bundle.as_ref()?.of(placed.body()).into_iter();
    let (_, owner) = kinds::TABLE.injectors.iter().find(|(key, _)| is_on(placed, key))?;
    let (field, _) = bundles.find(|(_, bundle)| bundle.is_string() && !holds_unknown(bundle))?;
    Some(Contested { placed, field, owner: owner.clone(), managers: &["cainjector", "service-ca"] })
}

fn aggregated_rules(placed: Placed) -> Option<Contested> {
    if !placed.is("rbac.authorization.k8s.io", "ClusterRole")
        || !placed.body()["aggregationRule"].is_object()
    {
        return None;
    }
    let is_ignored =
        !placed.application.is_flux() && placed.application.argo.ignores_aggregated_roles();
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
    let is_fought = match application.controller {
        Controller::FluxKustomization => !is_marked_for_flux(&placed, "ssa", "IfNotPresent"),
        _ => application.policy().heals,
    };
    let drifts = |verb| format!("`{}` {verb} keep going OutOfSync", application.name);
    let (severity, outcome, consequence) = match application.controller {
        Controller::Argo => (Severity::Warning, Outcome::OutOfSync, drifts("will")),
        Controller::Unknown => (Severity::Notice, Outcome::OutOfSync, drifts("may")),
        _ => is_fought.then_some((Severity::Warning, Outcome::Runtime, fight))?,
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
        placed.finding(severity, outcome, field.clone(), message).unsafe_fix([Edit::Remove(field)]),
    )
}
