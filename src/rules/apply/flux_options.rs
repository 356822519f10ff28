//! Marks and fields that are meant for Flux, and that it does not read.

use crate::discover::Controller;
use crate::manifest::{FieldPath, UNKNOWN, ValueExt, scalar_text};
use crate::model::{Placed, is_marked_for_flux};
use crate::rules::{Change, Edit, Finding, Outcome, Place};
use crate::spelling;

const PREFIX: &str = "kustomize.toolkit.fluxcd.io/";
/// Each mark, and its values with the default first.
const MARKS: [(&str, &[&str]); 6] = [
    ("prune", &["enabled", "disabled"]),
    ("reconcile", &["enabled", "disabled"]),
    ("substitute", &["enabled", "disabled"]),
    ("decrypt", &["enabled", "disabled"]),
    ("force", &["disabled", "enabled"]),
    ("ssa", &["Override", "Merge", "IfNotPresent", "Ignore"]),
];

pub fn findings(change: &Change) -> Vec<Finding> {
    let mut findings = Vec::new();
    for application in change.applications().filter(|own| own.is_flux()) {
        findings.extend(application.unread_fields().iter().map(|own| {
            let message = format!(
                "Flux will ignore `{}`: a kustomization has no such field. `kustomize build` refuses it.",
                own.field
            );
            let finding = Finding::warning(Outcome::NoEffect, Place::line(&own.file, own.line), message);
            finding.about(own.field.last_key().unwrap_or_default()).concerning(application)
        }));
        for placed in change.after.resources_of(application) {
            if application.controller == Controller::FluxHelmRelease {
                findings.extend(not_for_helm(placed));
                continue;
            }
            for place in ["metadata.annotations", "metadata.labels"] {
                let keys = placed.body().entries_at(place).into_iter();
                findings.extend(
                    keys.filter_map(|(key, _)| misspelt(placed, FieldPath::of(place).key(key))),
                );
            }
        }
    }
    findings
}

fn misspelt(placed: Placed, field: FieldPath) -> Option<Finding> {
    let key = field.last_key()?;
    let (prefix, name) = key.split_at(key.find('/')? + 1);
    spelling::nearest(prefix, [PREFIX])?;
    let meant = spelling::nearest(name, MARKS.map(|(name, _)| name))?;
    let (_, values) = MARKS.iter().find(|(name, _)| *name == meant)?;
    let value = scalar_text(field.get(placed.body())?).filter(|own| !own.contains(UNKNOWN))?;
    let wanted = match value.to_lowercase().as_str() {
        "true" | "yes" | "on" => spelling::nearest("enabled", values.iter().copied()),
        "false" | "no" | "off" => spelling::nearest("disabled", values.iter().copied()),
        other => spelling::nearest(other, values.iter().copied()),
    };
    // Asking for the default loses nothing.
    if wanted == values.first().copied() {
        return None;
    }
    let is_read =
        |own: &str| own == value || meant != "substitute" && own.eq_ignore_ascii_case(&value);
    let right = format!("{PREFIX}{meant}");
    let (cause, edit) = match wanted {
        _ if key != right => {
            (format!("the key is `{right}`"), Some(Edit::rename(field.clone(), &right)))
        }
        Some(own) if is_read(own) => return None,
        Some(own) => (format!("it reads only `{own}`"), Some(Edit::Set(field.clone(), own.into()))),
        None => (format!("it reads only `{}`", values[1..].join("`, `")), None),
    };
    let message = format!("Flux will ignore `{key}: {value}` on {}: {cause}.", placed.title());
    let finding = placed.warning(Outcome::NoEffect, field, message);
    Some(match edit {
        Some(edit) => finding.unsafe_fix([edit]),
        None => finding,
    })
}

fn not_for_helm(placed: Placed) -> Option<Finding> {
    let is_exposed = placed.kind().holds.is_some() && !placed.is_spared_from_prune();
    (is_exposed && is_marked_for_flux(&placed, "prune", "disabled")).then(|| {
        let message = format!(
            "`{PREFIX}prune: disabled` will not protect {}, which a chart deploys. Helm reads only the annotation `helm.sh/resource-policy: keep`.",
            placed.title()
        );
        let field = FieldPath::of("metadata.annotations").key(&format!("{PREFIX}prune"));
        placed.warning(Outcome::NoEffect, field, message)
    })
}
