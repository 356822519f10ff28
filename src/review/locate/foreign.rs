//! A field that someone else's chart writes has no line here. Its author can change a value, or the version.

use super::spot::{Foreign, Holds};
use super::{Locator, Spot};
use crate::discover::{Application, Controller};
use crate::git::path;
use crate::manifest::{FieldPath, Resource, ValueExt};
use crate::render::{Chart, Source};
use crate::rules::{Finding, Place};

const VERSION_FIELDS: [&str; 6] = [
    "spec.source.targetRevision",
    "spec.chart.spec.version",
    "spec.version",
    "spec.ref.tag",
    "spec.ref.semver",
    "spec.ref.digest",
];

/// `found` is where the search for the field's value ended.
pub fn settle(
    locator: &Locator,
    application: &Application,
    resource: &Resource,
    field: &FieldPath,
    found: Spot,
) -> Spot {
    let Some(versions) = version_lines(locator, application, resource) else { return found };
    // The author wrote this very field, among the values or in a patch.
    if found.holds == Holds::TheField {
        return found;
    }
    let is_edited_value = found.holds == Holds::AValue && locator.is_changed(&found);
    let version = versions.into_iter().find(|line| locator.is_changed(line) && !is_edited_value);
    if version.is_none() && found.written.is_some() {
        return found;
    }
    let is_upgrade =
        version.is_some() && locator.sides.before.application(&application.key).is_some();
    let advice = match found.holds == Holds::AValue && version.is_none() {
        true => " The chart builds this field from the value on this line.".into(),
        false => advice(application, resource, is_upgrade),
    };
    // What is said of a field that differs in each render is already about the chart.
    let advice = if resource.unstable.contains(field) { String::new() } else { advice };
    let in_foreign_chart = Some(Foreign { advice, filed_under: found.file.clone() });
    Spot { in_foreign_chart, written: None, ..version.unwrap_or(found) }
}

/// The version that the change edits, for a finding that blames a whole declaration.
pub fn upgrade_behind(locator: &Locator, finding: &Finding, found: &Spot) -> Option<Spot> {
    let Place::Field { resource, field, .. } = &finding.place else { return None };
    if *field != FieldPath::of("spec") || finding.fix.is_some() {
        return None;
    }
    let upgraded = finding.applications.iter().find(|own| {
        own.declaration.as_ref().is_some_and(|declared| declared.resource.id == resource.id)
            && locator.sides.before.application(&own.key).is_some()
    })?;
    let version = declared(locator, upgraded).into_iter().find(|line| locator.is_changed(line))?;
    let in_foreign_chart = Some(Foreign { advice: String::new(), filed_under: found.file.clone() });
    Some(Spot { in_foreign_chart, written: None, ..version })
}

fn advice(application: &Application, resource: &Resource, is_upgrade: bool) -> String {
    let patch = match application.recipe.sources.get(resource.origin.source) {
        Some(Source::Kustomize(_)) => Some("patch it in the kustomization"),
        _ => (application.controller == Controller::FluxHelmRelease)
            .then_some("patch it in `spec.postRenderers`"),
    };
    let others = patch.into_iter().chain(is_upgrade.then_some("stay on the old version"));
    let others: String = others.map(|way| format!(", or {way}")).collect();
    let chart = if is_upgrade { "new chart" } else { "chart" };
    format!(" The {chart} writes this object: look for a value that changes it{others}.")
}

/// The lines that say which version of the resource's chart is used. `None` if no foreign chart made it.
fn version_lines(
    locator: &Locator,
    application: &Application,
    resource: &Resource,
) -> Option<Vec<Spot>> {
    let origin = &resource.origin;
    match application.recipe.sources.get(origin.source)? {
        Source::Helm(helm) if origin.file.is_none() => Some(match &helm.chart {
            Chart::Folder(at) if at.here().is_some() => {
                in_list(locator, &path::child(at.path(), "Chart.yaml"), "dependencies")
            }
            _ => declared(locator, application),
        }),
        Source::Kustomize(_) if origin.generated && !is_generator_output(resource) => {
            Some(in_list(locator, origin.file.as_ref()?, "helmCharts"))
                .filter(|all| !all.is_empty())
        }
        _ => None,
    }
}

/// Such an object may come from a generator beside the chart.
fn is_generator_output(resource: &Resource) -> bool {
    resource.is("", "ConfigMap") || resource.is("", "Secret")
}

fn in_list(locator: &Locator, file: &str, list: &str) -> Vec<Spot> {
    let file = locator.file(file);
    let fields = file.documents.first().map(|own| own.to_value()).unwrap_or_default();
    let published =
        fields.items_at(list).iter().enumerate().filter(|(_, own)| own.get("version").is_some());
    let keys = published.map(|(index, _)| FieldPath::of(list).index(index).key("version"));
    keys.map(|key| file.spot(0, &key, &key)).collect()
}

fn declared(locator: &Locator, application: &Application) -> Vec<Spot> {
    let after = locator.sides.after;
    let holders =
        after.chart_source_of(application).into_iter().chain(after.declaration_of(application));
    let mut lines = Vec::new();
    for holder in holders.filter(|holder| !holder.application.is_foreign) {
        let sources = (0..holder.body().items_at("spec.sources").len())
            .map(|index| FieldPath::of("spec.sources").index(index).key("targetRevision"));
        let fields = VERSION_FIELDS.into_iter().map(FieldPath::of).chain(sources);
        let given = fields.filter(|field| field.get(holder.body()).is_some());
        lines.extend(
            given.map(|field| locator.field(holder.application, holder.resource, &field, 1)),
        );
    }
    lines
}
