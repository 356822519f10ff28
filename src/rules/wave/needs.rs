//! What a resource cannot become healthy without, within its own application.

use crate::manifest::{FieldPath, ValueExt};
use crate::model::workload::{Reading, Use, Workload, items};
use crate::model::{Placed, supply};
use crate::predict::SyncStep;

pub struct Need<'a> {
    pub field: FieldPath,
    pub provider: Placed<'a>,
    /// Such as "Secret `login`".
    pub what: String,
    pub key: Option<&'a str>,
    /// False where the health check is a bundled script, which depends on a controller's status.
    pub is_certain: bool,
}

/// The kind that needs, the field with the name, the field with the kind, and the kind if that is omitted.
const BY_FIELD: [(&str, &str, &str, &str); 7] = [
    ("PersistentVolumeClaim", "spec.storageClassName", "", "StorageClass"),
    ("PersistentVolumeClaim", "spec.volumeName", "", "PersistentVolume"),
    ("ExternalSecret", "spec.secretStoreRef.name", "spec.secretStoreRef.kind", "SecretStore"),
    ("Certificate", "spec.issuerRef.name", "spec.issuerRef.kind", "Issuer"),
    (
        "HorizontalPodAutoscaler",
        "spec.scaleTargetRef.name",
        "spec.scaleTargetRef.kind",
        "Deployment",
    ),
    ("ScaledObject", "spec.scaleTargetRef.name", "spec.scaleTargetRef.kind", "Deployment"),
    ("APIService", "spec.service.name", "", "Service"),
];

pub fn of(placed: Placed<'_>) -> Vec<Need<'_>> {
    let own = |kind: &str, name: &str| {
        placed.snapshot.resources_of(placed.application).find(|other| {
            other.id.kind == kind
                && other.id.name == name
                && (placed.namespace().is_empty()
                    || other.namespace().is_empty()
                    || other.namespace() == placed.namespace())
        })
    };
    let body = placed.body();
    let mut named = Vec::new();
    for (_, name, kind, default) in
        BY_FIELD.into_iter().filter(|(user, ..)| placed.id.kind == *user)
    {
        let kind = Some(kind)
            .filter(|kind| !kind.is_empty())
            .and_then(|kind| body.str_at(kind))
            .unwrap_or(default);
        named.extend(
            body.str_at(name)
                .and_then(|name| own(kind, name))
                .map(|provider| (FieldPath::of(name), provider)),
        );
    }
    if placed.is("gateway.networking.k8s.io", "HTTPRoute") {
        let backends = items(body, &FieldPath::default(), "spec.rules")
            .into_iter()
            .flat_map(|(field, rule)| items(rule, &field, "backendRefs"));
        named.extend(backends.filter_map(|(field, backend)| {
            Some((
                field.key("name"),
                own(backend.str_at("kind").unwrap_or("Service"), backend.str_at("name")?)?,
            ))
        }));
    }
    let is_built_in = matches!(placed.id.kind.as_str(), "PersistentVolumeClaim" | "APIService");
    let named = named.into_iter().map(|(field, provider)| Need {
        field,
        provider,
        what: provider.title(),
        key: None,
        is_certain: is_built_in,
    });
    named.chain(Workload::of(placed).into_iter().flat_map(of_pods)).collect()
}

fn of_pods<'a>(workload: Workload<'a>) -> Vec<Need<'a>> {
    let placed = workload.placed;
    let required = workload.uses().into_iter().filter(|used| {
        let blocks = matches!(used.reading, Reading::Environment | Reading::Other);
        blocks && !used.optional && used.name != "default"
    });
    let need = |used: Use<'a>| {
        let supplies = supply::named(placed.snapshot, placed, used.kind, used.name);
        let is_own =
            supplies.iter().all(|supply| supply.placed.application.key == placed.application.key);
        let provider = supplies
            .into_iter()
            .filter(|_| is_own)
            .min_by_key(|supply| SyncStep::of(supply.placed.resource))?
            .placed;
        let writer = if provider.id.kind == used.kind {
            String::new()
        } else {
            format!(" from {}", provider.title())
        };
        Some(Need {
            what: format!("{} `{}`{writer}", used.kind, used.name),
            field: used.field,
            provider,
            key: used.key,
            is_certain: true,
        })
    };
    required.filter_map(need).collect()
}
