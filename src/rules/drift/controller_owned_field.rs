use crate::discover::Controller;
use crate::manifest::{FieldPath, ValueExt, holds_unknown};
use crate::model::{Placed, Rewrite, Role, Sought, is_marked_for_flux, kinds};
use crate::predict::{DiffMode, is_hook};
use crate::rules::outcomes::as_compared;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/controller-owned-field", include_str!("controller_owned_field.md"), check);

const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";

/// A field that git sets and `owner` rewrites.
struct Contested<'a> {
    placed: Placed<'a>,
    field: FieldPath,
    owner: String,
    /// Words in the names under which the owner manages fields.
    managers: Vec<&'static str>,
    listed: Option<Rewrite<'a>>,
}

fn check(change: &Change) -> Vec<Finding> {
    if change.scope.is_empty() {
        return Vec::new();
    }
    let alters_writers = change.alters(|own| own.overwrites().map(|_| own.digest));
    let elsewhere = change.resources().filter(|_| alters_writers).flat_map(Placed::overwritten);
    let all = change.resources().chain(elsewhere.filter(|own| !change.concerns(*own)));
    let own = all.flat_map(|placed| {
        let listed = placed.rewrites().into_iter().filter_map(move |own| listed(placed, own));
        listed.chain(aggregated_rules(placed))
    });
    scaled_replicas(change).into_iter().chain(own).filter_map(finding).collect()
}

fn scaled_replicas<'a>(change: &Change<'a>) -> Vec<Contested<'a>> {
    if !change.alters(bearing_on_replicas) && !change.resources().any(is_unjudged) {
        return Vec::new();
    }
    let scalers = kinds::all().filter(|(.., about)| about.scales.is_some());
    // An autoscaler lives beside its target.
    let places = change.namespaces();
    let scalers = scalers.flat_map(|(group, kind, _)| {
        change.after.search(places.iter().map(|own| Sought::kind(group, kind).at(*own)))
    });
    let contested = |scaler: Placed<'a>| {
        let scales = scaler.kind().scales.as_ref()?;
        let target =
            scaled_by(scaler).filter(|own| change.concerns(*own) || change.concerns(scaler))?;
        let replicas = target.body().at("spec.replicas");
        let pinned = scales.bounds.iter().all(|(field, default)| {
            let bound = scaler.body().at(field);
            holds_unknown(bound) || replicas == bound.as_i64().unwrap_or(*default)
        });
        let paused = scales.paused_by.iter().any(|key| scaler.is_marked(key));
        let parked = replicas == 0 && !scales.wakes_from_zero;
        (replicas.is_number() && !pinned && !paused && !parked)
            .then(|| replicas_of(target, scaler.title()))
    };
    scalers.filter_map(contested).collect()
}

fn replicas_of(placed: Placed, owner: String) -> Contested {
    let managers = vec!["kube-controller-manager", "keda", "k3s"];
    Contested { placed, field: FieldPath::of("spec.replicas"), owner, managers, listed: None }
}

/// What would be said of it, if anything scaled it.
fn if_scaled(placed: Placed) -> Option<Finding> {
    let has_replicas = placed.body().at("spec.replicas").is_number();
    has_replicas.then(|| finding(replicas_of(placed, String::new())))?
}

fn is_unjudged(placed: Placed) -> bool {
    if_scaled(placed).is_some_and(|own| own.gap.is_some())
}

/// While this stays, no fault is new, and the autoscalers of other applications need not be rendered.
fn bearing_on_replicas(placed: Placed) -> Option<String> {
    let replicas = placed.body().at("spec.replicas");
    match placed.kind().scales {
        Some(_) => Some(placed.digest.to_string()),
        None => if_scaled(placed).map(|own| format!("{replicas} {}", own.message)),
    }
}

/// Bare roots are only presumed to share a cluster, so there it must be the autoscaler's own.
fn scaled_by(scaler: Placed) -> Option<Placed> {
    let target = scaler.references_as(Role::Scaled).next()?.to;
    let all = scaler.snapshot.suppliers(target);
    let own = all.iter().find(|own| own.placed.application.key == scaler.application.key);
    let is_deployed = scaler.application.controller != Controller::Unknown;
    Some(own.or(all.first().filter(|_| is_deployed))?.placed)
}

fn listed<'a>(placed: Placed<'a>, rewrite: Rewrite<'a>) -> Option<Contested<'a>> {
    let application = placed.application;
    let options = &application.manifest()["metadata"]["annotations"][COMPARE_OPTIONS];
    let diff_has_webhooks = application.is_flux()
        || application.server_side_diff != Some(false)
            && options.as_str().is_some_and(|own| own.contains("IncludeMutationWebhook=true"));
    let by = &rewrite.by.name;
    (!(rewrite.is_on_admission && diff_has_webhooks)).then_some(Contested {
        placed,
        field: rewrite.fields.first()?.clone(),
        owner: rewrite.asked_by.map_or(by.clone(), |own| format!("{by} (for {})", own.title())),
        managers: rewrite.by.managers.iter().map(String::as_str).collect(),
        listed: Some(rewrite),
    })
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
        managers: vec!["aggregation", "kube-controller-manager"],
        listed: None,
    })
}

fn finding(Contested { placed, field, owner, managers, listed }: Contested) -> Option<Finding> {
    let ignored = placed.ignored(&[placed.body()]);
    // A rule for any part of it shows that someone knows, and may pick out just what the owner adds.
    let mut fields = listed.iter().flat_map(|own| &own.fields).chain([&field]);
    if is_hook(&placed)
        || placed.deliveries().is_empty()
        || fields.any(|own| ignored.touches(&as_compared(placed, own)))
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
    let does = listed.as_ref().and_then(|own| own.does).unwrap_or("rewrites it");
    let (remedy, edit) = match &listed {
        Some(Rewrite { to: Some(to), .. }) => {
            (format!("Write `{to}`"), Some(Edit::Set(field.clone(), (*to).into())))
        }
        Some(Rewrite { is_on_admission: true, .. }) => {
            ("Write the digest in git, set `mutateDigest: false` in the policy".to_owned(), None)
        }
        // A suggestion would repeat a Secret's value.
        _ => (
            "Remove it from git".to_owned(),
            (!placed.is("", "Secret")).then(|| Edit::Remove(field.clone())),
        ),
    };
    let message = format!(
        "{consequence}. Git sets `{field}` of {title}, {owner} {does}, and each sync puts git's value back. {remedy}{other_way}."
    );
    let finding = placed.finding(severity, outcome, field.clone(), message);
    Some(edit.into_iter().fold(finding, |finding, edit| finding.unsafe_fix([edit])))
}
