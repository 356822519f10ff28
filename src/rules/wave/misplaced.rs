use crate::manifest::{FieldPath, Value};
use crate::model::Placed;
use crate::predict::{DELETE_POLICY, HOOK, WAVE};
use crate::rules::{Change, Edit, Finding, Outcome, Rule};

pub const RULE: Rule = Rule::new("wave/misplaced", include_str!("misplaced.md"), check)
    .superseding(&["apply/invalid"]);

const ANNOTATIONS: &str = "metadata.annotations";

/// Where the metadata gets written, and what to call that place.
const PLACES: [(&str, &str); 7] = [
    (ANNOTATIONS, ""),
    ("metadata.labels", "labels"),
    ("metadata", "metadata"),
    ("spec.template.metadata.annotations", "pod template"),
    ("spec.template.metadata.labels", "pod template"),
    ("spec.jobTemplate.metadata.annotations", "job template"),
    ("spec.jobTemplate.spec.template.metadata.annotations", "pod template"),
];

fn check(change: &Change) -> Vec<Finding> {
    change
        .resources()
        .filter(|placed| !placed.application.is_flux())
        .flat_map(misplaced_in)
        .collect()
}

fn misplaced_in(placed: Placed) -> Vec<Finding> {
    // Other kinds' templates stamp out objects of their own, such as an ApplicationSet's.
    let has_pods =
        matches!(placed.id.group.as_str(), "apps" | "batch") || placed.is("argoproj.io", "Rollout");
    let mut findings = Vec::new();
    let mut told = Vec::new();
    for (place, called) in
        PLACES.into_iter().filter(|(place, _)| has_pods || place.starts_with("metadata"))
    {
        let map = FieldPath::of(place);
        let entries = map.get(placed.body()).and_then(Value::as_object);
        for key in entries.into_iter().flat_map(|entries| entries.keys()) {
            // With the real annotation in place the order is right, and a copy harms nothing.
            let Some(real) = meant_by(key)
                .filter(|real| placed.body()["metadata"]["annotations"].get(real).is_none())
            else {
                continue;
            };
            if !told.contains(&real) {
                told.push(real);
                findings.push(finding(placed, map.key(key), called, real));
            }
        }
    }
    findings
}

/// The annotation that a key is, or misspells.
fn meant_by(key: &str) -> Option<&'static str> {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let (domain, name) = key
        .split_once('/')
        .or_else(|| key.rsplit_once('.'))
        .filter(|(domain, _)| domain.to_lowercase().starts_with("arg"))?;
    let is_argo_cd = matches!(domain, "argoproj.io" | "argocd.io" | "argocd")
        || strsim::osa_distance(&letters(domain), "argocd.argoproj.io") <= 3;
    let name = letters(name);
    let names = [
        ("syncwave", WAVE),
        ("wave", WAVE),
        ("hook", HOOK),
        ("synchook", HOOK),
        ("hookdeletepolicy", DELETE_POLICY),
        ("hookdeletionpolicy", DELETE_POLICY),
    ];
    names
        .into_iter()
        .find(|(known, _)| is_argo_cd && strsim::osa_distance(&name, known) <= 1)
        .map(|(_, real)| real)
}

fn finding(placed: Placed, field: FieldPath, place: &str, real: &str) -> Finding {
    let subject = placed.title();
    let consequence = match real {
        WAVE => format!("{subject} syncs in wave 0"),
        HOOK => format!("{subject} is applied as an ordinary resource, not as a hook"),
        _ => format!("{subject} keeps the default delete policy"),
    };
    let cause = if place.is_empty() {
        format!("this key is misspelt. The annotation is `{real}`.")
    } else {
        format!(
            "Argo CD reads `{real}` from the object's own annotations, not from its {place}. Move it to `{ANNOTATIONS}`."
        )
    };
    let annotation = FieldPath::of(ANNOTATIONS).key(real);
    let edits = [Edit::Move(field.clone(), annotation.clone()), Edit::Quote(annotation)];
    let severity = placed.severity_under_argo();
    placed.finding(severity, Outcome::NoEffect, field, format!("{consequence}: {cause}")).fix(edits)
}
