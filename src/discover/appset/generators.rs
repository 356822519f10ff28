//! The parameter sets that each generator gives.
//!
//! A set is nested for Go templates, and flat, with dotted keys and text values, for the older syntax.

use std::collections::HashMap;

use globset::GlobMatcher;
use rayon::prelude::*;
use serde_json::json;

use super::clusters::Assumptions;
use super::sprig::normalized;
use super::template::Filler;
use crate::budget::{Bound, steps_for, weight};
use crate::discover::implied::Target;
use crate::discover::{Scene, selects};
use crate::git::{Tree, decode, path};
use crate::limits;
use crate::manifest::{self, FieldPath, Step, Value, ValueExt, holds_unknown, scalar_text};
use crate::patterns::{self, Refused};
use crate::render::{Gap, Limit, Location, Stop};

pub struct Generating<'a> {
    pub scene: &'a Scene<'a>,
    pub filler: Filler,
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
            let tests = sets.len().saturating_mul(weight(selector));
            self.filler.budget.spend(tests.saturating_add(sets.iter().map(weight).sum()))?;
            sets.retain(|set| selects(selector, &flattened(set)) == Some(true));
        }
        if sets.len() > limits::APPLICATIONS {
            return Err(Gap::Limit(Limit::Applications).into());
        }
        Ok(sets)
    }

    fn shaped(&self, nested: Value) -> Result<Value, Stop> {
        let set = if self.filler.is_go() { nested } else { flattened(&nested) };
        self.filler.keep(&set)?;
        Ok(set)
    }

    /// Adds a generator's `values`, which may use its other parameters.
    fn with_values(&self, mut set: Value, options: &Value) -> Result<Value, Stop> {
        if let Some(values) = options.get("values") {
            let values = self.shaped(json!({"values": self.filler.fill(values, &set)?}))?;
            manifest::merge(&mut set, &values);
        }
        Ok(set)
    }

    fn list(&self, options: &Value) -> Result<Vec<Value>, Stop> {
        let text = options.str_at("elementsYaml").unwrap_or_default();
        self.filler.budget.spend(text.len())?;
        let written = manifest::parse_value(text).unwrap_or_default();
        let elements = options.items_at("elements").iter().chain(written.items_at(""));
        elements.map(|element| self.shaped(element.clone())).collect()
    }

    fn git(&self, options: &Value) -> Result<Vec<Value>, Stop> {
        let tree = match self.scene.home().locate(
            options.str_at("repoURL").unwrap_or_default(),
            &options.text_at("revision").unwrap_or_default(),
            String::new(),
        ) {
            // An assumed cluster's annotation may name the repository.
            Location::Git { url, revision, .. } if !holds_unknown(&json!([url, revision])) => {
                self.scene.other_trees().tree_at(&url, &revision)?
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
            self.directories(&tree, options)?
        };
        sets.into_iter().map(|set| self.with_values(set, options)).collect()
    }

    /// Those of `paths` that an entry matches, and none excludes.
    fn chosen<'a>(
        &self,
        mut paths: Vec<&'a str>,
        entries: &[Value],
        glob: impl Fn(&str) -> Result<GlobMatcher, Refused>,
    ) -> Result<Vec<&'a str>, Bound> {
        const STEPS_TO_COMPILE: usize = 200;
        let mut globs = Vec::new();
        for entry in entries {
            let Some(text) = entry.str_at("path") else { continue };
            self.filler
                .budget
                .spend(steps_for(text.len()) * (STEPS_TO_COMPILE + paths.len() / 4))?;
            match glob(text.trim_start_matches("./")) {
                Ok(glob) => globs.push((glob, entry.is_true_at("exclude"))),
                Err(Refused::Past(bound)) => return Err(bound),
                Err(Refused::Invalid(_)) => {}
            }
        }
        let any = |path: &str, excludes: bool| {
            globs.iter().any(|(glob, excluding)| *excluding == excludes && glob.is_match(path))
        };
        paths.retain(|path| any(path, false) && !any(path, true));
        Ok(paths)
    }

    fn directories(&self, tree: &Tree, options: &Value) -> Result<Vec<Value>, Stop> {
        let glob = |text: &str| patterns::glob(text.replace("**", "*").trim_matches('/'), true);
        let chosen = self.chosen(tree.folders(), options.items_at("directories"), glob)?;
        let is_shown = |folder: &&str| !folder.split('/').any(|name| name.starts_with('.'));
        let shown = chosen.into_par_iter().filter(is_shown);
        shown.map(|folder| self.path_parameters(options, folder, None)).collect()
    }

    fn files(&self, tree: &Tree, options: &Value) -> Result<Vec<Value>, Stop> {
        // Argo CD matches these as git does, where `*` crosses folders.
        let glob = |text: &str| patterns::glob(text, false);
        let mut sets = Vec::new();
        for file in self.chosen(tree.files(""), options.items_at("files"), glob)? {
            self.scene.consult(file);
            let text =
                tree.content(file).map(decode).map_err(|error| Gap::unreadable(file, error))?;
            self.filler.budget.spend(text.len() / 8)?;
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
                let mut set = self.shaped(if object.is_object() { object } else { json!({}) })?;
                manifest::merge(
                    &mut set,
                    &self.path_parameters(options, path::parent(file), Some(path::name(file)))?,
                );
                sets.push(set);
            }
        }
        Ok(sets)
    }

    fn path_parameters(
        &self,
        options: &Value,
        folder: &str,
        file: Option<&str>,
    ) -> Result<Value, Stop> {
        let folder = if folder.is_empty() { "." } else { folder };
        let mut about = json!({"basename": path::name(folder), "basenameNormalized": normalized(path::name(folder))});
        if let Some(file) = file {
            manifest::merge(
                &mut about,
                &json!({"filename": file, "filenameNormalized": normalized(file)}),
            );
        }
        let prefix = options.text_at("pathParamPrefix");
        if self.filler.is_go() {
            manifest::merge(
                &mut about,
                &json!({"path": folder, "segments": folder.split('/').collect::<Vec<_>>()}),
            );
            return self.shaped(prefix.map_or_else(
                || json!({"path": about}),
                |prefix| json!({prefix: {"path": about}}),
            ));
        }
        let key = prefix.map_or_else(|| "path".into(), |prefix| format!("{prefix}.path"));
        let parts = about.as_object().into_iter().flatten();
        let mut set: Value =
            parts.map(|(part, text)| (format!("{key}.{part}"), text.clone())).collect();
        folder
            .split('/')
            .enumerate()
            .for_each(|(index, segment)| set[format!("{key}[{index}]")] = segment.into());
        set[key] = folder.into();
        self.filler.keep(&set)?;
        Ok(set)
    }

    fn clusters(&self, options: &Value, listed: &[Value]) -> Result<Vec<Value>, Stop> {
        if options.is_true_at("flatList") {
            return Err(Gap::Generator { kind: "flatList".into(), folder: String::new() }.into());
        }
        let sets = self.assumptions.select(self.scene, &options["selector"], listed).into_iter();
        sets.map(|set| self.with_values(self.shaped(set)?, options)).collect()
    }

    fn matrix(&self, options: &Value, listed: &[Value]) -> Result<Vec<Value>, Stop> {
        let [first, second] = options.items_at("generators") else {
            return Err(Stop::declared("", "a matrix generator takes exactly two generators"));
        };
        let mut sets = Vec::new();
        for outer in self.parameters_among(first, listed)? {
            for mut inner in
                self.parameters_among(&self.filler.fill_generator(second, &outer)?, listed)?
            {
                self.filler.keep(&outer)?;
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
        let pay_for_identities = |count: usize| {
            self.filler.budget.spend(count.saturating_mul(weight(&options["mergeKeys"])))
        };
        pay_for_identities(others.iter().map(Vec::len).sum())?;
        let listed: Vec<_> =
            others.iter().flatten().map(identity).filter(|keys| !holds_unknown(keys)).collect();
        let mut sets = self.parameters_among(first, &listed)?;
        pay_for_identities(sets.len())?;
        let mut additions: HashMap<_, Vec<_>> = HashMap::new();
        others
            .iter()
            .flatten()
            .for_each(|more| additions.entry(identity(more)).or_default().push(more));
        for set in &mut sets {
            for more in additions.get(&identity(set)).into_iter().flatten() {
                self.filler.keep(more)?;
                manifest::merge(set, more);
            }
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
