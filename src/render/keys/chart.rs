//! Reads a chart and its subcharts for the keys that they know.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use gotmpl::parse::{ListNode, SmolStr};
use regex::Regex;

use super::declared;
use super::edition::Edition;
use super::flow::{self, Flow, Helpers};
use super::known::ChartKeys;
use super::paths::{Names, Paths, Segment};
use crate::git::decode;
use crate::manifest::{self, FieldPath, Value, ValueExt};
use crate::patterns::fixed;

type Files = BTreeMap<String, Vec<u8>>;

/// Aliases multiply, level by level.
const SUBCHARTS: usize = 200;

static WORD: LazyLock<Regex> = LazyLock::new(|| fixed(r#"[."]([\w-]+)"#));

#[derive(Default)]
pub struct Reading {
    read: Paths,
    declared: Paths,
    words: Arc<HashSet<String>>,
    edition: Arc<Edition>,
    helpers: Helpers,
    /// Where the values of each chart lie, parents first.
    charts: Vec<Vec<Segment>>,
    templates: Vec<(Vec<Segment>, ListNode)>,
    definers: Vec<(Vec<Segment>, SmolStr)>,
}

impl Reading {
    /// A chart of the team's own passes values on in its values.yaml, and does not declare those.
    pub fn of(files: &Files, is_own: bool) -> Self {
        let (mut reading, mut edition) = (Self::default(), Edition::default());
        let defaults = reading.add_chart(files, "", Vec::new(), is_own, &mut edition);
        reading.edition = edition.into();
        let mut flow = Flow::new(std::mem::take(&mut reading.read), &reading.helpers);
        reading.templates.drain(..).for_each(|(chart, body)| flow.template(&chart, &body));
        defaults.iter().for_each(|values| follow_strings(&mut flow, values, &reading.charts));
        reading.definers.iter().for_each(|(chart, name)| flow.helper_if_uncalled(chart, name));
        reading.read = flow.finish();
        reading
    }

    /// With what the templates inside these values read.
    pub fn given(&self, values: &Value) -> ChartKeys {
        let mut flow = Flow::new(self.read.clone(), &self.helpers);
        follow_strings(&mut flow, values, &self.charts);
        let (mut read, mut declared) = (flow.finish(), self.declared.clone());
        for subchart in self.charts.iter().rev() {
            read.lend_globals(subchart);
            declared.lend_globals(subchart);
        }
        ChartKeys { read, declared, words: self.words.clone(), edition: self.edition.clone() }
    }

    /// Returns the default values of each chart.
    fn add_chart(
        &mut self,
        files: &Files,
        folder: &str,
        at: Vec<Segment>,
        is_own: bool,
        edition: &mut Edition,
    ) -> Vec<Value> {
        self.charts.push(at.clone());
        let has_templates = self.add_templates(files, folder, &at);
        let mut defaults = vec![document(files, folder, "values.yaml")];
        let mut own = defaults[0].as_object().cloned().unwrap_or_default();
        let lists = ["Chart.yaml", "requirements.yaml"].map(|list| document(files, folder, list));
        edition.add(&at, &lists[0], &defaults[0]);
        let dependencies: Vec<_> =
            lists.iter().flat_map(|list| list.items_at("dependencies")).collect();
        dependencies.iter().for_each(|dependency| self.add_switches(dependency, &at));

        for (name, inner) in subcharts(files, folder, &dependencies) {
            if is_own {
                own.retain(|key, _| has_templates && *key != name && key != "global");
            }
            let below = [&at[..], &[Some(name.as_str().into())]].concat();
            match inner.filter(|_| self.charts.len() < SUBCHARTS) {
                Some(inner) => {
                    defaults.extend(self.add_chart(files, &inner, below, false, edition))
                }
                // It may be a library, whose helpers read any of its parent's values.
                None => self.read.take_whole(&Names::new()),
            }
        }
        self.read.add(&at);
        declared::by_values(&own.into(), self.declared.add(&at));
        declared::by_schema(&document(files, folder, "values.schema.json"), self.declared.add(&at));
        defaults
    }

    /// Any file may go through `tpl`. Returns whether the chart has templates.
    fn add_templates(&mut self, files: &Files, folder: &str, at: &[Segment]) -> bool {
        let mut has_templates = false;
        for (name, content) in
            inside(files, folder).filter(|(name, _)| !name.starts_with("charts/"))
        {
            let (text, is_template) = (decode(content), name.starts_with("templates/"));
            has_templates |= is_template;
            if !is_template && (name.ends_with(".md") || !text.contains(".Values")) {
                continue;
            }
            Arc::make_mut(&mut self.words)
                .extend(WORD.captures_iter(&text).map(|word| word[1].to_owned()));
            let mut defined = Helpers::new();
            match flow::parse(&text, &mut defined) {
                Some(body) => self.templates.push((at.into(), body)),
                None if is_template => self.read.take_whole(&Names::new()),
                None => {}
            }
            for (name, bodies) in defined.into_iter().collect::<BTreeMap<_, _>>() {
                self.definers.push((at.into(), name.clone()));
                self.helpers.entry(name).or_default().extend(bodies);
            }
        }
        has_templates
    }

    /// The values that Helm itself reads for a dependency.
    fn add_switches(&mut self, dependency: &Value, at: &[Segment]) {
        let name = known_as(dependency);
        let conditions = dependency.str_at("condition").unwrap_or_default().split(',');
        let imports = dependency.items_at("import-values").iter().map(|import| {
            let exported = || format!("exports.{}", import.as_str().unwrap_or_default());
            format!("{name}.{}", import.text_at("child").unwrap_or_else(exported))
        });
        for dotted in conditions.map(|own| own.trim().into()).chain(imports) {
            let keys = dotted.split('.').filter(|key| !key.is_empty()).take(crate::limits::NESTING);
            let path: Vec<Segment> = keys.map(|key| Some(key.into())).collect();
            if !path.is_empty() {
                self.read.add(at).add(&path).take_whole(&Names::new());
            }
        }
        for tag in dependency.strings_at("tags") {
            self.read.add(&[Some("tags".into()), Some(Arc::from(tag))]);
        }
    }
}

/// A value may be a template, in the chart that it is written for or one that takes it over.
fn follow_strings(flow: &mut Flow, values: &Value, charts: &[Vec<Segment>]) {
    for (path, value) in FieldPath::leaves(values) {
        let texts = value.as_str().into_iter().chain(path.last_key());
        let bodies = texts.filter(|text| text.contains("{{"));
        for body in bodies.filter_map(|text| flow::parse(text, &mut Helpers::new())) {
            charts.iter().for_each(|chart| flow.template(chart, &body));
        }
    }
}

fn document(files: &Files, folder: &str, name: &str) -> Value {
    let text = files.get(&format!("{folder}{name}")).map(decode).unwrap_or_default();
    manifest::parse_value(&text).unwrap_or_default()
}

fn inside<'a>(files: &'a Files, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a Vec<u8>)> {
    let from_here = files.range(folder.to_owned()..);
    from_here.map_while(move |(file, content)| Some((file.strip_prefix(folder)?, content)))
}

fn known_as(dependency: &Value) -> String {
    dependency.text_at("alias").or(dependency.text_at("name")).unwrap_or_default()
}

/// Each subchart's key in the values, and its folder if it is not still packed.
fn subcharts(
    files: &Files,
    folder: &str,
    dependencies: &[&Value],
) -> Vec<(String, Option<String>)> {
    let shelf = format!("{folder}charts/");
    let folders: BTreeSet<_> = inside(files, &shelf)
        .filter_map(|(file, _)| file.strip_suffix("Chart.yaml"))
        .filter(|own| own.matches('/').count() == 1)
        .map(|own| format!("{shelf}{own}"))
        .collect();
    let mut found = Vec::new();
    for inner in folders {
        let name = document(files, &inner, "Chart.yaml").text_at("name").unwrap_or_default();
        let listed = dependencies.iter().filter(|dependency| dependency["name"] == name);
        let keys: Vec<_> = listed.map(|dependency| known_as(dependency)).collect();
        let keys = if keys.is_empty() { vec![name] } else { keys };
        found.extend(keys.into_iter().map(|key| (key, Some(inner.clone()))));
    }
    let packed =
        inside(files, &shelf).filter(|(file, _)| !file.contains('/') && file.ends_with(".tgz"));
    found.extend(packed.map(|(file, _)| (file.to_owned(), None)));
    found
}
