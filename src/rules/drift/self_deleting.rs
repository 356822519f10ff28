use crate::discover::Controller;
use crate::manifest::{FieldPath, holds_unknown};
use crate::model::Placed;
use crate::predict::is_hook;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};

pub const RULE: Rule = Rule::new("drift/self-deleting", include_str!("self_deleting.md"), check);

/// Kyverno deletes an object of any kind that has this label.
const TIME_TO_LIVE: &str = "cleanup.kyverno.io/ttl";

fn check(change: &Change) -> Vec<Finding> {
    change.resources().filter_map(finding).collect()
}

fn finding(placed: Placed) -> Option<Finding> {
    let own = placed.kind().expires.iter().map(|field| FieldPath::of(field));
    let field = own.chain([FieldPath::of("metadata.labels").key(TIME_TO_LIVE)]).find(|field| {
        field.get(placed.body()).is_some_and(|time| !time.is_null() && !holds_unknown(time))
    })?;
    let (application, title) = (placed.application, placed.title());
    let is_tracked = application.controller == Controller::FluxKustomization || !is_hook(&placed);
    if !is_tracked || placed.deliveries().is_empty() || placed.body()["spec"]["suspend"] == true {
        return None;
    }
    let as_a_hook = "Remove the field, or make it a hook with `argocd.argoproj.io/hook`.";
    let again = format!("{title} will be created again and again");
    let (severity, outcome, consequence, then) = match (
        application.controller,
        application.policy().heals,
    ) {
        (Controller::Argo, true) => (
            Severity::Warning,
            Outcome::OutOfSync,
            again,
            format!("self-heal brings it back. {as_a_hook}"),
        ),
        (Controller::Argo, false) => {
            let then = format!("Argo CD then misses it until a sync brings it back. {as_a_hook}");
            (
                Severity::Warning,
                Outcome::OutOfSync,
                format!("`{}` will keep going OutOfSync", application.name),
                then,
            )
        }
        (Controller::Unknown, _) => {
            let then = "a controller that tracks it brings it back.".to_owned();
            (
                Severity::Notice,
                Outcome::OutOfSync,
                format!("{title} may be created again and again"),
                then,
            )
        }
        (_, true) => {
            let then = "Flux brings it back when it next reconciles. Remove the field if it should run once.";
            (Severity::Notice, Outcome::Runtime, again, then.to_owned())
        }
        (_, false) => return None,
    };
    let message = format!("{consequence}. `{field}` has it deleted, and {then}");
    Some(
        placed.finding(severity, outcome, field.clone(), message).unsafe_fix([Edit::Remove(field)]),
    )
}
