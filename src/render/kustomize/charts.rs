//! Puts the charts of `helmCharts` where kustomize looks before it would pull them.

use super::gather::{Gathering, Site};
use crate::git::path;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::render::helm::ChartFiles;
use crate::render::{Gap, Stop, Tool};

pub const HOME: &str = "charts";

/// Returns the entries that must be left out.
pub fn add(
    gathering: &mut Gathering,
    site: &Site,
    kustomization: &Value,
) -> Result<Vec<FieldPath>, Stop> {
    let home = kustomization.str_at("helmGlobals.chartHome").unwrap_or(HOME);
    let mut missing = Vec::new();
    for list in ["helmCharts", "helmChartInflationGenerator"] {
        for (index, chart) in kustomization.items_at(list).iter().enumerate() {
            let field = FieldPath::of(list).index(index);
            gathering.needs_option(site, &field, "--enable-helm");
            match add_chart(gathering, site, home, chart, &field) {
                Err(Stop::Gap(gap)) => {
                    gathering.job.render.gaps.push(gap);
                    missing.push(field);
                }
                other => other?,
            }
        }
    }
    Ok(missing)
}

pub fn add_chart(
    gathering: &mut Gathering,
    site: &Site,
    home: &str,
    chart: &Value,
    field: &FieldPath,
) -> Result<(), Stop> {
    let name = chart.str_at("name").ok_or(Gap::ChartEntry)?;
    Tool::Helm.path().ok_or(Gap::ToolMissing(Tool::Helm))?;
    let (repository, version) = (chart.str_at("repo"), chart.text_at("version"));
    let folder = match (repository, &version) {
        (Some(_), Some(version)) => format!("{home}/{name}-{version}/{name}"),
        _ => format!("{home}/{name}"),
    };
    let folder = path::join(site.folder, &folder)
        .filter(|_| !home.starts_with('/'))
        .ok_or(Gap::ChartEntry)?;
    gathering.job.note(site.mount, &folder);
    let files = match repository {
        _ if site.mount.tree.is_folder(&folder) => {
            ChartFiles::from_folder(gathering.job, site.mount, &folder)?
        }
        Some(repository) => ChartFiles::published(
            gathering.job,
            repository,
            name,
            version.as_deref().unwrap_or_default(),
        )
        .map_err(|stop| match stop {
            Stop::Failure(failure) => site.fault(&field.key("version"), name, failure.cause),
            gap => gap,
        })?,
        None => {
            return Err(site.fault(
                field,
                name,
                format!("the chart `{name}` has no `repo`, and `{folder}` does not exist"),
            ));
        }
    };
    gathering.has_charts = true;
    gathering.chance = gathering.chance.max(files.chance());
    Ok(files.write_to(&mut gathering.files, &site.mount.in_workspace(&folder))?)
}
