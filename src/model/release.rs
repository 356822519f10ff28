//! A chart as one application installs it, and the values that git gives it.

use std::sync::Arc;

use super::Snapshot;
use crate::discover::Application;
use crate::git::path;
use crate::manifest::{self, FieldPath, Step, Value};
use crate::render::{Chart, ChartKeys, Helm, Parameter, Source, Values};

#[derive(Clone)]
pub struct Release<'a> {
    pub snapshot: &'a Snapshot,
    pub application: &'a Arc<Application>,
    pub helm: &'a Helm,
    /// Merged, with the values.yaml of a chart in this repository at the bottom.
    pub values: Arc<Value>,
}

/// A release with other values, to be rendered.
pub struct Variation<'a> {
    pub snapshot: &'a Snapshot,
    pub application: &'a Application,
    pub helm: Helm,
}

impl Application {
    fn charts(&self) -> impl Iterator<Item = &Helm> {
        let own = self.recipe.sources.iter().filter_map(|source| match source {
            Source::Helm(helm) => Some(&**helm),
            _ => None,
        });
        own.chain(&self.render.known().inflated)
    }

    pub fn values_files(&self) -> Vec<String> {
        self.charts().flat_map(files_of).collect()
    }
}

impl Snapshot {
    pub fn releases_of<'a>(&'a self, application: &'a Arc<Application>) -> Vec<Release<'a>> {
        let release = |helm| Release {
            snapshot: self,
            application,
            helm,
            values: self.values_for(helm).into(),
        };
        application.charts().map(release).collect()
    }

    fn values_in(&self, file: &str) -> Option<Value> {
        manifest::parse_value(&self.tree.text(file).ok()?).ok()
    }

    fn values_for(&self, helm: &Helm) -> Value {
        let read = |file: &str| self.values_in(file);
        let layers = helm.values.iter().filter_map(|values| match values {
            Values::File { at, .. } => read(at.here()?),
            Values::Inline(values) => Some(values.clone()),
            _ => None,
        });
        let mut merged = Value::Object(Default::default());
        for mut layer in defaults_file(helm).and_then(|file| read(&file)).into_iter().chain(layers)
        {
            if let Some(keys) = layer.as_object_mut() {
                // It describes the encryption, and never reaches the chart.
                keys.shift_remove("sops");
                manifest::merge(&mut merged, &layer);
            }
        }
        for (key, value) in helm.parameters.iter().filter_map(assignment) {
            put(&mut merged, &key.0, value);
        }
        merged
    }
}

fn files_of(helm: &Helm) -> Vec<String> {
    let files = helm.values.iter().rev().filter_map(|values| match values {
        Values::File { at, .. } => at.here().map(String::from),
        _ => None,
    });
    files.chain(defaults_file(helm)).collect()
}

fn defaults_file(helm: &Helm) -> Option<String> {
    let Chart::Folder(at) = &helm.chart else { return None };
    Some(path::child(at.here()?, "values.yaml"))
}

impl<'a> Release<'a> {
    /// The chart, in a message.
    pub fn title(&self) -> String {
        match &self.helm.chart {
            Chart::Published { name, version, .. } if !version.is_empty() => {
                format!("the chart `{name}` {version}")
            }
            Chart::Published { name, .. } => format!("the chart `{name}`"),
            Chart::Folder(at) if at.path().is_empty() => "the chart".into(),
            Chart::Folder(at) => format!("the chart `{}`", path::name(at.path())),
        }
    }

    /// The same release on the other side of a change.
    pub fn counterpart<'b>(&self, side: &'b Snapshot) -> Option<Release<'b>> {
        let mut all = side.releases_of(side.application(&self.application.key)?);
        let name = |helm: &Helm| match &helm.chart {
            Chart::Published { name, .. } => name.clone(),
            Chart::Folder(at) => path::name(at.path()).into(),
        };
        if all.len() > 1 {
            all.retain(|own| {
                own.helm.release == self.helm.release && name(own.helm) == name(self.helm)
            });
        }
        all.pop().filter(|_| all.is_empty())
    }

    /// Whether the other one may have another chart.
    pub fn may_differ_from(&self, other: &Release) -> bool {
        let folders = |release: &Release| {
            let whole = release.application.inputs().iter().filter(|input| input.whole);
            whole.cloned().collect::<Vec<_>>()
        };
        self.chart_identity() != other.chart_identity() || folders(self) != folders(other)
    }

    /// Equal, within one snapshot, for releases of the same chart.
    pub fn chart_identity(&self) -> String {
        format!("{:?}", self.helm.chart)
    }

    /// Whether it gets the key only from the values.yaml of a chart that declares it.
    pub fn has_by_default(&self, key: &FieldPath, chart: &ChartKeys) -> bool {
        let defaults = defaults_file(self.helm).and_then(|file| self.snapshot.values_in(&file));
        chart.declares(key) && defaults.is_some_and(|own| key.get(&own) == key.get(&self.values))
    }

    /// The files of this repository that it loads values from, those that win first.
    pub fn values_files(&self) -> Vec<String> {
        files_of(self.helm)
    }

    /// With these keys set otherwise. Helm takes null as a key's removal.
    pub fn with(&self, changes: &[(FieldPath, Value)]) -> Variation<'a> {
        let mut helm = self.helm.clone();
        let mut layer = Value::Null;
        for (key, value) in changes {
            // A list replaces the one below it whole.
            let keys = key.0.iter().take_while(|step| matches!(step, Step::Key(_)));
            let outer = FieldPath(keys.cloned().collect());
            if outer.get(&layer).is_none() {
                put(&mut layer, &outer.0, outer.get(&self.values).cloned().unwrap_or_default());
            }
            put(&mut layer, &key.0, value.clone());
            helm.parameters
                .retain(|own| assignment(own).is_none_or(|(own, _)| !own.starts_with(&outer)));
        }
        helm.values.extend(layer.is_object().then_some(Values::Inline(layer)));
        Variation { snapshot: self.snapshot, application: self.application, helm }
    }
}

fn assignment(parameter: &Parameter) -> Option<(FieldPath, Value)> {
    let (name, value) = match parameter {
        Parameter::Set(name, text) | Parameter::Unescaped { name, text, is_string: false } => {
            let typed = text.parse::<Value>().ok().filter(|own| own.is_i64() || own.is_boolean());
            (name, typed.unwrap_or_else(|| text.as_str().into()))
        }
        Parameter::SetString(name, text) | Parameter::Unescaped { name, text, .. } => {
            (name, text.as_str().into())
        }
        Parameter::SetFile(name, at) => (name, at.path().into()),
    };
    Some((parameter_key(name)?, value))
}

/// Of a name as `--set` takes it: `a.b[0].c\.d`.
pub fn parameter_key(name: &str) -> Option<FieldPath> {
    const LAST_INDEX: usize = 100;
    let mut key = FieldPath::default();
    for part in name.replace("\\.", "\0").split('.') {
        let mut pieces = part.split('[');
        key.0.push(Step::Key(pieces.next()?.replace('\0', ".")));
        for index in pieces {
            let index = index.strip_suffix(']')?.parse().ok().filter(|own| *own <= LAST_INDEX)?;
            key.0.push(Step::Index(index));
        }
    }
    (key.0.len() <= crate::limits::NESTING).then_some(key)
}

fn put(values: &mut Value, key: &[Step], value: Value) {
    let Some((step, rest)) = key.split_first() else { return *values = value };
    let below = match (step, values) {
        (Step::Key(key), Value::Object(map)) => map.entry(key).or_insert(Value::Null),
        (Step::Index(index), Value::Array(items)) => {
            items.resize(items.len().max(index + 1), Value::Null);
            &mut items[*index]
        }
        (_, other) => {
            let is_key = matches!(step, Step::Key(_));
            *other =
                if is_key { Value::Object(Default::default()) } else { Value::Array(Vec::new()) };
            return put(other, key, value);
        }
    };
    put(below, rest, value);
}
