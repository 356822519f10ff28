//! Names, labels, annotations and selectors.

use super::names::Name;
use super::{Refusals, Spot, one_word_of};
use crate::schema::{Basis, Schema};

pub(super) fn object(schema: &Schema, object: &Spot, refusals: &mut Refusals) {
    template(object, refusals);
    let name = object.get("metadata.name");
    if object.get("metadata.generateName").is_missing() {
        refusals.require(&name);
    }
    if schema.namespaced != Some(false) {
        Name::Label.check(&object.get("metadata.namespace"), refusals);
    }
    let kind = object.key("kind").text().filter(|_| schema.is_built_in());
    let shape = match kind {
        // An aggregated API may name its objects as it likes.
        None if matches!(schema.basis, Basis::None | Basis::Catalog { is_crd: false, .. }) => {
            Name::PathSegment
        }
        Some("Namespace" | "Service" | "StatefulSet") => Name::Label,
        Some(
            "Role"
            | "ClusterRole"
            | "RoleBinding"
            | "ClusterRoleBinding"
            | "APIService"
            | "PodDisruptionBudget"
            | "CSIDriver"
            | "Event"
            | "CertificateSigningRequest"
            | "IPAddress"
            | "FlowSchema"
            | "PriorityLevelConfiguration",
        ) => Name::PathSegment,
        _ => Name::Subdomain,
    };
    shape.check(&name, refusals);
    // Their controllers put the name, with a suffix for a CronJob, in a label.
    let longest = match kind {
        Some("CronJob") => 52,
        Some("Job") if object.value["spec"]["manualSelector"] != true => 63,
        _ => return,
    };
    if name.text().is_some_and(|name| name.len() > longest) {
        refusals.expected(&name, &format!("at most {longest} characters long"));
    }
}

pub(super) fn template(object: &Spot, refusals: &mut Refusals) {
    labels(&object.get("metadata.labels"), refusals);
    for (key, annotation) in object.get("metadata.annotations").entries() {
        Name::Qualified.check_key(&key.to_lowercase(), &annotation, refusals);
    }
}

pub(super) fn labels(labels: &Spot, refusals: &mut Refusals) {
    for (key, label) in labels.entries() {
        Name::Qualified.check_key(key, &label, refusals);
        Name::LabelValue.check(&label, refusals);
    }
}

pub(super) fn selector(selector: &Spot, refusals: &mut Refusals) {
    labels(&selector.key("matchLabels"), refusals);
    for requirement in selector.key("matchExpressions").items() {
        one_word_of(
            &requirement.key("operator"),
            &["In", "NotIn", "Exists", "DoesNotExist"],
            refusals,
        );
        Name::Qualified.check(&requirement.key("key"), refusals);
        operands(&requirement, refusals);
    }
}

pub(super) fn operands(requirement: &Spot, refusals: &mut Refusals) {
    let values = requirement.key("values");
    match requirement.key("operator").text() {
        Some("In" | "NotIn" | "Gt" | "Lt") => refusals.require(&values),
        Some(operator @ ("Exists" | "DoesNotExist")) if values.is_given() => {
            refusals.invalid(&values, format!("cannot be set with the operator `{operator}`"))
        }
        _ => {}
    }
}
