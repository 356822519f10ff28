//! The `clusters` generator, and the clusters that it is assumed to find where git holds no Secrets.
//!
//! An assumed cluster starts with a hole for its name, its address and each label and annotation
//! that the set reads. A first run shows which paths these end up in, and the second has a cluster
//! for each way in which the tree fills them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex};

use regex::Regex;
use serde_json::json;

use super::sprig::normalized;
use crate::discover::argo::{KnownCluster, OWN_SERVER};
use crate::discover::implied::{self, Binding, Target};
use crate::discover::{AssumedCluster, DEFAULT_CLUSTER, Scene, selects};
use crate::locks::lock;
use crate::manifest::{self, FieldPath, Value, ValueExt, holds_unknown, scalar_text};
use crate::patterns::fixed;

/// The parameter that says which assumed cluster a set of parameters is for.
pub const MARK: &str = "presync-cluster";
/// Its value for Argo CD's own cluster, where no Secret says what that is called.
pub const OWN: &str = "own";

static METADATA: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"metadata\.(labels|annotations)(?:\.([[:word:]./-]+)|\s+"([^"]+)")"#));

/// Where a cluster's parameters have it, such as `["metadata", "labels", "stage"]`.
type Attribute = Vec<String>;

#[derive(Clone, PartialEq)]
struct Sketch {
    known: BTreeMap<Attribute, String>,
    is_listed: bool,
    /// Argo CD's own cluster stands for it, unless paths hint at others.
    is_only_a_probe: bool,
}

pub struct Assumptions {
    attributes: Vec<Attribute>,
    sketches: Mutex<Vec<Sketch>>,
    targets: Mutex<BTreeSet<Target>>,
    /// By sketch, after the first run.
    bindings: Vec<Vec<Binding>>,
}

fn in_metadata(kind: &str, key: &str) -> Attribute {
    ["metadata", kind, key].map(String::from).into()
}

impl Assumptions {
    pub fn of(spec: &Value) -> Self {
        let texts = FieldPath::leaves(spec).into_iter().filter_map(|(_, value)| value.as_str());
        let read = texts.flat_map(|text| METADATA.captures_iter(text));
        let read: BTreeSet<_> = read
            .filter_map(|found| {
                Some(in_metadata(&found[1], found.get(2).or(found.get(3))?.as_str()))
            })
            .collect();
        Self {
            attributes: [vec!["name".into()], vec!["server".into()]]
                .into_iter()
                .chain(read)
                .collect(),
            sketches: Mutex::default(),
            targets: Mutex::default(),
            bindings: Vec::new(),
        }
    }

    /// The parameters of the clusters that a selector finds. `listed` are the keys by which a
    /// `merge` generator adds to them.
    pub fn select(&self, scene: &Scene, selector: &Value, listed: &[Value]) -> Vec<Value> {
        let known = &scene.installation.clusters;
        let selects_all = selector.entries_at("matchLabels").is_empty()
            && selector.items_at("matchExpressions").is_empty();
        let declared = scene.context.settings.clusters.values();
        let are_declared = declared
            .into_iter()
            .any(|cluster| cluster.server.is_some() || !cluster.labels.is_empty());
        let shows_others = known
            .iter()
            .any(|cluster| cluster.server != OWN_SERVER && cluster.name != DEFAULT_CLUSTER);
        let reads_metadata = self.attributes.len() > 2;
        let selected = known
            .iter()
            .filter(|cluster| selects(selector, &cluster.metadata["labels"]) == Some(true));
        let mut sets: Vec<_> = selected.map(parameters_of).collect();
        // Without a Secret it has no labels, so a set that reads them has one in mind.
        if selects_all
            && known.iter().all(|cluster| cluster.server != OWN_SERVER)
            && (shows_others || !reads_metadata)
        {
            let own = KnownCluster {
                name: DEFAULT_CLUSTER.into(),
                server: OWN_SERVER.into(),
                metadata: json!({}),
            };
            sets.push(parameters_of(&own));
            sets.last_mut().into_iter().for_each(|own| own[MARK] = OWN.into());
        }
        let Some(labels) = labels_for(selector).filter(|_| !are_declared) else { return sets };
        let is_shown = |keys: &&Value| {
            let is_its = |name: &str| {
                name == DEFAULT_CLUSTER
                    || name == OWN_SERVER
                    || known.iter().any(|cluster| {
                        [&cluster.name, &normalized(&cluster.name), &cluster.server]
                            .iter()
                            .any(|own| *own == name)
                    })
            };
            keys.entries_at("").iter().any(|(_, value)| value.as_str().is_some_and(is_its))
        };
        let of_list = |keys: &Value| {
            let given: Vec<_> = keys
                .entries_at("")
                .into_iter()
                .filter_map(|(key, value)| Some((attribute(key)?, scalar_text(value)?)))
                .collect();
            let is_named = given
                .iter()
                .any(|(attribute, value)| attribute == &["name"] || value.contains("://"));
            let known = labels.clone().into_iter().chain(given.clone()).collect();
            (is_named || !given.is_empty() && !shows_others).then_some(Sketch {
                known,
                is_listed: true,
                is_only_a_probe: false,
            })
        };
        let mut sketches: Vec<_> =
            listed.iter().filter(|keys| !is_shown(keys)).filter_map(of_list).collect();
        if !shows_others {
            sketches.push(Sketch {
                known: labels.clone(),
                is_listed: false,
                is_only_a_probe: !sets.is_empty(),
            });
        }
        sets.extend(sketches.into_iter().flat_map(|sketch| self.instances(sketch)));
        sets
    }

    fn instances(&self, sketch: Sketch) -> Vec<Value> {
        let mut sketches = lock(&self.sketches);
        let number = sketches.iter().position(|other| *other == sketch).unwrap_or_else(|| {
            sketches.push(sketch);
            sketches.len() - 1
        });
        let count = self.bindings.get(number).map_or(0, Vec::len).max(1);
        let instance = |instance: usize| {
            let mut set =
                json!({"project": "", "metadata": {}, MARK: format!("{number} {instance}")});
            let holes = self.attributes.iter().enumerate().map(|(index, attribute)| {
                (attribute.clone(), implied::hole(number * self.attributes.len() + index))
            });
            for (attribute, value) in holes.chain(self.known(&sketches[number], number, instance)) {
                let nested = attribute
                    .into_iter()
                    .rev()
                    .fold(Value::from(value), |inner, key| json!({ key: inner }));
                manifest::merge(&mut set, &nested);
            }
            set["nameNormalized"] = normalized(set.str_at("name").unwrap_or_default()).into();
            set
        };
        (0..count).map(instance).collect()
    }

    fn known(
        &self,
        sketch: &Sketch,
        number: usize,
        instance: usize,
    ) -> BTreeMap<Attribute, String> {
        let binding = self.bindings.get(number).and_then(|bindings| bindings.get(instance));
        let bound = binding.into_iter().flatten().map(|(hole, value)| {
            (self.attributes[hole % self.attributes.len()].clone(), value.clone())
        });
        // A label that need only exist is a hole too, if the set reads it.
        let given = sketch
            .known
            .iter()
            .filter(|(attribute, value)| !value.is_empty() || !self.attributes.contains(attribute));
        given.map(|(attribute, value)| (attribute.clone(), value.clone())).chain(bound).collect()
    }

    pub fn want(&self, targets: impl IntoIterator<Item = Target>) {
        lock(&self.targets)
            .extend(targets.into_iter().filter(|target| holds_unknown(&target.path().into())));
    }

    /// Fills the holes that the first run left in paths. False if there are none to fill.
    pub fn bind(&mut self, scene: &Scene) -> bool {
        let (targets, count) =
            (std::mem::take(&mut *lock(&self.targets)), lock(&self.sketches).len());
        let of = |number: usize| {
            let is_its = |target: &&Target| {
                implied::holes_in(target.path()).all(|hole| hole / self.attributes.len() == number)
            };
            let mut bindings =
                implied::bindings(scene, &targets.iter().filter(is_its).cloned().collect());
            // A folder for a cluster that a list or git names says nothing new.
            let name = number * self.attributes.len();
            let sketches = lock(&self.sketches);
            let is_taken = |name: &String| {
                sketches.iter().any(|sketch| sketch.known.get(&self.attributes[0]) == Some(name))
                    || name == DEFAULT_CLUSTER
                    || scene.installation.clusters.iter().any(|known| known.name == *name)
            };
            bindings.retain(|binding| !binding.get(&name).is_some_and(is_taken));
            bindings
        };
        self.bindings = (0..count).map(of).collect();
        self.bindings.iter().any(|bindings| !bindings.is_empty())
    }

    /// The cluster that a mark stands for; `None` if it was only a probe and found nothing.
    pub fn cluster(&self, mark: &str) -> Option<AssumedCluster> {
        let (number, instance) = mark.split_once(' ')?;
        let (number, instance): (usize, _) = (number.parse().ok()?, instance.parse().ok()?);
        let sketch = lock(&self.sketches).get(number)?.clone();
        let known = self.known(&sketch, number, instance);
        let all = |kind: &str| {
            let of_kind = known
                .iter()
                .filter(|(attribute, _)| attribute.get(1).is_some_and(|own| own == kind));
            of_kind.map(|(attribute, value)| (attribute[2].clone(), value.clone())).collect()
        };
        let is_bound = self.bindings.get(number).is_some_and(|bindings| !bindings.is_empty());
        (is_bound || !sketch.is_only_a_probe).then(|| AssumedCluster {
            name: self.attributes[..2].iter().find_map(|attribute| known.get(attribute).cloned()),
            labels: all("labels"),
            annotations: all("annotations"),
            is_listed: sketch.is_listed,
        })
    }
}

fn parameters_of(cluster: &KnownCluster) -> Value {
    let server = if cluster.server.is_empty() { &cluster.name } else { &cluster.server };
    json!({"name": cluster.name, "nameNormalized": normalized(&cluster.name), "server": server, "project": "", "metadata": cluster.metadata})
}

fn attribute(key: &str) -> Option<Attribute> {
    match key.splitn(3, '.').collect::<Vec<_>>()[..] {
        ["name" | "nameNormalized"] => Some(vec!["name".into()]),
        ["server"] => Some(vec!["server".into()]),
        ["metadata", kind @ ("labels" | "annotations"), key] => Some(in_metadata(kind, key)),
        _ => None,
    }
}

/// The fewest labels that the selector finds; `None` if it contradicts itself, as some do on purpose.
fn labels_for(selector: &Value) -> Option<BTreeMap<Attribute, String>> {
    let needed = |expression: &Value| {
        let values = expression.strings_at("values");
        match expression.str_at("operator")? {
            "In" | "Exists" => {
                Some((expression.text_at("key")?, values.first().unwrap_or(&"").to_string()))
            }
            _ => None,
        }
    };
    let exact = selector.entries_at("matchLabels").into_iter();
    let exact = exact.map(|(key, value)| (key.to_owned(), scalar_text(value).unwrap_or_default()));
    let mut labels: BTreeMap<_, _> =
        selector.items_at("matchExpressions").iter().filter_map(needed).chain(exact).collect();
    if !selects(selector, &json!(labels))? {
        return None;
    }
    // Of several values that would do, paths may say which are in use.
    for expression in selector
        .items_at("matchExpressions")
        .iter()
        .filter(|expression| expression.items_at("values").len() > 1)
    {
        labels.entry(expression.text_at("key")?).and_modify(String::clear);
    }
    labels.remove("argocd.argoproj.io/secret-type");
    Some(labels.into_iter().map(|(key, value)| (in_metadata("labels", &key), value)).collect())
}
