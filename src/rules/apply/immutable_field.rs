use crate::discover::Controller;
use crate::model::{Placed, SyncOptions};
use crate::predict::{DiffMode, Ground, Method};
use crate::rules::prediction::{Prediction, Refused};
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("apply/immutable-field", include_str!("immutable_field.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    // One reason to recreate an object is enough.
    change.judge_predictions(|placed, prediction| {
        let refusals = prediction.refusals(&[Ground::Immutable, Ground::LikelyImmutable]);
        refusals.into_iter().find_map(|refused| finding(placed, prediction, refused))
    })
}

fn finding(placed: Placed, prediction: &Prediction, refused: Refused) -> Option<Finding> {
    let Refused { refusal, run, in_every_mode } = refused;
    let (application, delivery) = (placed.application, run.delivery);
    let mut severity = prediction.severity(&refusal.path, in_every_mode);
    if application.policy().options.respects_ignores
        && placed.ignored(&[placed.body()]).covers(&refusal.path)
    {
        return None;
    }
    // `kubectl auth reconcile` recreates a binding. Argo CD up to 3.3 runs it before server-side apply too.
    if placed.id.group == "rbac.authorization.k8s.io"
        && !application.is_flux()
        && delivery.diff != Some(DiffMode::ServerSide)
    {
        match delivery.method {
            Method::ClientSide => return None,
            Method::ServerSide => severity = Severity::Notice,
            Method::Whole => {}
        }
    }
    if refusal.ground == Ground::LikelyImmutable
        || SyncOptions::of(&placed).force
        || application.controller == Controller::Unknown
    {
        severity = severity.min(Severity::Warning);
    }
    // What nothing in sight deploys may be parked, and then no object exists to refuse the update.
    if application.is_stray() {
        severity = Severity::Notice;
    }
    let remedy = match (placed.id.kind.as_str(), application.controller) {
        ("Deployment", _) if refusal.path.last_key() == Some("type") => {
            "Remove it from the live object first, or sync this once with `Replace=true`."
        }
        ("PersistentVolumeClaim" | "PersistentVolume", _) => {
            "Undo it, or copy the data to a new one with another name."
        }
        ("CustomResourceDefinition", _) => "Undo it, or migrate the stored objects first.",
        ("StatefulSet", _) => {
            "Undo it, or delete the StatefulSet with `--cascade=orphan` before the sync."
        }
        _ if !prediction.schema.is_built_in() => "Undo it, or give the object a new name.",
        (_, Controller::FluxKustomization) => {
            "Undo it, give the object a new name, or have it recreated with `kustomize.toolkit.fluxcd.io/force: enabled`."
        }
        (_, Controller::Argo) if delivery.diff == Some(DiffMode::ServerSide) => {
            "Undo it, give the object a new name, or delete it before the sync. `Force=true` does not help: server-side diff fails first."
        }
        (_, Controller::FluxHelmRelease) => {
            "Undo it, give the object a new name, or delete it before the upgrade."
        }
        _ => {
            "Undo it, give the object a new name, or have it recreated with `argocd.argoproj.io/sync-options: Force=true,Replace=true`."
        }
    };
    let subject = if refusal.path.is_root() {
        "the update".to_owned()
    } else {
        format!("`{}`", refusal.path)
    };
    let message = format!(
        "{}. {} already exists, and by the {} {subject} {}. {remedy}",
        placed.will_fail(severity == Severity::Error),
        placed.title(),
        prediction.authority(&refusal.path),
        refusal.problem,
    );
    Some(placed.finding(severity, Outcome::SyncFails, refusal.path.clone(), message))
}
