//! `helm template`, as a controller runs it.

mod buildable;
mod chart;
mod lock;
mod lookup;
pub(super) mod outline;
mod schema;
mod spare;
mod values;

use std::sync::LazyLock;

pub(super) use chart::{Chance, ChartFiles};
use regex::Regex;
use values::with_unknown_values_changed;

use super::job::Job;
use super::objects::{self, Object};
use super::workspace::{Call, Output, Workspace, may_configure_argo, wants_plain_runs};
use super::{Chart, Client, Fault, Gap, Helm, Location, Outline, Stop, Tool, kustomize};
use crate::git::path;
use crate::manifest::{self, Origin, Value, ValueExt};
use crate::patterns::fixed;

/// Told to a chart when nothing says which version its cluster has.
const KUBERNETES_VERSION: &str = "1.34.0";

static TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"[\w.-]+/((?:charts/[\w.-]+/)*templates/[\w./-]*\w)(?::(\d+))?"));

pub(super) fn render(job: &mut Job, helm: &Helm) -> Result<Vec<Object>, Stop> {
    let earlier_gaps = job.render.gaps.len();
    let mut workspace = Workspace::default();
    let mut args = arguments(helm);
    let loaded = match &helm.chart {
        Chart::Folder(at) if helm.client == Client::Flux => load_folder(job, at, Client::Flux),
        chart => load(job, chart),
    };
    // Even without its chart, a change to the values concerns the application, and can break it.
    let defaults = values::add(
        job,
        helm,
        loaded.as_ref().ok().map(|(chart, _)| chart),
        &mut workspace,
        &mut args,
    )?;
    let (chart, folder) = loaded?;
    if let Chart::Folder(at) = &helm.chart {
        let (mount, folder) = job.open_folder(at)?;
        buildable::check(job, &mount, &folder, &chart, helm.client)?;
    }
    if helm.client == Client::Flux {
        let about = manifest::parse_value(&chart.text("Chart.yaml"));
        job.render.chart_name = about.ok().and_then(|about| about.text_at("name"));
    }
    chart.write_to(&mut workspace, "chart")?;
    if let Some(defaults) = defaults {
        workspace.add(values::DEFAULTS.into(), defaults.to_string().into())?;
    }

    let (served, unserved): (Vec<_>, Vec<_>) =
        chart.apis().into_iter().partition(|api| (job.served)(api));
    job.render.capabilities.extend(
        served
            .iter()
            .map(|api| (api.clone(), true))
            .chain(unserved.iter().map(|api| (api.clone(), false))),
    );
    args.extend(served.iter().chain(&helm.api_versions).map(|api| format!("--api-versions={api}")));
    if job.outlines(job.is_draft.then(|| outline_of(helm, &workspace, &args)).flatten()) {
        return Ok(Vec::new());
    }
    if matches!(helm.chart, Chart::Folder(_)) && !wants_plain_runs() {
        spare::leave_out(job, &mut workspace, &args);
    }
    let mut output = workspace.run(job, &Call { tool: Tool::Helm, args: &args, again: None })?;
    if matches!(output, Output::Refused(_)) && !unserved.is_empty() {
        // The cluster may well have a CRD that the repository does not show.
        args.extend(unserved.iter().map(|api| format!("--api-versions={api}")));
        output = workspace.run(job, &Call { tool: Tool::Helm, args: &args, again: None })?;
    }

    let stand_ins = with_unknown_values_changed(&workspace, &args);
    let call = Call { tool: Tool::Helm, args: &args, again: None };
    let mut found = match output {
        Output::Printed(printed) => {
            let (found, in_crds_folder) = read_output(job, &printed, folder.as_deref())?;
            job.render.in_crds_folder.extend(in_crds_folder);
            found
        }
        Output::Refused(complaint) => {
            let message = workspace.for_display(&complaint);
            let is_blind =
                helm.values_unseen || stand_ins.is_some() || job.render.gaps.len() > earlier_gaps;
            if helm.client == Client::Flux && complaint.contains("failed parsing --set") {
                let cause = format!(
                    "Flux reads the value of a `targetPath` as Helm's `--set` does, which fails: `{message}`. Write each comma as `\\,`, or set `literal: true`"
                );
                return Err(Stop::declared("targetPath", cause));
            }
            let needs_version = helm.kube_version.is_none() && complaint.contains("kubeVersion");
            let fault = match complaint.contains("parse error at") {
                true => Fault::InFiles,
                false => Fault::WithTheseValues,
            };
            let may_be_mended = fault != Fault::InFiles
                && (is_blind
                    || helm.looks_up && lookup::may_explain(job, &workspace, &call, &complaint)?);
            if needs_version || may_be_mended {
                return Err(Gap::RefusedInPart { tool: Tool::Helm, complaint: message }.into());
            }
            return Err(blame(
                job,
                folder.as_deref(),
                &complaint,
                format!("helm fails: `{message}`"),
            )
            .of_kind(fault)
            .about_keys(schema::refused_keys(&complaint)));
        }
    };

    // A missing dependency has defaults, and its parent's templates may read them.
    if helm.values_unseen || job.render.gaps.len() > earlier_gaps {
        found.iter_mut().for_each(|object| objects::hide_blanks(&mut object.body));
    }

    let second_calls = [
        chart.chance().second_call(&call).map(|call| (&workspace, call, true)),
        stand_ins.as_ref().map(|(other, args)| (other, Call { args, ..call }, false)),
    ];
    for (workspace, call, unstable) in second_calls.into_iter().flatten() {
        if let Output::Printed(again) = workspace.run(job, &call)? {
            objects::blur(&mut found, &read_output(job, &again, None)?.0, unstable);
        }
    }
    // Flux always post-renders, which drops these.
    for object in found.iter_mut().filter(|_| helm.client == Client::Flux) {
        let Some(Value::Object(metadata)) = object.body.get_mut("metadata") else { continue };
        metadata.retain(|key, own| {
            key != "annotations" || own.as_object().is_none_or(|all| !all.is_empty())
        });
    }
    helm.post_renderers
        .iter()
        .try_fold(found, |found, fields| kustomize::post_render(job, found, fields))
}

fn outline_of(helm: &Helm, workspace: &Workspace, args: &[String]) -> Option<Outline> {
    let is_argos = workspace.files.values().any(|content| may_configure_argo(content));
    (!is_argos && helm.release != "argocd").then_some(())?;
    let files = workspace.files.iter().map(|(file, content)| (file.as_str(), content.as_slice()));
    // The arguments name the release's namespace, as a template would.
    let outline = outline::of(files.chain(args.iter().map(|arg| ("", arg.as_bytes()))))?;
    helm.post_renderers.iter().try_fold(outline, |outline, fields| {
        kustomize::outline::after(outline, &Value::Object(fields.clone()))
    })
}

/// The chart, and its folder if it is in the tree under review.
pub(super) fn load(job: &mut Job, chart: &Chart) -> Result<(ChartFiles, Option<String>), Stop> {
    match chart {
        Chart::Published { repository, name, version } => {
            Ok((ChartFiles::published(job, repository, name, version)?, None))
        }
        Chart::Folder(at) => load_folder(job, at, Client::Helm),
    }
}

fn load_folder(
    job: &mut Job,
    at: &Location,
    client: Client,
) -> Result<(ChartFiles, Option<String>), Stop> {
    let (mount, folder) = job.open_folder(at)?;
    Ok((ChartFiles::built_by(job, &mount, &folder, client)?, mount.is_here().then_some(folder)))
}

/// Every value follows its option's `=`, so none can be an option itself.
fn arguments(helm: &Helm) -> Vec<String> {
    let mut args = vec![
        "template".into(),
        "chart".into(),
        "--skip-tests".into(),
        format!("--name-template={}", helm.release.replace(['{', '}'], "")),
        format!("--namespace={}", helm.namespace.as_deref().unwrap_or("default")),
        format!("--kube-version={}", helm.kube_version.as_deref().unwrap_or(KUBERNETES_VERSION)),
    ];
    args.extend((!helm.skip_crds).then(|| "--include-crds".into()));
    args.extend(helm.skip_schema.then(|| "--skip-schema-validation".into()));
    args
}

/// With the names of the CRDs that come from a `crds/` folder alone.
fn read_output(
    job: &Job,
    printed: &str,
    folder: Option<&str>,
) -> Result<(Vec<Object>, Vec<String>), Stop> {
    let (mut found, mut in_crds_folder, mut templated) = (Vec::new(), Vec::new(), Vec::new());
    for part in format!("\n{printed}").split("\n---\n# Source: ").skip(1) {
        let (source, text) = part.split_once('\n').unwrap_or((part, ""));
        let file = source.split_once('/').and_then(|(_, inner)| template_file(job, folder, inner));
        let objects = objects::parse(&format!("{text}\n"), &Origin { file, ..Origin::default() })
            .map_err(|error| Gap::UnreadableOutput {
            tool: Tool::Helm,
            cause: format!("{error}, in `{source}`"),
        })?;
        let crds = objects.iter().filter(|own| own.body["kind"] == "CustomResourceDefinition");
        let names = if is_in_crds_folder(source) { &mut in_crds_folder } else { &mut templated };
        names.extend(crds.filter_map(|crd| crd.body.text_at("metadata.name")));
        found.extend(objects);
    }
    in_crds_folder.retain(|name| !templated.contains(name));
    Ok((found, in_crds_folder))
}

/// In `web/charts/db/crds/a.yaml`, every other name is a chart's.
fn is_in_crds_folder(source: &str) -> bool {
    source.split('/').skip(1).step_by(2).find(|folder| *folder != "charts") == Some("crds")
}

fn template_file(job: &Job, folder: Option<&str>, inner: &str) -> Option<String> {
    job.here.tree.resolve(&path::join(folder?, inner)?).ok()
}

/// The innermost template of this repository that the complaint names.
fn blame(job: &Job, folder: Option<&str>, complaint: &str, cause: String) -> Stop {
    let named = TEMPLATE.captures_iter(complaint).filter_map(|found| {
        let line = found.get(2).and_then(|line| line.as_str().parse().ok());
        Some((template_file(job, folder, &found[1])?, line.unwrap_or(0)))
    });
    match named.last() {
        Some((file, line)) => Stop::at(&file, line, cause),
        None => Stop::declared("", cause),
    }
}
