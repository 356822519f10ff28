//! CRDs and admission webhooks.

use super::{Refusals, Spot};
use super::{exactly_one_of, one_word_of, unique, within};
use crate::manifest::holds_unknown;

pub(super) fn definition(crd: &Spot, refusals: &mut Refusals) {
    let (spec, name) = (crd.key("spec"), crd.get("metadata.name"));
    if let Some((plural, group)) = spec.get("names.plural").text().zip(spec.key("group").text()) {
        one_word_of(&name, &[&format!("{plural}.{group}")], refusals);
    }
    one_word_of(&spec.key("scope"), &["Namespaced", "Cluster"], refusals);
    let versions = spec.key("versions").items();
    unique(&versions, "name", refusals);
    let stored: Vec<_> = versions.iter().map(|version| version.key("storage").value).collect();
    if !versions.is_empty()
        && !stored.iter().any(|flag| holds_unknown(flag))
        && stored.iter().filter(|flag| ***flag == true).count() != 1
    {
        refusals
            .invalid(&spec.key("versions"), "must have exactly one version with `storage: true`");
    }
    // A CRD from before structural schemas may go on without one.
    for version in versions.iter().filter(|_| spec.value["preserveUnknownFields"] != true) {
        let schema = version.get("schema.openAPIV3Schema");
        refusals.require(&schema);
        if schema.is_given() {
            typed_throughout(&schema, refusals);
        }
    }
}

fn typed_throughout(schema: &Spot, refusals: &mut Refusals) {
    let is_free = ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"]
        .iter()
        .any(|key| schema.value[key] == true);
    if !is_free {
        refusals.require(&schema.key("type"));
    }
    if schema.key("type").is("array") {
        refusals.require(&schema.key("items"));
    }
    for child in schema
        .key("properties")
        .items()
        .iter()
        .chain(Some(&schema.key("items")).filter(|items| items.value.is_object()))
    {
        typed_throughout(child, refusals);
    }
}

pub(super) fn webhook(webhook: &Spot, refusals: &mut Refusals) {
    if webhook.key("name").text().is_some_and(|name| name.split('.').count() < 3) {
        refusals.expected(&webhook.key("name"), "a domain with at least three parts");
    }
    within(&webhook.key("timeoutSeconds"), 1, 30, refusals);
    exactly_one_of(&webhook.key("clientConfig"), &["url", "service"], refusals);
    for operation in
        webhook.key("rules").items().iter().flat_map(|rule| rule.key("operations").items())
    {
        one_word_of(&operation, &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"], refusals);
    }
}
