//! What git says of a chart that is out of reach.

use super::snapshot::Snapshot;
use crate::discover::{Application, sources_of};
use crate::git::path;
use crate::manifest::{Value, ValueExt, merge, parse_value};

impl Snapshot {
    /// All that configures an application, for a search when its chart is out of reach.
    pub fn configuration_of(&self, application: &Application) -> Value {
        let files = application.inputs().iter().filter_map(|own| self.tree.text(&own.path).ok());
        let values = files.filter_map(|text| parse_value(&text).ok()).filter(|value| {
            !value["apiVersion"].is_string()
                || value.get("helmCharts").is_some()
                || value["kind"] == "Deployment"
        });
        values.chain([application.manifest().clone()]).collect()
    }

    /// The values that an application gives a published chart, if git shows them all and no parameter
    /// sets `setting`.
    pub fn chart_values(
        &self,
        application: &Application,
        name: &str,
        setting: &str,
    ) -> Option<Value> {
        let spec = application.manifest().at("spec");
        if spec.at("chart.spec.chart") == name || spec.at("chartRef.name") == name {
            return spec.items_at("valuesFrom").is_empty().then(|| spec["values"].clone());
        }
        let read = |file: &str| parse_value(&self.tree.text(file).ok()?).ok();
        let mut layers = Vec::new();
        if let Some(source) =
            sources_of(application.manifest()).iter().find(|own| own["chart"] == name)
        {
            let helm = &source["helm"];
            if helm["parameters"].has_text(&|text| text.contains(setting)) {
                return None;
            }
            for file in helm.strings_at("valueFiles") {
                layers.push(read(file.strip_prefix('$')?.split_once('/')?.1)?);
            }
            layers.extend([
                parse_value(helm.str_at("values").unwrap_or("{}")).ok()?,
                helm["valuesObject"].clone(),
            ]);
        } else {
            let (file, chart) = application.kustomizations().iter().find_map(|file| {
                let charts = read(file)?.items_at("helmCharts").to_vec();
                Some((file, charts.into_iter().find(|chart| chart["name"] == name)?))
            })?;
            for values in chart
                .str_at("valuesFile")
                .into_iter()
                .chain(chart.strings_at("additionalValuesFiles"))
            {
                layers.push(read(&path::join(path::parent(file), values)?)?);
            }
            layers.push(chart["valuesInline"].clone());
        }
        let mut values = Value::Null;
        layers.iter().filter(|layer| layer.is_object()).for_each(|layer| merge(&mut values, layer));
        Some(values)
    }
}
