use crate::discover::Controller;
use crate::manifest::FieldPath;
use crate::rules::outcomes::as_compared;
use crate::rules::{Change, Finding, Outcome, Placed, Rule, Severity};

pub const RULE: Rule =
    Rule { id: "drift/unstable-render", page: include_str!("unstable_render.md"), check };

fn check(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications().filter(|application| !application.is_flux()) {
        let drifting: Vec<_> = change
            .after
            .resources_of(application)
            .filter_map(|placed| Some((placed, drifting_field(placed)?)))
            .collect();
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

fn drifting_field(placed: Placed) -> Option<FieldPath> {
    if placed.unstable.is_empty()
        || placed.deliveries().iter().all(|delivery| delivery.diff.is_none())
    {
        return None;
    }
    let ignored = placed.ignored(&[placed.body()]);
    placed.unstable.iter().find(|field| !ignored.covers(&as_compared(placed, field))).cloned()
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
    Finding::new(
        if by_argo { Severity::Error } else { Severity::Notice },
        Outcome::OutOfSync,
        placed.place(field),
        message,
    )
}
