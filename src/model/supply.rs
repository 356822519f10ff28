//! What in git brings about a ConfigMap or a Secret, and with which keys.

use std::collections::BTreeSet;

use super::{Placed, Snapshot};
use crate::manifest::{UNKNOWN, Value, ValueExt};

/// Kinds whose controllers write a Secret, and the field that names it if it differs from their own.
const SECRET_WRITERS: [(&str, &str, &str); 7] = [
    ("", "Secret", ""),
    ("external-secrets.io", "ExternalSecret", "spec.target.name"),
    ("bitnami.com", "SealedSecret", ""),
    ("cert-manager.io", "Certificate", "spec.secretName"),
    ("secrets.hashicorp.com", "VaultStaticSecret", "spec.destination.name"),
    ("secrets.hashicorp.com", "VaultDynamicSecret", "spec.destination.name"),
    ("onepassword.com", "OnePasswordItem", ""),
];

#[derive(Clone, Copy)]
pub struct Supply<'a> {
    pub placed: Placed<'a>,
    pub name: &'a str,
}

/// Everything that supplies objects of this kind in the namespace.
pub fn all<'a>(
    snapshot: &'a Snapshot,
    cluster: &str,
    kind: &str,
    namespace: &str,
) -> Vec<Supply<'a>> {
    let writers = match kind {
        "Secret" => SECRET_WRITERS.to_vec(),
        "PriorityClass" => vec![("scheduling.k8s.io", kind, "")],
        _ => vec![("", kind, "")],
    };
    let namespace = if kind == "PriorityClass" { "" } else { namespace };
    let supply = |placed: Placed<'a>, field: &str| Supply {
        placed,
        name: Some(field)
            .filter(|field| !field.is_empty())
            .and_then(|field| placed.body().str_at(field))
            .unwrap_or(&placed.resource.id.name),
    };
    writers
        .into_iter()
        .flat_map(|(group, kind, field)| {
            snapshot
                .in_namespace(cluster, group, kind, namespace)
                .into_iter()
                .map(move |placed| supply(placed, field))
        })
        .collect()
}

/// What supplies the object that `user` names.
pub fn named<'a>(snapshot: &'a Snapshot, user: Placed, kind: &str, name: &str) -> Vec<Supply<'a>> {
    let mut found = all(snapshot, &user.application.cluster, kind, user.namespace());
    found.retain(|supply| supply.name == name && user.shares_namespace_with(supply.placed));
    found
}

impl<'a> Supply<'a> {
    /// `None` where git does not show them all.
    pub fn keys(&self) -> Option<BTreeSet<&'a str>> {
        let body = self.placed.body();
        let keys_of = |fields: &[&str]| {
            fields
                .iter()
                .flat_map(|field| body.entries_at(field))
                .map(|(key, _)| key)
                .collect::<BTreeSet<_>>()
        };
        let keys = match self.placed.id.kind.as_str() {
            "ConfigMap" | "Secret" if !is_filled_by_others(body) => {
                keys_of(&["data", "binaryData", "stringData"])
            }
            "SealedSecret" if !is_filled_by_others(body) => {
                keys_of(&["spec.encryptedData", "spec.template.data"])
            }
            "ExternalSecret" => {
                let (spec, templated) = (&body["spec"], keys_of(&["spec.target.template.data"]));
                let keeps_fetched =
                    templated.is_empty() || spec.at("target.template.mergePolicy") == "Merge";
                let is_open = spec.at("target.creationPolicy") == "Merge"
                    || !spec.items_at("target.template.templateFrom").is_empty()
                    || keeps_fetched && !spec.items_at("dataFrom").is_empty();
                let fetched = spec
                    .items_at("data")
                    .iter()
                    .filter(|_| keeps_fetched)
                    .filter_map(|entry| entry.str_at("secretKey"));
                (!is_open).then(|| fetched.chain(templated).collect())?
            }
            _ => return None,
        };
        // An empty one is a shell for something else to fill.
        (!keys.is_empty() && keys.iter().all(|key| !key.contains(UNKNOWN))).then_some(keys)
    }
}

fn is_filled_by_others(body: &Value) -> bool {
    let mut marks = [body.entries_at("metadata.annotations"), body.entries_at("metadata.labels")]
        .concat()
        .into_iter();
    body["type"] == "kubernetes.io/service-account-token"
        || marks.any(|(key, _)| {
            ["inject", "generat", "replicate-from", "reflects", "/patch"]
                .iter()
                .any(|word| key.contains(word))
        })
}
