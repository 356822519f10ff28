//! A HelmRelease's chart and values.

use sha2::{Digest, Sha256};

use super::source::{self, Found};
use super::{Reading, kustomize_edits, values};
use crate::discover::{Inference, implied};
use crate::git::path;
use crate::manifest::{UNKNOWN, Value, ValueExt, holds_unknown};
use crate::render::{Chart, Client, Gap, Helm, Location, Recipe, Selector, Source, Stop, Values};

pub fn recipe(
    reading: &Reading,
    namespace: Option<String>,
    cluster: &str,
) -> (Recipe, Option<Inference>) {
    let (chart, artifact, inference) = match chart(reading) {
        Ok(Wanted::Published(chart)) => (chart, None, None),
        Ok(Wanted::InSource(found)) => (Chart::Folder(found.at), found.artifact, found.inference),
        Err(stop) => return (Recipe::of(Source::stopped(stop)), None),
    };
    (Recipe { artifact, ..Recipe::of_all(sources(reading, chart, namespace, cluster)) }, inference)
}

enum Wanted {
    Published(Chart),
    InSource(Box<Found>),
}

fn sources(
    reading: &Reading,
    chart: Chart,
    namespace: Option<String>,
    cluster: &str,
) -> Vec<Source> {
    let spec = reading.spec;
    let name = &reading.pending.resource.id.name;
    let release = spec.text_at("releaseName").unwrap_or_else(|| {
        spec.str_at("targetNamespace")
            .map_or_else(|| name.clone(), |target| format!("{target}-{name}"))
    });
    let mut helm = Helm::new(chart, &shortened(&release));
    helm.namespace = namespace;
    helm.kube_version = reading.scene.kubernetes_version(cluster);
    helm.skip_crds = (spec.at("install.crds") == "Skip" || spec.is_true_at("install.skipCRDs"))
        && spec.at("upgrade.crds") != "CreateReplace";
    helm.skip_schema = spec.is_true_at("install.disableSchemaValidation")
        || spec.is_true_at("upgrade.disableSchemaValidation");
    helm.post_renderers = spec
        .items_at("postRenderers")
        .iter()
        .map(|renderer| kustomize_edits(&renderer["kustomize"]))
        .filter(|edits| !edits.is_empty())
        .collect();
    helm.looks_up = true;
    helm.client = Client::Flux;
    add_values_files(reading, &mut helm);
    let stops: Vec<_> = spec
        .items_at("valuesFrom")
        .iter()
        .filter_map(|reference| values::add(reading, reference, &mut helm).err())
        .collect();
    helm.values_unseen = !stops.is_empty();
    helm.values.extend(
        spec.get("values").filter(|values| values.is_object()).cloned().map(Values::Inline),
    );
    [Source::Helm(Box::new(helm))]
        .into_iter()
        .chain(stops.into_iter().map(Source::stopped))
        .collect()
}

/// Flux writes them over the chart's values.yaml, so that counts only if it is among them.
fn add_values_files(reading: &Reading, helm: &mut Helm) {
    let declared = reading.spec.get("chartRef").and_then(|reference| reading.find(reference));
    let spec = declared.map_or(reading.spec.at("chart.spec"), |chart| &chart.body()["spec"]);
    let locate = |file: &str| match &helm.chart {
        Chart::Folder(at) => at.with_path(path::join("", file).unwrap_or_default()),
        Chart::Published { .. } => Location::InChart(path::join("", file).unwrap_or_default()),
    };
    let defaults = match &helm.chart {
        Chart::Folder(at) => locate(&path::child(at.path(), "values.yaml")),
        Chart::Published { .. } => locate("values.yaml"),
    };
    let files: Vec<_> = spec.strings_at("valuesFiles").into_iter().map(locate).collect();
    helm.replacing_defaults = if files.contains(&defaults) { 0 } else { files.len() };
    let optional = spec.is_true_at("ignoreMissingValuesFiles");
    helm.values.extend(files.into_iter().map(|at| match source::is_open(at.path()) {
        true => {
            Values::Unseen(implied::fill(&implied::with_holes(at.path()), |_| Some("*".into())))
        }
        false => Values::File { at, optional },
    }));
}

fn chart(reading: &Reading) -> Result<Wanted, Stop> {
    let reference = reading.spec.get("chartRef").unwrap_or(reading.spec.at("chart.spec.sourceRef"));
    let unseen = |reference: &Value| {
        let (kind, name) = (
            reference.str_at("kind").unwrap_or("source"),
            reference.str_at("name").unwrap_or_default(),
        );
        Stop::from(Gap::FluxSource { kind: kind.into(), name: name.into() })
    };
    let spec_of = |reference: &Value| {
        reading
            .find(reference)
            .map(|source| &source.body()["spec"])
            .filter(|spec| !holds_unknown(&spec["url"]))
            .ok_or_else(|| unseen(reference))
    };
    let in_registry = |repository: &Value| {
        let url = repository.str_at("url").unwrap_or_default().trim_end_matches('/');
        Wanted::Published(Chart::Published {
            repository: path::parent(url).into(),
            name: path::name(url).into(),
            version: source::version_of(repository),
        })
    };
    let template = reading.spec.at("chart");
    let wanted = match reference.str_at("kind") {
        None if template["kind"] == "OCIRepository" => {
            let is_known =
                ["spec.url", "spec.ref"].iter().all(|own| !holds_unknown(template.at(own)));
            return is_known
                .then(|| in_registry(&template["spec"]))
                .ok_or(Gap::ChartVersion.into());
        }
        Some("OCIRepository") => return Ok(in_registry(spec_of(reference)?)),
        Some("ExternalArtifact") => {
            return Ok(Wanted::InSource(in_artifact(reading, reference)?.into()));
        }
        Some("HelmChart") => spec_of(reference)?,
        _ => &template["spec"],
    };
    let name = wanted.text_at("chart").unwrap_or_default();
    if wanted.at("sourceRef.kind") != "HelmRepository" {
        return Ok(Wanted::InSource(source::folder(reading, &wanted["sourceRef"], &name)?.into()));
    }
    if holds_unknown(wanted) {
        return Err(Gap::ChartVersion.into());
    }
    Ok(Wanted::Published(Chart::Published {
        repository: spec_of(&wanted["sourceRef"])?.text_at("url").unwrap_or_default(),
        name,
        version: Selector::new(wanted.text_at("version").unwrap_or("*".into()), Client::Flux),
    }))
}

/// The chart is the artifact, or its one folder.
fn in_artifact(reading: &Reading, reference: &Value) -> Result<Found, Stop> {
    let mut found = source::folder(reading, reference, "")?;
    let renderer = reading.scene.context.renderer;
    let tree =
        found.artifact.as_ref().map(|artifact| renderer.served_by(reading.scene.tree, artifact));
    let files = tree.iter().flat_map(|tree| tree.files(""));
    let outermost =
        files.filter(|file| path::name(file) == "Chart.yaml").min_by_key(|file| file.len());
    found.at = Location::Here(path::parent(outermost.unwrap_or_default()).into());
    Ok(found)
}

/// Flux ends a name that is too long for Helm in a hash of it.
fn shortened(release: &str) -> String {
    match release.get(..40).filter(|_| release.len() > 53) {
        Some(_) if release.contains(UNKNOWN) => UNKNOWN.into(),
        Some(start) => format!("{start}-{:.12}", hex::encode(Sha256::digest(release))),
        None => release.into(),
    }
}
