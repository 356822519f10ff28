//! The values files of a chart that each describe one installation of it.

use super::Survey;
use super::layout::ENVIRONMENTS;
use crate::git::path;
use crate::settings::EntryPoint;

/// Given to every installation, before its own.
const SHARED: [&str; 6] = ["base", "common", "default", "defaults", "global", "shared"];
const NOT_INSTALLED: [&str; 9] =
    ["ci", "enc", "example", "lint", "sample", "schema", "secret", "secrets", "template"];
const PARTS_OF_A_CHART: [&str; 6] = ["templates", "charts", "crds", "ci", "tests", "files"];

impl Survey {
    pub fn is_environment_of(&self, chart: &str, file: &str) -> bool {
        self.chart_folders.contains(chart) && self.environment_in(chart, file).is_some()
    }

    /// The name of the environment that a file holds the chart's values for.
    fn environment_in(&self, chart: &str, file: &str) -> Option<String> {
        let below =
            path::within(file, chart).filter(|_| path::is_yaml(file) && !self.is_example(file))?;
        let (stem, _) = below.rsplit_once('.')?;
        let keys = &self.facts(file)?.keys;
        let (folder, name) = (path::parent(stem), path::name(stem));
        let is_own = matches!(stem, "values" | "Chart" | "requirements")
            || folder.split('/').any(|name| PARTS_OF_A_CHART.contains(&name))
            || path::ancestors(file).find(|above| self.chart_folders.contains(*above))
                != Some(chart);
        let after_values =
            name.strip_prefix("values").and_then(|rest| rest.strip_prefix(['-', '.', '_']));
        let before_values =
            name.strip_suffix("values").and_then(|rest| rest.strip_suffix(['-', '.', '_']));
        let label = match after_values.or(before_values) {
            None if name == "values" => path::name(folder),
            label => label.unwrap_or(name),
        };
        let is_left_out = label.split(['-', '.', '_']).any(|word| NOT_INSTALLED.contains(&word));
        // Any other YAML may be data that a template reads, so its keys must be the chart's.
        let fits = || 2 * keys.iter().filter(|key| self.takes(chart, key)).count() > keys.len();
        (!is_own && !is_left_out && (after_values.is_some() || fits())).then(|| label.into())
    }

    /// Whether the chart has a default for this top-level value, or a template that reads it.
    fn takes(&self, chart: &str, key: &str) -> bool {
        let defaults = self.facts(&path::child(chart, "values.yaml"));
        defaults.is_some_and(|facts| facts.keys.contains(key))
            || self
                .files_in(&path::child(chart, "templates"))
                .any(|(_, facts)| facts.values.contains(key))
    }

    /// The chart that a file outside any chart holds the values for, installed with them. It is one
    /// that the path names and whose keys most of the file's are, or else the only one that takes them all.
    pub(super) fn installed_with(&self, file: &str) -> Option<EntryPoint> {
        let is_free = path::is_yaml(file)
            && self.chart_above(file).is_none()
            && !self.is_included(file)
            && !self.is_example(file);
        let keys = self
            .facts(file)
            .filter(|facts| is_free && !facts.objects && !facts.keys.is_empty())?
            .keys
            .iter();
        let words: Vec<_> = file.rsplit_once('.')?.0.split('/').collect();
        let charts = || {
            self.chart_folders
                .iter()
                .filter(|chart| self.chart_above(chart).is_none() && !self.is_example_folder(chart))
        };
        let taken = |chart: &str| keys.clone().filter(|key| self.takes(chart, key)).count();
        let is_for_values = |word: &&str| word.contains("values") || ENVIRONMENTS.contains(word);
        let named = charts()
            .find(|chart| words.contains(&path::name(chart)) && 2 * taken(chart) > keys.len());
        let chart = named.or_else(|| {
            let mut fitting = charts()
                .filter(|chart| words.iter().any(is_for_values) && taken(chart) == keys.len());
            fitting.next().filter(|_| fitting.next().is_none())
        })?;
        let telling = words
            .iter()
            .rev()
            .map(|word| word.trim_start_matches("values").trim_start_matches(['-', '.', '_']));
        let label = telling
            .into_iter()
            .find(|word| !word.is_empty() && *word != path::name(chart) && !is_for_values(word));
        Some(EntryPoint {
            cluster: label.map(String::from),
            value_files: vec![format!("/{file}")],
            ..EntryPoint::at(chart)
        })
    }

    /// Those that lie outside it. One alone may fit by chance.
    pub(super) fn environments_beside(&self, chart: &str) -> Vec<EntryPoint> {
        let may_fit = self
            .files_where(|facts| facts.keys.iter().any(|key| self.takes(chart, key)))
            .into_iter();
        let points = may_fit
            .filter_map(|file| self.installed_with(file))
            .filter(|point| point.path == chart);
        Some(points.collect::<Vec<_>>()).filter(|points| points.len() > 1).unwrap_or_default()
    }

    /// One entry point for each environment. `values-prod-eu.yaml` goes on top of `values-prod.yaml`.
    pub fn environments_of(&self, chart: &str) -> Vec<EntryPoint> {
        let named =
            |(file, _)| Some((self.environment_in(chart, file)?, path::within(file, chart)?));
        let mut all: Vec<_> = self.files_in(chart).filter_map(named).collect();
        // `base` is also a name for a site, and that gives only values that other sites give too.
        let keys = |file: &str| {
            self.facts(&path::child(chart, file)).into_iter().flat_map(|facts| &facts.keys)
        };
        let is_like_others = |own: &str| {
            keys(own).all(|key| {
                all.iter()
                    .any(|(_, other)| *other != own && keys(other).any(|theirs| theirs == key))
            })
        };
        let base_is_a_site =
            all.iter().any(|(label, file)| label == "base" && is_like_others(file));
        let is_shared =
            |label: &str| SHARED.contains(&label) && !(label == "base" && base_is_a_site);
        all.sort_by_key(|(label, file)| (!is_shared(label), label.len(), *file));
        let has_own = all.iter().any(|(label, _)| !is_shared(label));
        let point = |(label, file): &(String, &str)| {
            // One that gives most of the wider one's keys again stands by itself.
            let leans_on = |wider: &str| {
                2 * keys(wider).filter(|key| keys(file).any(|own| own == *key)).count()
                    <= keys(wider).count()
            };
            let is_beneath = |(other, wider): &&(String, &str)| {
                let extends = label
                    .strip_prefix(other.as_str())
                    .is_some_and(|rest| rest.starts_with(['-', '.', '_']));
                wider == file || is_shared(other) || extends && leans_on(wider)
            };
            let layers = all.iter().filter(is_beneath);
            EntryPoint {
                cluster: has_own.then(|| label.clone()),
                value_files: layers.map(|(_, file)| file.to_string()).collect(),
                ..EntryPoint::at(chart)
            }
        };
        let mut points: Vec<_> =
            all.iter().filter(|(label, _)| !has_own || !is_shared(label)).map(point).collect();
        points.dedup();
        points
    }
}
