use crate::discover::Controller;
use crate::manifest::FieldPath;
use crate::model::Placed;
use crate::rules::outcomes::as_compared;
use crate::rules::{Change, Finding, Outcome, Rule, Severity};

pub const RULE: Rule =
    Rule::new("drift/unstable-render", include_str!("unstable_render.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications().filter(|application| !application.is_flux()) {
        let mut drifting = Vec::new();
        for placed in change.after.resources_of(application).filter(is_unstable_and_compared) {
            let ignored = placed.ignored(&[placed.body()]);
            let is_compared = |field: &&FieldPath| !ignored.covers(&as_compared(placed, field));
            drifting.extend(
                placed.unstable.iter().find(is_compared).map(|field| (placed, field.clone())),
            );
            findings.extend(placed.unjudged(&ignored));
        }
        // A checksum of a random Secret, or the CA of a random certificate, only echoes that Secret.
        let is_echo = |field: &FieldPath| {
            field.last_key().is_some_and(|key| key.contains("checksum") || key == "caBundle")
        };
        let has_cause = drifting.iter().any(|(_, field)| !is_echo(field));
        findings.extend(
            drifting
                .into_iter()
                .filter(|(_, field)| !has_cause || !is_echo(field))
                .map(|(placed, field)| finding(placed, field)),
        );
    }
    findings
}

fn is_unstable_and_compared(placed: &Placed) -> bool {
    !placed.unstable.is_empty()
        && placed.deliveries().iter().any(|delivery| delivery.diff.is_some())
}

fn finding(placed: Placed, field: FieldPath) -> Finding {
    let by_argo = placed.application.controller == Controller::Argo;
    let message = format!(
        "`{}` {} go OutOfSync whenever Argo CD renders it again, and each sync replaces the value. The chart gives `{field}` of {} \
         a new value every time (it is random, a certificate or the time), and `lookup` finds nothing under Argo CD. \
         Pass a fixed value or an existing Secret, or list the field in `ignoreDifferences` and set `RespectIgnoreDifferences=true`.",
        placed.application.name,
        if by_argo { "will" } else { "may" },
        placed.title(),
    );
    placed.finding(
        if by_argo { Severity::Error } else { Severity::Notice },
        Outcome::OutOfSync,
        field,
        message,
    )
}
