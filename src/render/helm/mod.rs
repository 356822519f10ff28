//! `helm template`, as a controller runs it.

mod chart;

use std::sync::LazyLock;

pub(super) use chart::{Chance, ChartFiles};
use regex::Regex;

use super::directory::syntax_fault;
use super::job::Job;
use super::objects::{self, Object};
use super::workspace::{Call, Output, Workspace};
use super::{Chart, Fault, Gap, Helm, Location, Parameter, Stop, Tool, Values, kustomize};
use crate::git::{decode, path};
use crate::manifest::{self, Origin, UNKNOWN};
use crate::patterns::fixed;

/// Told to a chart when nothing says which version its cluster has.
const KUBERNETES_VERSION: &str = "1.34.0";

static TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"[\w.-]+/((?:charts/[\w.-]+/)*templates/[\w./-]*\w)(?::(\d+))?"));

pub(super) fn render(job: &mut Job, helm: &Helm) -> Result<Vec<Object>, Stop> {
    let earlier_gaps = job.render.gaps.len();
    let mut workspace = Workspace::default();
    let mut args = arguments(helm);
    let loaded = load(job, &helm.chart);
    // Even without its chart, a change to the values concerns the application, and can break it.
    add_values(job, helm, loaded.as_ref().ok().map(|(chart, _)| chart), &mut workspace, &mut args)?;
    let (chart, folder) = loaded?;
    chart.write_to(&mut workspace, "chart")?;

    let (served, unserved): (Vec<_>, Vec<_>) =
        chart.apis().into_iter().partition(|api| (job.served)(api));
    job.render.capabilities.extend(
        served
            .iter()
            .map(|api| (api.clone(), true))
            .chain(unserved.iter().map(|api| (api.clone(), false))),
    );
    args.extend(served.iter().chain(&helm.api_versions).map(|api| format!("--api-versions={api}")));
    let mut output = workspace.run(job, &Call { tool: Tool::Helm, args: &args, again: None })?;
    if matches!(output, Output::Refused(_)) && !unserved.is_empty() {
        // The cluster may well have a CRD that the repository does not show.
        args.extend(unserved.iter().map(|api| format!("--api-versions={api}")));
        output = workspace.run(job, &Call { tool: Tool::Helm, args: &args, again: None })?;
    }

    let stand_ins = with_unknown_values_changed(&workspace, &args);
    let mut found = match output {
        Output::Printed(printed) => read_output(job, &printed, folder.as_deref())?,
        Output::Refused(complaint) => {
            let message = workspace.for_display(&complaint);
            let is_blind = helm.values_unseen
                || stand_ins.is_some()
                || job.render.gaps.len() > earlier_gaps
                || helm.looks_up && chart.mentions("lookup ");
            let needs_version = helm.kube_version.is_none() && complaint.contains("kubeVersion");
            let fault = match complaint.contains("parse error at") {
                true => Fault::InFiles,
                false => Fault::WithTheseValues,
            };
            if needs_version || is_blind && fault != Fault::InFiles {
                return Err(Gap::RefusedInPart { tool: Tool::Helm, complaint: message }.into());
            }
            return Err(blame(
                job,
                folder.as_deref(),
                &complaint,
                format!("helm fails: `{message}`"),
            )
            .of_kind(fault));
        }
    };

    // A missing dependency has defaults, and its parent's templates may read them.
    if helm.values_unseen || job.render.gaps.len() > earlier_gaps {
        found.iter_mut().for_each(|object| objects::hide_blanks(&mut object.body));
    }

    let call = Call { tool: Tool::Helm, args: &args, again: None };
    let second_calls = [
        chart.chance().second_call(&call).map(|call| (&workspace, call, true)),
        stand_ins.as_ref().map(|(other, args)| (other, Call { args, ..call }, false)),
    ];
    for (workspace, call, unstable) in second_calls.into_iter().flatten() {
        if let Output::Printed(again) = workspace.run(job, &call)? {
            objects::blur(&mut found, &read_output(job, &again, None)?, unstable);
        }
    }
    helm.post_renderers
        .iter()
        .try_fold(found, |found, fields| kustomize::post_render(job, found, fields))
}

/// The chart, and its folder if it is in the tree under review.
pub(super) fn load(job: &mut Job, chart: &Chart) -> Result<(ChartFiles, Option<String>), Stop> {
    match chart {
        Chart::Published { repository, name, version } => {
            Ok((ChartFiles::published(job, repository, name, version)?, None))
        }
        Chart::Folder(at) => {
            let (mount, folder) = job.open_folder(at)?;
            Ok((ChartFiles::from_folder(job, &mount, &folder)?, mount.is_here().then_some(folder)))
        }
    }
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

fn add_values(
    job: &mut Job,
    helm: &Helm,
    chart: Option<&ChartFiles>,
    workspace: &mut Workspace,
    args: &mut Vec<String>,
) -> Result<(), Stop> {
    for (index, values) in helm.values.iter().enumerate() {
        let content = match values {
            Values::Unseen(entry) => {
                job.render.gaps.push(Gap::ValuesFile(entry.clone()));
                continue;
            }
            Values::Inline(value) => value.to_string().into_bytes(),
            Values::File { at: Location::InChart(file), optional } => {
                let file = path::join("", file).unwrap_or_default();
                if !optional || chart.is_some_and(|chart| chart.has(&file)) {
                    args.push(format!("--values=chart/{file}"));
                }
                continue;
            }
            Values::File { at, optional } => match read_values(job, at, true) {
                Ok(Some(content)) => content,
                Ok(None) if *optional => continue,
                Ok(None) => return Err(missing(at)),
                Err(Stop::Gap(gap)) => {
                    job.render.gaps.push(gap);
                    continue;
                }
                Err(failure) => return Err(failure),
            },
        };
        workspace.add(format!("values/{index}.yaml"), content)?;
        args.push(format!("--values=values/{index}.yaml"));
    }
    for (index, parameter) in helm.parameters.iter().enumerate() {
        // As Argo CD does: a comma is part of the value, unless the value is a list in braces.
        let escaped = |value: &str| {
            if value.starts_with('{') && value.ends_with('}') {
                value.into()
            } else {
                value.replace("\\,", ",").replace(',', "\\,")
            }
        };
        args.push(match parameter {
            Parameter::Set(name, value) => format!("--set={name}={}", escaped(value)),
            Parameter::SetString(name, value) => format!("--set-string={name}={}", escaped(value)),
            Parameter::SetFile(name, at) => {
                workspace.add(
                    format!("values/{index}.txt"),
                    read_values(job, at, false)?.ok_or_else(|| missing(at))?,
                )?;
                // With a `=` or `,` the name could bring a path of its own.
                format!("--set-file={}=values/{index}.txt", name.replace(['=', ','], ""))
            }
        });
    }
    Ok(())
}

pub(super) fn read_values(
    job: &mut Job,
    at: &Location,
    is_yaml: bool,
) -> Result<Option<Vec<u8>>, Stop> {
    let (mount, file) = job.open(at)?;
    let content = job.read(&mount, &file)?;
    let Some(text) = content.as_ref().filter(|_| is_yaml).map(decode) else { return Ok(content) };
    let mut values =
        manifest::parse_value(&text).map_err(|error| syntax_fault(&mount, &file, &error))?;
    if !values["sops"].is_object() {
        return Ok(content);
    }
    objects::hide_encrypted(&mut values);
    Ok(Some(values.to_string().into_bytes()))
}

fn missing(at: &Location) -> Stop {
    Stop::declared(path::name(at.path()), format!("the values file `{}` does not exist", at.path()))
        .of_kind(Fault::NoTarget)
}

/// A chart may encode or convert an unknown value. Rendering with another one shows where it went.
fn with_unknown_values_changed(
    workspace: &Workspace,
    args: &[String],
) -> Option<(Workspace, Vec<String>)> {
    let values = workspace
        .files
        .iter()
        .filter(|(file, _)| file.starts_with("values/"))
        .map(|(file, content)| (file, String::from_utf8_lossy(content)));
    let changed: Vec<_> = values
        .filter(|(_, text)| text.contains(UNKNOWN))
        .map(|(file, text)| (file.clone(), text.replace(UNKNOWN, "7").into_bytes()))
        .collect();
    (!changed.is_empty() || args.iter().any(|arg| arg.contains(UNKNOWN))).then(|| {
        let mut other = workspace.clone();
        other.files.extend(changed);
        (other, args.iter().map(|arg| arg.replace(UNKNOWN, "7")).collect())
    })
}

fn read_output(job: &Job, printed: &str, folder: Option<&str>) -> Result<Vec<Object>, Stop> {
    let mut found = Vec::new();
    for part in format!("\n{printed}").split("\n---\n# Source: ").skip(1) {
        let (source, text) = part.split_once('\n').unwrap_or((part, ""));
        let file = source.split_once('/').and_then(|(_, inner)| template_file(job, folder, inner));
        let objects = objects::parse(&format!("{text}\n"), &Origin { file, ..Origin::default() });
        found.extend(objects.map_err(|error| Gap::UnreadableOutput {
            tool: Tool::Helm,
            cause: format!("{error}, in `{source}`"),
        })?);
    }
    Ok(found)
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
