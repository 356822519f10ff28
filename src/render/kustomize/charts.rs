//! Puts the charts of `helmCharts` where kustomize looks before it would pull them.

use std::collections::BTreeMap;

use super::site::Site;
use crate::git::path;
use crate::manifest::{FieldPath, Value, ValueExt};
use crate::render::helm::{Chance, ChartFiles};
use crate::render::job::Job;
use crate::render::{Chart, Client, Gap, Helm, Location, Selector, Stop, Tool, Values};

pub const HOME: &str = "charts";

#[derive(Default)]
pub struct Charts {
    pub by_folder: BTreeMap<String, ChartFiles>,
}

impl Charts {
    pub fn chance(&self) -> Chance {
        self.by_folder.values().map(ChartFiles::chance).max().unwrap_or_default()
    }

    /// Returns the entries that must be left out.
    pub fn add_all(
        &mut self,
        job: &mut Job,
        site: &Site,
        kustomization: &Value,
    ) -> Result<Vec<FieldPath>, Stop> {
        let home = kustomization.str_at("helmGlobals.chartHome").unwrap_or(HOME);
        let mut missing = Vec::new();
        for list in ["helmCharts", "helmChartInflationGenerator"] {
            for (index, chart) in kustomization.items_at(list).iter().enumerate() {
                let field = FieldPath::of(list).index(index);
                site.needs_option(job, &field, "--enable-helm");
                match self.add(job, site, home, chart, &field) {
                    Err(Stop::Gap(gap)) => {
                        job.render.gaps.push(gap);
                        missing.push(field);
                    }
                    other => other?,
                }
            }
        }
        Ok(missing)
    }

    pub fn add(
        &mut self,
        job: &mut Job,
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
        job.note(site.mount, &folder);
        let files = match repository {
            _ if site.mount.tree.is_folder(&folder) => {
                ChartFiles::from_folder(job, site.mount, &folder)?
            }
            Some(repository) => {
                let version = Selector::new(version.unwrap_or_default(), Client::Helm);
                ChartFiles::published(job, repository, name, &version).map_err(
                    |stop| match stop {
                        Stop::Failure(failure) => {
                            site.fault(&field.key("version"), name, failure.cause)
                        }
                        gap => gap,
                    },
                )?
            }
            None => {
                return Err(site.fault(
                    field,
                    name,
                    format!("the chart `{name}` has no `repo`, and `{folder}` does not exist"),
                ));
            }
        };
        self.by_folder.insert(site.mount.in_workspace(&folder), files);
        job.render.inflated.extend(site.mount.is_here().then(|| recipe(site, chart, name, folder)));
        Ok(())
    }
}

/// What kustomize asks of helm for the entry.
fn recipe(site: &Site, entry: &Value, name: &str, folder: String) -> Helm {
    let text = |field| entry.text_at(field);
    let chart = match text("repo").filter(|_| !site.mount.tree.is_folder(&folder)) {
        Some(repository) => {
            let version = Selector::new(text("version").unwrap_or_default(), Client::Helm);
            Chart::Published { repository, name: name.into(), version }
        }
        None => Chart::Folder(Location::Here(folder)),
    };
    let file = |file: &Value| {
        let file = file.as_str()?;
        let at = match file.contains("://") {
            true => Location::Url(file.into()),
            false => Location::Here(path::join(site.folder, file)?),
        };
        Some(Values::File { at, optional: false })
    };
    let inline = entry.get("valuesInline").cloned().map(Values::Inline);
    let first = file(&entry["valuesFile"]);
    let mut values: Vec<_> = match entry.str_at("valuesMerge") {
        Some("merge") => inline.into_iter().chain(first).collect(),
        Some("replace") => inline.or(first).into_iter().collect(),
        _ => first.into_iter().chain(inline).collect(),
    };
    values.extend(entry.items_at("additionalValuesFiles").iter().filter_map(file));
    let apis = entry.items_at("apiVersions").iter().filter_map(Value::as_str);
    Helm {
        namespace: text("namespace"),
        values,
        skip_crds: entry["includeCRDs"] != true,
        kube_version: text("kubeVersion"),
        api_versions: apis.map(String::from).collect(),
        ..Helm::new(chart, &text("releaseName").unwrap_or("release-name".into()))
    }
}
