//! The values and parameters of a release, as files and options for helm.

use super::chart::ChartFiles;
use crate::git::{decode, path};
use crate::manifest::{self, UNKNOWN, Value};
use crate::render::directory::syntax_fault;
use crate::render::job::Job;
use crate::render::workspace::Workspace;
use crate::render::{Fault, Gap, Helm, Location, Parameter, Stop, Values, is_glob, objects};

pub const DEFAULTS: &str = "chart/values.yaml";

/// Returns what must stand in place of the chart's own values, if anything.
pub fn add(
    job: &mut Job,
    helm: &Helm,
    chart: Option<&ChartFiles>,
    workspace: &mut Workspace,
    args: &mut Vec<String>,
) -> Result<Option<Value>, Stop> {
    let mut defaults = Value::Object(Default::default());
    for (index, values) in helm.values.iter().enumerate() {
        let is_default = index < helm.replacing_defaults;
        let content = match values {
            Values::Unseen(entry) => {
                job.render.gaps.push(Gap::ValuesFile(entry.clone()));
                continue;
            }
            Values::Inline(value) => value.to_string().into_bytes(),
            Values::File { at: Location::InChart(file), optional } => {
                let file = path::join("", file).unwrap_or_default();
                match chart {
                    Some(chart) if chart.has(&file) && is_default => chart.text(&file).into_bytes(),
                    _ if *optional && chart.is_none_or(|chart| !chart.has(&file)) => continue,
                    _ => {
                        args.push(format!("--values=chart/{file}"));
                        continue;
                    }
                }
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
        if is_default {
            let own = manifest::parse_value(&decode(&content)).ok().filter(Value::is_object);
            own.iter().for_each(|own| manifest::merge(&mut defaults, own));
            continue;
        }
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
            Parameter::Unescaped { name, text, is_string } => {
                format!("--set{}={name}={text}", if *is_string { "-string" } else { "" })
            }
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
    Ok((helm.replacing_defaults > 0).then_some(defaults))
}

/// What the chart's own values and the files among these options come to. `None` where versions
/// of helm may differ.
pub fn merged(workspace: &Workspace, args: &[String]) -> Option<Value> {
    let given = args.iter().filter_map(|arg| arg.strip_prefix("--values="));
    let mut all = Value::Null;
    for content in [DEFAULTS].into_iter().chain(given).filter_map(|own| workspace.files.get(own)) {
        match &manifest::parse(&decode(content)).ok()?[..] {
            [] => {}
            [only] => Some(only.to_value())
                .filter(Value::is_object)
                .iter()
                .for_each(|own| manifest::merge(&mut all, own)),
            _ => return None,
        }
    }
    Some(all)
}

fn read_values(job: &mut Job, at: &Location, is_yaml: bool) -> Result<Option<Vec<u8>>, Stop> {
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
    let cause = match at.path() {
        pattern if is_glob(pattern) => format!("no values file matches `{pattern}`"),
        file => format!("the values file `{file}` does not exist"),
    };
    Stop::declared(path::name(at.path()), cause).of_kind(Fault::NoTarget)
}

/// A chart may encode or convert an unknown value. Rendering with another one shows where it went.
pub fn with_unknown_values_changed(
    workspace: &Workspace,
    args: &[String],
) -> Option<(Workspace, Vec<String>)> {
    let values = workspace
        .files
        .iter()
        .filter(|(file, _)| file.starts_with("values/") || *file == DEFAULTS)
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
