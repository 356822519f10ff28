//! What Flux refuses beyond the schemas.

use crate::discover::{Application, Controller};
use crate::manifest::{FieldPath, UNKNOWN, ValueExt};
use crate::model::{Namespace, Placed, is_marked_for_flux};
use crate::rules::{Change, Finding, Outcome};
use crate::schema::Basis;

pub fn findings(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for placed in change.resources().filter(|own| !own.deliveries().is_empty()) {
        let application = placed.application;
        if application.controller == Controller::FluxKustomization
            && application.declaration.is_some()
        {
            findings.extend(without_a_namespace(placed));
            findings.extend(undecrypted(change, placed));
        }
        findings.extend(bare_digest(placed));
        findings.extend(without_one_chart(placed));
    }
    findings
}

fn without_a_namespace(placed: Placed) -> Option<Finding> {
    let is_unsettled = matches!(placed.key().namespace, Namespace::OfApplication(_));
    (is_unsettled && placed.schema().namespaced == Some(true)).then(|| {
        let message = format!(
            "{}. {} names no namespace, and Flux has no default one. Set `metadata.namespace`, `namespace` in its kustomization, or `targetNamespace`.",
            placed.will_fail(true),
            placed.title()
        );
        placed.error(Outcome::SyncFails, FieldPath::of("metadata.namespace"), message)
    })
}

fn undecrypted(change: &Change, secret: Placed) -> Option<Finding> {
    let lacks_decryption = |own: &Application| {
        !own.encrypted_secrets().is_empty() && own.manifest().at("spec.decryption").is_null()
    };
    let application = secret.application;
    if !application.encrypted_secrets().contains(&secret.id) {
        return None;
    }
    // Flux's Go type drops the key `sops` unnoticed, unless `data` keeps it from being read.
    let is_refused = !secret.body().entries_at("data").is_empty();
    if is_marked_for_flux(&secret, "decrypt", "disabled") {
        let message = format!(
            "{}. {} is marked `decrypt: disabled`, and the API server refuses encrypted `data`.",
            secret.will_fail(true),
            secret.title()
        );
        return is_refused
            .then(|| secret.error(Outcome::SyncFails, FieldPath::of("data"), message));
    }
    if !lacks_decryption(application) {
        return None;
    }
    let declared = change.after.declaration_of(application)?;
    let old = change.before.application(&application.key);
    // An operator, a patch out of sight or whoever applies it by hand may give it decryption.
    // So it must be, if it has had such Secrets all along.
    let is_all_in_sight = declared.id.kind == "Kustomization"
        && declared.application.is_seen_whole()
        && declared.application.declaration.is_some();
    if !is_all_in_sight || old.is_some_and(|old| lacks_decryption(old)) {
        return None;
    }
    let (outcome, consequence) = match is_refused {
        true => (Outcome::SyncFails, secret.will_fail(true)),
        false => (Outcome::Runtime, format!("`{}` will deploy ciphertext", application.name)),
    };
    let message = format!(
        "{consequence}. {} is encrypted with SOPS, and the Kustomization has no `decryption`. Give it one, with `provider: sops`.",
        secret.title()
    );
    let place = match old.is_some_and(|old| !old.manifest().at("spec.decryption").is_null()) {
        true => declared.place(FieldPath::of("spec.decryption")),
        false => secret.place(FieldPath::of("metadata.name")),
    };
    Some(Finding::error(outcome, place, message).about("decryption").concerning(application))
}

fn bare_digest(placed: Placed) -> Option<Finding> {
    const FIELD: &str = "spec.ref.digest";
    let is_source = placed.is("source.toolkit.fluxcd.io", "OCIRepository");
    let digest = is_source.then(|| placed.body().text_at(FIELD))??;
    let is_whole = |(algorithm, hash): (&str, &str)| {
        let length = [("sha256", 64), ("sha384", 96), ("sha512", 128)];
        length.contains(&(algorithm, hash.len())) && hash.chars().all(|own| own.is_ascii_hexdigit())
    };
    let is_open = digest.contains(UNKNOWN) || digest.contains(['$', '{']);
    (!is_open && !digest.split_once(':').is_some_and(is_whole)).then(|| {
        let message = format!(
            "{} will never be pulled: `{FIELD}` must be `sha256:` and 64 hexadecimal digits.",
            placed.title()
        );
        placed.error(Outcome::SyncFails, FieldPath::of(FIELD), message)
    })
}

/// A CRD in sight says the same in CEL.
fn without_one_chart(placed: Placed) -> Option<Finding> {
    let is_listed = placed.is("helm.toolkit.fluxcd.io", "HelmRelease")
        && placed.application.controller != Controller::Unknown
        && placed.schema().basis == Basis::Listed;
    let spec = is_listed.then(|| &placed.body()["spec"])?;
    let has_template = !spec["chart"].is_null();
    let lacking = ["chart.spec.chart", "chart.spec.sourceRef"].into_iter().find(|field| {
        spec.at("chart.spec").is_object()
            && spec.at("chart.kind") != "OCIRepository"
            && spec.at(field).is_null()
    });
    let (field, problem) = match lacking {
        _ if has_template != spec["chartRef"].is_null() => {
            ("chartRef", "it must have either `chart` or `chartRef`, and not both".to_owned())
        }
        _ => (lacking?, format!("`spec.{}` is required", lacking?)),
    };
    let message = format!(
        "{}. The API server refuses {}: {problem}.",
        placed.will_fail(true),
        placed.title()
    );
    Some(placed.error(Outcome::SyncFails, FieldPath::of("spec").join(field), message))
}
