//! The parameter sets that each generator gives.
//!
//! A set is nested for Go templates, and flat, with dotted keys and text values, for the older syntax.

use globset::Glob;
use serde_json::json;

use super::clusters::Assumptions;
use super::template::Syntax;
use crate::discover::Scene;
use crate::discover::implied::Target;
use crate::git::{Tree, decode, path};
use crate::limits;
use crate::manifest::{
    self, FieldPath, Step, Value, ValueExt, holds_unknown, scalar_text, selects,
};
use crate::render::{Gap, Limit, Location, Stop};
use crate::settings::Pattern;

pub struct Generating<'a> {
    pub scene: &'a Scene<'a>,
    pub syntax: Syntax,
    pub assumptions: Assumptions,
}

impl Generating<'_> {
    pub fn parameters(&self, generator: &Value) -> Result<Vec<Value>, Stop> {
        self.parameters_among(generator, &[])
    }

    /// `listed` are the keys by which a `merge` generator above will add to the sets.
    fn parameters_among(&self, generator: &Value, listed: &[Value]) -> Result<Vec<Value>, Stop> {
        let (kind, options) = generator
            .entries_at("")
            .into_iter()
            .find(|(key, _)| *key != "selector")
            .unwrap_or(("", &Value::Null));
        let mut sets = match kind {
            "list" => self.list(options)?,
            "git" => self.git(options)?,
            "clusters" => self.clusters(options, listed)?,
            "matrix" => self.matrix(options, listed)?,
            "merge" => self.merge(options)?,
            other => {
                return Err(Gap::Generator { kind: other.into(), folder: String::new() }.into());
            }
        };
        if let Some(selector) = generator.get("selector") {
            sets.retain(|set| selects(selector, &flattened(set)));
        }
        Ok(sets)
    }

    fn shaped(&self, nested: Value) -> Value {
        if self.syntax.is_go() { nested } else { flattened(&nested) }
    }

    /// Adds a generator's `values`, which may use its other parameters.
    fn with_values(&self, mut set: Value, options: &Value) -> Result<Value, Stop> {
        if let Some(values) = options.get("values") {
            let values = self.shaped(json!({"values": self.syntax.fill(values, &set)?}));
            manifest::merge(&mut set, &values);
        }
        Ok(set)
    }

    fn list(&self, options: &Value) -> Result<Vec<Value>, Stop> {
        let written = manifest::parse_value(options.str_at("elementsYaml").unwrap_or_default())
            .unwrap_or_default();
        Ok(options
            .items_at("elements")
            .iter()
            .chain(written.items_at(""))
            .map(|element| self.shaped(element.clone()))
            .collect())
    }

    fn git(&self, options: &Value) -> Result<Vec<Value>, Stop> {
        let renderer = self.scene.context.renderer;
        let tree = match renderer.home.locate(
            options.str_at("repoURL").unwrap_or_default(),
            &options.text_at("revision").unwrap_or_default(),
            String::new(),
        ) {
            // An assumed cluster's annotation may name the repository.
            Location::Git { url, revision, .. } if !holds_unknown(&json!([url, revision])) => {
                renderer.tree_at(&url, &revision)?
            }
            _ => self.scene.tree.clone(),
        };
        for (list, target) in
            [("directories", Target::Folder as fn(_) -> _), ("files", Target::File)]
        {
            let wanted = options.items_at(list).iter().filter(|entry| !entry.is_true_at("exclude"));
            self.assumptions
                .want(wanted.filter_map(|entry| path::join("", entry.str_at("path")?)).map(target));
        }
        let sets = if options.items_at("directories").is_empty() {
            self.files(&tree, options)?
        } else {
            self.directories(&tree, options)
        };
        sets.into_iter().map(|set| self.with_values(set, options)).collect()
    }

    fn directories(&self, tree: &Tree, options: &Value) -> Vec<Value> {
        let entries = options.items_at("directories").iter();
        let patterns: Vec<_> = entries
            .filter_map(|entry| {
                Some((
                    Pattern::try_from(entry.str_at("path")?.replace("**", "*")).ok()?,
                    entry.is_true_at("exclude"),
                ))
            })
            .collect();
        let any = |folder: &str, excludes: bool| {
            patterns
                .iter()
                .any(|(pattern, excluding)| *excluding == excludes && pattern.matches(folder))
        };
        let chosen = tree.folders().into_iter().filter(|folder| {
            any(folder, false)
                && !any(folder, true)
                && !folder.split('/').any(|name| name.starts_with('.'))
        });
        chosen.map(|folder| self.path_parameters(options, folder, None)).collect()
    }

    fn files(&self, tree: &Tree, options: &Value) -> Result<Vec<Value>, Stop> {
        // Argo CD matches these as git does, where `*` crosses folders.
        let entries = options.items_at("files").iter();
        let patterns: Vec<_> = entries
            .filter_map(|entry| {
                Some((
                    Glob::new(entry.str_at("path")?.trim_start_matches("./"))
                        .ok()?
                        .compile_matcher(),
                    entry.is_true_at("exclude"),
                ))
            })
            .collect();
        let any = |file: &str, excludes: bool| {
            patterns
                .iter()
                .any(|(pattern, excluding)| *excluding == excludes && pattern.is_match(file))
        };
        let mut sets = Vec::new();
        for file in tree.files("").into_iter().filter(|file| any(file, false) && !any(file, true)) {
            self.scene.consult(file);
            let text =
                tree.content(file).map(decode).map_err(|error| Gap::unreadable(file, error))?;
            let content = manifest::parse_value(&text).map_err(|error| {
                Stop::at(file, error.line, format!("`{file}` does not parse at {error}"))
            })?;
            let objects = if let Value::Array(objects) = content { objects } else { vec![content] };
            for object in objects {
                if !object.is_object() && !object.is_null() {
                    return Err(Stop::at(
                        file,
                        1,
                        format!("`{file}` must hold a map, or a list of maps"),
                    ));
                }
                let mut set = self.shaped(if object.is_object() { object } else { json!({}) });
                manifest::merge(
                    &mut set,
                    &self.path_parameters(options, path::parent(file), Some(path::name(file))),
                );
                sets.push(set);
            }
        }
        Ok(sets)
    }

    fn path_parameters(&self, options: &Value, folder: &str, file: Option<&str>) -> Value {
        let folder = if folder.is_empty() { "." } else { folder };
        let mut about = json!({"basename": path::name(folder), "basenameNormalized": normalized(path::name(folder))});
        if let Some(file) = file {
            manifest::merge(
                &mut about,
                &json!({"filename": file, "filenameNormalized": normalized(file)}),
            );
        }
        let prefix = options.text_at("pathParamPrefix");
        if self.syntax.is_go() {
            manifest::merge(
                &mut about,
                &json!({"path": folder, "segments": folder.split('/').collect::<Vec<_>>()}),
            );
            return prefix
                .map_or_else(|| json!({"path": about}), |prefix| json!({prefix: {"path": about}}));
        }
        let key = prefix.map_or_else(|| "path".into(), |prefix| format!("{prefix}.path"));
        let mut set = flattened(&json!({&key: about}));
        folder
            .split('/')
            .enumerate()
            .for_each(|(index, segment)| set[format!("{key}[{index}]")] = segment.into());
        set[key] = folder.into();
        set
    }

    fn clusters(&self, options: &Value, listed: &[Value]) -> Result<Vec<Value>, Stop> {
        if options.is_true_at("flatList") {
            return Err(Gap::Generator { kind: "flatList".into(), folder: String::new() }.into());
        }
        let sets = self.assumptions.select(self.scene, &options["selector"], listed).into_iter();
        sets.map(|set| self.with_values(self.shaped(set), options)).collect()
    }

    fn matrix(&self, options: &Value, listed: &[Value]) -> Result<Vec<Value>, Stop> {
        let [first, second] = options.items_at("generators") else {
            return Err(Stop::declared("", "a matrix generator takes exactly two generators"));
        };
        let mut sets = Vec::new();
        for outer in self.parameters_among(first, listed)? {
            for mut inner in
                self.parameters_among(&self.syntax.fill_generator(second, &outer)?, listed)?
            {
                manifest::merge(&mut inner, &outer);
                sets.push(inner);
            }
            if sets.len() > limits::APPLICATIONS {
                return Err(Gap::Limit(Limit::Applications).into());
            }
        }
        Ok(sets)
    }

    fn merge(&self, options: &Value) -> Result<Vec<Value>, Stop> {
        let keys = options.strings_at("mergeKeys");
        let identity = |set: &Value| -> Value {
            keys.iter().map(|key| (*key, set.get(key).unwrap_or(set.at(key)).clone())).collect()
        };
        let Some((first, others)) = options.items_at("generators").split_first() else {
            return Ok(Vec::new());
        };
        let others: Vec<_> =
            others.iter().map(|other| self.parameters(other)).collect::<Result<_, _>>()?;
        let listed: Vec<_> =
            others.iter().flatten().map(identity).filter(|keys| !holds_unknown(keys)).collect();
        let mut sets = self.parameters_among(first, &listed)?;
        for more in others.iter().flatten() {
            let wanted = identity(more);
            sets.iter_mut()
                .filter(|set| identity(set) == wanted)
                .for_each(|set| manifest::merge(set, more));
        }
        Ok(sets)
    }
}

fn flattened(nested: &Value) -> Value {
    let step = |step: &Step| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => index.to_string(),
    };
    let leaves = FieldPath::leaves(nested).into_iter();
    leaves
        .filter_map(|(field, value)| {
            Some((field.0.iter().map(step).collect::<Vec<_>>().join("."), scalar_text(value)?))
        })
        .collect()
}

/// A name with all that DNS forbids turned into hyphens.
pub fn normalized(name: &str) -> String {
    let allowed =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '.' { letter } else { '-' };
    name.to_lowercase()
        .chars()
        .map(allowed)
        .take(253)
        .collect::<String>()
        .trim_matches(['-', '.'])
        .into()
}
