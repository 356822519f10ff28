use crate::manifest::{FieldPath, UNKNOWN};
use crate::model::Placed;
use crate::rules::prediction::is_doubtful;
use crate::rules::{Change, Edit, Finding, Outcome, Rule, Severity};
use crate::schema::{Basis, OLDEST_SUPPORTED, Source, Unserved};

pub const RULE: Rule =
    Rule::new("apply/unserved-version", include_str!("unserved_version.md"), check);

fn check(change: &Change) -> Vec<Finding> {
    change.resources().filter_map(|own| unserved(own).or_else(|| dropped_by_flux(own))).collect()
}

/// For a Flux whose CRDs git does not hold.
fn dropped_by_flux(placed: Placed) -> Option<Finding> {
    let is_own = placed.id.group.ends_with(".fluxcd.io") && placed.application.is_flux();
    let written = format!("{}/{}", Some(&placed.id.group).filter(|_| is_own)?, placed.version);
    let (since, instead) = placed.snapshot.flux_in(placed.cluster()).removed(&written)?;
    let message = format!(
        "{}. {} is written as `{written}`, but Flux removed it in 2.{since}. Write `apiVersion: {instead}`.",
        placed.will_fail(true),
        placed.title()
    );
    let field = FieldPath::of("apiVersion");
    let finding = placed.error(Outcome::SyncFails, field.clone(), message).about(written);
    placed.definitions().is_empty().then(|| finding.unsafe_fix([Edit::Set(field, instead.into())]))
}

fn unserved(placed: Placed) -> Option<Finding> {
    let unserved = placed.snapshot.schemas.unserved(placed.cluster(), &placed)?;
    let written = placed.body()["apiVersion"]
        .as_str()
        .filter(|written| !written.contains(UNKNOWN) && !placed.deliveries().is_empty())?;
    let kind = &placed.id.kind;
    let (severity, cause, field, instead) = match &unserved {
        // A test's copy of a CRD often has only the version that the test needs.
        Unserved::ByCrd { basis: Basis::Crd(Source::File(file)), .. }
            if placed.snapshot.deployment.survey.is_example(file) =>
        {
            return None;
        }
        Unserved::ByCrd { basis, served } => {
            let severity = if is_doubtful(basis, placed.application) {
                Severity::Warning
            } else {
                Severity::Error
            };
            // Kubernetes prefers the version without `alpha` or `beta`, then the later one.
            let best = served.iter().max_by_key(|version| {
                (
                    !version.contains("alpha") && !version.contains("beta"),
                    !version.contains("alpha"),
                    *version,
                )
            });
            (
                severity,
                format!("the {basis} does not serve it"),
                "apiVersion",
                best.map(String::as_str),
            )
        }
        Unserved::Removed { in_minor, cluster: Some(cluster), successor } => (
            Severity::Error,
            format!("Kubernetes removed it in 1.{in_minor}, and the cluster runs 1.{cluster}"),
            "apiVersion",
            *successor,
        ),
        Unserved::Removed { in_minor, cluster: None, successor } => (
            if *in_minor <= OLDEST_SUPPORTED { Severity::Warning } else { Severity::Notice },
            format!("Kubernetes removed it in 1.{in_minor}"),
            "apiVersion",
            *successor,
        ),
        Unserved::NotYet { in_minor, cluster } => (
            Severity::Error,
            format!("it came with Kubernetes 1.{in_minor}, and the cluster runs 1.{cluster}"),
            "apiVersion",
            None,
        ),
        Unserved::Never { kind: meant, .. } if meant != kind => {
            (Severity::Error, "Kubernetes has no such kind".to_owned(), "kind", Some(*meant))
        }
        Unserved::Never { api_version, .. } => (
            Severity::Error,
            "no Kubernetes serves it there".to_owned(),
            "apiVersion",
            Some(*api_version),
        ),
    };
    let remedy = instead.map(|instead| format!(" Write `{field}: {instead}`.")).unwrap_or_default();
    let message = format!(
        "{}. {} is written as `{written}`, but {cause}.{remedy}",
        placed.will_fail(severity == Severity::Error),
        placed.title()
    );
    let finding =
        placed.finding(severity, Outcome::SyncFails, FieldPath::of(field), message).about(written);
    Some(
        match (instead.map(|instead| [Edit::Set(FieldPath::of(field), instead.into())]), unserved) {
            (Some(edit), Unserved::Never { .. }) => finding.fix(edit),
            // A field may mean something else in another version.
            (Some(edit), _) => finding.unsafe_fix(edit),
            (None, _) => finding,
        },
    )
}
